//! Turns LLVM IR into a [`Program`]. What it cannot express leaves its result unknown.

mod accesses;
mod built_ins;
mod calls;
mod composites;
mod instructions;
mod layout;
mod targets;

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavelens_core::Block;
use wavelens_llvm::internal::{Instruction, Opcode, Operand, OperandKind, Shape, Type};
use wavelens_llvm::{Body, Function};

use self::layout::Layouts;
use crate::device::{Device, is_kernel};
use crate::execute::memory::{
    GLOBALS, LOCAL, PRIVATE, ROUTINES, SMALL_SPACING, SPACING, VARIABLES,
};
use crate::hierarchy::Hierarchy;
use crate::program::{
    Argument, ArgumentKind, Binary, Code, Comparison, Edge, Exit, Flags, Inst, Op, Program,
    Register, Routine,
};

impl Program {
    /// Prepares `body`, and the functions of its module that it can call, to run.
    pub fn new(body: &Body) -> Self {
        let triple = body.function().module().triple();
        Self::for_target(body, &triple.unwrap_or_default(), None)
    }

    /// The same for the target `triple`, and for `processor` unless the function names its own.
    pub fn for_target(body: &Body, triple: &str, processor: Option<&str>) -> Self {
        let module = body.function().module();
        let mut links = Links {
            device: Device::of(body.function(), triple, processor),
            layouts: Layouts::new(module, triple),
            functions: vec![body.function().index()],
            globals: FxHashMap::default(),
        };
        let mut routines = vec![lower(body, &mut links)];
        while let Some(&index) = links.functions.get(routines.len()) {
            routines.push(match module.functions().nth(index).map(Function::body) {
                Some(Ok(callee)) => lower(&callee, &mut links),
                _ => unreadable(index),
            });
        }
        let device = links.device;
        Self { routines, device }
    }
}

/// What all routines share.
struct Links {
    device: Device,
    layouts: Layouts,
    /// The module's index for the function behind each routine.
    functions: Vec<usize>,
    globals: FxHashMap<Vec<u8>, u64>,
}

impl Links {
    fn routine_address(&mut self, function: Function) -> u64 {
        let known = self.functions.iter().position(|&f| f == function.index());
        let number = known.unwrap_or_else(|| {
            self.functions.push(function.index());
            self.functions.len() - 1
        });
        ROUTINES + number as u64
    }

    fn address(&mut self, global: Operand) -> u64 {
        let number = self.globals.len() as u64;
        let next = match global.ty().shape() {
            Shape::Pointer(Some(3)) => LOCAL + VARIABLES + number * SMALL_SPACING,
            _ => GLOBALS + number * SPACING,
        };
        *self.globals.entry(global.text().to_vec()).or_insert(next)
    }
}

/// AMDGPU and NVPTX number per-workgroup and per-thread memory alike.
fn region(space: u32) -> Option<u64> {
    match space {
        3 => Some(LOCAL),
        5 => Some(PRIVATE),
        _ => None,
    }
}

fn copy(operand: Register) -> Op {
    Op::Resize {
        operand,
        from: 64,
        signed: false,
        flags: Flags::default(),
    }
}

struct Lowering<'a> {
    body: &'a Body<'a>,
    links: &'a mut Links,
    /// The register after the reader's values, which stays unknown.
    unknown: Register,
    num_registers: usize,
    constants: FxHashMap<u64, Register>,
    /// The registers of each composite value.
    parts: FxHashMap<usize, Range<Register>>,
    has_gaps: bool,
    insts: Vec<Inst>,
}

