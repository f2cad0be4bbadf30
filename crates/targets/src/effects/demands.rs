//! The intrinsics and built-ins that threads must reach together.

use std::sync::LazyLock;

use wavelens_core::Scope::{self, Subgroup, Workgroup};
use wavelens_core::text::split_name;

use self::Need::{Barrier, Derivative, Exit, Members, WholeWarp};
use crate::intrinsics::{Index, Table};

/// What a call needs of the threads that make it, or does to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// All the threads of the scope make it together.
    Barrier(Scope),
    /// The lanes make it together that the argument at this position names.
    Members(usize),
    /// All the lanes of a warp make it together.
    WholeWarp,
    /// All the threads of a quad make it together.
    Derivative,
    /// It ends the thread.
    Exit,
}

/// `llvm.*`. A barrier with a count of threads, or with a name, is for a part of the workgroup.
const INTRINSICS: Table<Need> = &[
    (
        Barrier(Workgroup),
        "amdgcn.s.barrier r600.group.barrier nvvm.bar.sync nvvm.barrier.n nvvm.barrier.sync
         nvvm.barrier0 nvvm.barrier0.and nvvm.barrier0.or nvvm.barrier0.popc
         nvvm.barrier.cta.sync.aligned.all nvvm.barrier.cta.sync.all
         nvvm.barrier.cta.red.and.aligned.all nvvm.barrier.cta.red.and.all
         nvvm.barrier.cta.red.or.aligned.all nvvm.barrier.cta.red.or.all
         nvvm.barrier.cta.red.popc.aligned.all nvvm.barrier.cta.red.popc.all
         nvvm.barrier.cluster.wait.* amdgcn.s.cluster.barrier",
    ),
    (
        Members(0),
        "nvvm.bar.warp.sync nvvm.elect.sync nvvm.match.all.sync.* nvvm.match.any.sync.*
         nvvm.shfl.sync.* nvvm.vote.all.sync nvvm.vote.any.sync nvvm.vote.ballot.sync
         nvvm.vote.uni.sync",
    ),
    (Members(1), "nvvm.redux.sync.*"),
    (
        WholeWarp,
        "nvvm.ldmatrix.sync.* nvvm.mma.* nvvm.stmatrix.sync.* nvvm.wmma.*",
    ),
    (Derivative, "amdgcn.image.getlod.*"),
    (Exit, "amdgcn.endpgm nvvm.exit"),
];

/// By their names in the source. `name*` stands for every name that starts so.
const OPENCL: Table<Need> = &[
    (
        Barrier(Workgroup),
        "barrier async_work_group_copy async_work_group_strided_copy wait_group_events
         work_group_all work_group_any work_group_barrier work_group_broadcast work_group_reduce_*
         work_group_scan_exclusive_* work_group_scan_inclusive_*",
    ),
    (
        Barrier(Subgroup),
        "sub_group_all sub_group_any sub_group_barrier sub_group_broadcast sub_group_reduce_*
         sub_group_scan_exclusive_* sub_group_scan_inclusive_*",
    ),
];

