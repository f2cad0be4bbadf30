//! The registers of one call, for every thread.

use crate::bits;
use crate::program::{Edge, Exit, Program, Register, Routine};

pub(super) struct Frame<'p> {
    pub routine: &'p Routine,
    /// The routine's place in the program.
    pub number: usize,
    pub threads: usize,
    pub depth: usize,
    pub bits: Vec<u64>,
    /// For each register, the threads in which it is known.
    pub known: Vec<u64>,
    /// Extra registers for the return value. Those after them hold phis' operands in transit.
    pub results: Register,
    pub num_results: usize,
}

impl<'p> Frame<'p> {
    pub fn new(program: &'p Program, number: usize, threads: usize, depth: usize) -> Self {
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
            depth,
            bits: vec![0; registers * threads],
            known: vec![0; registers],
            results: routine.num_registers,
            num_results,
        };
        for &(register, constant) in &routine.constants {
            frame.bits[register * threads..][..threads].fill(constant);
            frame.known[register] = u64::MAX;
        }
        frame
    }

    pub fn get(&self, register: Register, thread: usize) -> Option<u64> {
        let is_known = self.known[register] >> thread & 1 == 1;
        is_known.then(|| self.bits[register * self.threads + thread])
    }

    pub fn set_each(
        &mut self,
        register: Register,
        group: u64,
        mut value: impl FnMut(&Self, usize) -> Option<u64>,
    ) {
        let mut known = self.known[register] & !group;
        for thread in bits(group) {
            if let Some(bits) = value(self, thread) {
                self.bits[register * self.threads + thread] = bits;
                known |= 1 << thread;
            }
        }
        self.known[register] = known;
    }

    pub fn copy(&mut self, to: Register, from: Register, group: u64) {
        self.set_each(to, group, |frame, thread| frame.get(from, thread));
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
