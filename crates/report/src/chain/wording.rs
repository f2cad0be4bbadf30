//! The steps of a chain, in words.

use std::collections::HashMap;

use wavelens_core::text::unmangled;
use wavelens_core::{
    Access, Basis, Block, Cause, Listing, Origin, Rule, Scope, Step, Topic, Value,
};

/// What a value is called that has no name.
pub(crate) const NAMELESS: &str = "this value";

/// Words the steps that lie in one function. Each text is meant as a label on the site of
/// [`Step::inst`], or on the function's own where there is none.
///
/// ```
/// use wavelens_core::{Precision, Topic, Value, explain};
/// use wavelens_report::Wording;
/// # use wavelens_llvm::{Module, Rules, Target};
/// #
/// # let module = Module::parse(
/// #     "define amdgpu_kernel void @kernel(i32 %n) {
/// #        %id = call i32 @llvm.amdgcn.workitem.id.x()
/// #        %sum = add i32 %id, %n
/// #        ret void
/// #      }",
/// # )?;
/// # let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// # let function = rules.apply(module.function("kernel").unwrap().body()?);
///
/// let chain = explain(&function, Precision::Full).chain(Topic::Value(Value::new(2))).unwrap();
/// let wording = Wording::new(&function);
/// assert_eq!(wording.step(&chain[0]), "`%id` is a thread id");
/// assert_eq!(wording.step(&chain[1]), "`%sum` depends on it");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Wording<'f, F> {
    function: &'f F,
    variables: HashMap<Value, String>,
    /// Whether the reader sees source code, in which the names of the IR mean nothing.
    is_for_source: bool,
}

impl<'f, F: Listing> Wording<'f, F> {
    /// Uses the names of the source if `function` has debug information, and else those of the IR.
    pub fn new(function: &'f F) -> Self {
        let mut variables = HashMap::new();
        for (value, name) in function.variables() {
            variables.entry(value).or_insert(name);
        }
        Self {
            function,
            variables,
            is_for_source: function.own_place().is_some(),
        }
    }

    /// Uses the names of the IR.
    pub fn for_ir(function: &'f F) -> Self {
        Self {
            function,
            variables: HashMap::new(),
            is_for_source: false,
        }
    }

    /// What `step` says, such as "`%sum` depends on it". "It" is the previous step's topic.
    pub fn step(&self, step: &Step) -> String {
        let mut text = self.without_basis(step);
        if let Some(scope) = self.narrower_scope(step) {
            text += &format!(", and is sure to be uniform only within a {}", scope.name());
        }
        text += match step.basis {
            Basis::Llvm => ", by LLVM's rule",
            Basis::Budget => " (perhaps only assumed: the search ran out of its budget)",
            _ => "",
        };
        text
    }

    /// The widest scope within which the step's value is uniform whatever its operands are.
    fn narrower_scope(&self, step: &Step) -> Option<Scope> {
        let (Cause::Operand, Topic::Value(value)) = (step.cause, step.topic) else {
            return None;
        };
        let is_uniform =
            |&scope: &Scope| self.function.rule_within(value, scope) == Rule::AlwaysUniform;
        Scope::ALL.iter().copied().rfind(is_uniform)
    }

    /// Whether `step` tells more than that one nameless value follows from another.
    pub(crate) fn is_telling(&self, step: &Step) -> bool {
        match (step.cause, step.topic) {
            (
                Cause::Operand | Cause::Load | Cause::Store,
                Topic::Value(it) | Topic::Contents(it),
            ) => self.variables.contains_key(&it) || self.narrower_scope(step).is_some(),
            _ => true,
        }
    }

    fn without_basis(&self, step: &Step) -> String {
        let it = self.topic(step.topic);
        let branch = (step.cause.branch()).map_or_else(String::new, |it| self.branch(it));
        let cycle = |noun: &str| match step.cause.header() {
            Some(header) if !self.is_for_source => format!("the {noun} at {}", self.block(header)),
            _ => format!("the {noun}"),
        };
        match (step.cause, step.topic) {
            (Cause::Source(Origin::Scope(Scope::Subgroup)), _) if self.is_load(step) => {
                format!(
                    "{it} is read from memory that may change between the reads of two subgroups"
                )
            }
            (Cause::Source(origin), _) => match self.callee(step) {
                // Such as `threadIdx.x` or `get_local_id(0)`, which stand for values themselves.
                Some(id) if self.is_for_source && id.contains(['.', '(']) => {
                    source(&format!("`{id}`"), origin)
                }
                Some(callee) => source(&format!("the result of `{callee}`"), origin),
                None => source(&it, origin),
            },
            (Cause::Operand, Topic::Branch(_)) => "threads can go different ways here".into(),
            (Cause::Operand, Topic::Return(_)) => "the function returns it".into(),
            (Cause::Join { .. }, Topic::Contents(_) | Topic::ForeignContents) => {
                format!("{it} depends on which way a thread went at {branch}")
            }
            (Cause::Join { .. }, _) => {
                format!(
                    "threads that parted at {branch} meet again, with different values for {it}"
                )
            }
            (Cause::HeaderJoin { .. }, _) => format!(
                "threads that parted at {branch} start the next iteration with different values for {it}"
            ),
            (Cause::ExitJoin { .. }, _) => format!(
                "{it} depends on when and where a thread leaves {}, which {branch} decides",
                cycle("loop")
            ),
            (Cause::Temporal { .. }, _) => format!(
                "threads leave {} in different iterations, so they see {it} from different ones",
                cycle("loop")
            ),
            (Cause::Irreducible { .. }, _) => format!(
                "{branch} sends threads to different entries of {}, so they can disagree on {it}",
                cycle("irreducible cycle")
            ),
            (Cause::Store, _) => format!("it is stored in {it}"),
            (Cause::Load, _) => format!("{it} is read here"),
            (Cause::Argument { .. }, _) => "this call passes it".into(),
            (Cause::Parameter { .. }, _) => format!("{it} gets that argument"),
            (Cause::ReturnChoice { .. }, Topic::Return(_)) => {
                format!("after {branch}, only some threads return here")
            }
            (Cause::ReturnChoice { .. }, _) => {
                format!(
                    "after {branch}, some threads never return, and {it} may mix those of different calls"
                )
            }
            (Cause::CallerCycle, _) => {
                format!("threads never return from here, and {it} may mix those of different calls")
            }
            (Cause::Result { .. }, _) => format!("{it} gets what the callee returns"),
            (Cause::Call { .. }, _) => format!("{it} depends on it, through the callee"),
            _ => format!("{it} depends on it"),
        }
    }

