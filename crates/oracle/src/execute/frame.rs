//! The registers of one call, for every thread.

use super::Launch;
use super::arithmetic::truncate;
use super::memory::Bytes;
use crate::program::{Edge, Exit, Program, Register, Routine};
use crate::{bits, mix};

pub(super) struct Frame<'p> {
    pub routine: &'p Routine,
    /// The routine's place in the program.
    pub number: usize,
    pub threads: usize,
    pub bits: Vec<u64>,
    /// For each register, the threads in which it is known.
    pub known: Vec<u64>,
    /// For each register, the threads in which it is undefined, and holds bits that follow from
    /// what the thread drew for its undefs.
    pub drawn: Vec<u64>,
    /// The threads whose drawn bits `get` gives.
    reading_drawn: u64,
    draws_undefs: bool,
    /// Extra registers for the return value. Those after them hold phis' operands in transit.
    pub results: Register,
    pub num_results: usize,
    /// The addresses of the slots that end with the call.
    pub slots: Vec<u64>,
}

impl<'p> Frame<'p> {
    pub fn new(program: &'p Program, number: usize, threads: usize, launch: &Launch) -> Self {
        let routine = &program.routines[number];
        let (mut in_transit, mut num_results) = (0, 0);
        for code in &routine.blocks {
            in_transit = in_transit.max(code.arrivals.len());
            if let Exit::Return(values) = &code.exit {
                num_results = num_results.max(values.len());
            }
        }
        let registers = routine.num_registers + num_results + in_transit;
        let mut frame = Self {
            routine,
            number,
            threads,
            bits: vec![0; registers * threads],
            known: vec![0; registers],
            drawn: vec![0; registers],
            reading_drawn: 0,
            draws_undefs: launch.draws_undefs,
            results: routine.num_registers,
            num_results,
            slots: Vec::new(),
        };
        for &(register, constant) in &routine.constants {
            frame.bits[register * threads..][..threads].fill(constant);
            frame.known[register] = u64::MAX;
        }
        for &(register, width) in routine.undefs.iter().filter(|_| launch.draws_undefs) {
            let mut rng = fastrand::Rng::with_seed(mix(launch.seed, register as u64));
            frame.bits[register * threads..][..threads].fill_with(|| truncate(rng.u64(..), width));
            frame.drawn[register] = u64::MAX;
        }
        frame
    }

    pub fn get(&self, register: Register, thread: usize) -> Option<u64> {
        let has_bits = self.known[register] | self.drawn[register] & self.reading_drawn;
        (has_bits >> thread & 1 == 1).then(|| self.bits[register * self.threads + thread])
    }

    /// The register as a store writes it, drawn bits included.
    pub fn bytes(&self, register: Register, thread: usize) -> Bytes {
        match self.drawn[register] >> thread & 1 {
            1 => Bytes::undefined(self.bits[register * self.threads + thread]),
            _ => Bytes::new(self.get(register, thread)),
        }
    }

    /// Sets the register from as many of `bytes` as `width` bits need.
    pub fn set_bytes(&mut self, register: Register, thread: usize, width: u32, bytes: Bytes) {
        let (count, own) = (width.div_ceil(8).into(), 1 << thread);
        self.forget(register, own);
        if let Some(bits) = bytes.drawn_value(count) {
            self.bits[register * self.threads + thread] = truncate(bits, width);
            match bytes.value(count) {
                Some(_) => self.known[register] |= own,
                None => self.drawn[register] |= own,
            }
        }
    }

    pub fn forget(&mut self, register: Register, group: u64) {
        self.known[register] &= !group;
        self.drawn[register] &= !group;
    }

    /// Gives the threads for which `value` had bits.
    fn fill(
        &mut self,
        register: Register,
        group: u64,
        mut value: impl FnMut(&Self, usize) -> Option<u64>,
    ) -> u64 {
        let mut filled = 0;
        for thread in bits(group) {
            if let Some(bits) = value(self, thread) {
                self.bits[register * self.threads + thread] = bits;
                filled |= 1 << thread;
            }
        }
        filled
    }

    pub fn set_each(
        &mut self,
        register: Register,
        group: u64,
        value: impl FnMut(&Self, usize) -> Option<u64>,
    ) {
        let known = self.fill(register, group, value);
        self.forget(register, group);
        self.known[register] |= known;
    }

    /// The same for a function of the thread's own registers, which also works on drawn bits.
    pub fn compute(
        &mut self,
        register: Register,
        group: u64,
        value: impl Fn(&Self, usize) -> Option<u64>,
    ) {
        self.set_each(register, group, &value);
        if self.draws_undefs {
            self.reading_drawn = group & !self.known[register];
            self.drawn[register] |= self.fill(register, self.reading_drawn, &value);
            self.reading_drawn = 0;
        }
    }

    pub fn copy(&mut self, to: Register, from: Register, group: u64) {
        self.compute(to, group, |frame, thread| frame.get(from, thread));
    }

    pub fn cross(&mut self, edge: &Edge, group: u64) {
        let in_transit = self.results + self.num_results..;
        for (spare, &(_, operand)) in in_transit.clone().zip(&edge.moves) {
            self.copy(spare, operand, group);
        }
        for (spare, &(phi, _)) in in_transit.zip(&edge.moves) {
            self.copy(phi, spare, group);
        }
    }
}
