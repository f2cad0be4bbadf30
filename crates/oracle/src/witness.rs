//! Evidence against a claim, in words.

use std::fmt;

use wavelens_core::{Block, Scope};
use wavelens_llvm::Body;

use crate::execute::{Difference, Launch, Run};
use crate::hierarchy::Hierarchy;
use crate::program::{Argument, ArgumentKind};
use crate::{Program, Subject};

/// A longer path is shown without its middle.
const MAX_SHOWN: usize = 48;

/// A value, a branch or a block that was claimed to be uniform and is not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What the claim was about.
    pub subject: Subject,
    /// Its name, such as `%sum` or `the branch in %loop`.
    pub name: String,
    /// The name of the function that has it.
    pub function: String,
    /// The threads among which it was claimed to be uniform.
    pub scope: Scope,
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
    /// The function that was entered from outside, if the subject lies in one that it calls.
    pub entry: Option<String>,
    /// The two threads, by their numbers in their workgroups.
    pub threads: [usize; 2],
    /// Whether they are in different workgroups.
    pub spans_workgroups: bool,
    /// Lanes in a subgroup.
    pub wave: usize,
    /// The blocks that each went through. A callee's have its name in front.
    pub paths: [Vec<String>; 2],
    /// What each got: a value, or the block that it went to.
    pub values: [String; 2],
}

impl Finding {
    pub(crate) fn new(body: &Body, subject: Subject, scope: Scope) -> Self {
        Self {
            subject,
            name: subject.name(body),
            function: function_name(body),
            scope,
            witness: None,
        }
    }
}

fn function_name(body: &Body) -> String {
    String::from_utf8_lossy(&body.function().name()).into_owned()
}

impl Witness {
    /// `hierarchies` has the routines that did not run under LLVM's.
    pub(crate) fn new(
        body: &Body,
        program: &Program,
        launch: &Launch,
        hierarchies: &[(usize, &Hierarchy)],
        run: &Run,
        difference: &Difference,
    ) -> Self {
        let read = |index| body.function().module().functions().nth(index)?.body().ok();
        let callees: Vec<_> = program.functions().skip(1).map(read).collect();
        let label = |routine: usize, block| {
            let block = Block::new(block);
            match routine.checked_sub(1).map(|callee| &callees[callee]) {
                None => format!("%{}", body.block_name(block)),
                Some(Some(f)) => format!("@{}:%{}", function_name(f), f.block_name(block)),
                Some(None) => "?".to_owned(),
            }
        };
        let threads = difference.threads;
        let argument = |(index, argument): (usize, &Argument)| {
            let name = program.main().subject(argument.register)?.name(body);
            let show = |thread| {
                let bits = launch.argument(program, &run.roster, index, thread)?;
                Some(match argument.kind {
                    ArgumentKind::Bits(_) => bits.to_string(),
                    ArgumentKind::Float(format) => format!("{:?}", format.decode(bits)),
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
            let own = steps.filter(|step| step.group >> thread & 1 == 1);
            own.map(|step| label(step.routine, step.block)).collect()
        };
        let headers = hierarchies.iter().flat_map(|&(routine, hierarchy)| {
            (hierarchy.cycles.iter()).map(move |cycle| label(routine, cycle.header))
        });
        let places = threads.map(|thread| run.roster.places[thread]);
        let arguments = program.main().arguments.iter().enumerate();
        Self {
            launch: *launch,
            arguments: arguments.filter_map(argument).collect(),
            headers: (!hierarchies.is_empty()).then(|| headers.collect()),
            entry: (difference.routine > 0).then(|| function_name(body)),
            threads: places.map(|place| place.flat),
            spans_workgroups: places[0].workgroup != places[1].workgroup,
            wave: program.device.wave,
            paths: threads.map(path),
            values: difference.values.map(|bits| match difference.subject {
                Subject::Value(_) | Subject::Bits(_) | Subject::Stride(_) => bits.to_string(),
                Subject::Branch(_) => label(difference.routine, bits as usize),
                _ => if bits == 1 { "there" } else { "elsewhere" }.to_owned(),
            }),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = match self.scope {
            Scope::Quad => "quad-",
            Scope::Subgroup => "",
            Scope::Workgroup => "workgroup-",
            _ => "dispatch-",
        };
        let is_alone = matches!(self.subject, Subject::OnlyLanes(_));
        match is_alone {
            true => write!(f, "{} is too small: ", self.name)?,
            false => write!(f, "{} is called {scope}uniform, but ", self.name)?,
        }
        let Some(witness) = &self.witness else {
            return write!(f, "it can differ in the exact reference (no run showed it)");
        };
        let [first, second] = witness.threads;
        let apart = match witness.spans_workgroups {
            true => " of two workgroups",
            false => "",
        };
        match is_alone {
            true => writeln!(f, "it lacks thread {first}")?,
            false => writeln!(f, "threads {first} and {second}{apart} differ")?,
        }
        match &witness.entry {
            Some(entry) => write!(f, "  inputs of @{entry}: ")?,
            None => write!(f, "  inputs: ")?,
        }
        for argument in &witness.arguments {
            write!(f, "{argument}, ")?;
        }
        let [x, y, z] = witness.launch.shape;
        let (wave, seed) = (witness.wave, witness.launch.seed);
        write!(
            f,
            "groups of {x}x{y}x{z} in waves of {wave}, seed {seed:#x}"
        )?;
        if witness.launch.overtakes {
            write!(f, ", threads overtake each other")?;
        }
        if let Some(headers) = &witness.headers {
            write!(f, "\n  cycle headers, unlike LLVM's: {}", headers.join(" "))?;
        }
        let verb = match self.subject {
            Subject::Value(_) | Subject::Bits(_) | Subject::Stride(_) => "gets",
            Subject::Branch(_) => "goes to",
            _ => "is",
        };
        for side in 0..2 - usize::from(is_alone) {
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
