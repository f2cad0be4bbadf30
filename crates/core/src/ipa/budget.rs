//! Which functions are inlined, under one budget for the program.
//!
//! Calls of calls can multiply a program without bounds. So a function is inlined only if it stays
//! below a threshold with all that is inlined in it, and the threshold is halved until the whole
//! program fits. Accessors and other small functions, which gain the most, are the last to go.

use rustc_hash::FxHashMap;

use super::References;
use crate::Func;
use crate::body::Body;

/// All the bodies that are analysed may have this many instructions, and so many more for each one
/// of the program's own.
const FREE_INSTS: usize = 1 << 20;
const GROWTH: usize = 4;

pub(super) struct Budget {
    /// For each function, its instructions with all that is inlined in it.
    sizes: FxHashMap<Func, usize>,
    /// For each function, how often it is named other than by a call that could be inlined.
    other_mentions: Vec<isize>,
    threshold: usize,
}

impl Budget {
    pub fn new(references: &References, bodies: &FxHashMap<Func, Body>) -> Self {
        let order = references.groups.iter().flatten();
        let order = order.filter_map(|id| Some((*id, bodies.get(id)?)));
        let order: Vec<_> = order.collect();
        let limit = FREE_INSTS + GROWTH * order.iter().map(|it| it.1.insts.len()).sum::<usize>();
        let mut other_mentions = vec![0; references.declarations.len()];
        (references.named.pairs()).for_each(|it| other_mentions[it.1 as usize] += 1);
        let calls = order.iter().flat_map(|it| &it.1.interface.calls);
        calls.for_each(|it| other_mentions[it.callee.index()] -= 1);
        let mut budget = Self {
            other_mentions,
            sizes: FxHashMap::default(),
            threshold: FREE_INSTS,
        };
        while budget.measure(references, &order) > limit {
            budget.threshold /= 2;
        }
        let threshold = budget.threshold;
        log::debug!("inlining functions of fewer than {threshold} instructions");
        budget
    }

    /// Finds the sizes under the threshold, and adds up those that are analysed by themselves.
    fn measure(&mut self, references: &References, callees_first: &[(Func, &Body)]) -> usize {
        let mut total = 0_usize;
        for &(id, body) in callees_first {
            let callees = body.interface.calls.iter();
            let inlined = callees.filter_map(|it| self.inlined_size(references, it.callee));
            let size = inlined.fold(body.insts.len(), usize::saturating_add);
            self.sizes.insert(id, size);
            if !references.declarations[id.0].is_private
                || !references.is_referenced[id.0]
                || !body.is_inlinable()
                || self.other_mentions[id.index()] > 0
                || self.inlined_size(references, id).is_none()
            {
                total = total.saturating_add(size);
            }
        }
        total
    }

    /// What `function` grows to.
    pub fn size(&self, function: Func) -> usize {
        self.sizes.get(&function).copied().unwrap_or(0)
    }

    /// What a call of `function` grows to, if it is to be inlined. A kernel's rules speak only of
    /// what the host passes, so it never is.
    pub fn inlined_size(&self, references: &References, function: Func) -> Option<usize> {
        let declaration = references.declarations[function.0];
        let is_fit = declaration.is_final
            && !declaration.is_entry_point
            && !references.is_recursive[function.0];
        (self.sizes.get(&function).copied()).filter(|&size| is_fit && size < self.threshold)
    }
}
