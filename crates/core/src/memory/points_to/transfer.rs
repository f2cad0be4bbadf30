//! The transfer functions of the points-to analysis.

use std::ops::Range;

use super::PointsTo;
use super::fact::{ANYWHERE, Fact, Field, Object};
use crate::body::{BodyRef, Op};
use crate::{Access, Arithmetic, Inst, InstKind, Operator, Piece, Regions, Role, Source, Value};

/// A value of more bits than this is an aggregate.
const SCALAR_BITS: u32 = 64;

type Fields = Vec<Field>;

impl PointsTo {
    pub(super) fn visit(&mut self, body: BodyRef<'_>, inst: Inst, pieces: &mut Vec<Piece>) {
        let operands = body.body.operands(inst);
        let followed = match body.op(inst) {
            Op::Jump => return,
            Op::Move => Some(self.fact(operands[0])),
            Op::Access(access) => self.access(body, inst, *access),
            Op::Arithmetic(arithmetic) => self.compute(arithmetic),
            _ if body.kind(inst) == InstKind::Phi => Some(self.choose(operands)),
            _ => self.repack(body, inst, pieces),
        };
        let given = followed.unwrap_or_else(|| {
            for &operand in operands {
                self.let_escape(self.fact(operand));
            }
            Fact::Unknown
        });
        for &output in body.outputs(inst) {
            let old = self.values[output.index()];
            let new = match body.stated(output) {
                // The front end says that this is no slot's address, so any slot in `given` escapes.
                Some(stated) => {
                    self.blur(given);
                    self.fact_of(stated)
                }
                None => self.join(old, given),
            };
            // If one of the slots that an address may lead to has escaped, they all do.
            if let Fact::Address(address) = new
                && let slots @ [_, _, ..] = &self.sets[address.slots]
                && slots.iter().any(|&it| self.objects[it].has_escaped)
            {
                self.let_escape(new);
            }
            self.values[output.index()] = new;
            self.has_changed |= new != old;
        }
    }

    fn choose(&mut self, operands: &[Value]) -> Fact {
        operands.iter().fold(Fact::Nothing, |all, &it| {
            let fact = self.carried_over(self.fact(it));
            self.join(all, fact)
        })
    }

    /// `fact` as a phi or memory keeps it. A slot that can be reserved again meanwhile escapes.
    fn carried_over(&mut self, fact: Fact) -> Fact {
        let is_repeated = |it: &Fact| match it {
            Fact::Address(it) => {
                (self.sets[it.slots].iter()).any(|&it| self.slots[it as usize].is_repeated)
            }
            _ => false,
        };
        match fact {
            Fact::Aggregate(it) if self.objects[it].fields.iter().any(|it| is_repeated(&it.1)) => {
                self.forget([fact])
            }
            _ if is_repeated(&fact) => self.forget([fact]),
            _ => fact,
        }
    }

    /// What `access` gives. `None` if it is not followed.
    fn access(&mut self, body: BodyRef<'_>, inst: Inst, access: Access) -> Option<Fact> {
        // A slot escapes if its address is used as an index or a length.
        let (read, written, _) = crate::body::ends(access);
        let is_accounted = |it: Value| match access {
            Access::Marker => true,
            Access::Offset { base, .. } => it == base,
            Access::Store { value, .. } if value == Source::Value(it) => true,
            _ => [read, written].contains(&Some(it)),
        };
        for &operand in body.operands(inst).iter().filter(|&&it| !is_accounted(it)) {
            self.let_escape(self.fact(operand));
        }
        Some(match access {
            Access::Marker => Fact::Unknown,
            Access::Reserve { .. } => match self.fact(body.output(inst)?) {
                own @ Fact::Address(_) => own,
                _ => Fact::Unknown,
            },
            Access::Offset {
                base,
                offset,
                stride,
            } => match self.fact(base) {
                fact if (offset, stride, body.operands(inst).len()) == (0, 0, 1) => fact,
                Fact::Address(address) => Fact::Address(address.moved(offset, stride)?),
                fact @ Fact::Outside(_) => fact,
                fact if self.skips_access(fact) => Fact::Nothing,
                _ => return None,
            },
            Access::Load { address, size } => {
                let fields = self.load(address, Some(size));
                self.assemble(body.output(inst)?, size, &[(0..size.into(), fields)])
            }
            Access::Store {
                address,
                value,
                size,
            } => {
                let value = self.carried_over(self.fact_of(value));
                let fields = self.fields_of(value, size, &(0..size.into()));
                self.store(Some(address), Some(size), &fields)
            }
            Access::Fill {
                address,
                pattern,
                size,
            } => {
                let pattern = match self.fact_of(pattern) {
                    fact @ (Fact::Nothing | Fact::Integer(0)) => fact,
                    fact => self.forget([fact]),
                };
                self.store(Some(address), size, &[(ANYWHERE, pattern)])
            }
            Access::Copy { to, from, size, .. } => {
                let fields = self.load(from?, size);
                self.store(to, size, &fields)
            }
        })
    }

    /// Whether to skip an access in this sweep, since a later one may find where its address leads.
    fn skips_access(&mut self, fact: Fact) -> bool {
        let waits = matches!(fact, Fact::Nothing | Fact::Integer(0)) && !self.is_pessimistic;
        self.has_skipped_access |= waits;
        waits
    }

