//! Puts [data races](wavelens_core::check::Race) into words.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use wavelens_core::check::{self, Assignment, Lint, Outcome, Race, RacingAccess};
use wavelens_core::{Exited, Func, Listing, Program, Regions, Scope};

use super::blame::{Entry, Stacks};
use super::describe::{call_notes, note};
use super::names::Names;
use super::reader::name_of;
use super::{Checked, Diagnostic, Levels, Reader};
use crate::Site;

/// How many arguments or counters a message gives.
const MAX_ASSIGNMENTS: usize = 4;
/// How many undecided pairs of one kernel are listed.
const MAX_UNDECIDED: usize = 256;

/// What is known of one kernel's races, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RaceAnswer {
    Proved,
    /// It uses shared memory, and only its global accesses are undecided.
    ProvedInSharedMemory,
    Undecided,
    Faulty,
}

impl RaceAnswer {
    pub const ALL: [Self; 4] = [
        Self::Proved,
        Self::ProvedInSharedMemory,
        Self::Faulty,
        Self::Undecided,
    ];

    /// Its name in JSON, and its words in the summary.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Proved => ("proved", "proved free of them"),
            Self::ProvedInSharedMemory => {
                ("proved_in_shared_memory", "proved so in shared memory only")
            }
            Self::Undecided => ("undecided", "undecided"),
            Self::Faulty => ("with_finding", "with a finding"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct KernelRaces {
    /// Its name in the IR, and for people.
    pub symbol: Vec<u8>,
    pub name: String,
    pub uses_shared_memory: bool,
    pub answer: RaceAnswer,
    /// See [`check::RaceCheck::assumes_small_strides`].
    pub assumes_small_strides: Regions,
    /// Empty unless they were [asked for](Reader::with_undecided_races).
    pub undecided: Vec<UndecidedPair>,
}

impl KernelRaces {
    /// Whether its answer rests on the assumption about unsigned strides.
    pub fn rests_on_strides(&self) -> bool {
        match self.answer {
            RaceAnswer::Proved => self.assumes_small_strides != Regions::NONE,
            RaceAnswer::ProvedInSharedMemory => {
                self.assumes_small_strides.overlaps(Regions::SHARED)
            }
            RaceAnswer::Undecided | RaceAnswer::Faulty => false,
        }
    }
}

/// Without a second site, it is code that may access anything.
#[derive(Clone, Debug)]
pub(super) struct UndecidedPair {
    pub first: Site,
    pub second: Option<Site>,
    pub is_shared: bool,
}

impl Reader<'_> {
    /// Adds to `checked` what `outcome` says of races, but for the kernels that are `skipped`.
    pub(super) fn diagnose_races<P: Program<Function: Listing>>(
        &self,
        (program, outcome): (&P, &Outcome),
        skipped: &HashSet<Func>,
        levels: &Levels,
        checked: &mut Checked,
    ) -> Result<(), P::Error> {
        let mut seen = HashSet::new();
        for own in outcome
            .races
            .iter()
            .filter(|it| !skipped.contains(&it.start))
        {
            let listed = &own.undecided[..if self.lists_undecided_races {
                own.undecided.len().min(MAX_UNDECIDED)
            } else {
                0
            }];
            let locations = listed
                .iter()
                .flat_map(|it| it.second.iter().chain([&it.first]));
            let ids = locations
                .flat_map(functions_of)
                .chain(own.races.iter().flat_map(functions))
                .chain([own.start]);
            let bodies = BTreeSet::from_iter(ids)
                .into_iter()
                .map(|id| Ok((id, program.load(id)?)));
            let bodies = bodies.collect::<Result<BTreeMap<_, _>, _>>()?;
            let mut words = Words {
                stacks: Stacks::new(self, &bodies),
                names: Names::new(self, &bodies),
                kernel: &bodies[&own.start],
                bodies: &bodies,
            };
            for race in &own.races {
                let stacks = race.accesses.each_ref().map(|it| words.stack(&it.location));
                let directives = stacks
                    .iter()
                    .flat_map(|it| it.iter().rev())
                    .map(|it| (&it.frame.site, it.frame.directives()));
                let level = levels.with_comments(
                    (Lint::DataRace, Exited::default()),
                    directives,
                    &mut checked.unknown_rules,
                );
                // One barrier before a line mends all the races that end there.
                let site = &stacks[1][0].frame.site;
                if seen.insert((
                    level,
                    site.line()
                        .map(|it| (site.path.clone(), it))
                        .ok_or(stacks[1][0].location()),
                )) {
                    let mut it = words.describe(
                        race,
                        &stacks,
                        Diagnostic::new(Lint::DataRace, level, String::new()),
                    );
                    it.start_and_point = Some((own.start, stacks[1][0].point));
                    checked.diagnostics.push(it);
                }
            }
            let mut site = |location: &check::Location| words.stack(location)[0].frame.site.clone();
            let undecided = listed.iter().map(|it| UndecidedPair {
                first: site(&it.first),
                second: it.second.as_ref().map(&mut site),
                is_shared: it.regions.overlaps(Regions::SHARED),
            });
            checked.races.push(KernelRaces {
                symbol: bodies[&own.start].name().into_owned(),
                name: name_of(&bodies[&own.start]),
                uses_shared_memory: own.uses_shared_memory,
                assumes_small_strides: own.assumes_small_strides,
                answer: match own.undecided.is_empty() {
                    _ if !own.races.is_empty() => RaceAnswer::Faulty,
                    true => RaceAnswer::Proved,
                    false if own.uses_shared_memory && own.is_proved(Regions::SHARED) => {
                        RaceAnswer::ProvedInSharedMemory
                    }
                    false => RaceAnswer::Undecided,
                },
                undecided: undecided.collect(),
            });
        }
        Ok(())
    }
}

fn functions_of(location: &check::Location) -> impl Iterator<Item = Func> {
    location
        .calls
        .iter()
        .chain([&location.at])
        .map(|it| it.function)
}

/// Those that the words for `race` point into.
fn functions(race: &Race) -> impl Iterator<Item = Func> {
    let locations = race
        .accesses
        .iter()
        .map(|it| &it.location)
        .chain(&race.weak_barrier)
        .chain(&race.guarded_barrier);
    let assignments = race
        .accesses
        .iter()
        .flat_map(|it| &it.counters)
        .chain(&race.arguments);
    let values = assignments
        .flat_map(|it| &it.names)
        .chain(&race.cell.pointer);
    locations
        .flat_map(functions_of)
        .chain(values.map(|it| it.0))
}

struct Words<'a, F> {
    stacks: Stacks<'a, F>,
    names: Names<'a, F>,
    kernel: &'a F,
    bodies: &'a BTreeMap<Func, F>,
}

