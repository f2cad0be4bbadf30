//! The traits through which the analysis sees functions that call each other.

use std::borrow::Cow;

use crate::{Demand, Facts, Func, Function, Inst, Launches, Needs, Scope, Terms, Value};

/// A function that can call and be called. [`Program`] has an example.
pub trait Procedure: Function {
    /// Its parameters, in order. `None` stands for one whose value is not its argument's, such as
    /// the address of a copy.
    fn parameters(&self) -> impl Iterator<Item = Option<Value>>;

    /// Its direct calls whose arguments and result match the callee's. None is a terminator. Any
    /// other call keeps its [rule](Function::rule), and takes the address of what it names.
    fn calls(&self) -> impl Iterator<Item = (Inst, Func)>;

    /// The arguments of one of those calls, in order. Each is an operand, or `None` for a constant.
    fn call_arguments(&self, call: Inst) -> impl Iterator<Item = Option<Value>>;

    /// Whether `terminator` goes back to the caller. Its operands are then the result.
    fn is_return(&self, terminator: Inst) -> bool;

    /// How many of its results get a verdict of their own. If that is more than one, each return has
    /// exactly so many operands, and each call of it so many outputs, in the same order. Otherwise
    /// all the outputs of a call depend on all the operands of a return.
    fn num_results(&self) -> usize {
        1
    }

    /// Whether `terminator` ends the thread, as a shader's `discard` does, in a function at any
    /// depth of calls.
    fn is_discard(&self, terminator: Inst) -> bool {
        let _ = terminator;
        false
    }

    /// The instructions that need something of the threads that run them. Only the checks ask.
    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        std::iter::empty()
    }

    /// Those demands in detail, given `facts` about their operands. By default each has the default
    /// [`Terms`]. A function that needs nothing without facts is not asked again.
    fn needs(&self, facts: &dyn Facts) -> Needs {
        let _ = facts;
        let demands = self.demands().map(|it| (it.0, it.1, Terms::default()));
        Needs {
            demands: demands.collect(),
            ..Needs::default()
        }
    }

    /// Whether `inst` lies within the statement that the terminator `branch` chooses for, such as
    /// an `if` or a loop. `None` if the compiler has not recorded that.
    fn encloses(&self, branch: Inst, inst: Inst) -> Option<bool> {
        let _ = (branch, inst);
        None
    }
}

/// What is known of a function without its body. The default is one that is defined elsewhere.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Declaration {
    /// The program defines it.
    pub has_body: bool,
    /// It returns a value.
    pub has_result: bool,
    /// A call runs that body or an equivalent one: no linker can put another in its place.
    pub is_final: bool,
    /// Nothing can refer to it but the [references](Program::references) of the bodies.
    pub is_private: bool,
    /// Any code that calls it has its body too, as with a `static` or an `inline` function. Only the
    /// checks ask.
    pub is_seen_by_callers: bool,
    /// Something other than a body holds its address, such as a table of functions.
    pub is_named_elsewhere: bool,
    /// All the threads of a launch start here. If a function calls it too, that is taken into
    /// account, but a call through its address is not.
    pub is_entry_point: bool,
    /// A runtime library gets its address, and has all the threads of a workgroup call it together,
    /// as OpenMP's does with a parallel region. Only the checks ask.
    pub is_parallel_region: bool,
}

