//! The parts of vectors and structures.

use std::ops::Range;

use super::demand::Need;
use super::parts::{Part, Parts, carriers};
use super::rewrite::{Cursor, Rewrite};
use super::{Input, MAX_PARTS};
use crate::support::NONE;
use crate::{Cause, Inst, InstKind, Piece, Role, Source, Topic, Value};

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

pub(super) struct Components<'a> {
    input: &'a Input<'a>,
    lanes_left: usize,
    unfilled: Vec<Lane>,
    pieces: Vec<Piece>,
    components: Vec<Range<u32>>,
    result: Vec<Part>,
    read: Vec<Part>,
    carriers: Vec<Value>,
    previous_carriers: Vec<Value>,
}

impl<'a> Components<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self {
            input,
            lanes_left: FREE_LANES + LANES_PER_INST * input.body.insts.len(),
            unfilled: Vec::new(),
            pieces: Vec::new(),
            components: Vec::new(),
            result: Vec::new(),
            read: Vec::new(),
            carriers: Vec::new(),
            previous_carriers: Vec::new(),
        }
    }

    pub fn visit(&mut self, inst: Inst, need: Need, rewrite: &mut Rewrite, parts: &mut Parts) {
        let (input, body) = (self.input, self.input.body);
        let Some(output) = body.output(inst) else {
            return;
        };
        let (role, kind, block) = (body.role(inst), body.kind(inst), body.block_of(inst));
        let inherits = body.operands(inst).iter().any(|&it| parts.of(it).is_some());
        let is_phi = kind == InstKind::Phi;
        if !inherits && !is_phi && !matches!(role, Role::Insert { .. } | Role::Shuffle) {
            return;
        }

        self.components.clear();
        self.result.clear();
        if (role == Role::Lanewise && !self.find_lanes(inst))
            || !(is_phi || body.pieces(inst, &mut self.pieces))
        {
            return;
        }
        let mut at = Cursor::after(inst, block, kind);
        match role {
            Role::Lanewise if is_phi => self.split_phi(block, inst, output, rewrite),
            Role::Lanewise => self.split_operation(output, &mut at, rewrite, parts),
            _ if is_phi => return,
            _ => (self.pieces.iter()).for_each(|&it| parts.append(rewrite, &mut self.result, it)),
        }
        if need == Need::PartsAndVerdict {
            let carriers = carriers(&self.result);
            if inherits || !body.operands(inst).iter().all(|it| carriers.contains(it)) {
                parts.redefine(input, (rewrite, &mut at), output, &self.result);
            }
        }
        if let Some(trail) = rewrite.trail().filter(|_| role != Role::Lanewise) {
            trail.pass(&mut self.result, inst, Topic::Value(output), Cause::Operand);
        }
        rewrite.set_home(output, at);
        parts.set(output, &self.result);
        parts.name_address(input, (rewrite, &mut at), output);
    }

    /// Whether the components of `inst` are known, and not too many.
    fn find_lanes(&mut self, inst: Inst) -> bool {
        let body = self.input.body;
        let cost = 1 + body.operands(inst).len();
        let limit = MAX_PARTS.min(self.lanes_left / cost);
        let is_found = body.components(inst, limit, &mut self.components);
        self.lanes_left = self.lanes_left.saturating_sub(cost * self.components.len());
        is_found
    }

    fn split_phi(&mut self, block: u32, phi: Inst, output: Value, rewrite: &mut Rewrite) {
        let count = self.input.body.operands(phi).len();
        let rules = self.input.body.rules[output.0].or_operands();
        for bits in self.components.drain(..) {
            let (lane, first_entry) = rewrite.phi(block, phi, rules, count);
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
        let (rules, mut routes) = (self.input.body.rules[output.0].or_operands(), Vec::new());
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
            match self.result.last_mut() {
                Some(last) if self.carriers == self.previous_carriers => {
                    (last.size, last.extent) = (bits.end - last.at, NONE);
                }
                _ => {
                    let lane = rewrite.compute(at, rules, &self.carriers);
                    rewrite.route(lane, &routes);
                    self.result.push(Part::whole(lane, bits));
                    std::mem::swap(&mut self.carriers, &mut self.previous_carriers);
                }
            }
        }
    }

    /// Gives the phis their entries, once all values have their parts.
    pub fn finish(self, rewrite: &mut Rewrite, parts: &mut Parts) {
        let body = self.input.body;
        for lane in self.unfilled {
            let entries = body.operands(lane.phi).iter().zip(body.incoming(lane.phi));
            for ((&value, &block), entry) in entries.zip(lane.first_entry..) {
                let slice = parts.slice(rewrite, value, lane.bits.clone(), lane.output);
                rewrite.operands[entry] = (slice, block);
            }
        }
    }
}