impl<F: Listing> Words<'_, F> {
    fn stack(&mut self, location: &check::Location) -> Vec<Entry> {
        self.stacks
            .users_stack(location.at, &location.calls, location.gap)
    }

    /// Such as "`i` is 2 and `n` is 64". Those without a name are left out.
    fn assignments(&mut self, assignments: &[Assignment]) -> Option<String> {
        let mut seen = HashSet::new();
        let named = assignments
            .iter()
            .filter_map(|it| Some((self.names.of(&it.names).into_iter().next()?.text, it.number)));
        let named = named
            .filter(|it| seen.insert(it.0.clone()))
            .take(MAX_ASSIGNMENTS);
        let mut words: Vec<_> = named
            .map(|(name, number)| format!("`{name}` is {number}"))
            .collect();
        let last = words.pop()?;
        Some(if words.is_empty() {
            last
        } else {
            format!("{} and {last}", words.join(", "))
        })
    }

    /// Such as "thread 3 writes", and " when `i` is 2".
    fn side(&mut self, race: &Race, access: &RacingAccess) -> (String, String) {
        let axes = race.shape.iter().rposition(|&it| it > 1).unwrap_or(0);
        let ids = Vec::from_iter(access.thread[..=axes].iter().map(u32::to_string)).join(",");
        let (thread, verb) = (
            if axes == 0 { ids } else { format!("({ids})") },
            if access.is_write { "writes" } else { "reads" },
        );
        (
            format!("thread {thread} {verb}"),
            self.assignments(&access.counters)
                .map_or_else(String::new, |it| format!(" when {it}")),
        )
    }

    fn describe(
        &mut self,
        race: &Race,
        stacks: &[Vec<Entry>; 2],
        mut it: Diagnostic,
    ) -> Diagnostic {
        let memory = if race.cell.regions == Regions::SHARED {
            "shared memory"
        } else {
            "global memory"
        };
        let variable = race.cell.variable.and_then(|id| {
            let users = race
                .accesses
                .iter()
                .rev()
                .flat_map(|it| functions_of(&it.location));
            let mut functions = users.map(|it| &self.bodies[&it]).chain([self.kernel]);
            functions.find_map(|it| it.variable_name(id))
        });
        let name =
            variable.or_else(|| Some(self.names.of(&race.cell.pointer).into_iter().next()?.text));
        let array = name.map_or_else(|| memory.to_owned(), |it| format!("`{it}`"));
        let kinds = race
            .accesses
            .each_ref()
            .map(|it| if it.is_write { "write" } else { "read" });
        it.message = match race.is_at_once {
            true => format!("several threads write different values to one cell of {array} here"),
            false if race.is_loop_carried => format!(
                "this {} of {array} can overtake another thread's {} in the iteration before",
                kinds[1], kinds[0]
            ),
            false => format!(
                "this {} of {array} races with another thread's {}",
                kinds[1], kinds[0]
            ),
        };
        let [(first, first_when), (second, second_when)] =
            race.accesses.each_ref().map(|it| self.side(race, it));
        let cell = format!("byte {} of {array}", race.cell.offset);
        it.label = format!("{second} {cell}{second_when}");
        let order = if race.is_at_once {
            "at the same time"
        } else {
            "and nothing orders the two"
        };
        it.notes.push(note(
            "access",
            format!("{first} it here{first_when}, {order}"),
            &stacks[0][0],
        ));
        it.notes.extend(call_notes(&stacks[1], "call", ""));
        let is_elsewhere = stacks[0]
            .iter()
            .skip(1)
            .map(Entry::location)
            .ne(stacks[1].iter().skip(1).map(Entry::location));
        it.notes.extend(
            call_notes(&stacks[0], "call", ", for the other access")
                .into_iter()
                .filter(|_| is_elsewhere),
        );
        let remarks = [
            (
                &race.weak_barrier,
                format!("this barrier lies between them, and does not cover {memory}"),
            ),
            (
                &race.guarded_barrier,
                "what is read decides who gets to this barrier, so the barrier can diverge too"
                    .to_owned(),
            ),
        ];
        for (location, message) in remarks {
            it.notes.extend(
                location
                    .as_ref()
                    .map(|it| note("barrier", message, &self.stack(it)[0])),
            );
        }
        let shape = Vec::from_iter(race.shape.iter().map(u32::to_string)).join(",");
        let conditions = [
            Some(format!(
                "the workgroup is {shape}{}",
                if race.is_shape_assumed {
                    " (assumed; state it with `--group-shape`)"
                } else {
                    ""
                }
            )),
            self.assignments(&race.arguments),
            race.depends_on_data
                .then(|| "the data leads there".to_owned()),
        ];
        it.help.push(format!(
            "this happens if {}",
            Vec::from_iter(conditions.into_iter().flatten()).join(", and ")
        ));
        let lines = stacks
            .each_ref()
            .map(|it| (&it[0].frame.site.path, it[0].frame.site.line()));
        it.help.push(remedy(race, memory, lines[0] == lines[1]));
        let site = stacks[1][0].frame.site.clone();
        it.operations = stacks
            .iter()
            .rev()
            .map(|it| it[0].frame.site.clone())
            .collect();
        it.operations.dedup();
        (it.scope, it.kernel) = (Some(Scope::Workgroup), Some(name_of(self.kernel)));
        (it.site, it.fault) = (Some(site.clone()), Some(site));
        it
    }
}

fn remedy(race: &Race, memory: &str, is_one_line: bool) -> String {
    let place = match race.is_loop_carried {
        _ if race.is_at_once => {
            return "let one thread write, give each a cell of its own, or use an atomic"
                .to_owned();
        }
        _ if race.accesses[0].is_asynchronous => {
            return "wait for the copy to finish, and then pass a barrier, before this line".to_owned();
        }
        _ if race.weak_barrier.is_some() => {
            return format!(
                "make that barrier cover {memory}, with a fence flag or a memory barrier"
            );
        }
        false if is_one_line => return "use an atomic or a reduction if the threads share the cell. Or else read first, pass a barrier, and then write".to_owned(),
        true => "at the end of the loop, or before this line",
        false => "between the two accesses",
    };
    let lanes = if race.is_in_one_subgroup {
        ". These two are lanes of one subgroup, which this target does not keep in step"
    } else {
        ""
    };
    format!("put a barrier {place}, where all the threads pass it{lanes}")
}
