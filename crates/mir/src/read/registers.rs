//! Virtual registers: their names, classes and types.

use rustc_hash::FxHashMap;
use wavelens_core::text::Span;
use wavelens_targets::machine::RegisterFile;

use super::{Reader, Result, decimal, yaml};
use crate::body::Register;

const UNSEEN: u32 = u32::MAX;

/// From the names in the text to positions in [`Body::registers`](crate::Body).
pub(super) struct RegisterNames<'m> {
    /// For the numbers below `dense_limit`.
    by_number: Vec<u32>,
    dense_limit: usize,
    others: FxHashMap<&'m [u8], u32>,
}

impl<'m> RegisterNames<'m> {
    pub fn new(dense_limit: usize) -> Self {
        Self {
            by_number: Vec::new(),
            dense_limit,
            others: FxHashMap::default(),
        }
    }

    #[inline]
    fn slot(&mut self, name: &'m [u8]) -> &mut u32 {
        match decimal(name).map(|number| number as usize) {
            Some(number) if number < self.dense_limit => {
                if number >= self.by_number.len() {
                    self.by_number.resize(2 * number + 16, UNSEEN);
                }
                &mut self.by_number[number]
            }
            _ => self.others.entry(name).or_insert(UNSEEN),
        }
    }
}

impl Reader<'_> {
    /// The position of the register called `name`, which is added if it is new.
    #[inline]
    pub(super) fn register(&mut self, name: Span) -> u32 {
        let slot = self.names.slot(name.of(self.body.text));
        if *slot == UNSEEN {
            *slot = self.body.registers.len() as u32;
            self.body.registers.push(Register {
                name,
                class: Span::default(),
                ty: Span::default(),
                file: RegisterFile::Unassigned,
                definition: None,
            });
        }
        *slot
    }

    /// Reads the values of `registers:` and `liveins:`.
    pub(super) fn declarations(&mut self, list: Option<Span>, live: Option<Span>) -> Result<()> {
        let text = self.body.text;
        let keys = ["id", "class"];
        yaml::for_each_entry(text, list.unwrap_or_default(), keys, |[id, class]| {
            if decimal(id.of(text)).is_none() {
                return Err(id.error("a register needs a number as its `id`"));
            }
            if class.is_empty() {
                return Err(class.error("a register needs a `class`"));
            }
            let register = self.register(id);
            self.set_class(register, class)
        })?;
        yaml::for_each_entry(text, live.unwrap_or_default(), ["virtual-reg"], |[name]| {
            if name.of(text).starts_with(b"%") {
                self.register(Span::new(name.range().start + 1, name.range().end));
            }
            Ok(())
        })
    }

    #[inline]
    pub(super) fn set_class(&mut self, register: u32, class: Span) -> Result<()> {
        let known = &mut self.body.registers[register as usize].class;
        agree(self.body.text, known, class)
    }

    #[inline]
    pub(super) fn set_type(&mut self, register: u32, ty: Span) -> Result<()> {
        let known = &mut self.body.registers[register as usize].ty;
        agree(self.body.text, known, ty)
    }

    /// Any mention may give a register's class or type, so this comes last.
    pub(super) fn assign_register_files(&mut self) -> Result<()> {
        let text = self.body.text;
        for register in &mut self.body.registers {
            let class = register.class;
            if !class.is_empty() {
                register.file = RegisterFile::of_class(class.of(text), register.is_one_bit(text))
                    .ok_or_else(|| {
                    class.complaint(text, "is no register class or bank of AMDGPU")
                })?;
            } else if register.ty.is_empty() && register.definition.is_some() {
                let problem = "is a register with no class, bank or type";
                return Err(register.name.complaint(text, problem));
            }
        }
        Ok(())
    }
}

/// Keeps the first statement about a register, and checks that the others say the same.
#[inline]
fn agree(text: &[u8], known: &mut Span, stated: Span) -> Result<()> {
    let letters = |span: Span| span.of(text).iter().filter(|&&byte| byte != b' ');
    if known.is_empty() {
        *known = stated;
    } else if known.of(text) != stated.of(text) && letters(*known).ne(letters(stated)) {
        let earlier = known.of(text).escape_ascii();
        let problem = format!("conflicts with the `{earlier}` that this register was given before");
        return Err(stated.complaint(text, &problem));
    }
    Ok(())
}
