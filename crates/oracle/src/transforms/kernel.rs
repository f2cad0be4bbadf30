//! Generates AMDGPU kernels that are rich in what the passes over lanes look for: wave indices,
//! ballots, lane reads and calls. Beside those stands what must stop a pass: values that only seem
//! uniform, that are undefined in some lanes, or that come out of a loop that lanes leave apart.
//!
//! No branch and no address is undefined, and a thread stores only to its own place.

use std::ops::Range;

use fastrand::Rng;

use super::recipes;
use crate::mix;

/// The shape of the workgroup for the kernels that require none. Tell the passes.
pub const STATED_SHAPE: [usize; 3] = [128, 2, 1];

const REQUIRED_SHAPES: [[usize; 3]; 8] = [
    [256, 1, 1],
    [192, 1, 1],
    [100, 1, 1],
    [64, 4, 1],
    [96, 2, 1],
    [32, 8, 1],
    [16, 16, 1],
    [8, 8, 4],
];
const PROCESSORS: [(&str, u32); 2] = [("gfx900", 64), ("gfx1030", 32)];
const COMMON_PARAMETERS: &str =
    "ptr addrspace(4) noundef %table, ptr addrspace(1) noundef %out, i32 noundef %n";
const MAX_DEPTH: usize = 3;

/// Makes a wrong pass of a right one: the pass gets `disguised` in the place of `real`, which is put
/// back afterwards. So it misses one fact about the program.
#[derive(Clone, Copy, Debug)]
pub struct Blindness {
    /// What the pass is blind to.
    pub name: &'static str,
    real: &'static str,
    disguised: &'static str,
}

impl Blindness {
    /// One for each kind of fact that the passes over lanes must heed.
    pub const ALL: [Self; 4] = [
        Self::new("poison", "sub nuw i32", "sub  i32"),
        Self::new("undef", "[ undef, ", "[  %n, "),
        Self::new("divergent exits", "%few = and i32 %x", "%few = and i32 %n"),
        Self::new("the wave size", "\"gfx900\"", "\"gfx1010\""),
    ];

    const fn new(name: &'static str, real: &'static str, disguised: &'static str) -> Self {
        Self {
            name,
            real,
            disguised,
        }
    }

    /// What `pass` makes of `text` if it is blind in this way.
    pub fn run(self, text: &str, pass: impl FnOnce(&str) -> String) -> String {
        pass(&text.replace(self.real, self.disguised)).replace(self.disguised, self.real)
    }
}

/// A module with the kernels numbered `indices` of the endless sequence that `seed` names, and with
/// the functions that they call.
pub fn kernels(seed: u64, indices: Range<u64>) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n");
    for index in indices {
        text += &kernel(Rng::with_seed(mix(seed, index)), index);
    }
    text.push('\n');
    for (number, (name, _)) in PROCESSORS.iter().enumerate() {
        text += &format!(
            "attributes #{number} = {{ \"target-cpu\"=\"{name}\" \"uniform-work-group-size\"=\"true\" }}\n"
        );
    }
    for (number, [x, y, z]) in REQUIRED_SHAPES.iter().enumerate() {
        text += &format!("!{number} = !{{i32 {x}, i32 {y}, i32 {z}}}\n");
    }
    text
}

