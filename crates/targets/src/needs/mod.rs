//! What intrinsics and built-ins need of the threads that call them. Inline asm is looked up here
//! too, as the intrinsics that match its instructions.

mod library;
mod table;

use std::hash::BuildHasher;
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;
use wavelens_core::Scope::{self, Subgroup, Workgroup};
use wavelens_core::text::{split_name, unmangled};
use wavelens_core::{BarrierFamily, Demand, Exited, Pairing, Terms};

pub use self::library::is_known;
use crate::effects::Names;
use crate::intrinsics::Index;
use crate::{Arch, Subtarget};

/// A warpgroup is four warps. A workgroup of no more threads is a single one.
const WARPGROUP_THREADS: u32 = 128;

/// A kind of operation that involves other threads. A list holds the positions of the arguments that
/// must be uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Every thread of the scope must make it, even one that would have returned.
    Collective(Scope, &'static [usize]),
    /// The hardware's barrier of a workgroup, which does not wait for threads that have ended.
    BlockBarrier,
    /// PTX's `barrier(name)` or `barrier(name, count)`.
    CtaBarrier {
        /// Its threads must run one instruction.
        is_aligned: bool,
        /// It waits for a number of threads, and not for all.
        has_count: bool,
    },
    /// A barrier of the workgroup, at which threads may meet though each is at another call.
    TeamBarrier,
    /// A step of the barrier of a cluster.
    ClusterBarrier {
        /// The lanes of a warp must run one instruction.
        is_aligned: bool,
    },
    /// A step of the barrier of gfx12 whose number is the first argument.
    SplitBarrier,
    /// A step of a barrier that some waves have joined.
    NamedBarrier,
    /// It is defined among those lanes of a mask that have not ended.
    Vote {
        /// The position of the mask.
        mask: usize,
    },
    /// It reads from the lanes of a mask.
    Shuffle {
        /// The position of the mask.
        mask: usize,
    },
    /// It is undefined unless every lane of the warp runs it.
    WholeWarp(&'static [usize]),
    /// Likewise for four warps. The first two arguments, which are `wgmma`'s descriptors, must be
    /// uniform.
    Warpgroup,
    /// Any lanes may run it.
    Uniform(&'static [usize]),
    /// All the threads of a quad must run it.
    Derivative,
    /// It ends the thread.
    Exit,
    /// It ends the thread unless its argument is true.
    Kill,
    /// LLVM marks it convergent, but for this reason it needs nothing.
    Free(&'static str),
}

/// What is known of one call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The callee's.
    pub name: &'a str,
    /// The argument at a position, if it is a constant.
    pub constant: &'a dyn Fn(usize) -> Option<u128>,
    /// The most threads that a workgroup can have here.
    pub max_threads: u32,
    /// Whether a barrier's count is computed as the number of threads in the workgroup.
    pub counts_all: bool,
    /// What the language says of threads that have ended before a barrier of the workgroup, if it is
    /// stricter than the hardware.
    pub exited: Option<Exited>,
}

/// What a call asks of its threads, or does to them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// A demand that involves no argument.
    Plain(Demand, Terms),
    /// The lanes that the argument at this position names must make it together.
    Members(usize, Terms),
    /// The argument at this position must be uniform.
    Uniform(usize, Scope),
    /// It ends the thread, perhaps depending on the argument at this position.
    Exit(Option<usize>),
}

impl Operation {
    /// That of the intrinsic or built-in called `name`. Ask only about functions that the module
    /// does not define: a definition may be anything.
    pub fn of(name: &str) -> Option<Self> {
        static INTRINSICS: LazyLock<[Index<Operation>; 3]> =
            LazyLock::new(|| [table::NVVM, table::AMDGCN, table::R600].map(Index::new));
        static FUNCTIONS: LazyLock<[Names<Operation>; 2]> =
            LazyLock::new(|| [table::OPENCL, table::SYMBOLS].map(|it| Names::new(&[it])));
        if let Some(name) = name.strip_prefix("llvm.") {
            let [nvvm, amdgcn, r600] = &*INTRINSICS;
            return match name.split_once('.')? {
                ("nvvm", name) => of_fragment(name)
                    .or_else(|| nvvm.find(name))
                    .or_else(|| name.contains(".aligned").then_some(Self::WholeWarp(&[]))),
                ("amdgcn", name) => amdgcn.find(name).or_else(|| of_sample(name)),
                ("r600", name) => r600.find(name),
                _ => None,
            };
        }
        let [opencl, symbols] = &*FUNCTIONS;
        match name.strip_prefix("_Z") {
            Some(mangled) => opencl.find(split_name(mangled)?.0),
            None => symbols.find(name),
        }
    }

    /// That of a function called `symbol` which a header defines for AMDGPU, and whose body does not
    /// show it.
    pub fn of_definition(symbol: &str) -> Option<Self> {
        static HIP: LazyLock<Names<Operation>> = LazyLock::new(|| Names::new(&[table::HIP]));
        HIP.find(unmangled(symbol)?)
    }
}

/// All lanes pass one address and one stride to a load or a store of `wmma`.
fn of_fragment(name: &str) -> Option<Operation> {
    let has = |word| name.split('.').any(|it| it == word);
    name.strip_prefix("wmma.")?;
    (has("load") || has("store")).then_some(Operation::WholeWarp(match has("stride") {
        true => &[0, LAST],
        false => &[0],
    }))
}

/// Stands for the position of the last argument.
const LAST: usize = usize::MAX;

/// A sample takes derivatives unless it is given a level (`l`, `lz`) or gradients (`d`, `cd`).
fn of_sample(name: &str) -> Option<Operation> {
    let rest = name.strip_prefix("image.")?;
    let modifiers = (rest.strip_prefix("sample.")).or_else(|| rest.strip_prefix("gather4."))?;
    let is_explicit = |modifier| matches!(modifier, "l" | "lz" | "d" | "cd");
    (!modifiers.split('.').any(is_explicit)).then_some(Operation::Derivative)
}

/// Whether the intrinsic called `name` gives all the workgroups of a cluster one result.
pub fn is_cluster_uniform(name: &str) -> bool {
    const PREFIXES: [&str; 5] = [
        "llvm.amdgcn.cluster.id.",
        "llvm.amdgcn.cluster.workgroup.max.",
        "llvm.nvvm.read.ptx.sreg.cluster.ncta",
        "llvm.nvvm.read.ptx.sreg.clusterid.",
        "llvm.nvvm.read.ptx.sreg.nclusterid.",
    ];
    PREFIXES.iter().any(|it| name.starts_with(it))
}

fn terms(exited: Exited, pairing: Pairing) -> Terms {
    let mut terms = Terms::default();
    (terms.exited, terms.pairing) = (exited, pairing);
    terms
}

fn key(of: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(of)
}

impl Subtarget {
    /// The family of the intrinsic called `name`, if it is a barrier at which threads may meet though
    /// each is at another instruction. Its first argument, if any, says which barrier it is.
    pub fn loose_barrier(self, name: &str) -> Option<BarrierFamily> {
        (self.may_have_independent_lanes() && name.starts_with("llvm.nvvm.bar")).then_some(())?;
        match Operation::of(name)? {
            Operation::Vote { .. } => Some(BarrierFamily::Lanes),
            // An aligned barrier of a cluster binds only the lanes of a warp to one instruction.
            Operation::CtaBarrier {
                is_aligned: false, ..
            }
            | Operation::ClusterBarrier { .. } => Some(BarrierFamily::Subgroups),
            _ => None,
        }
    }

    /// What `call` of an `operation` needs. It has `num_arguments`.
    pub fn needs(self, operation: Operation, call: Call<'_>, num_arguments: usize) -> Vec<Need> {
        use Exited::{Excused, Forbidden, Tolerated};
        let at_one = |demand, exited| Need::Plain(demand, terms(exited, Pairing::Never));
        let with_uniform = |first: Option<Need>, positions: &[usize], scope| {
            let positions = positions.iter().filter_map(|&position| match position {
                LAST => num_arguments.checked_sub(1),
                _ => (position < num_arguments).then_some(position),
            });
            let uniform = positions.map(|it| Need::Uniform(it, scope));
            first.into_iter().chain(uniform).collect()
        };
        let block_barrier = at_one(Demand::Barrier(Workgroup), call.exited.unwrap_or(Tolerated));
        let part = at_one(Demand::PartOfWorkgroup, Tolerated);
        let of_cluster = |pairing| Need::Plain(Demand::ClusterBarrier, terms(Excused, pairing));
        // The shuffles of all types are one instruction.
        let instruction = match (operation, call.name.rsplit_once('.')) {
            (Operation::Shuffle { .. }, Some((stem, _))) => stem,
            _ => call.name,
        };
        let members = |mask, exited| {
            let mut terms = match self.has_independent_lanes() {
                true => terms(exited, Pairing::InOrder(key(instruction))),
                // Before sm_70 every lane of the mask must be active.
                false if self.arch() == Arch::Nvptx => terms(Tolerated, Pairing::Never),
                false => terms(exited, Pairing::Never),
            };
            terms.full_mask = u64::MAX >> (64 - self.wave_size());
            vec![Need::Members(mask, terms)]
        };
        match operation {
            Operation::Collective(scope, uniform) => {
                let barrier = at_one(Demand::Barrier(scope), Forbidden);
                with_uniform(Some(barrier), uniform, scope)
            }
            Operation::BlockBarrier => vec![block_barrier],
            Operation::TeamBarrier => {
                let terms = terms(Tolerated, Pairing::InOrder(key("team")));
                vec![Need::Plain(Demand::Barrier(Workgroup), terms)]
            }
            Operation::CtaBarrier {
                is_aligned,
                has_count,
            } => self.cta_barrier(call, is_aligned, has_count),
            Operation::ClusterBarrier { is_aligned } => {
                let step = key(call.name.contains(".arrive"));
                let warp = is_aligned.then(|| at_one(Demand::Barrier(Subgroup), Tolerated));
                warp.into_iter()
                    .chain([of_cluster(Pairing::InOrder(step))])
                    .collect()
            }
            // The numbers have 16 or 32 bits.
            Operation::SplitBarrier => match (call.constant)(0).map(|it| it as i16) {
                Some(-1) => vec![block_barrier],
                Some(-3) => vec![of_cluster(Pairing::Never)],
                _ => vec![at_one(Demand::Barrier(Subgroup), Tolerated), part],
            },
            Operation::NamedBarrier => vec![at_one(Demand::Barrier(Subgroup), Tolerated), part],
            Operation::Vote { mask } => members(mask, Excused),
            Operation::Shuffle { mask } => members(mask, Tolerated),
            Operation::WholeWarp(uniform) => {
                with_uniform(Some(at_one(Demand::FullMask, Forbidden)), uniform, Subgroup)
            }
            Operation::Warpgroup => {
                let mut needs = match call.max_threads <= WARPGROUP_THREADS {
                    true => vec![at_one(Demand::Barrier(Workgroup), Forbidden)],
                    false => vec![at_one(Demand::FullMask, Forbidden), part],
                };
                needs.extend::<Vec<_>>(with_uniform(None, &[0, 1], Subgroup));
                needs
            }
            Operation::Uniform(uniform) => with_uniform(None, uniform, Subgroup),
            Operation::Derivative => vec![at_one(Demand::Derivative, Tolerated)],
            Operation::Exit => vec![Need::Exit(None)],
            Operation::Kill if (call.constant)(0) != Some(1) => vec![Need::Exit(Some(0))],
            Operation::Kill | Operation::Free(_) => Vec::new(),
        }
    }

    /// Every form waits for the lanes of its own warp that have not ended. Before sm_70 all are
    /// aligned, so a module that names no processor and uses another form is meant for a later one.
    fn cta_barrier(self, call: Call<'_>, is_aligned: bool, has_count: bool) -> Vec<Need> {
        let is_aligned = is_aligned || !self.may_have_independent_lanes();
        let name = (call.constant)(0).map(|it| key((it, call.name.contains(".red."))));
        let own = match is_aligned {
            true => terms(call.exited.unwrap_or(Exited::Tolerated), Pairing::Never),
            false => terms(
                call.exited.unwrap_or(Exited::Excused),
                name.map_or(Pairing::Never, Pairing::InOrder),
            ),
        };
        if !has_count {
            let all = Need::Plain(Demand::Barrier(Workgroup), own);
            return vec![all, Need::Uniform(0, Workgroup)];
        }
        let needs_all =
            call.counts_all || (call.constant)(1).is_some_and(|it| it >= call.max_threads.into());
        let others = match name.filter(|_| needs_all) {
            // A count is not lowered for the warps that have ended.
            Some(name) => Need::Plain(
                Demand::Barrier(Workgroup),
                terms(Exited::Forbidden, Pairing::Counted(name)),
            ),
            None => Need::Plain(Demand::PartOfWorkgroup, Terms::default()),
        };
        let warp = Need::Plain(Demand::Barrier(Subgroup), own);
        vec![
            warp,
            others,
            Need::Uniform(0, Subgroup),
            Need::Uniform(1, Subgroup),
        ]
    }
}

#[test]
fn a_name_is_matched_whole() {
    use Operation::*;
    let cases = [
        ("_Z7barrierj", Some(Collective(Workgroup, &[0]))),
        (
            "_Z29work_group_scan_inclusive_addi",
            Some(Collective(Workgroup, &[])),
        ),
        ("_Z32sub_group_non_uniform_reduce_addi", None),
        ("_Z8barriersj", None),
        ("barrier", None),
        ("llvm.amdgcn.s.barrier", Some(BlockBarrier)),
        ("llvm.amdgcn.s.barrier.new", None),
        ("llvm.nvvm.shfl.sync.down.f32", Some(Shuffle { mask: 0 })),
        ("llvm.nvvm.redux.sync.add", Some(Vote { mask: 1 })),
        ("llvm.nvvm.future.sync.aligned", Some(WholeWarp(&[]))),
        (
            "llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16.p0",
            Some(WholeWarp(&[0, LAST])),
        ),
        (
            "llvm.amdgcn.image.sample.c.b.2d.v4f32.f32.f32",
            Some(Derivative),
        ),
        ("llvm.amdgcn.image.sample.cl.2d.v4f32.f32", Some(Derivative)),
        ("llvm.amdgcn.image.sample.c.lz.2d.v4f32.f32", None),
        ("llvm.amdgcn.image.sample.d.2d.v4f32.f32.f32", None),
    ];
    for (name, operation) in cases {
        assert_eq!(Operation::of(name), operation, "{name}");
    }
}
