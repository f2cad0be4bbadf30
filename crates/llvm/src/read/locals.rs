//! The names of one function's values and blocks.

use rustc_hash::FxHashMap;

use crate::name::Name;

/// What a local name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Local {
    Value(u32),
    Block(u32),
}

#[derive(Default)]
pub(super) struct Locals<'t> {
    /// `%0`, `%1` and so on, up to the first number that the text skips.
    dense: Vec<Local>,
    others: FxHashMap<Name<'t>, Local>,
    next_number: u64,
}

impl<'t> Locals<'t> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            dense: Vec::with_capacity(capacity),
            ..Self::default()
        }
    }

    /// The number that the next unnamed value or block gets.
    #[inline]
    pub fn next_number(&self) -> u64 {
        self.next_number
    }

    /// The short way for the usual case, in which `number` follows all the numbers before it.
    #[inline(always)]
    pub fn define_next(&mut self, number: u32, local: Local) -> bool {
        let is_next = number as usize == self.dense.len() && u64::from(number) == self.next_number;
        if is_next {
            self.dense.push(local);
            self.next_number += 1;
        }
        is_next
    }

    /// The value with this number, if [`Self::define_next`] could have defined it.
    #[inline(always)]
    pub fn numbered_value(&self, number: u32) -> Option<u32> {
        match self.dense.get(number as usize) {
            Some(&Local::Value(value)) => Some(value),
            _ => None,
        }
    }

    /// On failure, says what is wrong with the name.
    #[inline]
    pub fn define(&mut self, name: Name<'t>, local: Local) -> Result<(), &'static str> {
        if let Name::Number(number) = name {
            if number < self.next_number {
                return Err("is out of order: numbered values and blocks must count upwards");
            }
            if number >= u64::from(u32::MAX) {
                return Err("is too large a number");
            }
            self.next_number = number + 1;
            if number == self.dense.len() as u64 {
                self.dense.push(local);
                return Ok(());
            }
        }
        match self.others.insert(name, local) {
            Some(_) => Err("is defined twice"),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn get(&self, name: &Name<'t>) -> Option<Local> {
        match *name {
            Name::Number(number) if number < self.dense.len() as u64 => {
                Some(self.dense[number as usize])
            }
            _ => self.others.get(name).copied(),
        }
    }
}
