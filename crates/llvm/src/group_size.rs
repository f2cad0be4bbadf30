//! Recognises a count that is computed as the size of a PTX workgroup, as `blockDim.x` is.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use wavelens_core::{Inst, Procedure, Value};

use crate::body::{Instruction, Operand};
use crate::opcode::Opcode;
use crate::subject::Subject;

/// How many instructions are followed from one count.
const MAX_STEPS: usize = 64;

const AXES: [&str; 3] = ["x", "y", "z"];

pub(crate) struct GroupSizes<'a> {
    subject: &'a Subject<'a>,
    /// For each stack slot that is written, its value if there is only one store.
    stored: FxHashMap<Value, Option<Value>>,
    /// Whether the code looks at each axis. A launch is taken to have size 1 along any other.
    uses_axis: [bool; 3],
}

impl<'a> GroupSizes<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let (body, mut stored) = (&subject.body, FxHashMap::default());
        let insts = (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)));
        for store in insts.filter(|it| it.opcode() == Opcode::Store) {
            let [value, address] = [0, 1].map(|at| store.operand(at).and_then(Operand::value));
            if let Some(address) = address {
                stored
                    .entry(address)
                    .and_modify(|only| *only = None)
                    .or_insert(value);
            }
        }
        let function = body.function();
        let is_all_code =
            function.calling_convention() == "ptx_kernel" && subject.calls().next().is_none();
        let text = &function.module.text[function.bytes()];
        let uses_axis = AXES.map(|axis| {
            let is_declared = |kind| {
                let name = format!("llvm.nvvm.read.ptx.sreg.{kind}.{axis}");
                function.module.function(&name).is_some()
            };
            text.contains_str(format!("tid.{axis}"))
                || (!is_all_code && (is_declared("tid") || is_declared("ntid")))
        });
        Self {
            subject,
            stored,
            uses_axis,
        }
    }

    /// Whether `count` is the product of the workgroup's sizes along all the axes that are in use.
    pub fn is_whole(&self, count: Value) -> bool {
        self.factors(count)
            .is_some_and(|has| (0..3).all(|axis| has[axis] || !self.uses_axis[axis]))
    }

    /// For each axis, whether its size is a factor. `None` if `count` has any other factor.
    fn factors(&self, count: Value) -> Option<[bool; 3]> {
        let (mut has, mut pending) = ([false; 3], vec![count]);
        for _ in 0..MAX_STEPS {
            let Some(value) = pending.pop() else {
                return Some(has);
            };
            let inst = self.definition(value)?;
            let operand = |position| inst.operand(position)?.value();
            match inst.opcode() {
                Opcode::Mul => pending.extend([operand(0)?, operand(1)?]),
                Opcode::ZExt | Opcode::SExt | Opcode::Trunc => pending.push(operand(0)?),
                Opcode::Load if self.definition(operand(0)?)?.opcode() == Opcode::Alloca => {
                    pending.push((*self.stored.get(&operand(0)?)?)?);
                }
                _ => {
                    let name = inst.declared_callee()?;
                    let axis = name.strip_prefix(b"llvm.nvvm.read.ptx.sreg.ntid.")?;
                    has[AXES.iter().position(|it| it.as_bytes() == axis)?] = true;
                }
            }
        }
        None
    }

    fn definition(&self, value: Value) -> Option<Instruction<'a>> {
        let body = &self.subject.body;
        Some(body.instruction(body.defining_inst(value)?))
    }
}
