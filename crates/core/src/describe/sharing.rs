//! Which of a thread's own variables can be handed across calls by value.
//!
//! The analysis follows memory only inside one function. So a front end describes a pointer
//! parameter, or a thread's own global variable, as copied in at each call and out again afterwards.
//! That is exact if the callee has no second way to the same memory. Variables and the parameters
//! that they are passed to form classes, and where that may fail, a whole class is lost.

use std::ops::Range;

use super::CallGraph;
use crate::Func;

/// The most variables that one function has copies of.
const MAX_VARIABLES: usize = 256;

/// A variable or a pointer parameter. Each is known by its place among those of the program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variable {
    /// It lies outside all functions.
    pub is_global: bool,
    /// Something reads it.
    pub is_read: bool,
    /// Something writes it.
    pub is_written: bool,
    /// It can be reached in a way that is not described.
    pub is_lost: bool,
    /// Threads may see it at different addresses.
    pub has_moving_address: bool,
}

/// What one function's own instructions do with variables.
#[derive(Debug)]
pub struct Routine {
    /// The variables that stand for its parameters.
    pub parameters: Range<u32>,
    /// The global variables that it names, each with whether it writes there.
    pub globals: Vec<(u32, bool)>,
    /// Each callee, with an argument for each of its parameters.
    pub calls: Vec<(Func, Vec<Argument>)>,
    /// How many returns it has.
    pub num_returns: usize,
    /// Threads start here.
    pub is_entry_point: bool,
    /// It has callers that are not described, or may run another body.
    pub is_open: bool,
}

/// What a call passes for one parameter.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The variable that it points into, if that is known.
    pub variable: Option<u32>,
    /// It is the address of that variable itself.
    pub is_whole: bool,
    /// The callee works on that very memory, and takes it for the same type.
    pub is_exact: bool,
}

/// The variables that a function has copies of: parameters in their order, and then global ones.
#[derive(Debug)]
pub struct Handover {
    /// For an entry point, those that it starts with.
    pub copies: Vec<Copied>,
    /// At how many places they are handed over.
    pub sites: usize,
}

/// A variable that a function has a copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copied {
    /// Its place among the variables.
    pub variable: u32,
    /// Whether the function or a callee writes it.
    pub is_written: bool,
    /// Whether all threads surely get one address.
    pub is_fixed: bool,
}

/// Variables, each with whether it is written.
type Uses = Vec<(u32, bool)>;

/// Plans the copies of each function, and adds to `variables` what calls do to them. Handing one
/// variable over at one place takes one from `budget`, and those that do not fit are lost.
pub fn plan_sharing(
    variables: &mut [Variable],
    mut routines: Vec<Routine>,
    calls: &CallGraph,
    budget: &mut usize,
) -> Vec<Handover> {
    let mut classes = Classes {
        parents: (0..variables.len() as u32).collect(),
        variables,
    };
    for function in calls.callees_first() {
        let mut passed = classes.follow_calls(&routines, function);
        routines[function.index()].globals.append(&mut passed);
    }
    let sites = |it: Func| calls.num_callers(it) + routines[it.index()].num_returns + 1;
    let mut lists = vec![Uses::new(); routines.len()];
    for function in calls.callees_first() {
        let routine = &routines[function.index()];
        let mut list = classes.uses_of(&routines, routine, &lists);
        let is_called = calls.num_callers(function) > 0;
        let takes_no_copies = routine.is_entry_point || calls.leads_to_recursion(function);
        let cost = usize::from(is_called || !routine.is_entry_point) * sites(function);
        let room = if routine.is_open || (takes_no_copies && is_called) {
            routine.parameters.clone().for_each(|it| classes.lose(it));
            0
        } else {
            (budget.checked_div(cost)).map_or(list.len(), |room| room.min(MAX_VARIABLES))
        };
        (list.drain(room.min(list.len())..)).for_each(|(variable, _)| classes.lose(variable));
        *budget -= list.len() * cost;
        lists[function.index()] = list;
    }
    for variable in 0..classes.parents.len() {
        let class = *classes.class(variable as u32);
        let own = &mut classes.variables[variable];
        (own.is_lost, own.has_moving_address) = (class.is_lost, class.has_moving_address);
    }
    let copy = |(variable, is_written): (u32, bool)| {
        let own = variables[variable as usize];
        (!own.is_lost).then_some(Copied {
            variable,
            is_written,
            is_fixed: !own.has_moving_address,
        })
    };
    let handover = |(function, list): (usize, Uses)| Handover {
        copies: list.into_iter().filter_map(copy).collect(),
        sites: sites(Func::new(function)),
    };
    lists.into_iter().enumerate().map(handover).collect()
}

/// A union-find. A class's representative says whether it is lost, and whether its address moves.
struct Classes<'v> {
    parents: Vec<u32>,
    variables: &'v mut [Variable],
}

