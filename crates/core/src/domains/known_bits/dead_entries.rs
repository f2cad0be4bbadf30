//! The entries of phis that are best left alone though their edges are dead.
//!
//! An undefined entry counts as a value of its own when the engine looks for copies. So a phi of one
//! value would be worse off with one than with that value on a dead edge.

use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::{Inst, InstKind, Value};

/// Each finds the copies in one more level of loops.
const MAX_SWEEPS: usize = 4;

/// For some phis, the one value that all their entries hold besides the phi itself.
pub(super) struct TrivialPhis(FxHashMap<Value, Value>);

impl TrivialPhis {
    pub fn new(body: &Body) -> Self {
        let (mut this, cfg) = (Self(FxHashMap::default()), &body.flow.cfg);
        let phis = |&block| (body.insts(block)).take_while(|&it| body.kind(it) == InstKind::Phi);
        let mut open: Vec<_> = cfg.search.preorder.iter().flat_map(phis).collect();
        for _ in 0..MAX_SWEEPS {
            let count = open.len();
            open.retain(|&phi| {
                let output = body.outputs(phi)[0];
                let mut values = this
                    .entries(body, phi)
                    .map(|it| it.0)
                    .filter(|&it| it != output);
                let only = values.next().filter(|&first| values.all(|it| it == first));
                drop(values);
                this.0.extend(only.map(|it| (output, it)));
                only.is_none()
            });
            if open.len() == count {
                break;
            }
        }
        this
    }

    /// A phi maps to what was no copy when it was found, so each sweep adds a step or so.
    pub fn original(&self, value: Value) -> Value {
        let chain = std::iter::successors(Some(value), |it| self.0.get(it).copied());
        chain.take(2 * MAX_SWEEPS).last().unwrap_or(value)
    }

    /// The originals of the entries of `phi` from reachable blocks, each with its block.
    fn entries(&self, body: &Body, phi: Inst) -> impl Iterator<Item = (Value, u32)> {
        let entries = body.operands(phi).iter().zip(body.incoming(phi));
        let reached = entries.filter(|it| body.flow.cfg.is_reachable(*it.1));
        reached.map(|(&value, &block)| (self.original(value), block))
    }

    /// The originals of `phi` itself and of what comes from a block that `is_live`, in order.
    pub fn held_by(&self, body: &Body, phi: Inst, is_live: impl Fn(u32) -> bool) -> Vec<Value> {
        let live = self
            .entries(body, phi)
            .filter(|it| is_live(it.1))
            .map(|it| it.0);
        let mut held: Vec<_> = live.chain([self.original(body.outputs(phi)[0])]).collect();
        held.sort_unstable();
        held
    }
}
