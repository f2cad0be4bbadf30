//! Turns LLVM IR into a [`Program`]. What it cannot express leaves its result unknown.

mod accesses;
mod asm;
mod atomics;
mod built_ins;
mod calls;
mod composites;
mod constants;
mod elementwise;
mod hints;
mod instructions;
mod layout;
mod libraries;
mod maths;
mod targets;

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavelens_core::Block;
use wavelens_llvm::{
    Body, Function, Instruction, Module, Opcode, Operand, OperandKind, Shape, Type,
};

use self::constants::Literal;
use self::layout::Layouts;
use crate::claims::Expected;
use crate::device::{Device, is_kernel};
use crate::execute::MAX_CALL_DEPTH;
use crate::execute::memory::{LOCAL, PRIVATE};
use crate::hierarchy::Hierarchy;
use crate::program::{
    Argument, ArgumentKind, Binary, Code, Comparison, Edge, Exit, Flags, Format, Global, Hints,
    Inst, Op, Passing, Program, Register, Routine,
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
            routine_numbers: FxHashMap::from_iter([(body.function().index(), 0)]),
            globals: Vec::new(),
            numbers: FxHashMap::default(),
            asks_runtime: false,
        };
        let mut routines = vec![lower(body, &mut links)];
        // Each round takes the functions that are one call farther away. A run gives up at a call of one of
        // the last round. It can come to those beyond only through a pointer, and takes them for unknown.
        for _ in 0..=MAX_CALL_DEPTH {
            for number in routines.len()..links.functions.len() {
                let index = links.functions[number];
                routines.push(match module.functions().nth(index).map(Function::body) {
                    Some(Ok(callee)) => lower(&callee, &mut links),
                    _ => unreadable(index),
                });
            }
        }
        links.routine_numbers.retain(|_, it| *it < routines.len());
        hints::add_hints(&mut routines[0]);
        Self {
            routines,
            routine_numbers: links.routine_numbers,
            device: links.device,
            globals: links.globals,
            asks_runtime: links.asks_runtime,
        }
    }
}

/// What all routines share.
struct Links {
    device: Device,
    layouts: Layouts,
    /// The module's index for the function behind each routine.
    functions: Vec<usize>,
    /// The reverse.
    routine_numbers: FxHashMap<usize, usize>,
    globals: Vec<Global>,
    /// The place of each among `globals`, by its name.
    numbers: FxHashMap<Vec<u8>, usize>,
    asks_runtime: bool,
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
    module: &'a Module<'a>,
    links: &'a mut Links,
    /// The register after the reader's values, which stays unknown.
    unknown: Register,
    num_registers: usize,
    constants: FxHashMap<u64, Register>,
    undefs: Vec<(Register, u32)>,
    /// The registers of each composite value.
    parts: FxHashMap<usize, Range<Register>>,
    has_gaps: bool,
    lacking: Vec<(usize, String)>,
    /// For each value, whether a branch depends on it. Found at the first atomic access.
    deciding: Option<Vec<bool>>,
    insts: Vec<Inst>,
}

fn lower(body: &Body, links: &mut Links) -> Routine {
    let mut lowering = Lowering {
        body,
        module: body.function().module(),
        links,
        unknown: body.num_values(),
        num_registers: body.num_values() + 1,
        constants: FxHashMap::default(),
        undefs: Vec::new(),
        parts: FxHashMap::default(),
        has_gaps: false,
        lacking: Vec::new(),
        deciding: None,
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
        undefs: lowering.undefs,
        has_gaps: lowering.has_gaps,
        lacking: lowering.lacking,
        expected: Expected::default(),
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
        undefs: Vec::new(),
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
        lacking: Vec::new(),
        expected: Expected::default(),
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

fn format(ty: Type) -> Option<Format> {
    Some(match &**ty.text() {
        b"half" => Format::Half,
        b"bfloat" => Format::BFloat,
        b"float" => Format::Single,
        b"double" => Format::Double,
        _ => return None,
    })
}

/// The type that an instruction states, or for a call that of its result.
pub(crate) fn result_type(inst: Instruction) -> Type {
    match inst.stated_type().shape() {
        Shape::Function(result) => result,
        _ => inst.stated_type(),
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
            let passing = match has("byval") && !is_shader {
                true => {
                    let ty = parameter.attributes.type_in("byval");
                    Passing::ByValue(ty.and_then(|ty| Some(self.layout(ty)?.size)))
                }
                false => Passing::Direct,
            };
            let scalars = self.scalars(parameter.ty).unwrap_or_default();
            for (part, register) in self.registers_of(value, parameter.ty).enumerate() {
                let kind = match scalars.get(part).map(|s| (s, s.space.map(region))) {
                    Some((_, Some(Some(PRIVATE)))) => ArgumentKind::PrivatePointer,
                    Some((_, Some(Some(_)))) => ArgumentKind::LocalPointer,
                    Some((_, Some(None))) => ArgumentKind::Pointer,
                    Some((s, None)) => s
                        .format
                        .map_or(ArgumentKind::Bits(s.width), ArgumentKind::Float),
                    None => ArgumentKind::Unsupported,
                };
                arguments.push(Argument {
                    register,
                    kind,
                    is_shared,
                    passing,
                    hints: Hints::default(),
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
                _ => self.instruction(block, inst),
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
        let literal = match (operand.kind(), operand.integer()) {
            (OperandKind::Local(value), _) => return value.index(),
            (OperandKind::Function(function), _) => {
                Some(Literal::Bits(self.links.function_address(function)))
            }
            _ if width(operand.ty()).is_none() => None,
            (_, Some(bits)) => Some(Literal::Bits(bits as u64)),
            (kind, None) => match self.links.pieces(self.module, operand.into()).first() {
                Some(piece) => Some(piece.literal),
                None if matches!(kind, OperandKind::Variable) => {
                    Some(Literal::Bits(self.links.opaque_address(operand.text())))
                }
                None => None,
            },
        };
        self.literal(literal, width(operand.ty()).unwrap_or(64))
    }

    fn literal(&mut self, literal: Option<Literal>, width: u32) -> Register {
        self.has_gaps |= literal.is_none();
        match literal {
            Some(Literal::Bits(bits)) => self.constant(bits),
            Some(Literal::Undefined) => {
                self.undefs.push((self.num_registers, width));
                self.num_registers += 1;
                self.num_registers - 1
            }
            None => self.unknown,
        }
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

    /// Lets `op` stand for all of `inst`.
    fn emit(&mut self, inst: Instruction, width: u32, op: Op) {
        let result = inst.value().index();
        match inst.has_result() {
            true => self.insts.push(Inst { result, width, op }),
            false => drop(self.temporary(width, op)),
        }
    }

    /// Makes `parts` the result of `inst`.
    fn define(&mut self, inst: Instruction, is_scalar: bool, parts: &[Register]) {
        let value = inst.value().index();
        let results = match is_scalar {
            true => value..value + 1,
            false => self.parts_of(value, parts.len()),
        };
        (results.zip(parts)).for_each(|(result, &part)| self.assign(result, part));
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