fn lower(body: &Body, links: &mut Links) -> Routine {
    let mut lowering = Lowering {
        body,
        links,
        unknown: body.num_values(),
        num_registers: body.num_values() + 1,
        constants: FxHashMap::default(),
        parts: FxHashMap::default(),
        has_gaps: false,
        insts: Vec::new(),
    };
    let arguments = lowering.arguments();
    let mut blocks: Vec<_> = body.blocks().map(|block| lowering.block(block)).collect();
    blocks[0].arrivals = arguments.iter().map(|argument| argument.register).collect();
    let successors = |block| body.terminator(block).labels().map(Block::index).collect();
    let graph: Vec<_> = body.blocks().map(successors).collect();
    let constants = lowering.constants.iter();
    let mut wholes = vec![None; lowering.num_registers - body.num_values()];
    for (&value, parts) in &lowering.parts {
        (parts.clone()).for_each(|part| wholes[part - body.num_values()] = Some(value));
    }
    Routine {
        function: body.function().index(),
        is_replaceable: is_replaceable(body.function()),
        wholes,
        num_values: body.num_values(),
        num_registers: lowering.num_registers,
        constants: constants
            .map(|(&bits, &register)| (register, bits))
            .collect(),
        has_gaps: lowering.has_gaps,
        hierarchy: Hierarchy::llvm(&graph),
        arguments,
        blocks,
        graph,
    }
}

fn is_replaceable(function: Function) -> bool {
    let text = &function.module().text()[function.bytes()];
    let mut words = text
        .split(u8::is_ascii_whitespace)
        .filter(|w| !w.is_empty());
    matches!(words.nth(1), Some(b"weak" | b"linkonce"))
}

/// Stands for a callee with an error in it. Threads that call it get stuck.
fn unreadable(function: usize) -> Routine {
    let graph = vec![Vec::new()];
    Routine {
        function,
        is_replaceable: false,
        wholes: Vec::new(),
        num_values: 0,
        num_registers: 0,
        constants: Vec::new(),
        arguments: Vec::new(),
        blocks: vec![Code {
            arrivals: Vec::new(),
            insts: Vec::new(),
            exit: Exit::Unsupported,
            edges: Vec::new(),
        }],
        hierarchy: Hierarchy::llvm(&graph),
        graph,
        has_gaps: true,
    }
}

/// The bits that a register needs for `ty`, if one can hold it. Every pointer gets 64.
fn width(ty: Type) -> Option<u32> {
    match ty.shape() {
        Shape::Integer(bits @ 1..=64) | Shape::Float(bits @ 1..=64) => Some(bits),
        Shape::Pointer(_) => Some(64),
        _ => None,
    }
}

