//! How intrinsics, built-ins and inline asm order the accesses of different threads.

use wavelens_core::Scope::{Subgroup, Workgroup};
use wavelens_core::text::unmangled;
use wavelens_core::{Regions, Source, Synchronization};

use crate::asm::{Asm, Operand, Term, bindings};
use crate::{Arch, Operation, Subtarget};

/// OpenCL's `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`.
const FENCE_FLAGS: [(u64, Regions); 2] = [(1, Regions::SHARED), (2, Regions::GLOBAL)];

/// That of PTX's `cp.async.` followed by `step`. A wait that leaves some groups `pending` promises nothing here.
fn step_of_copies(step: &str, pending: impl FnOnce() -> Option<Source>) -> Option<Synchronization> {
    match step {
        "commit_group" => Some(Synchronization::CommitCopies),
        "wait_all" => Some(Synchronization::AwaitCopies { commits: true }),
        "wait_group" if pending() == Some(Source::Bits(0)) => {
            Some(Synchronization::AwaitCopies { commits: false })
        }
        _ => None,
    }
}

impl Subtarget {
    /// That of a call of the [known](crate::is_known) function `symbol`, which has an `argument` at each
    /// position. From the PTX ISA's "Parallel Synchronization and Communication Instructions", and OpenCL C's
    /// "Synchronization Functions".
    pub fn synchronization(
        self,
        symbol: &str,
        argument: &dyn Fn(usize) -> Option<Source>,
    ) -> Option<Synchronization> {
        let (all, name) = (
            Some(Regions::GLOBAL.union(Regions::SHARED)),
            unmangled(symbol).unwrap_or(symbol),
        );
        let barrier = |scope, regions, mask| {
            Some(Synchronization::Barrier {
                scope,
                regions,
                mask,
            })
        };
        if let Some(step) = symbol.strip_prefix("llvm.nvvm.cp.async.") {
            let step = step_of_copies(&step.replace('.', "_"), || argument(0));
            if step.is_some() {
                return step;
            }
        }
        let Some(operation) = Operation::of(symbol) else {
            let is_fence = name.contains("fence") || name.contains("membar");
            // OpenMP's runtime has locks, and runs code through pointers.
            // A buffer's descriptor need not be a pointer.
            let is_unknown = name.starts_with("__kmpc_")
                || name.contains("pipe")
                || name.starts_with("llvm.amdgcn.") && name.contains("buffer.");
            return is_unknown
                .then_some(Synchronization::Unknown)
                .or(is_fence.then_some(Synchronization::Fence(Regions::NONE)));
        };
        match operation {
            // Each thread starts its part of a copy when it gets there, and waits for no other.
            Operation::Collective(..)
                if name.starts_with("async_work_group_") && !name.ends_with("fence") =>
            {
                None
            }
            Operation::Collective(scope @ (Subgroup | Workgroup), _)
                if name.ends_with("barrier") && name != symbol =>
            {
                let Some(Source::Bits(flags)) = argument(0) else {
                    return barrier(scope, None, None);
                };
                let covered = FENCE_FLAGS.iter().filter(|it| flags & it.0 != 0);
                barrier(
                    scope,
                    Some(covered.fold(Regions::NONE, |all, it| all.union(it.1))),
                    None,
                )
            }
            Operation::Collective(scope, _) => barrier(scope.min(Workgroup), None, None),
            Operation::BlockBarrier if symbol.starts_with("llvm.") => barrier(Workgroup, all, None),
            Operation::CtaBarrier {
                has_count: false, ..
            } => barrier(Workgroup, all, None),
            Operation::BlockBarrier => barrier(Workgroup, None, None),
            Operation::Vote { mask } if symbol == "llvm.nvvm.bar.warp.sync" => {
                barrier(Subgroup, all, argument(mask))
            }
            Operation::Vote { mask } | Operation::Shuffle { mask } => {
                barrier(Subgroup, None, argument(mask))
            }
            Operation::WholeWarp(_) => barrier(Subgroup, None, None),
            Operation::Free(_) if !symbol.contains("mbarrier") => None,
            Operation::Uniform(_) | Operation::Derivative => None,
            _ => Some(Synchronization::Unknown),
        }
    }

    /// What the template `code` does besides its [intrinsics](crate::asm::Summary::calls) and its
    /// [accesses](Self::asm_accesses). It has an `argument` at each position.
    pub fn asm_synchronization(
        self,
        code: &str,
        constraints: &str,
        argument: &dyn Fn(usize) -> Option<Source>,
    ) -> Option<Synchronization> {
        let asm = Asm::parse(self.arch(), code);
        if let [only] = &asm.statements[..]
            && let Some(step) = only.opcode.strip_prefix("cp.async.")
            && only.predicate.is_none()
        {
            let step = step_of_copies(step, || match *only.operands.first()? {
                Operand::Plain(Term::Integer(bits)) => Some(Source::Bits(bits as u64)),
                Operand::Plain(Term::Placeholder(number)) => {
                    argument(bindings(constraints).get(number)?.argument?)
                }
                _ => None,
            });
            if step.is_some() {
                return step;
            }
        }
        let has = |starts: &[&str]| {
            asm.statements
                .iter()
                .any(|it| starts.iter().any(|start| it.opcode.starts_with(start)))
        };
        let unknown: &[_] = match self.arch() {
            Arch::Nvptx => &[
                "call",
                "cp.async.bulk",
                "cp.reduce",
                "mbarrier",
                "tcgen05",
                "wgmma",
            ],
            _ => &[
                "buffer_", "ds_", "flat_", "global_", "s_call", "s_swappc", "tbuffer_",
            ],
        };
        match has(unknown) {
            true => Some(Synchronization::Unknown),
            false => has(&["fence", "membar"]).then_some(Synchronization::Fence(Regions::NONE)),
        }
    }
}
