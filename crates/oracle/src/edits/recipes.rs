//! Random instructions with meanings, alone or in the rows that a refinement looks for.

use wavelens_core::Operator::{
    Add, And, Equal, Less, Multiply, Remainder, Select, ShiftRight, Subtract,
};
use wavelens_core::{Block, Copying, Function, Operator, Rule, Value};

use super::editor::Editor;
use super::meanings::{LANES, Meaning};

const LESS: Operator = Less {
    signed: false,
    or_equal: false,
};
const SHIFT: Operator = ShiftRight { signed: false };

type Place = (Block, usize);

impl Editor {
    /// Gives the entry block an id and some slots, and the function a constant.
    pub fn add_prologue(&mut self) {
        let place = &mut (self.function.entry, 0);
        if self.chance(85) {
            self.put(place, Meaning::Id, &[]);
        }
        for _ in 0..self.rng.usize(..4) {
            let (slot, value) = (self.put(place, Meaning::Slot, &[]), self.function.inputs[0]);
            if self.chance(50) {
                self.put(place, Meaning::Store, &[slot, value]);
            }
        }
        if self.chance(40) {
            let constant = self.function.add_input(Rule::Operands);
            self.function.constants.push((constant, self.rng.u64(..3)));
        }
    }

    /// Adds an instruction and moves on. Returns its output, or any input.
    fn put(&mut self, place: &mut Place, meaning: Meaning, operands: &[Value]) -> Value {
        let inst = self.function.add_meant(*place, meaning, operands);
        place.1 += 1;
        (self.function.outputs(inst).next()).unwrap_or(self.function.inputs[0])
    }

    /// Most likely the output of an instruction in the entry block with this `meaning`.
    fn likely(&mut self, meaning: Meaning, place: Place) -> Value {
        let (function, entry) = (&self.function, self.function.entry);
        let before = if place.0 == entry {
            place.1
        } else {
            usize::MAX
        };
        let ops = function
            .insts(entry)
            .take(before)
            .map(|it| &function.ops[it.index()]);
        let wanted = ops
            .filter(|it| it.meaning == Some(meaning))
            .map(|it| it.outputs[0]);
        match self.rng.choice(Vec::from_iter(wanted)) {
            Some(value) if self.chance(93) => value,
            _ => self.any_value(place),
        }
    }

    fn any_address(&mut self, place: &mut Place) -> Value {
        let (slot, index) = (self.likely(Meaning::Slot, *place), self.any_value(*place));
        match self.rng.u8(..20) {
            0..3 => self.put(place, Meaning::Offset, &[slot]),
            3 => self.put(place, Meaning::Offset, &[slot, index]),
            4 => self.put(place, Meaning::Load, &[slot]),
            _ => slot,
        }
    }

    /// A test that makes an input a multiple of the lanes, or bounds it, where it holds.
    pub fn add_test(&mut self, place: &mut Place) -> Value {
        let size = self.function.inputs[self.rng.usize(..2)];
        if self.chance(25) {
            return self.put(place, Meaning::Compute(LESS, 1), &[size]);
        }
        let remainder = Meaning::Compute(Remainder { signed: false }, LANES);
        let rest = self.put(place, remainder, &[size]);
        self.put(
            place,
            Meaning::Compute(Equal { negated: false }, 0),
            &[rest],
        )
    }

    pub fn any_computation(&mut self) -> Meaning {
        let operators = [
            Add,
            Subtract,
            Multiply,
            And,
            SHIFT,
            LESS,
            Equal { negated: false },
        ];
        let constants = [0, 1, 2, LANES, u64::from(u32::MAX) + 1 - LANES];
        Meaning::Compute(
            operators[self.rng.usize(..operators.len())],
            constants[self.rng.usize(..constants.len())],
        )
    }

    pub fn add_recipe(&mut self, mut place: Place) {
        let [a, b] = [(); 2].map(|()| self.any_value(place));
        let (id, place) = (self.likely(Meaning::Id, place), &mut place);
        let compute = |it| Meaning::Compute(it, 0);
        let (meaning, operands) = match self.rng.u8(..100) {
            0..18 => (Meaning::Load, vec![self.any_address(place)]),
            18..34 => (Meaning::Store, vec![self.any_address(place), a]),
            34 => (
                Meaning::Store,
                [(); 2].map(|()| self.any_address(place)).into(),
            ),
            35 => (
                Meaning::Copy,
                [(); 2].map(|()| self.any_address(place)).into(),
            ),
            36..43 => (Meaning::Compute(SHIFT, LANES.ilog2().into()), vec![id]),
            43..48 => {
                let sum = self.put(place, compute(Add), &[id, a]);
                (compute(Subtract), vec![sum, id])
            }
            48..55 => (
                compute(LESS),
                vec![id, self.function.inputs[self.rng.usize(..2)]],
            ),
            55..61 => (self.any_computation(), vec![[a, id][self.rng.usize(..2)]]),
            61..67 => (
                self.any_computation(),
                vec![[a, id][self.rng.usize(..2)], b],
            ),
            67 => (compute(Select), vec![a, b, self.any_address(place)]),
            68..72 => {
                let pair = self.put(place, Meaning::Pair, &[a, id]);
                (Meaning::Extract(0), vec![pair])
            }
            72 => (Meaning::Extract(self.rng.u32(..2)), vec![a]),
            73..77 => (Meaning::Freeze, vec![a]),
            77..79 => (Meaning::Assume, vec![self.add_test(place)]),
            79..81 => (Meaning::Fail, vec![]),
            81..84 => {
                let copying = [Copying::Always, Copying::WhenTogether][self.rng.usize(..2)];
                (Meaning::Shuffle(1, copying), vec![a])
            }
            84..86 => {
                let first = self.put(place, Meaning::Shuffle(1, Copying::Always), &[a]);
                let half = self.put(place, compute(Add), &[a, first]);
                let second = self.put(place, Meaning::Shuffle(2, Copying::Always), &[half]);
                (compute(Add), vec![half, second])
            }
            86 => (Meaning::Controlled, vec![a]),
            87..94 => (Meaning::SharedLoad, vec![a]),
            94 => ([Meaning::Id, Meaning::Slot][self.rng.usize(..2)], vec![]),
            _ => (Meaning::events()[self.rng.usize(..5)], vec![]),
        };
        self.put(place, meaning, &operands);
    }
}
