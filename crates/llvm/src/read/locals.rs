//! The names of one function's values and blocks.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::name::Name;

/// What a local name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Local {
    Value(u32),
    Block(u32),
}

/// A [`Local`] in four bytes. A text of 4 GiB has fewer than 2³¹ of either kind.
#[derive(Clone, Copy)]
struct Packed(u32);

impl Packed {
    fn new(local: Local) -> Self {
        match local {
            Local::Value(index) => Self(index << 1),
            Local::Block(index) => Self(index << 1 | 1),
        }
    }

    fn unpack(self) -> Local {
        match self.0 & 1 {
            0 => Local::Value(self.0 >> 1),
            _ => Local::Block(self.0 >> 1),
        }
    }
}

/// The bytes and the length of a name of up to 11 bytes. Comparing two needs no look at the text,
/// which in a huge function would be a second miss of the cache.
#[derive(PartialEq, Eq)]
struct ShortName([u32; 3]);

impl ShortName {
    #[inline]
    fn new(name: &Name<'_>) -> Option<Self> {
        let Name::Text(text) = name else { return None };
        (text.len() < 12).then(|| {
            let append = |bits, &byte| bits << 8 | u128::from(byte);
            let bits = text.iter().fold(text.len() as u128, append);
            Self([bits as u32, (bits >> 32) as u32, (bits >> 64) as u32])
        })
    }
}

impl Hash for ShortName {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u32(word));
    }
}

#[derive(Default)]
pub(super) struct Locals<'t> {
    /// `%0`, `%1` and so on, up to the first number that the text skips.
    dense: Vec<Local>,
    short: FxHashMap<ShortName, Packed>,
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
        let is_new = match ShortName::new(&name) {
            Some(short) => self.short.insert(short, Packed::new(local)).is_none(),
            None => self.others.insert(name, local).is_none(),
        };
        is_new.then_some(()).ok_or("is defined twice")
    }

    #[inline]
    pub fn get(&self, name: &Name<'t>) -> Option<Local> {
        match *name {
            Name::Number(number) if number < self.dense.len() as u64 => {
                Some(self.dense[number as usize])
            }
            _ => match ShortName::new(name) {
                Some(short) => self.short.get(&short).map(|it| it.unpack()),
                None => self.others.get(name).copied(),
            },
        }
    }
}
