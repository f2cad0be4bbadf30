//! The inputs of a run.

use fastrand::Rng;

use super::arithmetic::truncate;
use super::memory::{BUFFERS, LOCAL, PRIVATE, SMALL_SPACING, SPACING};
use super::roster::Roster;
use crate::device::Device;
use crate::mix;
use crate::program::{Argument, ArgumentKind, Program};

/// Shapes for a function that requires none: whole waves and not, in rows that fill them and not.
const SHAPES: &[[usize; 3]] = &[
    [64, 1, 1],
    [256, 1, 1],
    [1024, 1, 1],
    [100, 1, 1],
    [48, 3, 1],
    [96, 2, 2],
    [16, 16, 1],
    [5, 3, 7],
    [2, 2, 32],
    [1, 1, 70],
    [35, 1, 1],
    [7, 1, 1],
    [3, 2, 2],
];

/// The inputs of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Decides the arguments and what memory holds.
    pub seed: u64,
    /// How many threads run at most, from 1 to 64.
    pub threads: usize,
    /// The workgroup's size along each axis.
    pub shape: [usize; 3],
    /// After this many blocks, the threads that are running are given up.
    pub max_steps: usize,
    pub(crate) crew: Crew,
    /// Whether inputs are picked to suit what the function does with them.
    pub(crate) is_guided: bool,
    /// Whether each thread draws bits of its own for each `undef`, `poison` and fresh stack slot.
    pub(crate) draws_undefs: bool,
    /// Whether global ids may start above 0, as OpenCL allows.
    pub(crate) has_global_offset: bool,
    /// Whether threads [overtake each other](super::overtaking).
    pub(crate) overtakes: bool,
    /// Whether the run lists its reads and writes.
    pub(crate) notes_touches: bool,
}

/// Which threads of a launch run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Crew {
    /// The first of one workgroup, as if there were no others.
    First,
    /// Whole subgroups, so that cross-lane operations have all their operands.
    Subgroups,
    /// A few threads on both sides of the borders of quads, half waves, subgroups and workgroups.
    Borders,
}

impl Launch {
    /// A workgroup that is a row of `threads` threads.
    pub fn new(seed: u64, threads: usize, max_steps: usize) -> Self {
        let threads = threads.clamp(1, 64);
        Self {
            seed,
            threads,
            shape: [threads, 1, 1],
            max_steps,
            crew: Crew::First,
            is_guided: false,
            draws_undefs: false,
            has_global_offset: true,
            overtakes: false,
            notes_touches: false,
        }
    }

    /// Several workgroups, of some shape that `device` allows.
    pub(crate) fn of_grid(self, crew: Crew, device: &Device) -> Self {
        let allowed = SHAPES.iter().filter(|shape| {
            let size = shape.iter().product();
            device.group_sizes.contains(&size)
        });
        let mut shapes: Vec<_> = allowed.copied().collect();
        let most = *device.group_sizes.end();
        shapes.push([most, 1, 1]);
        if most.is_multiple_of(4) {
            shapes.push([most / 4, 2, 2]);
        }
        let any = shapes[Rng::with_seed(self.seed).usize(..shapes.len())];
        Self {
            shape: device.required_shape.unwrap_or(any),
            crew,
            ..self
        }
    }

    /// What `thread` gets for the entry's argument register number `index`.
    pub(crate) fn argument(
        &self,
        program: &Program,
        roster: &Roster,
        index: usize,
        thread: usize,
    ) -> Option<u64> {
        let argument = &program.main().arguments[index];
        let noise = mix(self.seed, index as u64);
        let sharers = match argument.is_shared {
            true if program.device.is_kernel => None,
            true => Some(roster.subgroup_number(thread)).filter(|&number| number > 0),
            false => Some(thread),
        };
        let own = sharers.map_or(noise, |sharers| mix(noise, sharers as u64));
        let offset = sharers.map_or(0, |_| own % 64 * 16);
        let near = (index as u64 % 1000 + 1) * SMALL_SPACING + offset;
        match argument.kind {
            ArgumentKind::Bits(_) | ArgumentKind::Float(_) if self.is_guided => {
                guided(argument, noise, own)
            }
            ArgumentKind::Float(format) => Some(truncate(own, format.width())),
            ArgumentKind::Bits(width) => {
                let bits = match noise >> 62 {
                    // A bound that some wave is likely to straddle.
                    1 if self.crew != Crew::First => own % 512,
                    0 | 1 => own % 8,
                    _ => own,
                };
                Some(truncate(bits, width))
            }
            ArgumentKind::Pointer => Some(BUFFERS + (index as u64 + 1) * SPACING + offset),
            ArgumentKind::PrivatePointer => Some(PRIVATE + near),
            ArgumentKind::LocalPointer => Some(LOCAL + near),
            ArgumentKind::Unsupported => None,
        }
    }
}

/// A number that is likely to take a thread far into the function. `noise`, which all threads
/// share, picks its kind.
fn guided(argument: &Argument, noise: u64, own: u64) -> Option<u64> {
    let (choice, hints) = (noise >> 60, &argument.hints);
    let hint = (hints.compared_with).get(own as usize % hints.compared_with.len().max(1));
    Some(match (&argument.kind, hint) {
        (&ArgumentKind::Float(format), Some(&bits)) if choice < 6 => {
            let step = [0.0, 0.0, -0.5, 0.5][(own >> 32) as usize % 4];
            let number = format.decode(bits);
            format.encode(number + step * number.abs().max(1.0))
        }
        (&ArgumentKind::Float(format), _) => format.draw(own),
        (&ArgumentKind::Bits(width), hint) => {
            let bits = match hint {
                // Beyond the ids of all threads that run.
                _ if hints.bounds_an_id && choice < 14 => 8192 + own % 64,
                Some(&bits) if choice < 8 => bits,
                Some(&bits) if choice < 10 => bits.wrapping_add(1),
                Some(&bits) if choice < 11 => bits.wrapping_sub(1),
                _ if choice < 15 => 1 + own % 8,
                _ => own,
            };
            truncate(bits, width)
        }
        _ => return None,
    })
}
