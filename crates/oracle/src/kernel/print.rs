//! Prints kernels as LLVM IR.

use std::fmt::{self, Display, Write};

use super::{Block, Condition, Kernel, Op, Operand};

/// A module for AMDGPU that defines `kernels`, in order, as `@k0`, `@k1` and so on.
pub fn module_text(kernels: &[Kernel]) -> String {
    let mut text = format!("target triple = \"{}\"\n", Kernel::TRIPLE);
    for (index, kernel) in kernels.iter().enumerate() {
        write_kernel(&mut text, kernel, index).expect("writing to a string cannot fail");
    }
    text.push_str("\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n");
    if text.contains("readfirstlane") {
        text.push_str("declare i32 @llvm.amdgcn.readfirstlane.i32(i32)\n");
    }
    text
}

fn write_kernel(out: &mut String, kernel: &Kernel, index: usize) -> fmt::Result {
    let arguments = "i32 %a, i32 %b, i1 %flag, ptr addrspace(1) %shared";
    writeln!(out, "\ndefine amdgpu_kernel void @k{index}({arguments}) {{")?;
    for (number, block) in kernel.blocks.iter().enumerate() {
        writeln!(out, "b{number}:")?;
        if number == 0 {
            out.push_str("  %tid = call i32 @llvm.amdgcn.workitem.id.x()\n");
            let tosses = |b: &Block| b.targets.len() > 1 && b.condition == Condition::OwnCoin;
            if kernel.blocks.iter().any(tosses) {
                out.push_str("  %own = getelementptr i32, ptr addrspace(1) %shared, i32 %tid\n");
            }
        }
        for inst in &block.insts {
            write!(out, "  %v{} = ", inst.id)?;
            match &inst.op {
                Op::Phi(incoming) => {
                    let mut separator = "phi i32";
                    for &(from, operand) in incoming {
                        let targets = &kernel.blocks[from].targets;
                        for _ in targets.iter().filter(|&&to| to == number) {
                            write!(out, "{separator} [ {operand}, %b{from} ]")?;
                            separator = ",";
                        }
                    }
                }
                Op::Binary(name, [left, right]) => write!(out, "{name} i32 {left}, {right}")?,
                Op::FirstLane(operand) => {
                    write!(
                        out,
                        "call i32 @llvm.amdgcn.readfirstlane.i32(i32 {operand})"
                    )?;
                }
                Op::Poll => out.push_str("load volatile i32, ptr addrspace(1) %shared"),
            }
            out.push('\n');
        }
        write_terminator(out, block, number)?;
    }
    writeln!(out, "}}")
}

fn write_terminator(out: &mut String, block: &Block, number: usize) -> fmt::Result {
    let (default, cases) = match &block.targets[..] {
        [] => return writeln!(out, "  ret void"),
        [only] => return writeln!(out, "  br label %b{only}"),
        [default, cases @ ..] => (default, cases),
    };
    let is_switch = cases.len() > 1;
    let coin = if is_switch { "i2" } else { "i1" };
    let name = format!("%c{number}");
    let (ty, condition) = match block.condition {
        Condition::Flag if is_switch => ("i32", "%a"),
        Condition::Flag => ("i1", "%flag"),
        Condition::SharedCoin => {
            writeln!(
                out,
                "  {name} = load volatile {coin}, ptr addrspace(1) %shared"
            )?;
            (coin, &*name)
        }
        Condition::OwnCoin => {
            writeln!(
                out,
                "  {name} = load volatile {coin}, ptr addrspace(1) %own"
            )?;
            (coin, &*name)
        }
        Condition::TopBits(operand) if is_switch => {
            writeln!(out, "  {name} = lshr i32 {operand}, 30")?;
            ("i32", &*name)
        }
        Condition::TopBits(operand) => {
            writeln!(out, "  {name} = icmp slt i32 {operand}, 0")?;
            ("i1", &*name)
        }
    };
    if let [other] = cases {
        return writeln!(
            out,
            "  br i1 {condition}, label %b{default}, label %b{other}"
        );
    }
    write!(out, "  switch {ty} {condition}, label %b{default} [")?;
    for (case, target) in cases.iter().enumerate() {
        write!(out, " {ty} {case}, label %b{target}")?;
    }
    writeln!(out, " ]")
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Operand::Constant(constant) => constant.fmt(f),
            Operand::Argument(index) => f.write_str(["%a", "%b"][*index]),
            Operand::ThreadId => f.write_str("%tid"),
            Operand::Undef => f.write_str("undef"),
            Operand::Poison => f.write_str("poison"),
            Operand::Value(id) => write!(f, "%v{id}"),
        }
    }
}
