//! Compares threads with the strides and the lane sets that are claimed for them.

use wavelens_core::Factor;

use super::arithmetic::{signed, truncate};
use super::{Frame, Machine, those};
use crate::claims::ClaimedStride;
use crate::program::Query;
use crate::{Subject, bits};

impl Machine<'_> {
    /// Each thread steps back from its lane to lane 0, where all must arrive at one number.
    pub(super) fn observe_stride(&mut self, frame: &Frame, value: usize, group: u64) {
        let Some(claimed) = frame.routine.expected.strides.get(&value) else {
            return;
        };
        let (mut strides, mut starts) = ([0; 64], [0; 64]);
        let known = those(group, |thread| {
            let both = self
                .stride_in(frame, claimed, thread)
                .zip(frame.get(value, thread));
            both.is_some_and(|(stride, bits)| {
                let distance = stride.wrapping_mul(self.run.roster.lane(thread) as u64);
                strides[thread] = truncate(stride, claimed.width);
                starts[thread] = truncate(bits.wrapping_sub(distance), claimed.width);
                true
            })
        });
        self.observe(frame.number, Subject::Stride(value), known, |t| starts[t]);
        self.observe(frame.number, Subject::Stride(value), known, |t| strides[t]);
    }

    fn stride_in(&self, frame: &Frame, claimed: &ClaimedStride, thread: usize) -> Option<u64> {
        let number = |&(factor, width): &(Factor, u32)| match factor {
            Factor::Value {
                value, is_signed, ..
            } => {
                let bits = frame.get(value.index(), thread)?;
                Some(if is_signed {
                    signed(bits, width) as u64
                } else {
                    bits
                })
            }
            Factor::GroupSize(axis) => {
                Some((self.run.roster).answer(Query::LocalSize, axis as u64, thread))
            }
            _ => None,
        };
        (claimed.factors.iter()).try_fold(claimed.constant as u64, |product, factor| {
            Some(product.wrapping_mul(number(factor)?))
        })
    }

    /// `group` has come to `block` of the entry.
    pub(super) fn observe_lanes(&mut self, block: usize, group: u64) {
        let (Some(set), roster) = (
            self.program.main().expected.lane_sets.get(block),
            &self.run.roster,
        ) else {
            return;
        };
        let members = those(self.alive, |thread| {
            let subgroup = roster.places[thread].flat / roster.wave;
            set.in_subgroup(subgroup) >> roster.lane(thread) & 1 == 1
        });
        for thread in bits(group) {
            self.observe_alone(
                Subject::OnlyLanes(block),
                thread,
                members >> thread & 1 == 1,
            );
        }
        self.observe(0, Subject::AllLanes(block), members, |t| group >> t & 1);
    }
}