impl Lowering<'_> {
    fn arguments(&mut self) -> Vec<Argument> {
        let function = self.body.function();
        let is_kernel = is_kernel(function);
        let mut arguments = Vec::new();
        for (value, parameter) in function.parameters().enumerate() {
            let has = |attribute| parameter.attributes.has(attribute);
            let is_shader = function.calling_convention().starts_with(b"amdgpu_");
            let is_shared = is_kernel || has("inreg") || is_shader && has("byval");
            let scalars = self.scalars(parameter.ty).unwrap_or_default();
            for (part, register) in self.registers_of(value, parameter.ty).enumerate() {
                let kind = match scalars.get(part).map(|s| (s.width, s.space.map(region))) {
                    Some((_, Some(Some(PRIVATE)))) => ArgumentKind::PrivatePointer,
                    Some((_, Some(Some(_)))) => ArgumentKind::LocalPointer,
                    Some((_, Some(None))) => ArgumentKind::Pointer,
                    Some((width, None)) => ArgumentKind::Bits(width),
                    None => ArgumentKind::Unsupported,
                };
                arguments.push(Argument {
                    register,
                    kind,
                    is_shared,
                });
            }
        }
        arguments
    }

    fn block(&mut self, block: Block) -> Code {
        let mut arrivals = Vec::new();
        self.insts.reserve(self.body.instructions(block).len());
        for inst in self.body.instructions(block) {
            match inst.opcode() {
                Opcode::Phi => {
                    arrivals.extend(self.registers_of(inst.value().index(), inst.stated_type()));
                }
                opcode if opcode.is_terminator() => {}
                _ => self.instruction(inst),
            }
        }
        let terminator = self.body.terminator(block);
        let mut edges: Vec<Edge> = Vec::new();
        let mut edge_to = FxHashMap::default();
        for target in terminator.labels() {
            edge_to.entry(target).or_insert_with(|| {
                edges.push(self.edge(block, target));
                edges.len() - 1
            });
        }
        let exit = self.exit(terminator, &edge_to);
        Code {
            arrivals,
            insts: std::mem::take(&mut self.insts),
            exit: exit.unwrap_or(Exit::Unsupported),
            edges,
        }
    }

    fn edge(&mut self, from: Block, to: Block) -> Edge {
        let insts = self.body.instructions(to);
        let phis = insts.take_while(|inst| inst.opcode() == Opcode::Phi);
        let mut moves = Vec::new();
        for phi in phis {
            let position = phi.labels().position(|label| label == from);
            let operand = position.and_then(|position| phi.operand(position));
            let parts = operand.map_or_else(Vec::new, |operand| self.parts(operand));
            let results = self.registers_of(phi.value().index(), phi.stated_type());
            moves.extend(results.zip(parts.into_iter().chain(std::iter::repeat(self.unknown))));
        }
        let target = to.index();
        Edge { target, moves }
    }

    fn exit(&mut self, inst: Instruction, edge_to: &FxHashMap<Block, usize>) -> Option<Exit> {
        let mut edges = inst.labels().map(|target| edge_to[&target]);
        if inst.opcode() == Opcode::Ret {
            let values = inst.operands().flat_map(|value| self.parts(value));
            return Some(Exit::Return(values.collect()));
        }
        Some(match (inst.opcode(), self.operand(inst, 0)) {
            (Opcode::Unreachable, _) => Exit::Unreachable,
            (Opcode::Br, None) => Exit::Jump,
            (Opcode::Br, Some(condition)) => Exit::Choose(condition, vec![(0, edges.nth(1)?)]),
            (Opcode::Switch, Some(condition)) => {
                let cases = inst.operands().zip(edges).skip(1);
                let case = |(case, edge): (Operand, _)| Some((case.integer()? as u64, edge));
                Exit::Choose(condition, cases.map(case).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn operand(&mut self, inst: Instruction, position: usize) -> Option<Register> {
        inst.operand(position).map(|operand| self.register(operand))
    }

    fn register(&mut self, operand: Operand) -> Register {
        let bits = match operand.kind() {
            OperandKind::Local(value) => return value.index(),
            OperandKind::Undefined => return self.unknown,
            OperandKind::Function(function) if function.is_definition() => {
                Some(self.links.routine_address(function))
            }
            OperandKind::Variable | OperandKind::Function(_) => Some(self.links.address(operand)),
            OperandKind::Constant if width(operand.ty()).is_some() => match &**operand.text() {
                b"null" | b"zeroinitializer" | b"0.0" | b"0.000000e+00" => Some(0),
                _ => operand.integer().map(|bits| bits as u64),
            },
            _ => None,
        };
        self.has_gaps |= bits.is_none();
        bits.map_or(self.unknown, |bits| self.constant(bits))
    }

    fn constant(&mut self, bits: u64) -> Register {
        *self.constants.entry(bits).or_insert_with(|| {
            self.num_registers += 1;
            self.num_registers - 1
        })
    }

    fn assign(&mut self, result: Register, operand: Register) {
        let (width, op) = (64, copy(operand));
        self.insts.push(Inst { result, width, op });
    }

    fn arithmetic(&mut self, op: Binary, a: Register, b: Register) -> Register {
        self.temporary(64, Op::Binary(op, Flags::default(), [a, b]))
    }

    fn with_constant(&mut self, op: Binary, operand: Register, bits: u64) -> Register {
        let constant = self.constant(bits);
        self.arithmetic(op, operand, constant)
    }

    fn equals(&mut self, operand: Register, bits: u64) -> Register {
        let equal = Comparison {
            signed: false,
            less: false,
            equal: true,
            greater: false,
        };
        let operands = [operand, self.constant(bits)];
        self.temporary(64, Op::Compare(equal, Flags::default(), operands))
    }

    /// Adds a step whose result is none of the reader's values.
    fn temporary(&mut self, width: u32, op: Op) -> Register {
        let result = self.num_registers;
        self.num_registers += 1;
        self.insts.push(Inst { result, width, op });
        result
    }
}
