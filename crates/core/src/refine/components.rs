//! The parts of vectors and structures.

use std::ops::Range;

use super::demand::Need;
use super::meanings::{Piece, Role, Source};
use super::parts::{Part, Parts, collect_carriers};
use super::rewrite::{Cursor, Derivation, Rewrite, ScopeSet};
use super::{Context, MAX_PARTS};
use crate::sabotage::Excess;
use crate::table::NONE;
use crate::{Cause, Function, Inst, InstKind, Topic, Value};

/// Splitting multiplies an instruction by its lanes. It stops when the lanes and their operands
/// come to this many for each instruction, beyond a fixed number.
const LANES_PER_INST: usize = 8;
const FREE_LANES: usize = 1 << 18;

/// A phi of one component of an original phi.
struct Lane {
    phi: Inst,
    output: Value,
    bits: Range<u32>,
    first_entry: u32,
}

pub(super) struct Components<'a, F> {
    context: &'a Context<'a, F>,
    lanes_left: usize,
    unfilled: Vec<Lane>,
    pieces: Vec<Piece>,
    components: Vec<Range<u32>>,
    result: Vec<Part>,
    read: Vec<Part>,
    carriers: Vec<Value>,
    previous_carriers: Vec<Value>,
}

impl<'a, F: Function> Components<'a, F> {
    pub fn new(context: &'a Context<'a, F>) -> Self {
        Self {
            context,
            lanes_left: FREE_LANES + LANES_PER_INST * context.function.num_insts(),
            unfilled: Vec::new(),
            pieces: Vec::new(),
            components: Vec::new(),
            result: Vec::new(),
            read: Vec::new(),
            carriers: Vec::new(),
            previous_carriers: Vec::new(),
        }
    }

    pub fn visit(
        &mut self,
        (block, inst): (u32, Inst),
        need: Need,
        rewrite: &mut Rewrite,
        parts: &mut Parts,
    ) {
        let Context {
            function, meanings, ..
        } = *self.context;
        let Some(output) = function.outputs(inst).next() else {
            return;
        };
        let (role, kind) = (self.context.roles[inst.0], function.kind(inst));
        let inherits = function.operands(inst).any(|it| parts.of(it).is_some());
        let is_phi = kind == InstKind::Phi;
        if !inherits && !is_phi && !matches!(role, Role::Insert { .. } | Role::Shuffle) {
            return;
        }
        self.pieces.clear();
        self.components.clear();
        self.result.clear();
        if (role == Role::Lanewise && !self.find_lanes(inst))
            || !(is_phi || meanings.pieces(inst, &mut self.pieces))
        {
            return;
        }
        let mut at = Cursor::after(inst, block, kind);
        match role {
            Role::Lanewise if is_phi => self.split_phi(block, inst, output, rewrite),
            Role::Lanewise => self.split_operation(output, &mut at, rewrite, parts),
            _ if is_phi => return,
            _ => {
                for &(mut piece) in &self.pieces {
                    if self.context.taken.is(Excess::FirstComponents) {
                        piece.start = 0;
                    }
                    parts.append(rewrite, &mut self.result, piece);
                }
            }
        }
        if need == Need::PartsAndVerdict {
            collect_carriers(&mut self.carriers, &self.result);
            let uses_all = || {
                function
                    .operands(inst)
                    .all(|it| self.carriers.contains(&it))
            };
            if inherits || !uses_all() {
                rewrite.redefine(&mut at, output, ScopeSet::ALL, &self.carriers);
                rewrite.route(output, &self.result);
            }
        }
        if let Some(trail) = rewrite.trail().filter(|_| role != Role::Lanewise) {
            trail.pass(&mut self.result, inst, Topic::Value(output), Cause::Operand);
        }
        rewrite.set_home(output, at);
        parts.set(output, &self.result);
    }

    /// Whether the components of `inst` are known, and not too many.
    fn find_lanes(&mut self, inst: Inst) -> bool {
        let cost = 1 + self.context.function.operands(inst).count();
        let limit = MAX_PARTS.min(self.lanes_left / cost);
        let is_found = (self.context.meanings).components(inst, limit, &mut self.components);
        self.lanes_left = self.lanes_left.saturating_sub(cost * self.components.len());
        is_found
    }

    fn split_phi(&mut self, block: u32, phi: Inst, output: Value, rewrite: &mut Rewrite) {
        let count = self.context.function.operands(phi).count();
        for bits in self.components.drain(..) {
            let (lane, first_entry) = rewrite.phi(block, phi, Derivation::PartOf(output), count);
            self.result.push(Part::whole(lane, bits.clone()));
            self.unfilled.push(Lane {
                phi,
                output: lane,
                bits,
                first_entry,
            });
        }
    }

    /// Neighbours that are computed from the same carriers share one value.
    fn split_operation(
        &mut self,
        output: Value,
        at: &mut Cursor,
        rewrite: &mut Rewrite,
        parts: &Parts,
    ) {
        let mut pieces = self.pieces.iter().peekable();
        let mut routes = Vec::new();
        for bits in self.components.drain(..) {
            self.carriers.clear();
            routes.clear();
            while let Some(&piece) = pieces.next_if(|piece| piece.at <= bits.start) {
                if matches!(piece.source, Source::Value(_)) {
                    self.read.clear();
                    parts.append(rewrite, &mut self.read, piece);
                    self.carriers.extend(self.read.iter().map(|it| it.carrier));
                    if rewrite.trail().is_some() {
                        routes.extend(&self.read);
                    }
                }
            }
            if self.context.taken.is(Excess::FirstOperands) {
                self.carriers.truncate(1);
            }
            match self.result.last_mut() {
                Some(last) if self.carriers == self.previous_carriers => {
                    (last.size, last.extent) = (bits.end - last.at, NONE);
                }
                _ => {
                    let lane = rewrite.compute(at, Derivation::PartOf(output), &self.carriers);
                    rewrite.route(lane, &routes);
                    self.result.push(Part::whole(lane, bits));
                    std::mem::swap(&mut self.carriers, &mut self.previous_carriers);
                }
            }
        }
    }

    /// Gives the phis their entries, once all values have their parts.
    pub fn finish(self, rewrite: &mut Rewrite, parts: &mut Parts) {
        let function = self.context.function;
        for lane in self.unfilled {
            let entries = (function.operands(lane.phi)).zip(function.incoming_blocks(lane.phi));
            for ((value, block), entry) in entries.zip(lane.first_entry..) {
                let slice = parts.slice(rewrite, value, lane.bits.clone(), lane.output);
                rewrite.additions.operands[entry] = (slice, block.0);
            }
        }
    }
}
