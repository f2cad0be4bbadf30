//! The strides that the verdicts bear out, in the numbers of the client's functions.

use rustc_hash::FxHashMap;

use super::Prepared;
use crate::{Factor, Stride, Uniformity, Value};

/// Those of one function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strides(FxHashMap<Value, Stride>);

impl Strides {
    /// For each frame of `unit`, given the verdicts within a subgroup.
    pub fn of_frames(unit: &Prepared, verdicts: &Uniformity<'_>) -> Vec<Self> {
        let frames = &unit.body.frames.list;
        let mut all = vec![Self::default(); frames.len()];
        for candidate in unit
            .affine
            .strides
            .iter()
            .filter(|it| !verdicts.is_divergent(it.condition))
        {
            let number = frames.partition_point(|it| it.values.start <= candidate.value.0) - 1;
            let (frame, mut stride) = (&frames[number], candidate.stride.clone());
            let renumber = |factor: &mut Factor| match factor {
                Factor::Value { value, .. } => {
                    frame.client_value(*value).map(|it| *value = it).is_some()
                }
                Factor::GroupSize(_) => true,
            };
            if stride.factors.iter_mut().all(renumber) {
                all[number]
                    .0
                    .extend(frame.client_value(candidate.value).map(|it| (it, stride)));
            }
        }
        all
    }

    pub fn get(&self, value: Value) -> Option<&Stride> {
        self.0.get(&value)
    }

    /// Keeps those that `other`, another call of the function, has too.
    pub fn intersect(&mut self, other: &Self) {
        self.0
            .retain(|value, stride| other.get(*value) == Some(stride));
    }
}