fn kernel(mut rng: Rng, index: u64) -> String {
    let processor = rng.usize(..PROCESSORS.len());
    let required =
        Some(rng.usize(..REQUIRED_SHAPES.len() + 3)).filter(|&it| it < REQUIRED_SHAPES.len());
    let shape = required.map_or(STATED_SHAPE, |it| REQUIRED_SHAPES[it]);
    let (mut text, mut callee) = (String::new(), None);
    for level in 0..[0, 0, 1, 1, 2][rng.usize(..5)] {
        let mut body = Body::new(rng.fork(), shape, PROCESSORS[processor].1, callee);
        let noundef = [rng.bool(), rng.bool()];
        let mut parameters = String::from(COMMON_PARAMETERS);
        for (name, noundef) in ["%a", "%b"].into_iter().zip(noundef) {
            let attribute = if noundef { " noundef" } else { "" };
            parameters += &format!(", i32{attribute} {name}");
            (0..3).for_each(|_| body.offer(name.to_owned(), !noundef));
        }
        body.statements(rng.usize(1..=4), 1);
        let result = body.pick(true);
        let linkage = if rng.u8(..8) > 0 { "internal " } else { "" };
        let name = format!("@h{index}.{level}");
        text += &format!(
            "\ndefine {linkage}i32 {name}({parameters}) #{processor} {{\n{}  ret i32 {}\n}}\n",
            body.code, result.name
        );
        callee = Some(Callee {
            name,
            noundef,
            may_return_undef: result.may_be_undefined,
        });
    }
    let has_callee = callee.is_some();
    let mut body = Body::new(rng.fork(), shape, PROCESSORS[processor].1, callee);
    body.statements(rng.usize(2..=6), 0);
    if has_callee {
        body.call();
    }
    let attachment =
        required.map_or_else(String::new, |it| format!(" !reqd_work_group_size !{it}"));
    text + &format!(
        "\ndefine amdgpu_kernel void @k{index}({COMMON_PARAMETERS}) #{processor}{attachment} {{\n{}  ret void\n}}\n",
        body.code
    )
}

#[derive(Clone)]
struct Callee {
    name: String,
    /// For each of its own two parameters.
    noundef: [bool; 2],
    may_return_undef: bool,
}

/// An `i32` that is in scope.
#[derive(Clone)]
pub(super) struct Available {
    pub name: String,
    pub may_be_undefined: bool,
}

/// One function's code, as far as it is written.
pub(super) struct Body {
    pub rng: Rng,
    pub wave_size: u32,
    code: String,
    /// The label of the block that is open.
    block: String,
    values: Vec<Available>,
    /// Those of type `i1` that are in scope and defined.
    pub conditions: Vec<String>,
    callee: Option<Callee>,
    num_names: usize,
}

impl Body {
    fn new(
        rng: Rng,
        [width, height, _]: [usize; 3],
        wave_size: u32,
        callee: Option<Callee>,
    ) -> Self {
        let code = format!(
            "entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %plane = mul nuw nsw i32 %z, {height}
  %row = add nuw nsw i32 %plane, %y
  %start = mul nuw nsw i32 %row, {width}
  %id = add nuw nsw i32 %start, %x
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %few = and i32 %x, 3
"
        );
        let mut body = Self {
            rng,
            wave_size,
            code,
            block: "entry".to_owned(),
            values: Vec::new(),
            conditions: Vec::new(),
            callee,
            num_names: 0,
        };
        (["%id", "%group", "%n"].into_iter()).for_each(|it| body.offer(it.to_owned(), false));
        body
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.num_names += 1;
        format!("{prefix}{}", self.num_names)
    }

    fn line(&mut self, text: String) {
        self.code += &format!("  {text}\n");
    }

    fn open(&mut self, label: &str) {
        self.code += &format!("{label}:\n");
        label.clone_into(&mut self.block);
    }

    pub fn define(&mut self, operation: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {operation}"));
        name
    }

    pub fn offer(&mut self, name: String, may_be_undefined: bool) {
        self.values.push(Available {
            name,
            may_be_undefined,
        });
    }

    /// A value in scope, with a taste for recent ones.
    pub fn pick(&mut self, allows_undef: bool) -> Available {
        let fitting = self
            .values
            .iter()
            .filter(|it| allows_undef || !it.may_be_undefined);
        let fitting: Vec<_> = fitting.collect();
        let place = (0..2).map(|_| self.rng.usize(..fitting.len())).max();
        fitting[place.unwrap_or(0)].clone()
    }

