//! What the engine sees in phis beyond their operands' verdicts: which values they hold, which are
//! copies, and in which cycles a value changes.

use super::mirror::{Mirror, Queued, Use};
use super::regions::{Need, Request};
use super::update::{NotLocal, Result, Update, require};
use crate::support::NONE;
use crate::{Function, InstKind, Rule};

/// How many phis are searched for the value that one of them copies.
const MAX_COPIES: usize = 64;
/// How many blocks an arm of a plain `if` may have.
const MAX_ARM: usize = 8;

impl<F: Function> Update<'_, F> {
    /// Queues the phis that have changed, and those into which they flow, as far as that can matter.
    pub fn reshape_phis(&mut self) -> Result {
        let stamp = self.mirror.new_stamp();
        while let Some(phi) = self.queues.reshaped.pop() {
            let data = &mut self.mirror.insts[phi];
            let is_phi = data.block != NONE && data.kind == InstKind::Phi;
            if !is_phi || std::mem::replace(&mut data.mark, stamp) == stamp {
                continue;
            }
            let (was_decisive, output, entries) =
                (data.is_decisive, data.first_output, data.uses.len());
            self.spend(1 + entries)?;
            self.require_entries(phi)?;
            self.mirror.describe_phi(phi, self.function.is_full());
            require(self.mirror.is_local)?;
            self.enqueue(phi, Queued::VARIED | Queued::DIRTY | Queued::SUSPECT);
            let mirror = &*self.mirror;
            let is_hidden = was_decisive && mirror.insts[phi].is_decisive;
            let users = mirror.uses_of(output).map(|it| it.user);
            let users = users.filter(|&it| mirror.insts[it].kind == InstKind::Phi);
            let is_affected =
                |&it: &u32| !is_hidden || mirror.is_decisive(it) != mirror.insts[it].is_decisive;
            self.queues.reshaped.extend(users.filter(is_affected));
        }
        Ok(())
    }

    /// Leaves a phi whose entries do not match the edges to the verifier.
    fn require_entries(&mut self, phi: u32) -> Result {
        let mirror = &mut *self.mirror;
        let (block, stamp) = (mirror.insts[phi].block, mirror.new_stamp());
        let mut missing = 0;
        for position in 0..mirror.blocks[block].predecessors.len() {
            let source = mirror.blocks[block].predecessors[position];
            let data = &mut mirror.blocks[source];
            missing += usize::from(data.is_live && data.mark != stamp);
            (data.mark, data.note) = (stamp, NONE);
        }
        for index in mirror.insts[phi].uses.clone() {
            let entry = mirror.uses[index];
            let data = &mut mirror.blocks[entry.source];
            if data.is_live {
                require(data.mark == stamp && [NONE, entry.value].contains(&data.note))?;
                missing -= usize::from(std::mem::replace(&mut data.note, entry.value) == NONE);
            }
        }
        require(missing == 0)
    }

    /// Whether threads that parted can bring different values to `phi`. `None` if that takes a run
    /// of the engine, which this then asks for.
    pub fn is_sync_dependent(&mut self, phi: u32) -> Result<Option<bool>> {
        let (mirror, data) = (&*self.mirror, &self.mirror.insts[phi]);
        let answer = mirror.sync_dependence(phi)?;
        if answer.is_none() {
            let is_divergent = mirror.values[data.first_output].is_divergent;
            (self.queues.requests).push_back(Request::new(data.block, Need::Phis, is_divergent));
        }
        Ok(answer)
    }

    /// Makes each phi of `block` divergent that has two values, unless it is known to need no run.
    pub fn assume_join(&mut self, block: u32) -> Result {
        for phi in self.function.phis(block) {
            self.require_in(phi, block)?;
            let (mirror, output) = (&*self.mirror, self.mirror.insts[phi.0].first_output);
            if mirror.values[output].rule != Rule::AlwaysUniform
                && (mirror.operands(phi.0).windows(2)).any(|it| it[0].value != it[1].value)
                && mirror.sync_dependence(phi.0)?.is_none()
            {
                self.set_verdict(output, true);
            }
        }
        Ok(())
    }

    /// The engine's rule for the cycles in which the outputs of `inst` change.
    pub fn update_variance(&mut self, inst: u32) -> Result {
        let cycle = self.mirror.cycle_of_inst(inst);
        self.for_each_output(inst, |this, output| {
            let variance = match cycle {
                NONE => NONE,
                _ => this.mirror.variance(inst, output, cycle)?,
            };
            if std::mem::replace(&mut this.mirror.values[output].variance, variance) != variance {
                this.for_each_use(output, |this, index, user| {
                    this.enqueue(user, Queued::VARIED);
                    if this.mirror.cycle_of_inst(user) != cycle {
                        this.set_temporal(index, None);
                    }
                    if this.mirror.insts[user].kind == InstKind::Phi {
                        this.queues.reshaped.push(user);
                    }
                });
            }
            Ok(())
        })
    }
}

