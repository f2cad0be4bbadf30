//! The things that can be uniform, and sets of them.

/// A value or a branch of one function, by the index that the LLVM IR reader gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// An argument or an instruction's result.
    Value(usize),
    /// The choice that a block's terminator makes.
    Branch(usize),
}

/// A set of values and branches, such as those that an analysis claims to be uniform.
#[derive(Clone, Debug, Default)]
pub struct Subjects {
    /// Values have the even bits and branches the odd ones.
    words: Vec<u64>,
}

impl Subjects {
    fn place(subject: Subject) -> (usize, u64) {
        let bit = match subject {
            Subject::Value(value) => 2 * value,
            Subject::Branch(block) => 2 * block + 1,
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
        bits.map(|bit| match bit % 2 {
            0 => Subject::Value(bit / 2),
            _ => Subject::Branch(bit / 2),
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
