//! Scalar replacement of aggregates: the contents of slots, and the components of vectors and
//! structures, become plain values and phis. The engine then treats them like any others.
//! `docs/internals/values.md` gives the rules.

mod addresses;
mod components;
mod contents;
mod demand;
mod parts;
mod placement;
mod rewrite;
mod slots;
mod trail;

use components::Components;
use contents::Contents;
use demand::Need;
pub(crate) use parts::{Part, Parts};
pub(crate) use rewrite::{Additions, Cursor, Rewrite};
use slots::Slots;
pub(crate) use trail::Trail;

use super::PointsTo;
use crate::body::{BodyRef, Op};

/// The most parts in which a value is kept.
const MAX_PARTS: usize = 64;

/// What the rewriting reads.
pub(crate) struct Input<'a> {
    pub body: BodyRef<'a>,
    pub points_to: &'a PointsTo,
    /// The reachable blocks. What a block dominates comes right after it, if there are slots.
    pub order: Vec<u32>,
}

impl<'a> Input<'a> {
    pub fn new(body: BodyRef<'a>, points_to: &'a PointsTo) -> Self {
        let order = body.flow.forward_order(points_to.has_slots());
        Self {
            body,
            points_to,
            order,
        }
    }
}

/// The rewriting so far, and the parts of the body's values. Nothing if no value is worth taking
/// apart.
pub(crate) fn split(input: &Input<'_>, leaves_trail: bool) -> Option<(Rewrite, Parts)> {
    let body = input.body.body;
    if body.roles.is_empty() {
        return None;
    }
    let slots = Slots::new(input);
    let needs = demand::needs(input, &slots)?;
    let (mut rewrite, mut parts) = (Rewrite::new(body, leaves_trail), Parts::new(body));
    let has_slots = input.points_to.has_slots();
    let mut contents = has_slots.then(|| Contents::new(input, &slots, &mut rewrite, &mut parts));
    let mut components = Components::new(input);
    for &block in &input.order {
        if let Some(contents) = &mut contents {
            contents.enter(block);
        }
        for inst in body.insts(block) {
            let mut at = Cursor::after(inst, block, body.kind(inst));
            if let Some(contents) = &mut contents {
                contents.visit(inst, &mut at, &mut rewrite, &mut parts);
            }
            if let Op::Move = body.op(inst) {
                parts.pass_on(&mut rewrite, body, inst);
            } else if !body.is_original(inst) && parts.merge_copies(input, &mut rewrite, inst) {
                continue;
            } else if needs[inst.0] != Need::Nothing {
                components.visit(inst, needs[inst.0], &mut rewrite, &mut parts);
            }
        }
        if let Some(contents) = &mut contents {
            contents.leave(block, &mut rewrite, &mut parts);
        }
    }
    components.finish(&mut rewrite, &mut parts);
    if let Some(contents) = contents {
        contents.finish(&mut rewrite, &parts);
    }
    Some((rewrite, parts))
}