/// A module, or anything else whose functions can call each other.
///
/// The bodies that entry points call are loaded once and kept, to be inlined. Any other is loaded
/// when it is needed and then dropped.
///
/// ```
/// use wavelens_core::*;
///
/// #[derive(Clone, Copy, PartialEq)]
/// enum Op { Constant, ThreadId, Call(usize), Return(usize) }
///
/// /// One block, in which instruction `i` defines value `i`. Every call is `NeverUniform`.
/// struct Straight(Vec<Op>);
/// # impl Graph for Straight {
/// #     fn num_blocks(&self) -> usize { 1 }
/// #     fn successors(&self, _: Block) -> impl Iterator<Item = Block> { [].into_iter() }
/// # }
/// # impl Function for Straight {
/// #     fn num_insts(&self) -> usize { self.0.len() }
/// #     fn num_values(&self) -> usize { self.0.len() }
/// #     fn insts(&self, _: Block) -> impl Iterator<Item = Inst> { (0..self.0.len()).map(Inst::new) }
/// #     fn kind(&self, inst: Inst) -> InstKind { if let Op::Return(_) = self.0[inst.index()] { InstKind::Terminator } else { InstKind::Opaque } }
/// #     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> { match self.0[inst.index()] { Op::Return(result) => Some(result), _ => None }.into_iter().map(Value::new) }
/// #     fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> { [].into_iter() }
/// #     fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> { [Value::new(inst.index())].into_iter() }
/// #     fn rule(&self, value: Value) -> Rule { if let Op::ThreadId | Op::Call(_) = self.0[value.index()] { Rule::NeverUniform } else { Rule::Operands } }
/// # }
///
/// impl Procedure for Straight {
///     fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
///         [].into_iter()
///     }
///     fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
///         self.0.iter().enumerate().filter_map(|(index, op)| match *op {
///             Op::Call(callee) => Some((Inst::new(index), Func::new(callee))),
///             _ => None,
///         })
///     }
///     fn call_arguments(&self, _: Inst) -> impl Iterator<Item = Option<Value>> {
///         [].into_iter()
///     }
///     fn is_return(&self, _: Inst) -> bool {
///         true
///     }
/// }
///
/// struct Library<'a>(&'a [Straight]);
///
/// impl<'a> Program for Library<'a> {
///     type Function = &'a Straight;
///     type Error = std::convert::Infallible;
///
///     fn num_functions(&self) -> usize {
///         self.0.len()
///     }
///     fn declaration(&self, _: Func) -> Declaration {
///         let mut declaration = Declaration::default();
///         declaration.has_body = true;
///         declaration.has_result = true;
///         declaration.is_final = true;
///         declaration
///     }
///     fn references(&self, function: Func) -> impl Iterator<Item = Func> {
///         self.0[function.index()].calls().map(|(_, callee)| callee)
///     }
///     fn load(&self, function: Func) -> Result<&'a Straight, Self::Error> {
///         Ok(&self.0[function.index()])
///     }
/// }
///
/// let results = [Op::Constant, Op::ThreadId, Op::Call(0), Op::Call(1)];
/// let functions = results.map(|op| Straight(vec![op, Op::Return(0)]));
/// let library = Library(&functions);
/// let Ok(divergent) = analyze_program(&library, Precision::Full, &ThisThread, |_, _, verdicts| {
///     verdicts.is_divergent(Value::new(0))
/// });
/// assert_eq!(divergent, [false, true, false, true]);
/// ```
pub trait Program: Sync {
    /// A function with its body.
    type Function: Procedure + Send + Sync;
    /// Why a body cannot be loaded.
    type Error: Send;

    /// Functions are numbered from 0 up to this.
    fn num_functions(&self) -> usize;

    /// See [`Declaration`].
    fn declaration(&self, function: Func) -> Declaration;

    /// The functions that the body of `function` names, once for each time that it does. One that
    /// is listed more often than it is [called](Procedure::calls) has its address taken.
    fn references(&self, function: Func) -> impl Iterator<Item = Func>;

    /// The values of `function`, the body of `id`, that its author knows to be uniform, each with
    /// the widest scope. They are believed, whatever their rules and operands say.
    fn assumptions(&self, id: Func, function: &Self::Function) -> Vec<(Value, Scope)> {
        let _ = (id, function);
        Vec::new()
    }

    /// What is known of the launches that run `function`, the body of `id`.
    fn launches(&self, id: Func, function: &Self::Function) -> Launches {
        let _ = (id, function);
        Launches::default()
    }

    /// The body of a function that has one.
    fn load(&self, function: Func) -> Result<Self::Function, Self::Error>;

    /// The text of the source that [places](crate::Place::file) call `file`, if the program holds it.
    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        let _ = file;
        None
    }
}

/// Whoever runs independent jobs, such as a pool of threads.
pub trait Workers {
    /// The result of `job` for each of `functions`, in their order.
    fn map<T: Send>(&self, functions: &[Func], job: impl Fn(Func) -> T + Sync) -> Vec<T>;
}

/// Runs every job on the calling thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThisThread;

impl Workers for ThisThread {
    fn map<T: Send>(&self, functions: &[Func], job: impl Fn(Func) -> T + Sync) -> Vec<T> {
        functions.iter().copied().map(job).collect()
    }
}

/// Runs jobs on the threads of the current rayon pool.
#[cfg(feature = "rayon")]
#[derive(Clone, Copy, Debug, Default)]
pub struct RayonPool;

#[cfg(feature = "rayon")]
impl Workers for RayonPool {
    fn map<T: Send>(&self, functions: &[Func], job: impl Fn(Func) -> T + Sync) -> Vec<T> {
        use std::sync::Mutex;

        /// This is not generic, so that rayon's splitting is compiled once and not for each job.
        fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
            use rayon::prelude::*;
            // Functions differ vastly in size, so the pieces of work have to stay small.
            let piece = (count / 256).clamp(1, 16);
            (0..count).into_par_iter().with_max_len(piece).for_each(job);
        }

        let results: Vec<_> = functions.iter().map(|_| Mutex::new(None)).collect();
        for_each(functions.len(), &|at| {
            let result = job(functions[at]);
            *results[at].lock().expect("no holder panics") = Some(result);
        });
        let take = |it: Mutex<_>| it.into_inner().ok().flatten().expect("each job has run");
        results.into_iter().map(take).collect()
    }
}
