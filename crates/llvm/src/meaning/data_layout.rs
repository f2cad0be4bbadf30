//! The sizes and alignments that a module's data layout gives to scalars and vectors, in bits.

use wavelens_targets::Arch;

/// What LLVM assumes where a module states no layout, as far as it is read here.
const AMDGCN: &str = "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
                      p9:192:256:256:32-i64:64";
const R600: &str = "p:32:32-i64:64";

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub size: u32,
    pub alignment: u32,
    /// How many of its bits an index can change.
    pub index_width: u32,
}

/// Lists of a key and what it gets. A later entry overrides an earlier one.
pub(super) struct DataLayout {
    integers: Vec<(u32, u32)>,
    floats: Vec<(u32, u32)>,
    vectors: Vec<(u32, u32)>,
    pointers: Vec<(u32, Pointer)>,
    pub aggregate_alignment: u32,
}

/// The layout that a module for `arch` has if it states none.
pub(super) fn implied(arch: Arch, triple: &str) -> &'static str {
    match arch {
        Arch::Amdgcn => AMDGCN,
        Arch::R600 => R600,
        _ if triple.split('-').next() == Some("nvptx") => "p:32:32-i64:64-i128:128-i256:256",
        _ => "p6:32:32-i64:64-i128:128-i256:256",
    }
}

/// Far more than any target's layout has. It keeps look-ups short.
const MAX_ENTRIES: usize = 256;

impl DataLayout {
    /// Nothing for a layout that is malformed or big-endian, or has addresses of under 32 bits.
    pub fn parse(text: &str) -> Option<Self> {
        let (size, alignment, index_width) = (64, 64, 64);
        let mut this = Self {
            integers: vec![(8, 8), (16, 16), (32, 32), (64, 32)],
            floats: Vec::new(),
            vectors: Vec::new(),
            pointers: vec![(
                0,
                Pointer {
                    size,
                    alignment,
                    index_width,
                },
            )],
            aggregate_alignment: 8,
        };
        for (count, entry) in text.split('-').enumerate() {
            let (kind, rest) = entry.split_at_checked(1)?;
            let field = |index: usize| rest.split(':').nth(index);
            let number = |index| field(index)?.parse::<u32>().ok();
            let alignment = |index| number(index).filter(|&it| it >= 8 && it.is_power_of_two());
            match kind {
                _ if count == MAX_ENTRIES => return None,
                "E" => return None,
                "i" => this.integers.push((number(0)?, alignment(1)?)),
                "f" => this.floats.push((number(0)?, alignment(1)?)),
                "v" => this.vectors.push((number(0)?, alignment(1)?)),
                "a" if number(1)? != 0 => this.aggregate_alignment = alignment(1)?,
                "p" => {
                    let space = match field(0)?.trim_start_matches(['u', 'e']) {
                        "" => 0,
                        digits => digits.parse().ok()?,
                    };
                    let (size, alignment) = (number(1)?, alignment(2)?);
                    let index_width = number(4).unwrap_or(size);
                    if super::is_thread_memory(space) && index_width < 32 {
                        return None;
                    }
                    this.pointers.push((
                        space,
                        Pointer {
                            size,
                            alignment,
                            index_width,
                        },
                    ));
                }
                _ => {}
            }
        }
        Some(this)
    }

    /// That of the narrowest listed width that is enough, or else of the widest.
    pub fn integer_alignment(&self, bits: u32) -> Option<u32> {
        let widths = || self.integers.iter().map(|entry| entry.0);
        let enough = widths().filter(|&width| width >= bits).min();
        find(&self.integers, enough.or_else(|| widths().max())?)
    }

    pub fn float_alignment(&self, bits: u32) -> Option<u32> {
        find(&self.floats, bits).or_else(|| bits.max(8).checked_next_power_of_two())
    }

    pub fn vector_alignment(&self, bits: u32) -> Option<u32> {
        find(&self.vectors, bits).or_else(|| bits.max(8).checked_next_power_of_two())
    }

    pub fn pointer(&self, space: u32) -> Option<Pointer> {
        find(&self.pointers, space).or_else(|| find(&self.pointers, 0))
    }
}

fn find<T: Copy>(entries: &[(u32, T)], key: u32) -> Option<T> {
    let entry = entries.iter().rfind(|entry| entry.0 == key)?;
    Some(entry.1)
}