    /// Makes `value` a part of the thread's results.
    pub fn store(&mut self, value: &str) {
        self.line(format!("store i32 {value}, ptr addrspace(1) %own"));
    }

    /// Runs `arm` if `condition` holds. Gives a phi of its result and of `otherwise`.
    pub fn when(
        &mut self,
        condition: &str,
        arm: impl FnOnce(&mut Self) -> String,
        otherwise: &str,
    ) -> String {
        let (fork, then, join) = (self.block.clone(), self.fresh("then"), self.fresh("join"));
        self.line(format!("br i1 {condition}, label %{then}, label %{join}"));
        self.open(&then);
        let scope = (self.values.len(), self.conditions.len());
        let (result, last) = (arm(self), self.block.clone());
        self.values.truncate(scope.0);
        self.conditions.truncate(scope.1);
        self.line(format!("br label %{join}"));
        self.open(&join);
        self.define(format!(
            "phi i32 [ {result}, %{last} ], [ {otherwise}, %{fork} ]"
        ))
    }

    fn statements(&mut self, count: usize, depth: usize) {
        for _ in 0..count {
            match self.rng.u8(..12) {
                0 | 1 if depth < MAX_DEPTH => self.branch(depth),
                2 | 3 if depth < MAX_DEPTH => self.repeat(depth),
                4 if self.callee.is_some() => self.call(),
                _ => recipes::add_any(self),
            }
        }
    }

    fn branch(&mut self, depth: usize) {
        let (condition, count) = (recipes::condition(self), self.rng.usize(1..=3));
        let mut otherwise = self.pick(true);
        if self.rng.u8(..4) == 0 {
            otherwise.name = "undef".to_owned();
            otherwise.may_be_undefined = true;
        }
        let other = otherwise.name.clone();
        let arm = |body: &mut Self| {
            body.statements(count, depth + 1);
            let result = body.pick(true);
            otherwise.may_be_undefined |= result.may_be_undefined;
            result.name
        };
        let phi = self.when(&condition, arm, &other);
        self.store(&phi);
        self.offer(phi, otherwise.may_be_undefined);
    }

    /// A loop of at most four rounds. What it defines stays in scope after it.
    fn repeat(&mut self, depth: usize) {
        let bound = match self.rng.bool() {
            true => "%few".to_owned(),
            false => {
                let any = self.pick(false).name;
                self.define(format!("and i32 {any}, 3"))
            }
        };
        let before = self.block.clone();
        let [header, latch, exit] = ["header", "latch", "exit"].map(|it| self.fresh(it));
        let next = self.fresh("%next");
        self.line(format!("br label %{header}"));
        self.open(&header);
        let round = self.define(format!("phi i32 [ 0, %{before} ], [ {next}, %{latch} ]"));
        (0..3).for_each(|_| self.offer(round.clone(), false));
        let count = self.rng.usize(1..=3);
        self.statements(count, depth + 1);
        if self.rng.u8(..4) == 0 {
            let leaves = recipes::condition(self);
            self.line(format!("br i1 {leaves}, label %{exit}, label %{latch}"));
        } else {
            self.line(format!("br label %{latch}"));
        }
        self.open(&latch);
        self.line(format!("{next} = add nuw nsw i32 {round}, 1"));
        let goes_on = self.define(format!("icmp ult i32 {round}, {bound}"));
        self.line(format!("br i1 {goes_on}, label %{header}, label %{exit}"));
        self.open(&exit);
        (0..2).for_each(|_| self.offer(round.clone(), false));
    }

    fn call(&mut self) {
        let Some(callee) = self.callee.clone() else {
            return;
        };
        let [a, b] = callee.noundef.map(|noundef| self.pick(!noundef).name);
        let result = self.define(format!(
            "call i32 {}(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n, i32 {a}, i32 {b})",
            callee.name
        ));
        self.store(&result);
        self.offer(result, callee.may_return_undef);
    }
}
