//! Evidence against a claim, in words.

use std::fmt;

use wavelens_core::{Block, Value};
use wavelens_llvm::Body;

use crate::execute::{Difference, Launch, Run};
use crate::hierarchy::Hierarchy;
use crate::program::ArgumentKind;
use crate::{Program, Subject};

/// A longer path is shown without its middle.
const MAX_SHOWN: usize = 48;

/// A value or a branch that was claimed to be uniform and is not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What the claim was about.
    pub subject: Subject,
    /// Its name, as [`Truth::name`](crate::Truth::name) gives it.
    pub name: String,
    /// `None` if only the exact reference shows a difference.
    pub witness: Option<Witness>,
}

/// Two threads that were converged and differed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Witness {
    /// The inputs of the run.
    pub launch: Launch,
    /// Each argument with its value, or with the two threads' values.
    pub arguments: Vec<String>,
    /// The cycles' headers, outermost first, if the hierarchy is not LLVM's.
    pub headers: Option<Vec<String>>,
    /// The two lanes.
    pub threads: [usize; 2],
    /// The blocks that each went through.
    pub paths: [Vec<String>; 2],
    /// What each got: a value, or the block that it went to.
    pub values: [String; 2],
}

impl Finding {
    pub(crate) fn new(subject: Subject, name: String) -> Self {
        Self {
            subject,
            name,
            witness: None,
        }
    }
}

impl Witness {
    pub(crate) fn new(
        body: &Body,
        program: &Program,
        launch: &Launch,
        hierarchy: Option<&Hierarchy>,
        run: &Run,
        difference: &Difference,
    ) -> Self {
        let label = |block| format!("%{}", body.block_name(Block::new(block)));
        let threads = difference.threads;
        let argument = |index| {
            let name = body.value_name(Value::new(index))?;
            let show = |thread| {
                let bits = launch.argument(program.main(), index, thread)?;
                Some(match program.main().arguments[index].kind {
                    ArgumentKind::Bits(_) => bits.to_string(),
                    _ => format!("{bits:#x}"),
                })
            };
            Some(match (show(threads[0])?, show(threads[1])?) {
                (first, second) if first == second => format!("{name} = {first}"),
                (first, second) => format!("{name} = {first} and {second}"),
            })
        };
        let path = |thread| {
            let steps = run.trace[..difference.steps].iter();
            let own = steps.filter(|(_, group)| group >> thread & 1 == 1);
            own.map(|&(block, _)| label(block)).collect()
        };
        let headers = |h: &Hierarchy| h.cycles.iter().map(|cycle| label(cycle.header)).collect();
        Self {
            launch: *launch,
            arguments: (0..program.main().arguments.len())
                .filter_map(argument)
                .collect(),
            headers: hierarchy.map(headers),
            threads,
            paths: threads.map(path),
            values: difference.values.map(|bits| match difference.subject {
                Subject::Value(_) => bits.to_string(),
                Subject::Branch(_) => label(bits as usize),
            }),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is called uniform, but ", self.name)?;
        let Some(witness) = &self.witness else {
            return write!(f, "it can differ in the exact reference (no run showed it)");
        };
        let [first, second] = witness.threads;
        writeln!(f, "threads {first} and {second} differ")?;
        write!(f, "  inputs: ")?;
        for argument in &witness.arguments {
            write!(f, "{argument}, ")?;
        }
        let [x, y, z] = witness.launch.shape;
        let Launch { threads, seed, .. } = witness.launch;
        write!(f, "{threads} threads of {x}x{y}x{z}, memory seed {seed:#x}")?;
        if let Some(headers) = &witness.headers {
            write!(f, "\n  cycle headers, unlike LLVM's: {}", headers.join(" "))?;
        }
        let verb = match self.subject {
            Subject::Value(_) => "gets",
            Subject::Branch(_) => "goes to",
        };
        for side in 0..2 {
            let (thread, value) = (witness.threads[side], &witness.values[side]);
            write!(f, "\n  thread {thread} {verb} {value} after ")?;
            let path = &witness.paths[side];
            match path.len().saturating_sub(MAX_SHOWN) {
                0 => write!(f, "{}", path.join(" "))?,
                hidden => {
                    let (start, rest) = path.split_at(MAX_SHOWN / 2);
                    let (start, end) = (start.join(" "), rest[hidden..].join(" "));
                    write!(f, "{start} ({hidden} more) {end}")?;
                }
            }
        }
        Ok(())
    }
}
