//! The formulas that are put to the solver. In those, an atom of the first thread, or of both, has twice its
//! number, and one of the second thread's own has the odd number after that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::{AtomData, Key};
use super::forms::Forms;
use super::formula::{Formula, Polynomial, renamed};
use super::intervals::{Intervals, Timing};
use super::products;
use crate::domains::polynomial::{Atom, Interval, Term};
use crate::slice::Step;
use crate::support::NONE;
use crate::{BuiltIn, Scope};

/// How many atoms of one thread a question has the facts of.
const MAX_ATOMS: usize = 64;
/// How many other accesses of a block are asked about the ids.
const MAX_NEIGHBOURS: usize = 4;

/// Which two threads a question is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Threads {
    Any,
    InDifferentSubgroups,
    InOneSubgroup,
}

/// What a question takes for granted of the parameters that are declared unsigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strides {
    Any,
    /// See [`Questions::unsigned_strides`].
    Small,
}

pub(super) struct Questions<'a> {
    pub forms: Forms<'a>,
    /// What holds in each block.
    paths: FxHashMap<u32, Formula>,
}

/// What a question says of one thread, before its atoms are told from the other's.
struct Side {
    address: Polynomial,
    stored: Option<Polynomial>,
    /// Its ids along the axes, and last its subgroup if that matters.
    ids: Vec<Polynomial>,
    /// Its place in the workgroup, if that is a sum of products which the address or the path has too.
    index: Option<Polynomial>,
    counter: Option<Polynomial>,
    facts: Formula,
    atoms: Vec<Atom>,
}

impl<'a> Questions<'a> {
    pub fn new(forms: Forms<'a>) -> Self {
        let paths = FxHashMap::default();
        Self { forms, paths }
    }

    fn path(&mut self, block: u32) -> Formula {
        let path = self.paths.entry(block);
        path.or_insert_with(|| self.forms.path(block, NONE, 0))
            .clone()
    }

    /// `path`, with the facts of its atoms and of the `roots` for a thread in `block`, and all those atoms.
    fn with_facts(
        &mut self,
        mut roots: Vec<Atom>,
        path: Formula,
        block: u32,
    ) -> (Formula, Vec<Atom>) {
        // Disjunctions are split in their order, so those that the roots rest on come first.
        let (mut facts, mut atoms) = (Vec::new(), Vec::new());
        for next in [Some(path), None] {
            while let Some(atom) = roots.pop() {
                if atoms.len() < MAX_ATOMS && !atoms.contains(&atom) {
                    let own = self.forms.facts(atom, block);
                    own.for_each_term(&mut |it| roots.extend(it.atoms()));
                    atoms.push(atom);
                    facts.push(own);
                }
            }
            if let Some(path) = &next {
                path.for_each_term(&mut |it| roots.extend(it.atoms()));
            }
            roots.reverse();
            facts.extend(next);
        }
        (Formula::all(facts), atoms)
    }

    /// That one thread comes to `block`, and that at any time any thread of its workgroup takes `edge`.
    pub fn passing(&mut self, block: u32, (from, to): (u32, u32)) -> Formula {
        let own = self.path(block);
        let other = Formula::all([self.forms.edge(from, to, 0), self.path(from)]);
        let own = self.with_facts(Vec::new(), own, block).0;
        let other = self.with_facts(Vec::new(), other, from).0;
        let atoms = &self.forms.atoms;
        let varies = |atom: Atom| {
            let data = &atoms.list[atom as usize];
            !data.is_uniform[0] || !data.cycles.is_empty()
        };
        let other = other.renamed(&|it| 2 * it + u32::from(varies(it)));
        products::with_ranges(Formula::all([other, own.renamed(&|it| 2 * it)]), atoms)
    }

    /// Where `site` starts, or any of its rows.
    fn address(&mut self, site: usize) -> Option<Polynomial> {
        let (kernel, forms) = (self.forms.kernel, &mut self.forms);
        let start = forms.of(kernel.sites[site].address);
        let Some(extent) = kernel.extents[site].filter(|it| it.rows > 1) else {
            return Some(start);
        };
        let rows = Interval::new(0, (extent.rows - 1).into());
        let row = forms
            .atoms
            .add(Key::Row(site), AtomData::new(rows, [false; 2], []));
        let stride = forms.number(extent.stride, 32, false)?;
        start.plus(extent.unit.into(), &row.times(&stride)?)
    }

    /// The terms of `sum`, and of what those of its atoms are equal to that it `follows`.
    fn terms_behind(&self, sum: &Polynomial, follows: impl Fn(&AtomData) -> bool) -> Vec<Term> {
        let (mut terms, mut next) = (sum.terms.clone(), 0);
        while let Some(term) = terms.get(next).filter(|_| next < MAX_ATOMS) {
            let data = term
                .only_atom()
                .map(|it| &self.forms.atoms.list[it as usize]);
            let equal = data
                .filter(|it| follows(it))
                .and_then(|it| it.equals.as_ref());
            terms.extend(equal.iter().flat_map(|it| &it.terms));
            next += 1;
        }
        terms
    }

