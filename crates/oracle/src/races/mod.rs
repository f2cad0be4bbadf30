//! Kernels with shared arrays and barriers that are sometimes left out, and the data races of their runs.

mod claims;
mod writer;

use std::collections::BTreeMap;

use fastrand::Rng;
use wavelens_llvm::Body;

pub use self::claims::{RaceTally, survey_races};
use crate::{Launch, Program, bits};

/// The executor runs 64 threads at most.
const SHAPES: [[usize; 2]; 6] = [[64, 1], [64, 1], [32, 2], [16, 4], [48, 1], [32, 1]];
const LANES: usize = 32;
const MAX_STEPS: usize = 4000;

/// A kernel with the integer arguments `%n` and `%m`. Each access and each barrier has a block of its own.
#[derive(Clone, Debug)]
pub struct RaceKernel {
    /// Whether it is for AMDGPU, whose lanes are in step, and not for NVPTX.
    pub is_in_step: bool,
    /// The shape that it requires. Without one it has 64 threads at most.
    pub shape: Option<[usize; 2]>,
    /// Whether those may lie in several rows.
    pub has_rows: bool,
    code: String,
}

/// One access by one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RaceSide {
    /// The number of its block.
    pub block: usize,
    /// Counted along x, then y.
    pub thread: usize,
}

impl RaceKernel {
    /// The same for each `seed`.
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (is_in_step, shape) = (
            rng.u8(..3) == 0,
            SHAPES.get(rng.usize(..SHAPES.len() + 2)).copied(),
        );
        let has_rows = shape.is_none() && !is_in_step && rng.u8(..3) == 0;
        Self {
            is_in_step,
            shape: shape.or(is_in_step.then_some([64, 1])),
            has_rows,
            code: writer::statements(rng, !is_in_step),
        }
    }

    /// As LLVM IR. With `arguments`, those stand in for what the host passes.
    pub fn text(&self, arguments: Option<[i64; 2]>) -> String {
        let [x, y] = self.shape.unwrap_or([64, 1]);
        let (triple, convention, id, attributes) = match self.shape {
            _ if self.is_in_step => (
                "amdgcn-amd-amdhsa",
                "amdgpu",
                "amdgcn.workitem.id",
                "\"target-cpu\"=\"gfx1030\" \"uniform-work-group-size\"=\"true\" !reqd_work_group_size !0".to_owned(),
            ),
            shape => {
                let kind = if shape.is_some() { "reqntid" } else { "maxntid" };
                ("nvptx64-nvidia-cuda", "ptx", "nvvm.read.ptx.sreg.tid", format!("\"target-cpu\"=\"sm_80\" \"nvvm.{kind}\"=\"{x},{y},1\""))
            }
        };
        let ids = match self.shape {
            Some(_) => format!(
                "%y = call i32 @llvm.{id}.y()\n  %row = mul i32 %y, {x}\n  %t = add i32 %row, %x\n  %size = add i32 {x}, {}",
                x * y - x
            ),
            None if self.has_rows => "%y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()\n  \
                 %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()\n  \
                 %height = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()\n  \
                 %row = mul i32 %y, %width\n  %t = add i32 %row, %x\n  %size = mul i32 %width, %height"
                .to_owned(),
            None => "%t = add i32 %x, 0\n  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()"
                .to_owned(),
        };
        let (space, pointer) = match self.is_in_step {
            true => (", addrspace(5)", " addrspace(5)"),
            false => ("", ""),
        };
        let (parameters, constants) = match arguments {
            Some([n, m]) => ("", format!("%n = add i32 {n}, 0\n  %m = add i32 {m}, 0")),
            None => (", i32 %n, i32 %m", String::new()),
        };
        format!(
            "target triple = \"{triple}\"\n!0 = !{{i32 {x}, i32 {y}, i32 1}}\n\
             @tile = addrspace(3) global [1048576 x i8] undef\n@other = addrspace(3) global [1048576 x i8] undef\n\
             define {convention}_kernel void @kernel(ptr addrspace(1) %buffer{parameters}) {attributes} {{\nstart:\n  \
             %tile = getelementptr i8, ptr addrspace(3) @tile, i32 524288\n  \
             %other = getelementptr i8, ptr addrspace(3) @other, i32 524288\n  \
             %own = alloca [2 x i32]{space}\n  store [2 x i32] [i32 -77777, i32 -77777], ptr{pointer} %own\n  \
             {constants}\n  %x = call i32 @llvm.{id}.x()\n  {ids}\n  %odd = or i32 %m, 1\n{}  br label %end\nend:\n  ret void\n}}\n",
            self.code
        )
    }

    /// Calls `found` with each two accesses that race when `body` runs in this `shape`, the earlier first.
    /// `body` is that of a [text](Self::text) with arguments.
    pub fn races(&self, body: &Body, shape: [usize; 2], mut found: impl FnMut([RaceSide; 2])) {
        let mut launch = Launch::new(0, shape[0] * shape[1], MAX_STEPS);
        (launch.shape, launch.notes_touches) = ([shape[0], shape[1], 1], true);
        let run = Program::new(body).run(&launch);
        let labelled = self
            .code
            .split(":\n")
            .map(|it| it.lines().next().unwrap_or_default());
        let firsts: Vec<_> = labelled.collect();
        let is = |step: usize, kind: &str| {
            firsts
                .get(run.trace[step].block)
                .is_some_and(|it| it.ends_with(kind))
        };
        let base = |step: usize| firsts.get(run.trace[step].block)?.split(" ; ").nth(1);
        // For each step, how many barriers the workgroup has passed, and each subgroup.
        let (mut epochs, mut now) = (Vec::new(), (0, [0; 2]));
        for step in 0..run.trace.len() {
            now.0 += usize::from(is(step, "; workgroup"));
            for thread in bits(run.trace[step].group).filter(|_| is(step, "; subgroup")) {
                now.1[thread / LANES] = step;
            }
            epochs.push(now);
        }
        let mut stores = run.stores.iter().filter(|it| it.address.is_some());
        // An index can reach from one array into the next, which no valid program does.
        let mut by_word = BTreeMap::<_, Vec<_>>::new();
        for touch in run.touches.iter().filter(|it| base(it.step).is_some()) {
            let value = touch.is_write.then(|| stores.next()?.value).flatten();
            for word in touch.address / 4..touch.addresses().end.div_ceil(4) {
                by_word
                    .entry((epochs[touch.step].0, base(touch.step), word))
                    .or_default()
                    .push((touch, value));
            }
        }
        for touches in by_word
            .values()
            .filter(|it| it.iter().any(|it| it.0.is_write))
        {
            for (place, &(b, second)) in touches.iter().enumerate() {
                for &(a, first) in touches[..place]
                    .iter()
                    .filter(|it| it.0.thread != b.thread && (it.0.is_write || b.is_write))
                {
                    let subgroup = a.thread / LANES;
                    let is_ordered = subgroup == b.thread / LANES
                        && (self.is_in_step && a.step != b.step
                            || epochs[a.step].1[subgroup] != epochs[b.step].1[subgroup]);
                    let atomics = [a, b].iter().filter(|it| is(it.step, "; atomic")).count();
                    let is_same = atomics == 0
                        && first.is_some()
                        && (first, a.addresses()) == (second, b.addresses());
                    let overlaps = a.address < b.addresses().end && b.address < a.addresses().end;
                    if overlaps && !is_ordered && !is_same && atomics < 2 {
                        found([a, b].map(|it| RaceSide {
                            block: run.trace[it.step].block,
                            thread: it.thread,
                        }));
                    }
                }
            }
        }
    }
}