impl Mirror {
    /// See [`Update::is_sync_dependent`]. This asks for no run.
    fn sync_dependence(&self, phi: u32) -> Result<Option<bool>> {
        let (block, output) = (self.insts[phi].block, self.insts[phi].first_output);
        if !self.blocks[block].is_live || self.has_no_choice(phi) {
            return Ok(Some(false));
        } else if !self.tells_of_join(phi)? {
            return Ok(None);
        } else if let Some(fork) = self.fork_before(block) {
            return Ok(Some(self.blocks[fork].parts_threads));
        }
        // A later join may see only one of its entries, and so depend on which that is.
        let is_phi = |user: u32| self.insts[user].kind == InstKind::Phi;
        let feeds_phi = || self.uses_of(output).any(|it| is_phi(it.user));
        Ok(self.blocks[block].is_join.filter(|&it| it || !feeds_phi()))
    }

    pub fn describe_phi(&mut self, phi: u32, is_full: bool) {
        self.insts[phi].is_decisive = self.is_decisive(phi);
        let rule = self.values[self.insts[phi].first_output].rule;
        let dead = || {
            self.operands(phi)
                .iter()
                .filter(|it| !self.is_live_entry(it))
        };
        // The engine marks an undefined phi only if it looks for joins for another's sake, and does
        // not ask a custom rule again when an entry that it ignores turns divergent.
        let depends_on_order =
            rule == Rule::Undefined || (rule == Rule::Custom && is_full && dead().next().is_some());
        let has_dead_entry = !is_full
            && self.blocks[self.insts[phi].block].is_live
            && dead().any(|it| self.home(it.value) != NONE);
        self.is_local &= !depends_on_order;
        self.has_dead_entry |= has_dead_entry;
    }

    /// The phi that defines `value`, if one does and the target has no rule of its own for it.
    fn defining_phi(&self, value: u32) -> Option<u32> {
        let data = &self.values[value];
        let is_phi = self.insts.get(data.definition as usize)?.kind == InstKind::Phi;
        (is_phi && data.rule == Rule::Operands).then_some(data.definition)
    }

    /// Whether `phi` is no copy, and shows two values to a join that looks through all its entries,
    /// whatever lies behind those. That is so if two different values that are no phis flow into it,
    /// one of them perhaps through the phi of a plain `if`, or one that is defined on only some of
    /// the ways to it.
    pub fn is_decisive(&self, phi: u32) -> bool {
        let block = self.insts[phi].block;
        let entries = || {
            self.operands(phi)
                .iter()
                .filter(|it| self.is_live_entry(it))
        };
        let mut first = None;
        let mut plain = entries().filter(|it| self.defining_phi(it.value).is_none());
        let is_so = plain.any(|entry| {
            let home = self.home(entry.value);
            let is_on_one_way = || match self.blocks[block].cycle == block {
                true => self.blocks[home].cycle == block && !self.cycle(block).is_irreducible,
                false => {
                    home == entry.source
                        && self.blocks[home].successors.len() == 1
                        && entries().any(|it| it.source != home)
                }
            };
            *first.get_or_insert(entry.value) != entry.value || (home != NONE && is_on_one_way())
        });
        let brings_another = |inner: u32| {
            let is_another = |it: &Use| {
                Some(it.value) != first
                    && self.is_live_entry(it)
                    && self.defining_phi(it.value).is_none()
            };
            self.fork_before(self.insts[inner].block).is_some()
                && !self.around(self.insts[inner].block).within_irreducible
                && self.operands(inner).iter().any(is_another)
        };
        is_so
            || (first.is_some()
                && entries()
                    .filter_map(|it| self.defining_phi(it.value))
                    .any(brings_another))
    }

    /// Whether converged threads come to `phi` by one edge: it has one entry, or one from before its
    /// loop and one from inside.
    fn has_no_choice(&self, phi: u32) -> bool {
        let block = self.insts[phi].block;
        match self.operands(phi) {
            [_] => true,
            [a, b] if self.blocks[block].cycle == block => {
                // LLVM takes the target of an exit from an irreducible cycle for a join.
                let is_plain =
                    |it: &Use| self.is_live_entry(it) && !self.around(it.source).within_irreducible;
                self.blocks[block].predecessors.len() == 2
                    && (is_plain(a) && is_plain(b))
                    && self.contains(block, a.source) != self.contains(block, b.source)
            }
            _ => false,
        }
    }

