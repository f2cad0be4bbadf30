//! A function and its additions, laid out for the search for chains.

use super::rewrite::{Additions, Derivation};
use super::view::View;
use super::{Context, Refinement, Taken};
use crate::explain::{Flat, Node, Shown, Way};
use crate::table::NONE;
use crate::{Cause, Function, Inst, Origin, Precision, Role, Rule, Scope, Topic, Value};

impl Refinement {
    /// Like [`Self::assuming`], but it remembers what it sees through.
    pub fn with_trail<F: Function>(
        function: &F,
        precision: Precision,
        assumed: &[(Value, Scope)],
    ) -> Self {
        let meanings = function.meanings().filter(|_| precision == Precision::Full);
        let context = meanings.and_then(|it| Context::new(function, it, Taken(None)));
        Self(
            context
                .and_then(|it| it.rewrite(true, assumed))
                .map(Box::new),
        )
    }

    /// What [`Self::analyze`] would analyse. `rules` is `original` with the rules of `scope`.
    pub fn flatten<'a>(
        &self,
        original: &impl Function,
        rules: &'a impl Function,
        scope: Scope,
    ) -> Flat<'a> {
        let Some(additions) = &self.0 else {
            return Flat::new(rules, rules);
        };
        let view = View {
            function: rules,
            additions,
            scope,
        };
        let mut flat = Flat::new(&view, rules);
        describe(&mut flat, additions, &|inst| {
            let is_slot = original.meanings().map(|it| it.role(inst)) == Some(Role::Slot);
            let output = original.outputs(inst).next()?;
            Some(match is_slot {
                true => Topic::Contents(output),
                false => Topic::Value(output),
            })
        });
        flat
    }
}

/// Says how each added value is shown. `defined` gives what an original instruction defines.
fn describe(flat: &mut Flat<'_>, additions: &Additions, defined: &dyn Fn(Inst) -> Option<Topic>) {
    let trail = additions.trail.as_ref().expect("it was made with a trail");
    for (derivation, value) in additions.values.iter().zip(additions.first_value..) {
        flat.shown[value] = Shown::default();
        match *derivation {
            Derivation::PieceOfInput(input) => flat.ways.push(Way {
                from: Node::Value(input),
                to: Node::Value(Value(value)),
            }),
            Derivation::SharedIn(scope) => {
                let origin = scope.map_or(Origin::Load, Origin::Scope);
                flat.added_sources.push((Value(value), origin));
            }
            Derivation::Fixed(Rule::NeverUniform) => {
                flat.added_sources.push((Value(value), Origin::Limit));
            }
            _ => {}
        }
    }
    for (added, inst) in additions.insts.iter().zip(additions.first_inst..) {
        let (output, origin) = (added.output, added.origin);
        if flat.outputs(Inst(inst)).next().is_none() {
            continue;
        }
        let written = trail
            .stores
            .get(&origin)
            .map(|&(slot, _)| Topic::Contents(slot));
        let topic = written.or_else(|| defined(origin));
        let is_memory = matches!(topic, Some(Topic::Contents(_)));
        flat.shown[output.0] = Shown {
            topic,
            inst: Some(match trail.writers.get(&output) {
                Some(&writer) => writer,
                None if is_memory && written.is_none() => flat.first_original(Inst(inst)),
                None => origin,
            }),
            cause: Cause::Operand,
            is_quiet: is_memory,
        };
        for slot in flat.slots(Inst(inst)) {
            let via = trail.routes.get(&(output, flat.operand(slot)));
            if let Some(&hop) = via.filter(|&&hop| hop != NONE) {
                flat.feeds[slot] = Node::Hop(hop);
            }
        }
    }
    for (hop, index) in trail.hops.iter().zip(0..) {
        flat.shown.push(Shown {
            topic: Some(hop.topic),
            inst: Some(hop.inst),
            cause: hop.cause,
            is_quiet: false,
        });
        flat.ways.push(Way {
            from: match hop.previous {
                NONE => Node::Value(hop.carrier),
                previous => Node::Hop(previous),
            },
            to: Node::Hop(index),
        });
    }
}