    /// Whether `step` loads from memory that threads may write. A shader's built-ins are loaded too.
    fn is_load(&self, step: &Step) -> bool {
        (self.function.meanings().zip(step.inst)).is_some_and(|(meanings, inst)| {
            matches!(meanings.access(inst), Some(Access::Load { .. }))
                && !meanings.memory_operations(inst).is_empty()
        })
    }

    /// What `topic` is called, such as "`%n`" or "this value".
    pub fn topic(&self, topic: Topic) -> String {
        match topic {
            Topic::Value(value) => self.value(value).unwrap_or_else(|| NAMELESS.into()),
            Topic::Use(_, value) => self.value(value).unwrap_or_else(|| "an operand".into()),
            Topic::Contents(slot) => match self.value(slot) {
                Some(name) if self.variables.contains_key(&slot) => name,
                Some(name) => format!("the slot {name}"),
                None => "a temporary".into(),
            },
            Topic::ForeignContents => "a variable of another function".into(),
            Topic::Branch(_) if self.is_for_source => "this branch".into(),
            Topic::Branch(block) => self.branch(block),
            _ => "the result".into(),
        }
    }

    fn value(&self, value: Value) -> Option<String> {
        if let Some(variable) = self.variables.get(&value) {
            return Some(format!("`{variable}`"));
        }
        let name = (self.function.value_name(value)).filter(|_| !self.is_for_source)?;
        Some(format!("`{}`", String::from_utf8_lossy(&name)))
    }

    /// The function that the step's instruction calls, if the reader sees no better name for it.
    fn callee(&self, step: &Step) -> Option<String> {
        let Topic::Value(value) = step.topic else {
            return None;
        };
        if self.is_for_source {
            return self.function.source_spelling(step.inst?);
        }
        let name = self.function.callee_name(step.inst?);
        let name = name.filter(|_| self.value(value).is_none())?;
        let name = String::from_utf8_lossy(&name);
        Some(unmangled(&name).unwrap_or(&name).to_owned())
    }

    fn block(&self, block: Block) -> String {
        let name = self.function.block_name(block);
        format!("`{}`", String::from_utf8_lossy(&name))
    }

    fn branch(&self, block: Block) -> String {
        if !self.is_for_source {
            return format!("the branch of {}", self.block(block));
        }
        let terminator = self.function.insts(block).last();
        let place = terminator.and_then(|it| self.function.places(it).into_iter().next());
        match place {
            Some(place) => format!("the branch on line {}", place.line),
            None => "that branch".into(),
        }
    }
}

fn source(it: &str, origin: Origin) -> String {
    let why = match origin {
        Origin::Scope(scope) => {
            return format!("{it} is uniform within a {} at most", scope.name());
        }
        Origin::ThreadId => "is a thread id",
        Origin::Load => "is read from memory that may be each thread's own",
        Origin::Atomic => "is atomic, so each thread sees what the one before it left",
        Origin::Parameter => "is a parameter, and callers may pass anything",
        Origin::ThreadInput => "is an input that each thread has its own of",
        Origin::UndefinedCallee => "may differ between threads: its function is not defined here",
        Origin::ReplaceableCallee => {
            "may differ between threads: the linker can replace its function"
        }
        Origin::RecursiveCallee => "may differ between threads: a recursive call is not followed",
        Origin::UnfollowedCallee => "may differ between threads: this call is not followed",
        Origin::Limit => "is held in a slot that costs too much to track",
        Origin::Freeze => "is frozen from a value that may be undefined",
        Origin::IndependentLanes => "is read by lanes that may take turns, as under a lock",
        _ => "can differ between threads on this target",
    };
    format!("{it} {why}")
}

/// The stable name of a step's kind, such as `operand` or `join`.
pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Source(_) => "source",
        Cause::Operand => "operand",
        Cause::Join { .. } => "join",
        Cause::HeaderJoin { .. } => "header-join",
        Cause::ExitJoin { .. } => "exit-join",
        Cause::Temporal { .. } => "temporal",
        Cause::Irreducible { .. } => "irreducible",
        Cause::Store => "store",
        Cause::Load => "load",
        Cause::Argument { .. } => "argument",
        Cause::Parameter { .. } => "parameter",
        Cause::ReturnChoice { .. } => "return-choice",
        Cause::CallerCycle => "caller-cycle",
        Cause::Result { .. } => "result",
        Cause::Call { .. } => "call",
        _ => "other",
    }
}
