//! How each definition gets its value in a run.

use super::inputs::Inputs;
use super::memory::Contents;
use super::run::Run;
use super::values::{Number, Register, Taint, Thread, compute, hash};
use crate::domains::fold::{number, truncate};
use crate::memory::sroa::Part;
use crate::slice::{Id, Memory, Operation, Subscript};
use crate::{
    Algebra, BuiltIn, Guarantee, Inst, LaneAction, LaneOperation, Meanings, Operator, Role, Scope,
};

/// It is set in an address whose subscript lies outside its array.
pub(super) const OUT_OF_BOUNDS: u64 = 1 << 62;

impl Run<'_> {
    /// `site` is the access that the instruction of `id` has just made.
    pub fn define(&mut self, id: Id, threads: &[Thread], site: Option<usize>) {
        let mut value = match site {
            Some(site) => (self.fetched.take()).unwrap_or_else(|| self.load(id, site, threads)),
            None => self.evaluate(id, threads),
        };
        if let Some(&start) = self.layout.starts.get(&id) {
            value.numbers.iter_mut().for_each(|it| it.bits = start);
            value.taint -= Taint::ARGUMENT | Taint::DATA;
        }
        if let Some(guarantees) = self
            .guarantees
            .get(&id)
            .filter(|_| value.numbers.len() == 1)
        {
            let nearest = |bits| Guarantee::nearest(guarantees, bits, self.shape);
            let is_fixed = nearest(0) == nearest(u32::MAX.into());
            let Number { bits, slope } = value.numbers[0];
            value.numbers[0] = Number {
                bits: nearest(bits),
                slope: if is_fixed { 0 } else { slope },
            };
        }
        self.set(id, value, threads);
    }

    pub fn set(&mut self, id: Id, mut value: Register, threads: &[Thread]) {
        self.work += if value.numbers.len() == 1 {
            1
        } else {
            threads.len()
        };
        let lanes = self.shadow.clocks.lanes;
        let is_made_up = value.taint.contains(Taint::OPAQUE);
        if !value.varies(threads) || is_made_up && self.kernel.is_uniform(id, Scope::Workgroup) {
            value = Register::new(value.get(threads[0]), value.taint);
        } else if is_made_up && self.kernel.is_uniform(id, Scope::Subgroup) {
            for subgroup in threads.chunk_by(|a, b| a / lanes == b / lanes) {
                let first = value.get(subgroup[0]);
                subgroup
                    .iter()
                    .for_each(|&it| value.numbers[usize::from(it)] = first);
            }
        }
        // The threads that have left a loop keep what they last computed in it.
        match threads.len() < self.count && self.layout.live_outs.contains(&id) {
            true => {
                self.work += threads.len();
                self.registers[id].merge(&value, threads, self.count);
            }
            false => self.registers[id] = value,
        }
    }

    /// A register with what `each` gives in `threads`. It is asked once, unless the result `may_vary`.
    fn fill(
        &self,
        threads: &[Thread],
        may_vary: bool,
        mut taint: Taint,
        mut each: impl FnMut(Thread, &mut Taint) -> Number,
    ) -> Register {
        let mut numbers = vec![each(threads[0], &mut taint); if may_vary { self.count } else { 1 }];
        for &thread in threads.iter().skip(1).take_while(|_| may_vary) {
            numbers[usize::from(thread)] = each(thread, &mut taint);
        }
        Register { numbers, taint }
    }

    /// Whether any of `operands` has a number for each thread, and their taints.
    fn survey(&self, operands: impl IntoIterator<Item = Id>) -> (bool, Taint) {
        let registers = operands.into_iter().map(|it| &self.registers[it]);
        registers.fold((false, Taint::empty()), |all, it| {
            (all.0 || it.numbers.len() > 1, all.1 | it.taint)
        })
    }

    fn made_up(&self, id: Id, identity: u64, taint: Taint) -> Number {
        if let Some(&bits) = self.layout.fixed.get(&id) {
            return bits.into();
        }
        if let Some(&(low, high)) = self.layout.bounds.get(&id) {
            let bits = match self.inputs {
                Inputs::Swept(distance) => low.saturating_add(distance.into()),
                inputs => inputs.argument(identity, self.count, &[], None).bits,
            };
            return bits.clamp(low, high).into();
        }
        match taint {
            _ if self.layout.booleans.contains(&id) => self.inputs.truth(identity),
            Taint::ARGUMENT => self.inputs.argument(
                identity,
                self.count,
                self.layout.hints.get(&id).map_or(&[], Vec::as_slice),
                self.layout.sizes.get(&id).copied(),
            ),
            _ => self.inputs.data(identity),
        }
    }

    /// A made-up value that is the same whenever `key` and `operands` are.
    fn function(
        &self,
        id: Id,
        key: u64,
        operands: &[Id],
        threads: &[Thread],
        taint: Taint,
    ) -> Register {
        self.fill(
            threads,
            self.survey(operands.iter().copied()).0,
            taint,
            |thread, _| {
                self.made_up(
                    id,
                    operands
                        .iter()
                        .fold(key, |all, &it| hash((all, self.registers[it].get(thread)))),
                    taint,
                )
            },
        )
    }

    fn unknown(&self, id: Id, threads: &[Thread], taint: Taint) -> Register {
        let may_vary = !self.kernel.is_uniform(id, Scope::Workgroup);
        self.fill(threads, may_vary, taint | Taint::OPAQUE, |thread, _| {
            self.made_up(id, hash((id, self.time, thread)), taint)
        })
    }

    fn evaluate(&self, id: Id, threads: &[Thread]) -> Register {
        let registers = &self.registers;
        match *self.kernel.operation(id) {
            Operation::Constant(bits) => Register::new(bits as u64, Taint::empty()),
            Operation::Variable(id) => Register::new(u64::from(id) << 32 | 1 << 60, Taint::empty()),
            Operation::Slot => Register::new(0, Taint::PRIVATE),
            Operation::Undefined => Register::new(0, Taint::empty()),
            Operation::Input(Some(bits)) => Register::new(
                Number {
                    bits,
                    slope: hash(id),
                },
                Taint::ARGUMENT,
            ),
            Operation::Argument => self.function(id, hash(id), &[], threads, Taint::ARGUMENT),
            Operation::BuiltIn(built_in) => self.built_in(built_in, threads),
            Operation::Move(operand) => registers[operand].clone(),
            Operation::Arithmetic(operator, width, operands) => {
                let ((may_vary, mut taint), [a, b, c]) =
                    (self.survey(operands), operands.map(|it| &registers[it]));
                if operator == Operator::Select {
                    taint = b.taint | c.taint | a.taint & Taint::DECISIVE;
                }
                self.fill(threads, may_vary, taint, |thread, taint| {
                    compute(operator, width, [a, b, c].map(|it| it.get(thread))).unwrap_or_else(
                        || {
                            *taint |= Taint::GUESS;
                            Number::default()
                        },
                    )
                })
            }
            Operation::Composition(ref parts) => self.compose(id, parts, threads),
            Operation::Address(base, offset, ref subscripts) => {
                self.address(base, offset, subscripts, threads)
            }
            Operation::Load(address, Memory::Passed) => {
                let (varies, taint) = (
                    registers[address].varies(threads),
                    registers[address].taint & Taint::DECISIVE,
                );
                self.function(
                    id,
                    0,
                    &[address],
                    threads,
                    taint
                        | if varies {
                            Taint::SCATTERED
                        } else {
                            Taint::ARGUMENT
                        },
                )
            }
            Operation::Lanes(operation, operands) => self.lanes(id, operation, operands, threads),
            Operation::Other(Some(key), ref operands) => {
                if let [pointer] = operands[..]
                    && let Some(test) = self.test_of_regions(id, pointer, threads)
                {
                    return test;
                }
                let taint = self.survey(operands.iter().copied()).1;
                // Some inputs give a test of data or of an argument either result.
                let is_open = taint.intersects(Taint::ANY_DATA)
                    || taint == Taint::ARGUMENT
                        && self.layout.booleans.contains(&id)
                        && !self.survey(operands.iter().copied()).0;
                self.function(
                    id,
                    key,
                    operands,
                    threads,
                    if is_open { taint } else { taint | Taint::GUESS },
                )
            }
            // A vector that is put together from an undefined one differs where its components do.
            Operation::Other(None, ref operands)
                if self.ask(id, |it, inst| {
                    matches!(
                        it.role(inst),
                        Role::Insert { .. } | Role::Extract | Role::Shuffle
                    )
                }) == Some(true) =>
            {
                let taint = self.survey(operands.iter().copied()).1;
                self.function(id, hash(id), operands, threads, taint | Taint::GUESS)
            }
            // What is uniform in a thread's own memory is a copy of an argument.
            Operation::Load(address, _)
                if registers[address].taint.contains(Taint::PRIVATE)
                    && self.kernel.is_uniform(id, Scope::Workgroup) =>
            {
                self.function(id, hash(id), &[], threads, Taint::ARGUMENT | Taint::GUESS)
            }
            _ => self.unknown(id, threads, Taint::GUESS),
        }
    }

    /// What the client says of the instruction behind `id`.
    fn ask<T>(&self, id: Id, question: impl FnOnce(&dyn Meanings, Inst) -> T) -> Option<T> {
        let (meanings, inst, _) = self.kernel.body.ask(self.kernel.definitions[id].inst?)?;
        Some(question(meanings, inst))
    }

    /// The result of `id`, if it asks where `pointer` leads, and that is one memory in all the `threads`.
    fn test_of_regions(&self, id: Id, pointer: Id, threads: &[Thread]) -> Option<Register> {
        let regions = |&thread: &Thread| {
            let (base, _) = self
                .layout
                .locate(self.registers[pointer].get(thread).bits)?;
            Some(self.layout.bases[base].1)
        };
        let first = regions(&threads[0])?;
        let Algebra::LeadsTo(tested) = self.ask(id, |it, inst| it.algebra(inst))? else {
            return None;
        };
        let agree = threads.iter().all(|it| regions(it) == Some(first));
        agree.then(|| Register::new(u64::from(first == tested), Taint::empty()))
    }

    fn load(&self, id: Id, site: usize, threads: &[Thread]) -> Register {
        let own = &self.kernel.sites[site];
        let address = &self.registers[own.address];
        let base = self
            .layout
            .locate(address.get(threads[0]).bits)
            .map(|it| it.0);
        let Some((base, bytes)) = base.zip(own.operation.bytes) else {
            return self.unknown(id, threads, Taint::GUESS);
        };
        if self.shadow.is_atomic(site) {
            return self.unknown(id, threads, Taint::ACQUIRED | Taint::SCATTERED);
        }
        let varies = address.varies(threads);
        let data = address.taint & Taint::DECISIVE
            | if varies {
                Taint::SCATTERED
            } else {
                Taint::DATA
            };
        let is_blurred = self.is_blurred[base] || address.taint.intersects(Taint::DECISIVE);
        let mut value = self.fill(
            threads,
            varies,
            address.taint & Taint::DECISIVE,
            |thread, taint| {
                let at = address.get(thread);
                let (number, own) = match self.shadow.contents(at, bytes) {
                    Contents::Written(number, own) if !is_blurred => (number, own),
                    Contents::Initial if !self.is_blurred[base] => {
                        (self.made_up(id, hash(at), data), data)
                    }
                    _ => (
                        self.made_up(id, hash((at, self.time)), data),
                        data | Taint::OPAQUE,
                    ),
                };
                *taint |= own;
                number
            },
        );
        if !varies
            && value.taint.contains(Taint::SCATTERED)
            && !address.taint.contains(Taint::SCATTERED)
        {
            value.taint = (value.taint - Taint::SCATTERED) | Taint::DATA;
        }
        value
    }

    fn address(
        &self,
        base: Id,
        offset: i64,
        subscripts: &[Subscript],
        threads: &[Thread],
    ) -> Register {
        let (may_vary, taint) = self.survey(subscripts.iter().map(|it| it.id).chain([base]));
        self.fill(threads, may_vary, taint, |thread, _| {
            let mut sum = self.registers[base].get(thread);
            sum.bits = sum.bits.wrapping_add_signed(offset);
            for subscript in subscripts {
                let own = self.registers[subscript.id].get(thread);
                let index = number(own.bits, subscript.width, true) as i64;
                sum.bits = sum
                    .bits
                    .wrapping_add_signed(index.wrapping_mul(subscript.step));
                sum.slope = sum
                    .slope
                    .wrapping_add(own.slope.wrapping_mul(subscript.step as u64));
                if subscript
                    .length
                    .is_some_and(|it| it > 1 && !(0..it.into()).contains(&index))
                {
                    sum.bits |= OUT_OF_BOUNDS;
                }
            }
            sum
        })
    }

    fn compose(&self, id: Id, parts: &[(Id, Part)], threads: &[Thread]) -> Register {
        let (may_vary, taint) = self.survey(parts.iter().map(|it| it.0));
        self.fill(threads, may_vary, taint, |thread, _| {
            let carriers = || {
                parts
                    .iter()
                    .map(|it| (self.registers[it.0].get(thread), it.1))
            };
            let is_exact = |(carrier, part): (Number, Part)| {
                carrier.slope == 0 && part.offset.max(part.at) + part.size <= u64::BITS
            };
            if carriers().all(is_exact) {
                return carriers()
                    .fold(0, |all, (carrier, part)| {
                        all | truncate(carrier.bits >> part.offset, part.size) << part.at
                    })
                    .into();
            }
            // Each member of what is made up is a number of its own.
            self.made_up(
                id,
                carriers().fold(0, |all, (carrier, part)| hash((all, carrier, part.offset))),
                taint,
            )
        })
    }

    fn built_in(&self, built_in: BuiltIn, threads: &[Thread]) -> Register {
        let (lanes, size) = (u64::from(self.shadow.clocks.lanes), |axis: usize| {
            u64::from(self.shape[axis])
        });
        self.fill(
            threads,
            built_in.is_thread_id(),
            Taint::empty(),
            |thread, taint| {
                let (index, local) = (u64::from(thread), |axis: usize| {
                    u64::from(self.place_of(thread)[axis])
                });
                match built_in {
                    // Every launch has a first workgroup, so nothing meets there by chance of its ids.
                    BuiltIn::LocalId(axis) | BuiltIn::GlobalId(axis) => local(axis).into(),
                    BuiltIn::LocalIndex => index.into(),
                    BuiltIn::GroupId(_) => 0.into(),
                    BuiltIn::GroupSize(axis) => size(axis).into(),
                    BuiltIn::NumGroups(axis) => Number {
                        bits: 1,
                        slope: hash(("groups", axis)),
                    },
                    BuiltIn::Lane => (index % lanes).into(),
                    BuiltIn::LanesBelow => ((1 << (index % lanes)) - 1).into(),
                    BuiltIn::SubgroupSize => lanes.into(),
                    BuiltIn::SubgroupId => (index / lanes).into(),
                    BuiltIn::AlongAnyAxis => {
                        *taint |= Taint::GUESS | Taint::OPAQUE;
                        0.into()
                    }
                }
            },
        )
    }

    fn lanes(
        &self,
        id: Id,
        operation: LaneOperation,
        operands: [Id; 4],
        threads: &[Thread],
    ) -> Register {
        let ([data, mask, operand, clamp], lanes) = (
            operands.map(|it| &self.registers[it]),
            self.shadow.clocks.lanes,
        );
        // For each subgroup, the lanes that are here, and those whose data is not 0.
        let mut sets = vec![(0_u64, 0_u64); self.count.div_ceil(lanes.into())];
        for &thread in threads {
            let (own, bit) = (
                &mut sets[usize::from(thread / lanes)],
                1 << (thread % lanes),
            );
            *own = (
                own.0 | bit,
                own.1 | if data.get(thread).bits == 0 { 0 } else { bit },
            );
        }
        self.fill(
            threads,
            true,
            self.survey(operands).1 | Taint::OPAQUE,
            |thread, taint| {
                let ((here, holds), lane) = (sets[usize::from(thread / lanes)], thread % lanes);
                let members = here & operation.mask.map_or(u64::MAX, |_| mask.get(thread).bits);
                let known = match operation.action {
                    LaneAction::Ballot => Some((holds & members).into()),
                    LaneAction::Any => Some(u64::from(holds & members != 0).into()),
                    LaneAction::All => Some(u64::from(!holds & members == 0).into()),
                    LaneAction::Elect => {
                        Some(u64::from(members.trailing_zeros() == lane.into()).into())
                    }
                    LaneAction::Shuffle(shuffle) => {
                        let source = shuffle.source(
                            lane.into(),
                            lanes.into(),
                            operand.get(thread).bits,
                            shuffle.clamp.map(|_| clamp.get(thread).bits),
                        );
                        source
                            .filter(|it| members >> it & 1 == 1)
                            .map(|it| data.get(thread - lane + it as Thread))
                    }
                    LaneAction::Reduce => None,
                };
                known.unwrap_or_else(|| {
                    *taint |= if taint.intersects(Taint::ANY_DATA) {
                        Taint::empty()
                    } else {
                        Taint::GUESS
                    };
                    self.made_up(id, hash((id, self.time, thread / lanes)), Taint::DATA)
                })
            },
        )
    }
}