impl Classes<'_> {
    fn find(&mut self, mut variable: u32) -> u32 {
        while self.parents[variable as usize] != variable {
            let above = self.parents[self.parents[variable as usize] as usize];
            self.parents[variable as usize] = above;
            variable = above;
        }
        variable
    }

    fn class(&mut self, variable: u32) -> &mut Variable {
        let representative = self.find(variable);
        &mut self.variables[representative as usize]
    }

    fn join(&mut self, a: u32, b: u32) {
        let (old, a) = (*self.class(a), self.find(a));
        self.parents[a as usize] = self.find(b);
        let class = self.class(b);
        class.is_lost |= old.is_lost;
        class.has_moving_address |= old.has_moving_address;
    }

    fn lose(&mut self, variable: u32) {
        self.class(variable).is_lost = true;
    }

    /// Does to the arguments of a function's calls what the callees do to their parameters. Returns
    /// the global variables that are used that way.
    fn follow_calls(&mut self, routines: &[Routine], function: Func) -> Uses {
        let mut globals = Uses::new();
        for (callee, arguments) in &routines[function.index()].calls {
            let parameters = routines[callee.index()].parameters.clone();
            for (parameter, argument) in parameters.zip(arguments) {
                if !argument.is_exact || argument.variable.is_none() {
                    self.lose(parameter);
                }
                let Some(variable) = argument.variable else {
                    continue;
                };
                self.join(parameter, variable);
                self.class(parameter).has_moving_address |= !argument.is_whole;
                let used = self.variables[parameter as usize];
                let passed = &mut self.variables[variable as usize];
                passed.is_read |= used.is_read;
                passed.is_written |= used.is_written;
                if passed.is_global && (used.is_read || used.is_written) {
                    globals.push((variable, used.is_written));
                }
            }
        }
        globals
    }

    /// The parameters and then the global variables that `routine` or its callees use. `lists` has
    /// those of the callees.
    fn uses_of(&mut self, routines: &[Routine], routine: &Routine, lists: &[Uses]) -> Uses {
        let mut callees: Vec<_> = routine.calls.iter().map(|call| call.0).collect();
        callees.sort_unstable();
        callees.dedup();
        let theirs = callees.iter().flat_map(|callee| &lists[callee.index()]);
        let mut globals: Uses = routine.globals.iter().chain(theirs).copied().collect();
        // One that nothing writes is a constant, and one that nothing reads does not matter.
        globals.retain(|&(variable, _)| {
            let own = self.variables[variable as usize];
            own.is_global && own.is_read && own.is_written && !self.class(variable).is_lost
        });
        globals.sort_unstable_by_key(|&(variable, is_written)| (variable, !is_written));
        globals.dedup_by_key(|it| it.0);
        for (callee, arguments) in &routine.calls {
            let parameters = &routines[callee.index()].parameters;
            self.lose_aliases(parameters, arguments, &lists[callee.index()]);
        }
        let parameters = routine.parameters.clone().filter_map(|it| {
            let is_written = self.variables[it as usize].is_written;
            (!self.class(it).is_lost).then_some((it, is_written))
        });
        parameters.chain(globals).collect()
    }

    /// A call must not give its callee two ways to one variable, unless both only read.
    fn lose_aliases(&mut self, parameters: &Range<u32>, arguments: &[Argument], list: &Uses) {
        if !list.first().is_some_and(|it| parameters.contains(&it.0)) {
            return;
        }
        let way = |&(variable, is_written): &(u32, bool)| match parameters.contains(&variable) {
            true => {
                let argument = arguments[(variable - parameters.start) as usize];
                Some((argument.variable?, is_written))
            }
            false => Some((variable, is_written)),
        };
        let mut ways: Uses = list.iter().filter_map(way).collect();
        ways.sort_unstable();
        for same in ways.chunk_by(|a, b| a.0 == b.0) {
            if same.len() > 1 && same.iter().any(|it| it.1) {
                self.lose(same[0].0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An entry point passes two of its variables, 0 and 1, to the parameters 2 and 3 of a callee
    /// that reads both. Gives the parameters that are copied, and whether variable 0 is lost.
    fn plan(passed: [u32; 2], writes_first: bool, mut budget: usize) -> (Vec<u32>, bool) {
        let mut variables = [Variable::default(); 4];
        (variables[2].is_read, variables[3].is_read) = (true, true);
        variables[2].is_written = writes_first;
        let arguments = passed.map(|it| Argument {
            variable: Some(it),
            is_whole: true,
            is_exact: true,
        });
        let routine = |parameters: Range<u32>, calls| Routine {
            is_entry_point: parameters.is_empty(),
            parameters,
            globals: Vec::new(),
            calls,
            num_returns: 1,
            is_open: false,
        };
        let routines = vec![
            routine(0..0, vec![(Func(1), arguments.to_vec())]),
            routine(2..4, Vec::new()),
        ];
        let calls = CallGraph::of(&[&[1], &[]]);
        let plan = plan_sharing(&mut variables, routines, &calls, &mut budget);
        let copied = plan[1].copies.iter().map(|it| it.variable);
        (copied.collect(), variables[0].is_lost)
    }

    #[test]
    fn two_ways_to_one_variable_are_copied_only_if_neither_writes() {
        assert_eq!(plan([0, 1], true, 100), (vec![2, 3], false));
        assert_eq!(plan([0, 0], false, 100), (vec![2, 3], false));
        assert_eq!(plan([0, 0], true, 100), (vec![], true));
    }

    #[test]
    fn a_variable_that_the_budget_has_no_room_for_is_lost() {
        assert_eq!(plan([1, 0], true, 5), (vec![2], true));
    }
}
