//! A body with all the refinements that hold in every run of the engine.

use super::events::Events;
use crate::Scope::{Dispatch, Quad, Subgroup, Workgroup};
use crate::body::{Body, Clients, Lowering, Op};
use crate::domains::known_bits::{self, LiveEdges};
use crate::domains::undefined;
use crate::memory::PointsTo;
use crate::memory::sroa::{self, Additions, Input, Parts, Rewrite};
use crate::support::NONE;
use crate::{Access, Copying, Inst, Options, Precision, Scope};

/// What is asked of a [`Prepared`] body.
#[derive(Clone, Copy)]
pub(crate) struct Purpose<'a> {
    pub precision: Precision,
    /// The quad, if it is among them, comes right after the subgroup.
    pub scopes: &'a [Scope],
    /// Whether to remember the stores and loads that are seen through.
    pub explains: bool,
}

impl Purpose<'static> {
    pub const EVERY_SCOPE: Self = Self {
        precision: Precision::Full,
        scopes: &[Dispatch, Workgroup, Subgroup, Quad],
        explains: false,
    };

    pub const EXPLAIN_EVERY_SCOPE: Self = Self {
        explains: true,
        ..Self::EVERY_SCOPE
    };

    pub fn of(options: Options, explains: bool) -> Self {
        Self {
            precision: options.precision,
            scopes: match options.scope {
                Quad => &[Subgroup, Quad],
                Subgroup => &[Subgroup],
                Workgroup => &[Workgroup],
                Dispatch => &[Dispatch],
            },
            explains,
        }
    }
}

impl<'a> Purpose<'a> {
    /// An explanation names the narrower scope in which a source is uniform, so it reads all rules.
    pub fn lowering(self) -> Lowering<'a> {
        match self.explains {
            true => Lowering::new(self.precision, Scope::ALL),
            false => Lowering::new(self.precision, self.scopes),
        }
    }
}

pub(crate) struct Prepared {
    pub body: Body,
    pub precision: Precision,
    pub points_to: PointsTo,
    pub additions: Additions,
    pub live: LiveEdges,
    pub(super) events: Events,
}

impl Prepared {
    /// For a body in which nothing is inlined.
    pub fn alone(body: Body, clients: &dyn Clients, purpose: Purpose<'_>, is_called: bool) -> Self {
        let points_to = PointsTo::new(body.with_clients(clients));
        Self::new((body, points_to), clients, purpose, is_called)
    }

    /// Whether a thread can get to `inst`.
    pub fn is_live(&self, inst: Inst) -> bool {
        let block = self.body.block_of(inst);
        block != NONE && self.body.flow.cfg.is_reachable(block) && self.live.is_live(block)
    }

    /// `is_called` says that threads may enter it from another function.
    pub fn new(
        (mut body, points_to): (Body, PointsTo),
        clients: &dyn Clients,
        purpose: Purpose<'_>,
        is_called: bool,
    ) -> Self {
        apply_facts(&mut body, clients, &points_to);
        let (mut additions, mut live) = (Additions::default(), LiveEdges::default());
        if !body.roles.is_empty() {
            let input = Input::new(body.with_clients(clients), &points_to);
            let mut split = sroa::split(&input, purpose.explains);
            if known_bits::is_worthwhile(&input) {
                let blank = || (Rewrite::new(&body, purpose.explains), Parts::new(&body));
                let (rewrite, parts) = split.get_or_insert_with(blank);
                live = known_bits::refine(&input, purpose.scopes, rewrite, parts);
            }
            additions = split.map(|it| it.0.apply(&mut body)).unwrap_or_default();
        }
        undefined::mark_freezes(&mut body, clients, &mut additions);
        live.apply(&mut body);
        // A caller may have left some lanes of the subgroup out.
        let own_insts = body.frames.own().insts.clone();
        for (inst, exchange) in &mut body.exchanges {
            if exchange.copying == Copying::WhenTogether
                && (is_called || !own_insts.contains(&inst.0))
            {
                exchange.copying = Copying::Never;
            }
        }
        let mut this = Self {
            body,
            precision: purpose.precision,
            points_to,
            additions,
            live,
            events: Events::default(),
        };
        if purpose.precision == Precision::Full {
            this.events = Events::new(&this, clients, purpose.scopes);
        }
        this
    }
}

/// Takes in what the clients make of the constants and regions that their operands turn out to be.
fn apply_facts(body: &mut Body, clients: &dyn Clients, points_to: &PointsTo) {
    let mut exchanges = Vec::new();
    for inst in std::mem::take(&mut body.refinable) {
        let Some((meanings, own, frame)) = body.with_clients(clients).ask(inst) else {
            continue;
        };
        let refined = meanings.refine(own, &points_to.within(body.with_clients(clients), frame));
        exchanges.extend(refined.exchange.map(|it| (inst, it)));
        if let Op::Access(Access::Copy { shared_in, .. }) = &mut body.ops[inst.index()] {
            *shared_in = refined.follows_within.max(*shared_in);
        } else if let Some(output) = body.output(inst) {
            body.rules[output.0] = body.rules[output.0].or_follows_within(refined.follows_within);
        }
    }
    // Both hold, so an instruction may have two.
    if !exchanges.is_empty() {
        body.exchanges.append(&mut exchanges);
        body.exchanges.sort_by_key(|it| it.0);
    }
}
