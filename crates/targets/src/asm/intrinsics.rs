//! The intrinsic that does what an instruction of inline asm does. So both have one set of rules.

use super::{Operand, Statement, Term};
use crate::Arch;

/// An instruction as a call of an intrinsic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Equivalent {
    /// Such as `llvm.nvvm.vote.ballot.sync`. Types in it may differ from the instruction's.
    pub name: String,
    /// For each argument of the intrinsic, the position of that operand of the instruction.
    pub arguments: Vec<usize>,
    /// Whether the instruction writes its first operand.
    pub has_result: bool,
}

/// The intrinsic that reads a special register of PTX, such as `%ctaid.x`.
pub(super) fn register_intrinsic(name: &str) -> Option<String> {
    let name = name.strip_prefix('%')?.replace("cluster_", "cluster.");
    Some(format!("llvm.nvvm.read.ptx.sreg.{name}"))
}

impl Statement<'_> {
    /// The intrinsic for a `mov` from a special register.
    pub(crate) fn register_read(&self) -> Option<String> {
        match self.operands[..] {
            [_, Operand::Plain(Term::Name(name))] if self.opcode.starts_with("mov.") => {
                register_intrinsic(name)
            }
            _ => None,
        }
    }

    /// Only for an instruction that involves other threads, or that ends its own.
    pub fn intrinsic(&self, arch: Arch) -> Option<Equivalent> {
        let (prefix, (name, arguments, has_result)) = match arch {
            Arch::Nvptx => ("nvvm", self.of_ptx()?),
            Arch::Amdgcn => ("amdgcn", self.of_amdgpu()?),
            Arch::R600 => return None,
        };
        Some(Equivalent {
            name: format!("llvm.{prefix}.{name}"),
            arguments,
            has_result,
        })
    }

    /// Whether a PTX opcode has the qualifier `name`, or one such as `name::cta`.
    pub(super) fn has_qualifier(&self, name: &str) -> bool {
        let mut qualifiers = self.opcode.split('.').skip(1);
        qualifiers.any(|it| it.split("::").next() == Some(name))
    }

    fn of_ptx(&self) -> Option<(String, Vec<usize>, bool)> {
        let has = |name| self.has_qualifier(name);
        let one_of = |names: &[&'static str]| names.iter().copied().find(|it| has(it));
        let when = |holds, text| if holds { text } else { "" };
        let (family, count) = (self.opcode.split('.').next()?, self.operands.len());
        let sync = when(has("sync"), ".sync");
        let aligned = when(family == "bar" || has("aligned"), ".aligned");
        let flag = when(
            matches!(self.operands.first(), Some(Operand::Pair(..))),
            "p",
        );
        // Where there is a mask, it comes last in PTX and first in the intrinsic.
        let mask_first = |count: usize| match has("sync") {
            true => std::iter::once(count + 1).chain(1..=count).collect(),
            false => (1..=count).collect(),
        };
        Some(match family {
            "bar" if has("warp") => ("bar.warp.sync".to_owned(), vec![0], false),
            "barrier" if has("cluster") => {
                let step = one_of(&["arrive", "wait"])?;
                (format!("barrier.cluster.{step}{aligned}"), vec![], false)
            }
            "bar" | "barrier" if has("red") => {
                let operation = one_of(&["popc", "and", "or"])?;
                let who = if count > 3 { "count" } else { "all" };
                let name = format!("barrier.cta.red.{operation}{aligned}.{who}");
                (name, (1..count).collect(), true)
            }
            "bar" | "barrier" => {
                let step = one_of(&["sync", "arrive"])?;
                let who = if count > 1 { "count" } else { "all" };
                let name = format!("barrier.cta.{step}{aligned}.{who}");
                (name, (0..count).collect(), false)
            }
            "shfl" => {
                let mode = one_of(&["up", "down", "bfly", "idx"])?;
                (format!("shfl{sync}.{mode}.i32{flag}"), mask_first(3), true)
            }
            "vote" => {
                let mode = one_of(&["all", "any", "uni", "ballot"])?;
                (format!("vote.{mode}{sync}"), mask_first(1), true)
            }
            "match" => {
                let (mode, width) = (one_of(&["all", "any"])?, if has("b64") { 64 } else { 32 });
                (format!("match.{mode}.sync.i{width}"), mask_first(1), true)
            }
            "redux" => {
                let operation = one_of(&["add", "min", "max", "and", "or", "xor"])?;
                let kind = match operation {
                    "min" | "max" if has("f32") => "f",
                    "min" | "max" if has("u32") => "u",
                    _ => "",
                };
                let (abs, nan) = (when(has("abs"), ".abs"), when(has("NaN"), ".NaN"));
                let name = format!("redux.sync.{kind}{operation}{abs}{nan}");
                (name, vec![1, 2], true)
            }
            "elect" => ("elect.sync".to_owned(), vec![1], true),
            // In a kernel, or in a function that is inlined into one, `ret` ends the thread.
            "exit" | "ret" => ("exit".to_owned(), vec![], false),
            "wmma" if has("load") || has("store") => {
                let (step, address) = if has("load") {
                    ("load", 1)
                } else {
                    ("store", 0)
                };
                let name = format!("wmma.any.{step}{}", when(count > 2, ".stride.p0"));
                let arguments = std::iter::once(address).chain(2..count);
                (name, arguments.collect(), has("load"))
            }
            "tcgen05" if has("ld") => ("tcgen05.ld.any".to_owned(), vec![1], true),
            "tcgen05" if has("st") => ("tcgen05.st.any".to_owned(), vec![0], false),
            "tcgen05" if has("alloc") || has("dealloc") => {
                ("tcgen05.alloc.any".to_owned(), vec![0, 1], false)
            }
            // The first matrix has a descriptor unless it is in registers. The second always has.
            "wgmma" if has("mma_async") => {
                let is_descriptor =
                    |&at: &usize| matches!(self.operands.get(at), Some(Operand::Plain(_)));
                let descriptors = (1..3).filter(is_descriptor).collect();
                ("wgmma.mma_async.any".to_owned(), descriptors, true)
            }
            _ if has("aligned") || family == "wmma" => {
                (self.opcode.replace("::", "."), vec![], true)
            }
            _ => return None,
        })
    }

    fn of_amdgpu(&self) -> Option<(String, Vec<usize>, bool)> {
        let opcode = self.opcode.to_ascii_lowercase();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| opcode.starts_with(it));
        let dotted = |name: &str| name.replace('_', ".");
        Some(match opcode.as_str() {
            _ if starts(&["s_endpgm"]) => ("endpgm".to_owned(), vec![], false),
            name if starts(&["s_barrier"]) => (dotted(name), vec![0], false),
            name if starts(&["v_mfma_", "v_smfmac_", "v_swmmac_", "v_wmma_"]) => {
                (dotted(&name[2..]), vec![], true)
            }
            name if starts(&["ds_", "global_load_"]) && name.contains("_tr") => {
                ("global.load.tr.b64".to_owned(), vec![], true)
            }
            _ => return None,
        })
    }
}
