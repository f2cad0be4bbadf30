//! What holds in a thread that has come to a block, or whose phi or select has some result.

use super::forms::Forms;
use super::formula::{Formula, Polynomial};
use crate::domains::polynomial::Atom;
use crate::slice::{Id, Operation};
use crate::support::NONE;
use crate::{Block, Operator};

/// How many Boolean operations and joins deep a condition is followed.
const MAX_DEPTH: u32 = 4;
/// How many dominators are looked at, and how many entries of a phi or of a block.
const MAX_DOMINATORS: usize = 400;
const MAX_ENTRIES: usize = 4;

impl Forms<'_> {
    /// All that is known of `atom` in `block`, but for its range.
    pub fn facts(&mut self, atom: Atom, block: u32) -> Formula {
        let (own, kernel) = (Polynomial::atom(atom), self.kernel);
        // A phi that the thread may not have passed says nothing of the branches before it.
        let is_passed = |id| {
            kernel
                .block_of(id)
                .is_some_and(|it| kernel.body.flow.dominators().dominates(it, block))
        };
        let cases = self
            .choices
            .get(&atom)
            .filter(|it| is_passed(it.0))
            .cloned()
            .map(|(id, known)| {
                let cases = known
                    .or_else(|| self.cases(id, &own))
                    .unwrap_or(Formula::TRUE);
                self.choices.insert(atom, (id, Some(cases.clone())));
                cases
            });
        // Such a loop may well end because its phi has overflowed to 0.
        let growing = self
            .growing
            .get(&atom)
            .filter(|it| kernel.body.flow.cycles().contains(it.0, Block(block)));
        let cases = cases.or(growing.map(|it| Formula::is_at_least(&own, it.1)));
        let data = &self.atoms.list[atom as usize];
        Formula::all(
            data.equals
                .iter()
                .map(|it| Formula::equal(&own, it))
                .chain([data.facts.clone()])
                .chain(cases),
        )
    }

    /// That the subscripts of `address` lie within their arrays.
    pub fn subscripts(&mut self, mut address: Id) -> Formula {
        let (kernel, mut parts) = (self.kernel, Vec::new());
        // A pointer that is moved on may have lain at the end of its array.
        while let Operation::Address(base, 0.., ref subscripts) =
            *kernel.operation(kernel.source(address))
            && subscripts
                .iter()
                .all(|it| it.length.is_some_and(|it| it > 1))
            && parts.len() < MAX_ENTRIES
        {
            for subscript in subscripts {
                let index = self
                    .number(subscript.id, subscript.width, true)
                    .zip(subscript.length);
                parts.extend(
                    index.map(|(index, length)| Formula::is_at_most(&index, i64::from(length) - 1)),
                );
            }
            address = base;
        }
        Formula::all(parts)
    }

    /// Each way in which `id` gets its result, which is `own`.
    fn cases(&mut self, id: Id, own: &Polynomial) -> Option<Formula> {
        let kernel = self.kernel;
        let options: Vec<_> = match *kernel.operation(id) {
            Operation::Phi(ref entries) if entries.len() <= MAX_ENTRIES => {
                let block = kernel.block_of(id)?;
                entries
                    .iter()
                    .map(|&(value, from)| (self.entry(from, block, 1), Some(value)))
                    .collect()
            }
            Operation::Phi(_) => return None,
            Operation::Arithmetic(Operator::Select, _, [condition, a, b]) => {
                vec![
                    (self.truth(condition, true, 1), Some(a)),
                    (self.truth(condition, false, 1), Some(b)),
                ]
            }
            _ => {
                let case = |bit: i64| {
                    Formula::all([
                        Formula::equal(own, &Polynomial::constant(bit)),
                        self.truth(id, bit == 1, 1),
                    ])
                };
                return Some(Formula::any([0, 1].map(case)));
            }
        };
        let mut cases = Vec::new();
        for (condition, value) in options {
            cases.push(Formula::all([condition, self.is_result(own, value?)]));
        }
        Some(Formula::any(cases))
    }

    /// That the atom `own` has the bits of `value`. Their width is not known, so nothing is said where a
    /// narrower or a wider reading would give another number.
    fn is_result(&mut self, own: &Polynomial, value: Id) -> Formula {
        let kernel = self.kernel;
        let exact = match *kernel.operation(kernel.source(value)) {
            Operation::Undefined => None,
            Operation::Constant(bits) => Some(Polynomial::constant(bits))
                .filter(|_| bits <= i32::MAX.into() || bits > u32::MAX.into()),
            Operation::Arithmetic(
                Operator::Less { .. } | Operator::Equal { .. } | Operator::Select,
                ..,
            ) => Some(self.of(value)),
            Operation::Arithmetic(Operator::Resize { to: width, .. }, ..)
            | Operation::Arithmetic(_, width, _) => self.number(value, width, width >= 32),
            _ => Some(self.of(value)),
        };
        exact.map_or(Formula::TRUE, |it| Formula::equal(own, &it))
    }

    /// That `id` is not 0 if `holds`, and that it is 0 otherwise.
    fn truth(&mut self, id: Id, holds: bool, depth: u32) -> Formula {
        self.try_truth(self.kernel.source(id), holds, depth)
            .unwrap_or(Formula::TRUE)
    }

    fn try_truth(&mut self, id: Id, holds: bool, depth: u32) -> Option<Formula> {
        let (kernel, next) = (self.kernel, depth + 1);
        let constant = |id| kernel.constant(id);
        let compare = |a: &Polynomial, b: &Polynomial, are_equal| {
            if are_equal {
                Formula::equal(a, b)
            } else {
                Formula::unequal(a, b)
            }
        };
        let is_deep = depth >= MAX_DEPTH;
        Some(match *kernel.operation(id) {
            Operation::Constant(bits) if (bits != 0) == holds => Formula::TRUE,
            Operation::Constant(_) => Formula::FALSE,
            Operation::Arithmetic(Operator::Less { signed, or_equal }, width, [a, b, _]) => {
                let (a, b) = (
                    self.number(a, width, signed)?,
                    self.number(b, width, signed)?,
                );
                match holds {
                    true => Formula::at_least(&b, &a, (!or_equal).into()),
                    false => Formula::at_least(&a, &b, or_equal.into()),
                }
            }
            Operation::Arithmetic(Operator::Equal { negated }, width, [a, b, _]) => {
                match *kernel.operation(kernel.source(a)) {
                    Operation::Arithmetic(Operator::Resize { .. }, 1, [inner, ..])
                        if constant(b) == Some(0) && !is_deep =>
                    {
                        self.truth(inner, holds == negated, next)
                    }
                    _ => {
                        // A bit that is shifted up gets to the top without an overflow.
                        let is_signed = width >= 32 && constant(b) != Some(1 << (width - 1));
                        compare(
                            &self.number(a, width, is_signed)?,
                            &self.number(b, width, is_signed)?,
                            holds != negated,
                        )
                    }
                }
            }
            _ if is_deep => return None,
            Operation::Arithmetic(Operator::Xor, 1, [a, b, _]) => {
                self.truth(a, holds == (constant(b)? & 1 == 0), next)
            }
            Operation::Arithmetic(operator @ (Operator::And | Operator::Or), 1, [a, b, _]) => {
                let parts = [a, b].map(|it| self.truth(it, holds, next));
                if holds == (operator == Operator::And) {
                    Formula::all(parts)
                } else {
                    Formula::any(parts)
                }
            }
            Operation::Arithmetic(Operator::Select, _, [condition, a, b]) => {
                Formula::any([(true, a), (false, b)].map(|it| {
                    Formula::all([
                        self.truth(condition, it.0, next),
                        self.truth(it.1, holds, next),
                    ])
                }))
            }
            Operation::Arithmetic(Operator::Resize { to: 1, .. }, _, [wide, ..]) => {
                match *kernel.operation(kernel.source(wide)) {
                    Operation::Arithmetic(Operator::Resize { .. }, 1, [inner, ..]) => {
                        self.truth(inner, holds, next)
                    }
                    _ => compare(&self.number(id, 1, false)?, &Polynomial::default(), !holds),
                }
            }
            Operation::Arithmetic(Operator::Resize { to: width, .. }, ..)
            | Operation::Arithmetic(_, width, _) => compare(
                &self.number(id, width, width >= 32)?,
                &Polynomial::default(),
                !holds,
            ),
            Operation::Phi(ref entries) => {
                let block = kernel
                    .block_of(id)
                    .filter(|&it| !kernel.body.may_be_header(it) && entries.len() <= MAX_ENTRIES)?;
                Formula::any(Vec::from_iter(entries.iter().map(|&(value, from)| {
                    Formula::all([
                        self.truth(value, holds, next),
                        self.entry(from, block, next),
                    ])
                })))
            }
            Operation::Undefined => return None,
            _ => compare(&self.of(id), &Polynomial::default(), !holds),
        })
    }

    /// What a thread has found that takes this edge.
    pub fn edge(&mut self, from: u32, to: u32, depth: u32) -> Formula {
        let branch = self.kernel.blocks[from as usize]
            .condition
            .zip(self.kernel.body.two_targets(from));
        branch.map_or(Formula::TRUE, |(condition, targets)| {
            self.truth(condition, to == targets[1], depth)
        })
    }

    /// What a thread has found since the immediate dominator of `block`, if it enters that by way of `from`.
    fn entry(&mut self, from: u32, block: u32, depth: u32) -> Formula {
        let above = self.kernel.body.flow.dominators().immediate(block);
        Formula::all([self.edge(from, block, depth), self.path(from, above, depth)])
    }

    /// What a thread in `block` has found since its dominator `above`, or since the entry if that is `NONE`.
    pub fn path(&mut self, mut block: u32, above: u32, depth: u32) -> Formula {
        let (kernel, mut parts) = (self.kernel, Vec::new());
        let (flow, tree) = (&kernel.body.flow, kernel.body.flow.dominators());
        for _ in 0..MAX_DOMINATORS {
            if block == above || block == flow.cfg.entry() || block == NONE {
                break;
            }
            let is_entry = |from: &&u32| {
                kernel.edges[**from].contains(&block) && !tree.dominates(block, **from)
            };
            let (entries, parent) = (
                Vec::from_iter(flow.cfg.predecessors[block].iter().filter(is_entry)),
                tree.immediate(block),
            );
            block = match entries[..] {
                [&only] => {
                    parts.push(self.edge(only, block, depth));
                    if above == NONE || tree.dominates(above, only) {
                        only
                    } else {
                        parent
                    }
                }
                _ => {
                    // Where all the ways meet again, nothing is known that was not known before.
                    let is_join = flow
                        .post_dominators()
                        .post_dominates(Block(block), Block(parent));
                    if !is_join && depth < MAX_DEPTH && entries.len() <= MAX_ENTRIES {
                        parts.push(Formula::any(Vec::from_iter(
                            entries.iter().map(|&&it| self.entry(it, block, depth + 2)),
                        )));
                    }
                    parent
                }
            };
        }
        Formula::all(parts)
    }
}
