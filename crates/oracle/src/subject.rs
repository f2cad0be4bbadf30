//! The things that can be uniform, and sets of them.

use wavelens_core::{Block, Value};
use wavelens_llvm::Body;

/// How many kinds of [`Subject`] there are.
const KINDS: usize = 8;

/// A value, a branch or a block of one function, by the index that the LLVM IR reader gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// An argument or an instruction's result.
    Value(usize),
    /// The same, in the threads where it is undefined too.
    Bits(usize),
    /// The choice that a block's terminator makes.
    Branch(usize),
    /// Whether a thread comes to a block, among the threads that entered the function together.
    Block(usize),
    /// The same among all the threads of the launch, including those that made no such call.
    BlockInLaunch(usize),
    /// A value less its lane times the stride that is claimed for it.
    Stride(usize),
    /// Whether a thread that comes to a block is in the lane set that is claimed for it.
    OnlyLanes(usize),
    /// Whether a thread comes to a block, among those of that set.
    AllLanes(usize),
}

impl Subject {
    /// `%name`, `the branch in %name` or `reaching %name`.
    pub fn name(self, body: &Body) -> String {
        let label = |block| body.block_name(Block::new(block));
        match self {
            Self::Value(value) => {
                let name = body.value_name(Value::new(value));
                name.unwrap_or_default().to_string()
            }
            Self::Bits(value) => format!("{}, undefined or not,", Self::Value(value).name(body)),
            Self::Branch(block) => format!("the branch in %{}", label(block)),
            Self::Block(block) => format!("reaching %{}", label(block)),
            Self::BlockInLaunch(block) => format!("reaching %{} from the entry", label(block)),
            Self::Stride(value) => format!("{}, less its strides,", Self::Value(value).name(body)),
            Self::OnlyLanes(block) => format!("the lane set of %{}", label(block)),
            Self::AllLanes(block) => format!("reaching %{} within its lane set", label(block)),
        }
    }

    /// The arguments of `body`, and the results and the choices in its reachable blocks.
    pub fn all<'b>(body: &'b Body) -> impl Iterator<Item = Self> + 'b {
        let mut is_reached = vec![false; body.blocks().len()];
        let mut open = vec![Block::new(0)];
        while let Some(block) = open.pop() {
            if !std::mem::replace(&mut is_reached[block.index()], true) {
                open.extend(body.terminator(block).labels());
            }
        }
        let blocks = body.blocks().filter(move |block| is_reached[block.index()]);
        let in_blocks = blocks.flat_map(move |block| {
            let results = body.instructions(block).filter(|inst| inst.has_result());
            let chooses = body.terminator(block).labels().len() > 1;
            let values = results.map(|inst| Self::Value(inst.value().index()));
            values.chain(chooses.then_some(Self::Branch(block.index())))
        });
        let arguments = 0..body.function().parameters().len();
        arguments.map(Self::Value).chain(in_blocks)
    }
}

/// A set of values and branches, such as those that an analysis claims to be uniform.
#[derive(Clone, Debug, Default)]
pub struct Subjects {
    /// The kinds of subject take turns.
    words: Vec<u64>,
}

impl Subjects {
    fn place(subject: Subject) -> (usize, u64) {
        let bit = match subject {
            Subject::Value(value) => KINDS * value,
            Subject::Branch(block) => KINDS * block + 1,
            Subject::Block(block) => KINDS * block + 2,
            Subject::BlockInLaunch(block) => KINDS * block + 3,
            Subject::Bits(value) => KINDS * value + 4,
            Subject::Stride(value) => KINDS * value + 5,
            Subject::OnlyLanes(block) => KINDS * block + 6,
            Subject::AllLanes(block) => KINDS * block + 7,
        };
        (bit / 64, 1 << (bit % 64))
    }

    /// Adds `subject`.
    pub fn insert(&mut self, subject: Subject) {
        let (word, bit) = Self::place(subject);
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        self.words[word] |= bit;
    }

    /// Whether the set has `subject`.
    pub fn contains(&self, subject: Subject) -> bool {
        let (word, bit) = Self::place(subject);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    /// The members.
    pub fn iter(&self) -> impl Iterator<Item = Subject> {
        let words = self.words.iter().enumerate();
        let bits = words.flat_map(|(at, &word)| crate::bits(word).map(move |bit| at * 64 + bit));
        bits.map(|bit| match bit % KINDS {
            0 => Subject::Value(bit / KINDS),
            1 => Subject::Branch(bit / KINDS),
            2 => Subject::Block(bit / KINDS),
            3 => Subject::BlockInLaunch(bit / KINDS),
            4 => Subject::Bits(bit / KINDS),
            5 => Subject::Stride(bit / KINDS),
            6 => Subject::OnlyLanes(bit / KINDS),
            _ => Subject::AllLanes(bit / KINDS),
        })
    }
}

impl Extend<Subject> for Subjects {
    fn extend<I: IntoIterator<Item = Subject>>(&mut self, subjects: I) {
        subjects
            .into_iter()
            .for_each(|subject| self.insert(subject));
    }
}

impl FromIterator<Subject> for Subjects {
    fn from_iter<I: IntoIterator<Item = Subject>>(subjects: I) -> Self {
        let mut set = Self::default();
        set.extend(subjects);
        set
    }
}
