//! Small kernels that can be generated, printed as LLVM IR and reduced.

mod generate;
mod print;
mod reduce;
pub(crate) mod shape;

pub use print::module_text;
pub use reduce::reduce;
pub use shape::Family;

/// A kernel of at most a few dozen blocks, whose values are all `i32`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The entry comes first and has no predecessor.
    blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Block {
    /// Phis come first.
    insts: Vec<Inst>,
    /// None for a return, and at most [`MAX_TARGETS`].
    targets: Vec<usize>,
    /// Counts only if there are several targets.
    condition: Condition,
}

/// A switch chooses by two bits.
const MAX_TARGETS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inst {
    id: usize,
    op: Op,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Op {
    /// One operand for each predecessor, however many edges it has to this block.
    Phi(Vec<(usize, Operand)>),
    Binary(&'static str, [Operand; 2]),
    FirstLane(Operand),
    /// A volatile load that all threads share.
    Poll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operand {
    Constant(i32),
    Argument(usize),
    ThreadId,
    Undef,
    Poison,
    Value(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Condition {
    /// An argument: uniform, and the same every time.
    Flag,
    /// A volatile load that all threads share: uniform, and otherwise free.
    SharedCoin,
    /// A volatile load from each thread's own address: wholly free.
    OwnCoin,
    /// The top bits of a value.
    TopBits(Operand),
}

impl Kernel {
    /// The target that kernels are written for.
    pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

    /// How many blocks the kernel has.
    pub fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Whether an instruction or a branch reads `undef` or `poison`.
    pub fn has_undef(&self) -> bool {
        let mut found = false;
        self.clone().for_each_operand(|operand| {
            found |= matches!(operand, Operand::Undef | Operand::Poison);
        });
        found
    }

    /// The same kernel with a new uniform condition each time where it branched on an argument.
    /// Runs can then take paths that only the exact reference could.
    pub(crate) fn without_flags(&self) -> Self {
        let mut kernel = self.clone();
        for block in &mut kernel.blocks {
            if block.condition == Condition::Flag {
                block.condition = Condition::SharedCoin;
            }
        }
        kernel
    }

    fn graph(&self) -> Vec<Vec<usize>> {
        let targets = |block: &Block| block.targets.clone();
        self.blocks.iter().map(targets).collect()
    }

    fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        for block in &mut self.blocks {
            for inst in &mut block.insts {
                inst.op.for_each_operand(&mut visit);
            }
            if let Condition::TopBits(operand) = &mut block.condition {
                visit(operand);
            }
        }
    }

    /// Deletes the instruction `id`, and gives its users `replacement`.
    fn replace(&mut self, id: usize, replacement: Operand) {
        for block in &mut self.blocks {
            block.insts.retain(|inst| inst.id != id);
        }
        self.for_each_operand(|operand| {
            if *operand == Operand::Value(id) {
                *operand = replacement;
            }
        });
    }
}

impl Op {
    fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Op::Phi(incoming) => incoming.iter_mut().for_each(|(_, operand)| visit(operand)),
            Op::Binary(_, operands) => operands.iter_mut().for_each(visit),
            Op::FirstLane(operand) => visit(operand),
            Op::Poll => {}
        }
    }

    fn operands(&self) -> impl Iterator<Item = Operand> {
        let (incoming, plain): (&[_], &[_]) = match self {
            Op::Phi(incoming) => (incoming, &[]),
            Op::Binary(_, operands) => (&[], operands),
            Op::FirstLane(operand) => (&[], std::slice::from_ref(operand)),
            Op::Poll => (&[], &[]),
        };
        let incoming = incoming.iter().map(|(_, operand)| operand);
        incoming.chain(plain).copied()
    }
}