    /// That the products in `address` of parameters that are declared unsigned do not reach the top bit. So neither
    /// does such a stride, unless another factor is 0. A remainder may be that of a hash, which is meant to overflow.
    fn unsigned_strides(&self, address: &Polynomial) -> Formula {
        let (atoms, mut facts) = (&self.forms.atoms, Vec::new());
        let is_unsigned = |atom: &Atom| self.forms.unsigned.contains(atom);
        let product = |term: Option<Term>| Polynomial::sum([term]);
        for term in self.terms_behind(address, |it| !it.is_remainder) {
            let (strides, others): (Vec<_>, Vec<_>) = term.atoms().partition(is_unsigned);
            let is_natural = |&it: &Atom| atoms.list[it as usize].range.low >= 0;
            if strides.is_empty() || others.is_empty() || !others.iter().all(is_natural) {
                continue;
            }
            let strides = Vec::from_iter(strides.into_iter().map(Polynomial::atom));
            let are_small = Formula::all(strides.iter().map(|it| Formula::is_at_least(it, 0)));
            let factors = others
                .into_iter()
                .map(Polynomial::atom)
                .chain(strides.iter().cloned());
            let zeros = factors.map(|it| Formula::equal(&it, &Polynomial::default()));
            facts
                .extend(product(Term::new(1, term.atoms())).map(|it| Formula::is_at_least(&it, 0)));
            facts.push(Formula::any([are_small].into_iter().chain(zeros)));
        }
        Formula::all(facts)
    }

    /// Whether [`Strides::Small`] says anything of these `sites`.
    pub fn has_strides(&mut self, sites: [usize; 2]) -> bool {
        !self.forms.unsigned.is_empty()
            && sites.into_iter().any(|site| {
                let address = self.address(site);
                address.is_some_and(|it| self.unsigned_strides(&it) != Formula::TRUE)
            })
    }

    /// That the accesses in the block of `site` stay in their arrays. Of the others, only subscripts count that
    /// are the same throughout a thread's life.
    fn subscripts(&mut self, site: usize, block: u32) -> Formula {
        let (kernel, mut parts) = (self.forms.kernel, Vec::new());
        let steps = kernel.blocks[block as usize].steps.iter();
        let sites = steps.filter_map(|step| match *step {
            Step::Access(other) if other != site => Some(other),
            _ => None,
        });
        for other in sites.take(MAX_NEIGHBOURS) {
            let fact = self.forms.subscripts(kernel.sites[other].address);
            let mut is_lasting = true;
            fact.for_each_term(&mut |it| {
                is_lasting &= it.atoms().all(|it| self.forms.atoms.is_local_id(it))
            });
            parts.extend(is_lasting.then_some(fact));
        }
        parts.push(self.forms.subscripts(kernel.sites[site].address));
        Formula::all(parts)
    }

    fn side(
        &mut self,
        site: usize,
        both_store: bool,
        timing: Timing,
        (threads, strides): (Threads, Strides),
    ) -> Option<Side> {
        let kernel = self.forms.kernel;
        let (block, layout) = (
            kernel.body.block_of(kernel.sites[site].inst),
            &kernel.body.layout,
        );
        let address = self.address(site)?;
        let mut terms = self.terms_behind(&address, |_| true);
        let mut path = vec![self.path(block)];
        path.extend((strides == Strides::Small).then(|| self.unsigned_strides(&address)));
        path[0].for_each_term(&mut |it| terms.push(it));
        // Of a workgroup whose shape is not known, all that can be said is that it fits its arrays.
        if (0..3).any(|it| layout.size(it).is_none()) {
            path.push(self.subscripts(site, block));
        }
        let forms = &mut self.forms;
        let ids = (0..3)
            .map(BuiltIn::LocalId)
            .chain((threads != Threads::Any).then_some(BuiltIn::SubgroupId));
        let ids: Vec<_> = ids.map(|it| forms.built_in(it)).collect::<Option<_>>()?;
        let is_used = |own: &Term| {
            own.only_atom().is_none() && terms.iter().any(|it| it.atoms().eq(own.atoms()))
        };
        let index = (forms.built_in(BuiltIn::LocalIndex)).filter(|it| it.terms.iter().any(is_used));
        path.extend(
            index
                .iter()
                .map(|it| Formula::is_at_most(it, i64::from(layout.bound(None)) - 1)),
        );
        let stored = kernel.stored[site]
            .filter(|_| both_store)
            .map(|it| forms.of(it));
        let counter = match timing {
            Timing::Carried { cycle, .. } => Some(forms.counter(cycle)),
            Timing::Together => None,
        };
        let roots = ids
            .iter()
            .chain([&address])
            .flat_map(Polynomial::atoms)
            .collect();
        let (facts, atoms) = self.with_facts(roots, Formula::all(path), block);
        Some(Side {
            address,
            stored,
            ids,
            index,
            counter,
            facts,
            atoms,
        })
    }

