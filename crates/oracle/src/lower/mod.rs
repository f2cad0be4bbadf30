//! Turns LLVM IR into a [`Program`]. What it cannot express leaves its result unknown.

mod calls;
mod instructions;
mod layout;

use rustc_hash::FxHashMap;
use wavelens_core::Block;
use wavelens_llvm::{Body, Function, Instruction, Opcode, Operand, OperandKind, Shape, Type};

use crate::execute::memory::{GLOBALS, SPACING};
use crate::hierarchy::Hierarchy;
use crate::program::{
    Argument, ArgumentKind, Code, Edge, Exit, Inst, Op, Program, Register, Routine,
};

/// AMDGPU's and NVPTX's address space of per-thread memory.
const PRIVATE_SPACE: u32 = 5;

impl Program {
    /// Prepares `body`, and the functions of its module that it calls, to run.
    pub fn new(body: &Body) -> Self {
        let mut links = Links::default();
        links.routine(body.function());
        let mut routines = vec![lower(body, &mut links)];
        while let Some(&index) = links.functions.get(routines.len()) {
            let callee = body.function().module().functions().nth(index);
            routines.push(match callee.map(Function::body) {
                Some(Ok(callee)) => lower(&callee, &mut links),
                _ => unreadable(),
            });
        }
        Self { routines }
    }
}

/// The numbers that all routines share.
#[derive(Default)]
struct Links {
    /// The module's index for the function behind each routine.
    functions: Vec<usize>,
    globals: FxHashMap<Vec<u8>, u64>,
}

impl Links {
    fn routine(&mut self, function: Function) -> usize {
        let known = self.functions.iter().position(|&f| f == function.index());
        known.unwrap_or_else(|| {
            self.functions.push(function.index());
            self.functions.len() - 1
        })
    }

    fn address(&mut self, global: &[u8]) -> u64 {
        let next = GLOBALS + self.globals.len() as u64 * SPACING;
        *self.globals.entry(global.to_vec()).or_insert(next)
    }
}

struct Lowering<'a> {
    body: &'a Body<'a>,
    links: &'a mut Links,
    /// The register after the reader's values, which stays unknown.
    unknown: Register,
    num_registers: usize,
    constants: FxHashMap<u64, Register>,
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
        has_gaps: false,
        insts: Vec::new(),
    };
    let arguments = arguments(body.function());
    let mut blocks: Vec<_> = body.blocks().map(|block| lowering.block(block)).collect();
    blocks[0].arrivals = (0..arguments.len()).collect();
    let successors = |block| body.terminator(block).labels().map(Block::index).collect();
    let graph: Vec<_> = body.blocks().map(successors).collect();
    let constants = lowering.constants.iter();
    Routine {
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

/// Stands for a callee with an error in it. Threads that call it get stuck.
fn unreadable() -> Routine {
    let graph = vec![Vec::new()];
    Routine {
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

fn arguments(function: Function) -> Vec<Argument> {
    let is_kernel = is_kernel(function);
    let parameters = function.parameters().enumerate();
    let arguments = parameters.map(|(register, parameter)| Argument {
        register,
        kind: match parameter.ty.shape() {
            Shape::Pointer(Some(PRIVATE_SPACE)) => ArgumentKind::PrivatePointer,
            Shape::Pointer(_) => ArgumentKind::Pointer,
            _ => width(parameter.ty).map_or(ArgumentKind::Unsupported, ArgumentKind::Bits),
        },
        is_shared: is_kernel
            || ["inreg", "byval"]
                .iter()
                .any(|a| parameter.attributes.has(a)),
    });
    arguments.collect()
}

fn is_kernel(function: Function) -> bool {
    let convention = function.calling_convention();
    let number = convention.strip_prefix(b"cc").map(<[u8]>::trim_ascii);
    if convention.ends_with(b"_kernel") || matches!(number, Some(b"71" | b"76" | b"91")) {
        return true;
    }
    let module = function.module();
    let name = [b"@", &*function.name()].concat();
    let annotations = module.metadata_tuple(b"!nvvm.annotations");
    let mut tuples = (annotations.iter().flatten()).filter_map(|node| module.metadata_tuple(node));
    tuples.any(|tuple| {
        tuple.first().is_some_and(|first| first.ends_with(&name))
            && tuple.iter().any(|element| *element == "!\"kernel\"")
    })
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
    fn block(&mut self, block: Block) -> Code {
        let mut arrivals = Vec::new();
        self.insts.reserve(self.body.instructions(block).len());
        for inst in self.body.instructions(block) {
            match inst.opcode() {
                Opcode::Phi => arrivals.push(inst.value().index()),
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
        let moves = phis.map(|phi| {
            let position = phi.labels().position(|label| label == from);
            let operand = position.and_then(|position| self.operand(phi, position));
            (phi.value().index(), operand.unwrap_or(self.unknown))
        });
        Edge {
            target: to.index(),
            moves: moves.collect(),
        }
    }

    fn exit(&mut self, inst: Instruction, edge_to: &FxHashMap<Block, usize>) -> Option<Exit> {
        let mut edges = inst.labels().map(|target| edge_to[&target]);
        Some(match (inst.opcode(), self.operand(inst, 0)) {
            (Opcode::Ret, value) => Exit::Return(value),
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
            OperandKind::Variable | OperandKind::Function(_) => {
                Some(self.links.address(operand.text()))
            }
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

    /// Adds a step whose result is none of the reader's values.
    fn temporary(&mut self, width: u32, op: Op) -> Register {
        let result = self.num_registers;
        self.num_registers += 1;
        self.insts.push(Inst { result, width, op });
        result
    }
}
