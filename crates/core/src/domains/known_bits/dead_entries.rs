//! The entries of phis that are best left alone though their edges are dead.
//!
//! An undefined entry counts as a value of its own when the engine looks for copies. So a phi of one
//! value would be worse off with one than with that value on a dead edge.

use crate::body::Body;
use crate::graph::Copies;
use crate::{Inst, InstKind, Value};

/// Those that the engine would find if all edges were live.
pub(super) fn copies(body: &Body) -> Copies {
    let phis = |&block| (body.insts(block)).take_while(|&it| body.kind(it) == InstKind::Phi);
    let phis = body.flow.cfg.search.preorder.0[1..].iter().flat_map(phis);
    let phis = phis.map(|phi| (body.outputs(phi)[0], entries(body, phi).map(|it| it.0)));
    Copies::new(body.num_values() as usize, phis)
}

/// The entries of `phi` from reachable blocks, each with its block.
fn entries(body: &Body, phi: Inst) -> impl Iterator<Item = (Value, u32)> {
    let entries = body.operands(phi).iter().zip(body.incoming(phi));
    let reached = entries.filter(|it| body.flow.cfg.is_reachable(*it.1));
    reached.map(|(&value, &block)| (value, block))
}

/// The originals of `phi` itself and of what comes from a block that `is_live`, in order.
pub(super) fn held_by(
    body: &Body,
    copies: &Copies,
    phi: Inst,
    is_live: impl Fn(u32) -> bool,
) -> Vec<Value> {
    let live = entries(body, phi).filter(|it| is_live(it.1)).map(|it| it.0);
    let held = live.chain([body.outputs(phi)[0]]);
    let mut held: Vec<_> = held.map(|it| copies.original(it)).collect();
    held.sort_unstable();
    held
}