    /// That two different threads are at `sites`, and overlap there with any but one same write.
    pub fn meeting(
        &mut self,
        sites: [usize; 2],
        timing: Timing,
        intervals: &Intervals<'_>,
        (threads, strides): (Threads, Strides),
    ) -> Option<Formula> {
        let kernel = self.forms.kernel;
        let bytes = sites.map(|it| kernel.bytes(it).map(i64::from));
        let both_store =
            bytes[0] == bytes[1] && sites.iter().all(|&it| kernel.stored[it].is_some());
        let sides = [
            self.side(sites[0], both_store, timing, (threads, strides))?,
            self.side(sites[1], both_store, timing, (threads, strides))?,
        ];
        let (atoms, scope) = (
            &self.forms.atoms,
            usize::from(intervals.scope == Scope::Subgroup),
        );
        let is_shared = |atom: Atom| {
            let data = &atoms.list[atom as usize];
            data.is_uniform[scope]
                && data
                    .cycles
                    .iter()
                    .all(|&it| intervals.share_iteration(it, sites, timing))
        };
        let rename =
            |thread: usize| move |atom: Atom| 2 * atom + u32::from(thread == 1 && !is_shared(atom));
        let both = |pick: &dyn Fn(&Side) -> Option<&Polynomial>| {
            Some([
                renamed(pick(&sides[0])?, &rename(0))?,
                renamed(pick(&sides[1])?, &rename(1))?,
            ])
        };
        let [a, b] = both(&|it| Some(&it.address))?;
        let mut parts = Vec::new();
        if let [Some(first), Some(second)] = bytes {
            parts.extend([
                Formula::at_least(&a, &b, 1 - first),
                Formula::at_least(&b, &a, 1 - second),
            ]);
        }
        if let (Timing::Carried { later, is_next, .. }, Some(counters)) =
            (timing, both(&|it| it.counter.as_ref()))
        {
            parts.push(Formula::at_least(&counters[later], &counters[1 - later], 1));
            parts.extend(
                is_next.then(|| Formula::at_least(&counters[1 - later], &counters[later], -1)),
            );
        }
        // Two writes of one value to one cell are no race.
        let is_one_value = both(&|it| it.stored.as_ref()).is_some_and(|it| it[0] == it[1]);
        if is_one_value || both_store && intervals.share_value(sites, timing) {
            parts.push(Formula::unequal(&a, &b));
        }
        let ids = (0..sides[0].ids.len())
            .map(|axis| both(&|it| it.ids.get(axis)))
            .collect::<Option<Vec<_>>>()?;
        let differ_first_at = |axis: usize| {
            let same = ids[..axis].iter().map(|[a, b]| Formula::equal(a, b));
            let same = Formula::all(same);
            [
                Formula::at_least(&ids[axis][0], &ids[axis][1], 1),
                Formula::at_least(&ids[axis][1], &ids[axis][0], 1),
            ]
            .map(|it| Formula::all([same.clone(), it]))
        };
        let splits = products::Splits {
            atoms,
            is_shared: &is_shared,
            used: [&sides[0].atoms, &sides[1].atoms],
        };
        let distances = a
            .plus(-1, &b)
            .into_iter()
            .chain(ids.get(3).and_then(|[a, b]| a.plus(-1, b)));
        parts.extend(splits.of(distances));
        parts.extend(ids.get(3).map(|[a, b]| {
            if threads == Threads::InOneSubgroup {
                Formula::equal(a, b)
            } else {
                Formula::unequal(a, b)
            }
        }));
        if threads != Threads::InDifferentSubgroups {
            parts.extend(both(&|it| it.index.as_ref()).map(|[a, b]| Formula::unequal(&a, &b)));
            parts.push(Formula::any((0..3).flat_map(differ_first_at)));
        }
        let mut known = FxHashSet::default();
        for (thread, side) in sides.iter().enumerate() {
            match side.facts.renamed(&rename(thread)) {
                Formula::All(facts) => {
                    parts.extend(facts.into_iter().filter(|it| known.insert(it.clone())))
                }
                fact => parts.push(fact),
            }
        }
        parts.extend(a.plus(-1, &b).iter().flat_map(products::digits));
        let question = products::with_signs(Formula::all(parts), atoms);
        Some(products::with_ranges(question, atoms))
    }
}
