//! Lowers calls: to the module's own functions, and to those that the executor knows by name.

use wavelens_core::Scope;
use wavelens_llvm::{Attributes, Instruction, Operand, OperandKind, Shape};

use super::built_ins::demangle;
use super::instructions::binary;
use super::{Lowering, result_type, width};
use crate::program::{Access, Flags, Op};

pub(super) const FENCE: Access = Access {
    acquires: true,
    releases: true,
    ..Access::PLAIN
};

/// The starts of the names of intrinsics that do nothing to a run.
const HINTS: [&str; 5] = [
    "dbg.",
    "experimental.noalias.",
    "prefetch",
    "amdgcn.s.sleep",
    "nvvm.nanosleep",
];

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: Instruction) -> Option<()> {
        let callee = inst.operand(0)?;
        let (name, attributes) = match callee.kind() {
            OperandKind::Function(f) if !f.is_definition() => {
                (Some(f.name()), Some(f.attributes()))
            }
            OperandKind::UndeclaredIntrinsic(name) => (Some(name), None),
            OperandKind::Function(_) | OperandKind::Local(_) => {
                self.call_routine(inst, callee);
                return Some(());
            }
            OperandKind::InlineAsm(constraints)
                if self
                    .inline_asm(inst, &String::from_utf8_lossy(&constraints))
                    .is_some() =>
            {
                return Some(());
            }
            _ => (None, None),
        };
        let name = name.as_deref().and_then(|name| str::from_utf8(name).ok());
        if name
            .and_then(|name| self.call_by_name(inst, name))
            .is_some()
        {
            return Some(());
        }

        let is_intrinsic = name.is_some_and(|name| name.starts_with("llvm."));
        let takes_pointer = (inst.arguments()).any(|a| matches!(a.ty().shape(), Shape::Pointer(_)));
        if !attributes.is_some_and(is_pure) && !is_pure(inst.attributes()) {
            match takes_pointer || !is_intrinsic {
                true => self.temporary(64, Op::Clobber),
                false => self.temporary(64, Op::MayWait),
            };
        }
        None
    }

    fn call_routine(&mut self, inst: Instruction, callee: Operand) {
        let op = Op::Call {
            callee: self.register(callee),
            arguments: inst.arguments().flat_map(|a| self.parts(a)).collect(),
            results: match inst.has_result() {
                true => (self.registers_of(inst.value().index(), result_type(inst))).collect(),
                false => Vec::new(),
            },
        };
        self.temporary(64, op);
    }

    fn call_by_name(&mut self, inst: Instruction, name: &str) -> Option<()> {
        let intrinsic = name.strip_prefix("llvm.");
        let is_whole_warp = inst.operand(1).and_then(Operand::integer) == Some(0xffff_ffff);
        let synchronization = synchronization(name, is_whole_warp).filter(|_| !inst.has_result());
        if let Some(bits) = width(result_type(inst)).or((!inst.has_result()).then_some(64))
            && let Some(op) = synchronization.or_else(|| match intrinsic {
                Some(name) => self.intrinsic(inst, name),
                None => self.built_in(inst, name),
            })
        {
            self.emit(inst, bits, op);
            return Some(());
        }
        let is_any = |starts: &[&str], name: &str| starts.iter().any(|it| name.starts_with(it));
        match intrinsic {
            Some("assume") => {
                let condition = self.operand(inst, 1)?;
                self.temporary(64, Op::Assume(condition));
                Some(())
            }
            Some(name) if is_any(&HINTS, name) => Some(()),
            // An image with one level has no use for the derivatives.
            Some(name) if is_any(&["amdgcn.image.sample.", "amdgcn.image.gather4."], name) => {
                self.texels(inst)
            }
            Some(name) => self.pure_intrinsic(inst, name),
            None => self.library_function(inst, name),
        }
    }

    /// `name` lacks its `llvm.`.
    fn intrinsic(&mut self, inst: Instruction, name: &str) -> Option<Op> {
        let mut words = [""; 5];
        let name = name.strip_prefix("nvvm.read.ptx.").unwrap_or(name);
        (words.iter_mut().zip(name.split('.'))).for_each(|(word, text)| *word = text);
        let [first, rest @ ..] = words;
        Some(match words {
            ["amdgcn", ..] => self.amdgpu(inst, rest)?,
            ["nvvm", ..] => {
                let arguments: Vec<_> = inst.arguments().map(|it| self.register(it)).collect();
                self.nvptx(&arguments, rest)?
            }
            ["sreg", register, axis, ..] => self.special_register(register, axis)?,
            ["umin" | "umax" | "smin" | "smax", ..] => {
                let operands = self.operands(inst, 1)?;
                Op::Binary(binary(first.as_bytes())?, Flags::default(), operands)
            }
            [_, "element", ..] => return None,
            ["memcpy" | "memmove", ..] => Op::Copy(self.operands(inst, 1)?),
            ["memset", ..] => Op::Fill(self.operands(inst, 1)?),
            // Before LLVM 22 a size comes first.
            ["lifetime", ..] => Op::Forget(self.operand(inst, inst.arguments().len())?),
            _ => return None,
        })
    }
}

/// A fence, or a barrier that a whole workgroup or subgroup takes part in. `is_whole_warp` says
/// whether the first argument is a mask of all lanes.
pub(super) fn synchronization(symbol: &str, is_whole_warp: bool) -> Option<Op> {
    Some(match demangle(symbol).map_or(symbol, |(name, _)| name) {
        "barrier"
        | "work_group_barrier"
        | "llvm.amdgcn.s.barrier"
        | "llvm.nvvm.barrier0"
        | "llvm.nvvm.barrier.cta.sync.all"
        | "llvm.nvvm.barrier.cta.sync.aligned.all" => Op::Barrier(Scope::Workgroup),
        "sub_group_barrier" | "llvm.amdgcn.wave.barrier" => Op::Barrier(Scope::Subgroup),
        "llvm.nvvm.bar.warp.sync" if is_whole_warp => Op::Barrier(Scope::Subgroup),
        "mem_fence" | "llvm.nvvm.membar.cta" | "llvm.nvvm.membar.gl" | "llvm.nvvm.membar.sys" => {
            Op::Fence(FENCE)
        }
        _ => return None,
    })
}

fn is_pure(attributes: Attributes) -> bool {
    attributes.iter().any(|attribute| match &*attribute.key {
        b"memory" => !attribute.value.windows(5).any(|word| word == b"write"),
        key => key == b"readnone" || key == b"readonly",
    })
}
