//! Operations across the lanes of a subgroup, or the threads of a workgroup.
//!
//! A lane is *active* if its thread runs the operation now, and *doubtful* if its thread is not
//! being followed. A result that a doubtful lane could change is unknown.

use super::arithmetic::{binary, truncate};
use super::roster::{Roster, Subgroup};
use super::{Crew, Frame, Machine, those};
use crate::bits;
use crate::program::{Binary, Collective, Direction, Flags, Inst, Op, Register, Shuffle};

/// One subgroup at one operation. Its sets are sets of lanes.
struct Wave<'a> {
    subgroup: &'a Subgroup,
    active: u64,
    doubtful: u64,
    width: u32,
}

impl Machine<'_> {
    pub(super) fn across_lanes(&self, frame: &mut Frame, inst: &Inst, group: u64) {
        let roster = &self.run.roster;
        let lost = match self.launch.crew {
            Crew::First => 0,
            _ => self.lost,
        };
        for subgroup in &roster.subgroups {
            let threads = subgroup.threads & group;
            let wave = Wave {
                subgroup,
                active: lanes_of(roster, threads),
                doubtful: subgroup.absent | lanes_of(roster, subgroup.threads & lost),
                width: inst.width,
            };
            // Most collectives give a lane what they gave the one before, if the mask is the same.
            let mut last = None;
            frame.set_each(inst.result, threads, |frame, thread| {
                let lane = roster.lane(thread);
                match inst.op {
                    Op::Collective(op, operands) => {
                        let second = frame.get(operands[1], thread);
                        let repeats = !matches!(op, Collective::Scan(_) | Collective::Match)
                            && second.is_some_and(|members| members >> lane & 1 == 1);
                        match last {
                            Some((same, result)) if repeats && same == second => result,
                            _ => {
                                let result = wave.collective(frame, op, operands, lane);
                                last = repeats.then_some((second, result));
                                result
                            }
                        }
                    }
                    Op::Shuffle {
                        how,
                        data,
                        selector,
                        fallback,
                    } => match wave.source(frame, how, selector, lane)? {
                        Some(source) => wave.get(frame, data, source),
                        None => frame.get(fallback, thread),
                    },
                    _ => None,
                }
            });
        }
    }

    /// The result is undefined unless the whole workgroup takes part.
    pub(super) fn across_workgroups(
        &self,
        frame: &mut Frame,
        inst: &Inst,
        op: Option<Binary>,
        data: Register,
        mut group: u64,
    ) {
        let roster = &self.run.roster;
        while let Some(first) = bits(group).next() {
            let workgroup = roster.places[first].workgroup;
            let threads = those(group, |t| roster.places[t].workgroup == workgroup);
            let result = match op {
                _ if threads.count_ones() as usize != roster.size(workgroup) => None,
                Some(op) => reduce(op, inst.width, bits(threads).map(|t| frame.get(data, t))),
                None => frame.get(data, first),
            };
            frame.set_each(inst.result, threads, |_, _| result);
            group &= !threads;
        }
    }
}

fn lanes_of(roster: &Roster, threads: u64) -> u64 {
    bits(threads).fold(0, |lanes, thread| lanes | 1 << roster.lane(thread))
}

fn reduce(op: Binary, width: u32, mut values: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    let first = values.next()??;
    values.try_fold(first, |a, b| binary(op, Flags::default(), width, a, b?))
}

impl Wave<'_> {
    /// `None` also if the lane is not active.
    fn get(&self, frame: &Frame, register: Register, lane: usize) -> Option<u64> {
        let Subgroup { threads, lanes, .. } = *self.subgroup;
        (lane < 64 && self.active >> lane & 1 == 1).then_some(())?;
        let thread = threads.trailing_zeros() + (lanes & ((1 << lane) - 1)).count_ones();
        frame.get(register, thread as usize)
    }

    fn collective(
        &self,
        frame: &Frame,
        op: Collective,
        [data, second]: [Register; 2],
        lane: usize,
    ) -> Option<u64> {
        let get = |register, lane| self.get(frame, register, lane);
        let first = || {
            let first = self.active.trailing_zeros();
            (first < self.doubtful.trailing_zeros()).then_some(first as usize)
        };
        // The lanes among `wanted` that the mask names. All of them must give the same mask.
        let members = |wanted: u64| {
            let mask = get(second, lane)?;
            let members = mask & self.active & wanted;
            let is_defined = mask >> lane & 1 == 1
                && mask & self.doubtful & wanted == 0
                && bits(members).all(|member| get(second, member) == Some(mask));
            is_defined.then_some(members)
        };
        let fold = |op, lanes| reduce(op, self.width, bits(lanes).map(|lane| get(data, lane)));
        let ballot = |value: u64| {
            let votes = bits(members(!0)?).try_fold(0, |votes, member| {
                Some(votes | u64::from(get(data, member)? == value) << member)
            });
            Some(truncate(votes?, self.width))
        };
        match op {
            Collective::FirstLane => get(data, first()?),
            Collective::ReadLane => get(data, get(second, first()?)?.try_into().ok()?),
            Collective::Broadcast => {
                let source = get(second, lane)?;
                let agree = bits(self.active).all(|other| get(second, other) == Some(source));
                get(data, source.try_into().ok()?).filter(|_| agree)
            }
            Collective::Ballot => ballot(1),
            Collective::Match => ballot(get(data, lane)?),
            Collective::Reduce(op) => fold(op, members(!0)?),
            Collective::Scan(op) => fold(op, members(u64::MAX >> (63 - lane))?),
        }
    }

    /// The active lane whose data `lane` gets, or `Some(None)` if there is none.
    fn source(
        &self,
        frame: &Frame,
        how: Shuffle,
        selector: Register,
        lane: usize,
    ) -> Option<Option<usize>> {
        let get = |register, lane| self.get(frame, register, lane);
        let source = match how {
            Shuffle::Pull => get(selector, lane).filter(|&source| source < 64)? as usize,
            Shuffle::Push => {
                (self.doubtful == 0).then_some(())?;
                return bits(self.active).try_fold(None, |winner, writer| {
                    let writes = get(selector, writer)? == lane as u64;
                    Some(if writes { Some(writer) } else { winner })
                });
            }
            Shuffle::Segmented(direction, [control, members]) => {
                let (step, control) = (get(selector, lane)?, get(control, lane)?);
                let (own, mask) = (lane % 32, get(members, lane)?);
                let source = within_segment(direction, own as i64, step, control);
                let take_part = mask >> own & mask >> source & 1 == 1
                    && get(members, lane - own + source) == Some(mask);
                take_part.then_some(lane - own + source)?
            }
        };
        let is_active = self.active >> source & 1 == 1;
        (self.doubtful >> source & 1 == 0).then_some(is_active.then_some(source))
    }
}

/// The lane that `shfl` reads. One that would read beyond its bound reads itself.
fn within_segment(direction: Direction, lane: i64, step: u64, control: u64) -> usize {
    let [step, clamp, segment] = [step, control, control >> 8].map(|field| (field % 32) as i64);
    let start = lane & segment;
    let bound = start | clamp & !segment;
    let source = match direction {
        Direction::Index => start | step & !segment,
        Direction::Up => lane - step,
        Direction::Down => lane + step,
        Direction::Butterfly => lane ^ step,
    };
    let is_valid = match direction {
        Direction::Up => source >= bound,
        _ => source <= bound,
    };
    (if is_valid { source } else { lane }) as usize
}