impl Need {
    /// That of the intrinsic or built-in called `name`. Ask only about functions that the module
    /// does not define: a definition may be anything.
    pub fn of(name: &str) -> Option<Self> {
        static INDEX: LazyLock<Index<Need>> = LazyLock::new(|| Index::new(INTRINSICS));
        if let Some(name) = name.strip_prefix("llvm.") {
            return INDEX.find(name).or_else(|| of_sample(name));
        }
        if name.starts_with("__ockl_wgred_") {
            return Some(Barrier(Workgroup));
        }
        let (name, _) = split_name(name.strip_prefix("_Z")?)?;
        let matches = |entry: &str| match entry.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == entry,
        };
        let mut rows = OPENCL.iter();
        Some(
            rows.find(|row| row.1.split_ascii_whitespace().any(matches))?
                .0,
        )
    }

    /// That of inline PTX, whose operands are not looked at. Only a barrier of all threads counts,
    /// and a warp operation whose full mask is spelt out.
    pub fn of_asm(code: &str) -> Option<Self> {
        let is_barrier = |statement: &str| {
            let mut words = statement.split_ascii_whitespace();
            let opcode = words.next().unwrap_or_default().replace(".aligned", "");
            matches!(
                &*opcode.replace(".cta", ""),
                "bar.sync" | "barrier.sync" | "s_barrier"
            ) && !statement.contains(',')
        };
        let needs_whole_warp = |statement: &str| {
            let mut words = statement
                .split([' ', '\t', ',', '{'])
                .filter(|it| !it.is_empty());
            let opcode = words.next().unwrap_or_default();
            let is_full = |it: &str| it == "-1" || it.eq_ignore_ascii_case("0xffffffff");
            let families = ["bar.warp.", "elect.", "match.", "redux.", "shfl.", "vote."];
            families.iter().any(|it| opcode.starts_with(it))
                && opcode.contains(".sync")
                && words.next_back().is_some_and(is_full)
        };
        let statements = || code.split([';', '\n']);
        let barrier = statements().any(is_barrier).then_some(Barrier(Workgroup));
        barrier.or_else(|| statements().any(needs_whole_warp).then_some(WholeWarp))
    }
}

/// A sample takes derivatives unless it is given a level (`l`, `lz`) or gradients (`d`, `cd`).
fn of_sample(name: &str) -> Option<Need> {
    let rest = name.strip_prefix("amdgcn.image.")?;
    let modifiers = (rest.strip_prefix("sample.")).or_else(|| rest.strip_prefix("gather4."))?;
    let is_explicit = |modifier| matches!(modifier, "l" | "lz" | "d" | "cd");
    (!modifiers.split('.').any(is_explicit)).then_some(Derivative)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_every_thread_has_a_need() {
        let cases = [
            ("_Z7barrierj", Some(Barrier(Workgroup))),
            (
                "_Z29work_group_scan_inclusive_addi",
                Some(Barrier(Workgroup)),
            ),
            ("_Z17sub_group_barrierj", Some(Barrier(Subgroup))),
            ("_Z32sub_group_non_uniform_reduce_addi", None),
            ("_Z8barriersj", None),
            ("llvm.amdgcn.s.barrier", Some(Barrier(Workgroup))),
            ("llvm.amdgcn.s.barrier.init", None),
            ("llvm.amdgcn.wave.barrier", None),
            ("llvm.nvvm.barrier.cta.sync.aligned.count", None),
            ("llvm.nvvm.barrier.sync.cnt", None),
            ("llvm.nvvm.shfl.sync.down.f32", Some(Members(0))),
            ("llvm.nvvm.shfl.down.f32", None),
            ("llvm.nvvm.redux.sync.add", Some(Members(1))),
            (
                "llvm.amdgcn.image.sample.c.b.2d.v4f32.f32.f32",
                Some(Derivative),
            ),
            ("llvm.amdgcn.image.sample.cl.2d.v4f32.f32", Some(Derivative)),
            ("llvm.amdgcn.image.sample.c.lz.2d.v4f32.f32", None),
            ("llvm.amdgcn.image.sample.d.2d.v4f32.f32.f32", None),
        ];
        for (name, need) in cases {
            assert_eq!(Need::of(name), need, "{name}");
        }
        assert_eq!(
            Need::of_asm("mov.u32 %r, 1; bar.sync 0;"),
            Some(Barrier(Workgroup))
        );
        assert_eq!(Need::of_asm("bar.sync 1, 128;"), None);
        for (code, need) in [
            ("bar.warp.sync 0xffffffff;", Some(WholeWarp)),
            ("{ shfl.sync.down.b32 $0, $0, 1, 31, -1; }", Some(WholeWarp)),
            ("shfl.sync.down.b32 $0, $0, 1, -1, 0xffff;", None),
            ("shfl.down.b32 $0, $0, 1, -1;", None),
        ] {
            assert_eq!(Need::of_asm(code), need, "{code}");
        }
    }
}