    /// The slots and the bits in them that an access touches, if it is followed.
    fn target(&mut self, fact: Fact, size: Option<u32>) -> Option<(u32, Range<i64>)> {
        let Fact::Address(address) = fact else {
            return None;
        };
        let place = self.locate(address, size)?;
        let start = i64::from(place.offset);
        Some(match place.stride {
            0 => (place.slots, start..start + i64::from(place.size)),
            _ => (place.slots, ANYWHERE),
        })
    }

    fn load(&mut self, address: Value, size: Option<u32>) -> Fields {
        let fact = self.fact(address);
        if let Some((slots, bits)) = self.target(fact, size) {
            let each = self.sets[slots].iter();
            return each.flat_map(|&it| self.fields_in(it, &bits)).collect();
        }
        let contents = match fact {
            // Only the host and initialisers write constant memory, and neither knows a stack.
            Fact::Outside(Regions::CONSTANT) => {
                Fact::Outside(Regions::GLOBAL.union(Regions::SHARED))
            }
            _ if self.skips_access(fact) => Fact::Nothing,
            _ => self.forget([fact]),
        };
        vec![(ANYWHERE, contents)]
    }

    fn store(&mut self, to: Option<Value>, size: Option<u32>, fields: &[Field]) -> Fact {
        let fact = to.map_or(Fact::Unknown, |it| self.fact(it));
        if let Some((slots, bits)) = self.target(fact, size) {
            for position in self.sets.range(slots) {
                self.write(self.sets.pool()[position], &bits, fields);
            }
        } else if !self.skips_access(fact) {
            self.forget(fields.iter().map(|it| it.1).chain([fact]));
        }
        Fact::Unknown
    }

    /// The fact for `output`, which has `size` bits, with these fields in each run of them.
    fn assemble(&mut self, output: Value, size: u32, runs: &[(Range<i64>, Fields)]) -> Fact {
        let is_unknown = matches!(runs, [(_, fields)] if fields[..] == [(ANYWHERE, Fact::Unknown)]);
        if size > SCALAR_BITS && !is_unknown {
            let new = || self.objects.add(Object::default());
            let object = *self.object_of.entry(output).or_insert_with(new);
            (runs.iter()).for_each(|(bits, fields)| self.write(object, bits, fields));
            return Fact::Aggregate(object);
        }
        let whole = 0..i64::from(size);
        let mut all = Fact::Nothing;
        for (bits, fields) in runs {
            for &(ref within, fact) in fields {
                let is_exact = *bits == whole && *within == whole;
                let fact = if is_exact { fact } else { self.blur(fact) };
                all = self.join(all, fact);
            }
        }
        all
    }

    /// For an instruction that only moves bits about, if any of its operands is worth following.
    fn repack(&mut self, body: BodyRef<'_>, inst: Inst, pieces: &mut Vec<Piece>) -> Option<Fact> {
        let output = body.output(inst)?;
        use Role::{Extract, Insert, Reinterpret};
        let moves_bits = matches!(body.role(inst), Insert { .. } | Extract | Reinterpret);
        let is_known = |it: &Value| !matches!(self.fact(*it), Fact::Unknown | Fact::Integer(1..));
        if body.freezes.binary_search(&inst).is_ok() {
            // A frozen undefined integer is one value, which need not be the constant.
            let operand = self.fact(*body.operands(inst).first()?);
            return matches!(operand, Fact::Outside(_)).then_some(operand);
        }
        if !(moves_bits && body.operands(inst).iter().any(is_known) && body.pieces(inst, pieces)) {
            return None;
        }
        let run = |piece: &Piece| {
            let bits = |start: u32| i64::from(start)..i64::from(start) + i64::from(piece.size);
            let fact = self.fact_of(piece.source);
            let fields = self.fields_of(fact, piece.extent, &bits(piece.start));
            (bits(piece.at), fields)
        };
        let runs: Vec<_> = pieces.iter().map(run).collect();
        let size = pieces.iter().map(|it| it.at + it.size).max()?;
        Some(self.assemble(output, size, &runs))
    }

    /// Folds the few operations by which code builds a mask, a shuffle's width or a barrier's count.
    fn compute(&mut self, arithmetic: &Arithmetic) -> Option<Fact> {
        let [a, b, c] = arithmetic.operands.map(|it| self.fact_of(it));
        let width = arithmetic.width;
        let (bits, width) = match (arithmetic.operator, a, b) {
            (Operator::Select, ..) => return Some(self.join(b, c)),
            // A comparison tells where a slot lies, but gives no right to reach it.
            (Operator::Equal { .. } | Operator::Less { .. }, ..) => return Some(Fact::Unknown),
            (Operator::Multiply, Fact::GroupSize(a), Fact::GroupSize(b))
                if (0..3).all(|it| !(a[it] && b[it])) =>
            {
                return Some(Fact::GroupSize([0, 1, 2].map(|it| a[it] || b[it])));
            }
            (Operator::Resize { to: 32.., .. }, Fact::GroupSize(_), _) => return Some(a),
            (operator, Fact::Integer(a), Fact::Integer(b)) => match operator {
                Operator::And => (a & b, width),
                Operator::Or => (a | b, width),
                Operator::Xor => (a ^ b, width),
                Operator::Subtract => (a.wrapping_sub(b), width),
                Operator::ShiftLeft if b < width.into() => (a << b, width),
                Operator::Resize { to, signed } if !signed || to < width => (a, to),
                _ => return None,
            },
            _ => return None,
        };
        Some(Fact::Integer(bits & u64::MAX >> (64 - width)))
    }
}