    /// Whether `phi` is sync dependent exactly if threads that parted meet at its block.
    pub fn tells_of_join(&self, phi: u32) -> Result<bool> {
        let (data, [a, b]) = (&self.insts[phi], self.operands(phi)) else {
            return Ok(false);
        };
        let is_defined = |value| Ok(self.values[self.original(value)?].rule != Rule::Undefined);
        Ok(data.is_decisive
            && self.values[data.first_output].rule == Rule::Operands
            && self.blocks[data.block].cycle != data.block
            && !self.around(data.block).within_irreducible
            && self.blocks[data.block].predecessors.len() == 2
            && (self.is_live_entry(a) && self.is_live_entry(b))
            && is_defined(a.value)?
            && is_defined(b.value)?)
    }

    /// The branch of the plain `if` that ends at `block`: its arms have no other ways in or out.
    pub fn fork_before(&self, block: u32) -> Option<u32> {
        let start_of = |source: u32| {
            let before = |&it: &u32| match self.blocks[it].predecessors[..] {
                [only] if it != self.entry => Some(only),
                _ => None,
            };
            let mut arm = std::iter::successors(Some(source), before).take(MAX_ARM);
            arm.find(|&it| self.blocks[it].successors.len() != 1)
        };
        let [left, right] = self.blocks[block].predecessors[..] else {
            return None;
        };
        let fork = start_of(left).filter(|&it| left != right && Some(it) == start_of(right))?;
        (self.blocks[fork].successors.len() == 2).then_some(fork)
    }

    /// The value that `value` copies, or itself: the farthest that every chain of phis passes.
    pub fn original(&self, value: u32) -> Result<u32> {
        if self.possible_copy(value).is_some() {
            for candidate in self.chain_to_source(value, NONE)? {
                if candidate != value && self.chain_to_source(value, candidate)?.is_empty() {
                    return Ok(candidate);
                }
            }
        }
        Ok(value)
    }

    fn possible_copy(&self, value: u32) -> Option<u32> {
        self.defining_phi(value).filter(|&phi| {
            let data = &self.insts[phi];
            !data.is_decisive && data.block != self.entry && self.blocks[data.block].is_live
        })
    }

    /// A chain of phis by which something that is no copy flows into `value`, from that end and
    /// without `avoided`. It is empty if there is none.
    fn chain_to_source(&self, value: u32, avoided: u32) -> Result<Vec<u32>> {
        // Each with the place of the one that it flows into.
        let (mut seen, mut next) = (vec![(value, usize::MAX)], 0);
        while let Some(&(current, _)) = seen.get(next) {
            let Some(phi) = self.possible_copy(current) else {
                let chain = std::iter::successors(seen.get(next), |it| seen.get(it.1));
                return Ok(chain.map(|it| it.0).collect());
            };
            for entry in self
                .operands(phi)
                .iter()
                .filter(|it| self.is_live_entry(it))
            {
                if entry.value != avoided && seen.iter().all(|it| it.0 != entry.value) {
                    (seen.len() < MAX_COPIES).then_some(()).ok_or(NotLocal)?;
                    seen.push((entry.value, next));
                }
            }
            next += 1;
        }
        Ok(Vec::new())
    }

    /// The innermost cycle in which `output` of `inst`, which lies in `cycle`, can change.
    fn variance(&self, inst: u32, output: u32, cycle: u32) -> Result<u32> {
        let here = |value: u32| self.common(cycle, self.values[value].variance);
        let operands = self.operands(inst).iter();
        match self.insts[inst].kind {
            InstKind::Pure if self.values[output].rule != Rule::NeverUniform => {
                let all = operands.map(|it| here(it.value));
                Ok(all.max_by_key(|&it| self.cycle(it).depth).unwrap_or(NONE))
            }
            InstKind::Phi => {
                let original = self.original(output)?;
                if original != output {
                    return Ok(here(original));
                }
                let mut keeps_its_value =
                    self.insts[inst].block == cycle && !self.cycle(cycle).is_irreducible;
                for entry in operands.filter(|it| self.contains(cycle, it.source)) {
                    keeps_its_value = keeps_its_value && self.original(entry.value)? == output;
                }
                Ok(if keeps_its_value {
                    self.cycle(cycle).parent
                } else {
                    cycle
                })
            }
            _ => Ok(cycle),
        }
    }
}
