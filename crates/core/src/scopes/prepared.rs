//! A body with all the refinements that hold in every run of the engine.

use super::events::Events;
use crate::Scope::{Dispatch, Quad, Subgroup, Workgroup};
use crate::body::{Body, Clients, Lowering, Op};
use crate::domains::known_bits::{self, LiveEdges};
use crate::domains::patterns::{self, Lemma};
use crate::domains::scalars::{self, Scalars};
use crate::domains::{affine, undefined};
use crate::memory::PointsTo;
use crate::memory::sroa::{self, Additions, Input, Parts, Rewrite};
use crate::support::NONE;
use crate::{Access, Copying, Inst, Options, Precision, Scope, Source, Value};

/// What is asked of a [`Prepared`] body.
#[derive(Clone, Copy)]
pub(crate) struct Purpose<'a> {
    pub precision: Precision,
    /// The quad, if it is among them, comes right after the subgroup.
    pub scopes: &'a [Scope],
    /// Whether to remember the stores and loads that are seen through.
    pub explains: bool,
    /// See [`affine::Wishes`].
    pub is_for_checks: bool,
    pub wants_strides: bool,
    pub keeps_scalars: bool,
}

impl Purpose<'static> {
    pub const EVERY_SCOPE: Self = Self {
        precision: Precision::Full,
        scopes: &[Subgroup, Quad, Workgroup, Dispatch],
        explains: false,
        is_for_checks: false,
        wants_strides: false,
        keeps_scalars: false,
    };

    pub const STRIDES: Self = Self {
        wants_strides: true,
        ..Self::EVERY_SCOPE
    };

    pub const EXPLAIN_EVERY_SCOPE: Self = Self {
        explains: true,
        ..Self::EVERY_SCOPE
    };

    pub const CHECKS: Self = Self {
        is_for_checks: true,
        keeps_scalars: true,
        ..Self::EXPLAIN_EVERY_SCOPE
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
            is_for_checks: false,
            wants_strides: false,
            keeps_scalars: false,
        }
    }
}

impl<'a> Purpose<'a> {
    /// An explanation names the narrower scope in which a source is uniform, so it reads all rules.
    pub fn lowering(self) -> Lowering<'a> {
        let scopes = match self.scopes {
            _ if self.explains => Scope::ALL,
            // The rules of the subgroup say which freezes are sources, within any scope.
            [Workgroup] => &[Subgroup, Workgroup],
            [Dispatch] => &[Subgroup, Dispatch],
            scopes => scopes,
        };
        Lowering::new(self.precision, scopes)
    }
}

pub(crate) struct Prepared {
    pub body: Body,
    pub precision: Precision,
    pub points_to: PointsTo,
    pub additions: Additions,
    pub live: LiveEdges,
    pub affine: affine::Findings,
    /// Empty unless the [purpose](Purpose::keeps_scalars) keeps them.
    pub scalars: Scalars,
    pub(super) lemmas: Vec<Lemma>,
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

    /// The clients' instructions that a thread can get to.
    pub fn live_originals(&self) -> impl Iterator<Item = Inst> {
        (self.body.all_insts()).filter(|&it| self.body.is_original(it) && self.is_live(it))
    }

    /// Whether `inst` is what gives `output` its bits. A mere copy needs none.
    pub fn defines(&self, inst: Inst, output: Value) -> bool {
        let is_added = self.additions.is_added(inst);
        let is_own = self.body.frames.of_value(output).is_none() && is_added;
        self.scalars.original(output) == output
            && self.scalars.constant(Source::Value(output)).is_none()
            && (is_own || is_added == self.additions.is_replaced(output))
    }

    /// Whether the host chooses the input `value`: a parameter, or a part of one that is passed by value.
    pub fn is_argument(&self, value: Value) -> bool {
        match self.body.frames.of_value(value) {
            Some(_) => self.body.interface.parameters.contains(&Some(value)),
            None => self.additions.arguments.contains(&value),
        }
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
        let (mut scalars, mut affine, mut lemmas) = Default::default();
        if !body.roles.is_empty() {
            let input = Input::new(body.with_clients(clients), &points_to);
            let mut split = sroa::split(&input, purpose.explains);
            if scalars::is_worthwhile(&input) || purpose.keeps_scalars {
                let blank = || (Rewrite::new(&body, purpose.explains), Parts::new(&body));
                let (rewrite, parts) = split.get_or_insert_with(blank);
                let mut own = Scalars::new(&input, (rewrite, parts), purpose.wants_strides);
                let is_from_id = scalars::depends_on_ids(&input, rewrite);
                live = known_bits::refine((&input, parts), &mut own, purpose.scopes, rewrite);
                let Purpose {
                    scopes,
                    is_for_checks,
                    wants_strides,
                    ..
                } = purpose;
                let wishes = affine::Wishes {
                    scopes,
                    is_for_checks,
                    wants_strides,
                };
                affine = affine::refine(&input, (&own, &is_from_id), wishes, rewrite);
                if !is_called {
                    lemmas = patterns::find(
                        (input.body, &own, &live),
                        &is_from_id,
                        is_for_checks,
                        rewrite,
                    );
                }
                if purpose.keeps_scalars {
                    rewrite.keep();
                    scalars = own;
                }
            }
            additions = split.map(|it| it.0.apply(&mut body)).unwrap_or_default();
        }
        undefined::mark_freezes(&mut body, clients, &mut additions);
        live.apply(&mut body);
        if body.layout.has_one_subgroup() {
            widen_to_workgroup(&mut body, &mut lemmas);
        }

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
            affine,
            scalars,
            lemmas,
            events: Events::default(),
        };
        if purpose.precision == Precision::Full {
            this.events = Events::new(&this, clients, purpose.scopes);
        }
        this
    }
}

/// What the lanes of a subgroup agree on is uniform in a workgroup that has no other.
fn widen_to_workgroup(body: &mut Body, lemmas: &mut Vec<Lemma>) {
    // Without a lane operation, the number of lanes may be only an upper bound.
    let is_exact = |inst| {
        body.lane_operations
            .binary_search_by_key(&inst, |it| it.0)
            .is_ok()
    };
    for (inst, exchange) in &mut body.exchanges {
        if exchange.one_source_within == Some(Subgroup) && is_exact(*inst) {
            exchange.one_source_within = Some(Workgroup);
        }
    }
    lemmas.retain(|it| it.scope == Subgroup);
    let wider: Vec<_> = lemmas
        .iter()
        .map(|it| Lemma {
            scope: Workgroup,
            ..it.clone()
        })
        .collect();
    lemmas.extend(wider);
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
