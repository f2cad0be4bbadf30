//! How each value of a refined body is shown in a chain.
//!
//! The nodes of the search are the values, and after them the *hops*: the stores, loads and shuffles
//! that SROA sees through.

use crate::body::Body;
use crate::memory::sroa::Trail;
use crate::scopes::Prepared;
use crate::support::{Lists, NONE, Table};
use crate::{Cause, Inst, InstKind, Topic, Value};

/// The step that a node makes.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub topic: Option<Topic>,
    /// One of a client's.
    pub inst: Option<Inst>,
    /// What it is called when data flows there.
    pub cause: Cause,
    /// Whether it makes a step only if a branch is to blame.
    pub is_quiet: bool,
}

impl Shown {
    pub fn at(topic: Topic, inst: Inst, cause: Cause) -> Self {
        Self {
            topic: Some(topic),
            inst: Some(inst),
            cause,
            is_quiet: false,
        }
    }
}

/// They hold within every scope.
pub(super) struct Annotations {
    /// For each node.
    pub shown: Table<Shown>,
    /// For each node, the hops that it leads to.
    pub ways: Lists,
    /// For each operand, the node that it comes from, and its instruction.
    pub feeds: Table<u32>,
    pub users: Table<Inst>,
}

impl Annotations {
    pub fn new(prepared: &Prepared) -> Self {
        let (body, additions, no_trail) = (&prepared.body, &prepared.additions, Trail::default());
        let trail = additions.trail.as_deref().unwrap_or(&no_trail);
        let input = |value: Value| Shown {
            topic: body.frames.of_value(value).map(|_| Topic::Value(value)),
            inst: None,
            cause: Cause::Operand,
            is_quiet: false,
        };
        let mut shown: Table<_> = (0..body.num_values()).map(Value).map(input).collect();
        let mut feeds: Table<_> = body.operands.iter().map(|it| it.0).collect();
        let mut users = Table::filled(feeds.count(), Inst(0));
        for inst in body.all_insts() {
            let slots = body.insts[inst.0].operands.clone();
            slots.clone().for_each(|slot| users[slot] = inst);
            for &output in body.outputs(inst) {
                let is_added = additions.is_added(inst);
                if !is_added || body.frames.of_value(output).is_none() {
                    shown[output.0] = show(prepared, trail, inst, output);
                }
                for slot in slots.clone().filter(|_| is_added) {
                    let via = trail.routes.get(&(output, body.operands[slot]));
                    if let Some(&hop) = via.filter(|&&hop| hop != NONE) {
                        feeds[slot] = body.num_values() + hop;
                    } else if let Some(address) =
                        passed_address(body, trail, inst, body.operands[slot])
                    {
                        feeds[slot] = address.0;
                    }
                }
            }
        }
        let node = |hop| body.num_values() + hop;
        let hops = || trail.hops.iter();
        shown.extend(hops().map(|it| Shown::at(it.topic, body.original(it.inst), it.cause)));
        let ways = hops().zip(0..).map(|(hop, number)| match hop.previous {
            NONE => {
                let address = passed_address(body, trail, hop.inst, hop.carrier);
                (address.unwrap_or(hop.carrier).0, node(number))
            }
            previous => (node(previous), node(number)),
        });
        let mut ways: Vec<_> = ways.collect();
        let mut this = Self {
            ways: Lists::default(),
            shown,
            feeds,
            users,
        };
        super::shortcuts::spell_out(prepared, &mut this, &mut ways);
        this.ways = Lists::group(this.shown.count(), ways.into_iter());
        this
    }
}

/// The parameter or the result of an inlined call, if `inst` reads `logical` in its place.
fn passed_address(body: &Body, trail: &Trail, inst: Inst, logical: Value) -> Option<Value> {
    let mut operands = body.operands(body.insts[inst.0].origin).iter().copied();
    operands.find(|it| trail.passed_addresses.get(it) == Some(&logical))
}

/// The instruction that passes an argument or a result of an inlined call, if `inst` is that or was
/// added for it.
fn crossing_behind(prepared: &Prepared, inst: Inst) -> Option<Inst> {
    let body = &prepared.body;
    let own = match prepared.additions.is_added(inst) {
        true => body.insts[inst.0].origin,
        false => inst,
    };
    let passes = !body.operands(own).is_empty() && !body.outputs(own).is_empty();
    // A slot's phi belongs to its block, whatever instruction that starts with.
    let is_slot_phi = body.kind(inst) == InstKind::Phi && body.kind(own) != InstKind::Phi;
    (passes && !is_slot_phi && !body.is_original(own)).then_some(own)
}

/// The step at the call, if `inst` passes an argument to one that is inlined.
pub(super) fn argument(prepared: &Prepared, inst: Inst) -> Option<(Topic, Inst, Cause)> {
    let (body, own) = (&prepared.body, crossing_behind(prepared, inst)?);
    // A piece that is cut from the parameter has passed the call already.
    let is_inside = body.operands(inst).contains(&body.outputs(own)[0]);
    let steps = body.crossing(own);
    (steps.len() > 1 && !is_inside).then(|| steps[0])
}

fn show(prepared: &Prepared, trail: &Trail, inst: Inst, output: Value) -> Shown {
    let (body, origin) = (&prepared.body, prepared.body.insts[inst.0].origin);
    let in_memory = |topic, inst| Shown {
        is_quiet: true,
        ..Shown::at(topic, body.original(inst), Cause::Operand)
    };
    // A slice of what is frozen is a source itself, and its chain must start somewhere.
    if trail.slices.contains(&output) && body.freezes.binary_search(&origin).is_err() {
        return Shown {
            topic: None,
            ..in_memory(Topic::ForeignContents, inst)
        };
    }
    if let Some(&slot) = trail.slot_phis.get(&output) {
        let writer = trail.writers.get(&output).copied();
        return in_memory(Topic::Contents(slot), writer.unwrap_or(origin));
    }
    if let Some(&(topic, _)) = trail.stores.get(&origin)
        && prepared.additions.is_added(inst)
    {
        return in_memory(topic, origin);
    }
    if let Some((topic, at, cause)) =
        crossing_behind(prepared, inst).and_then(|it| body.crossing(it).pop())
    {
        return Shown::at(topic, body.original(at), cause);
    }
    Shown {
        topic: defined_by(body, inst, output).map(Topic::Value),
        inst: Some(body.original(inst)),
        cause: Cause::Operand,
        is_quiet: false,
    }
}

/// The client's value that `output` of `inst` is, or is a part of.
fn defined_by(body: &Body, inst: Inst, output: Value) -> Option<Value> {
    let origin = body.insts[inst.0].origin;
    let mut whole = [Some(output), body.output(origin)].into_iter().flatten();
    whole.find(|&it| body.frames.of_value(it).is_some())
}
