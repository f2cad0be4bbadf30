//! The values that may be undefined, in whole or in part, in some of the threads.

use rustc_hash::FxHashMap;

use crate::body::{Body, BodyRef, Clients, Lowering, Op, Single};
use crate::memory::PointsTo;
use crate::memory::sroa::{self, Additions, Input};
use crate::support::{Lists, Table};
use crate::{
    Access, Block, Copying, Func, Function, Inst, InstKind, Origin, Precision, Role, Rule, Scope,
    Source, Value,
};

/// The values of one function that may be undefined, or be computed from such a value.
///
/// A uniform value among them is equal only in the threads in which it is defined, so a back end
/// must not read it from an arbitrary lane. Any other uniform value has the same bits in all lanes.
///
/// ```
/// use wavelens_core::{Precision, UndefinedValues, Value, analyze};
/// use wavelens_llvm::{Module, Rules, Target};
///
/// let module = Module::parse(
///     "define amdgpu_kernel void @kernel(i32 %n, i1 %c) {
///        %maybe = select i1 %c, i32 %n, i32 poison
///        %frozen = freeze i32 %maybe
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let function = rules.apply(module.function("kernel").unwrap().body()?);
///
/// let [n, maybe, frozen] = [0, 2, 3].map(Value::new);
/// let (verdicts, undefined) = (analyze(&function, Precision::Full), UndefinedValues::new(&function));
/// assert!(!verdicts.is_divergent(n) && !undefined.contains(n));
/// assert!(!verdicts.is_divergent(maybe) && undefined.contains(maybe));
/// assert!(verdicts.is_divergent(frozen));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct UndefinedValues(Table<bool>);

impl UndefinedValues {
    /// Looks at `function` by itself, through its stack slots and the components of its values.
    pub fn new(function: &impl Function) -> Self {
        let scope = [scope_of_sources(function)];
        let body = Lowering::new(Precision::Full, &scope).function(Func(0), function);
        Self::of_body(body, &Single(function), scope[0])
    }

    fn of_body(mut body: Body, clients: &dyn Clients, scope: Scope) -> Self {
        let points_to = PointsTo::new(body.with_clients(clients));
        let split = sroa::split(&Input::new(body.with_clients(clients), &points_to), false);
        let additions = split.map(|it| it.0.apply(&mut body)).unwrap_or_default();
        let mut flow = Flow::new(body.with_clients(clients), &additions, scope);
        // With its callers or callees in view, what such a load or copy reads may turn out uniform
        // where it is defined.
        let loads = body.all_insts().filter(|it| {
            let op = body.op(body.insts[it.0].origin);
            matches!(op, Op::Access(Access::Load { .. } | Access::Copy { .. }))
        });
        let loaded = loads.filter_map(|it| body.output(it));
        let is_source = |it: &Value| body.rules[it.0].within(scope) == Rule::NeverUniform;
        flow.sources.extend(loaded.filter(is_source));
        let mut undefined = flow.propagate();
        (flow.frozen.iter()).for_each(|it| undefined[it.0] = false);
        Self(undefined)
    }

    /// Whether `value` may be undefined.
    pub fn contains(&self, value: Value) -> bool {
        self.0[value.0]
    }
}

/// The scope whose rules show what belongs to one thread, such as its private memory and its id.
/// In groups of one thread everything is uniform, so only those of the dispatch do.
fn scope_of_sources(function: &impl Function) -> Scope {
    let insts = (0..function.num_blocks()).flat_map(|it| function.insts(Block::new(it)));
    let mut outputs = insts.flat_map(|it| function.outputs(it));
    match outputs.all(|it| function.rule_within(it, Scope::Subgroup) == Rule::AlwaysUniform) {
        true => Scope::Dispatch,
        false => Scope::Subgroup,
    }
}

/// Makes a source of each freeze whose operand may be undefined, since each thread may pick other
/// bits.
pub(crate) fn mark_freezes(body: &mut Body, clients: &dyn Clients, additions: &mut Additions) {
    if body.freezes.is_empty() {
        return;
    }
    let flow = Flow::new(body.with_clients(clients), additions, Scope::Subgroup);
    let undefined = flow.propagate();
    for value in flow.frozen.into_iter().filter(|it| undefined[it.0]) {
        body.rules[value.0] = body.rules[value.0].replace_operands(Rule::NeverUniform);
        additions.sources.push((value, Origin::Freeze));
    }
}

/// Where undefined values start, and which values take in which.
struct Flow {
    num_values: u32,
    sources: Vec<Value>,
    /// From an operand to an output.
    edges: Vec<(u32, u32)>,
    /// What the freezes and their lanes define.
    frozen: Vec<Value>,
    /// All the values that may be poison in only some threads, with those computed from them.
    partly_poison: Vec<Value>,
    /// What loads from memory other than slots define.
    loads: Vec<Value>,
}

impl Flow {
    /// The rules within `scope` say which values are a thread's own.
    fn new(body: BodyRef<'_>, additions: &Additions, scope: Scope) -> Self {
        let mut is_own_source = own_sources(body);
        let mut flow = Self {
            num_values: body.num_values(),
            sources: additions.undefined.clone(),
            edges: Vec::new(),
            frozen: Vec::new(),

            partly_poison: Vec::new(),
            loads: Vec::new(),
        };
        let is_replaced = |it: &Value| additions.is_replaced(*it);
        // The lanes of an operation leave out its constant operands.
        let has_undefined_constant = |inst: Inst| {
            body.role(inst) == Role::Lanewise
                && body.outputs(inst).iter().any(|it| is_own_source[it.0])
        };
        let mut passed = Vec::new();
        for inst in body.all_insts() {
            let (is_added, origin) = (additions.is_added(inst), body.insts[inst.0].origin);
            let outputs = body.outputs(inst).iter();
            for &output in outputs.filter(|it| is_added || !is_replaced(it)) {
                (flow.edges).extend(body.operands(inst).iter().map(|it| (it.0, output.0)));
                if is_added && has_undefined_constant(origin) {
                    flow.sources.push(output);
                }
                // A slot's phi has its block's first instruction for an origin.
                if body.kind(inst) != InstKind::Phi && body.freezes.binary_search(&origin).is_ok() {
                    flow.frozen.push(output);
                }
                passed.extend(matches!(body.op(inst), Op::Move).then_some(output));
                (flow.loads).extend(
                    matches!(body.op(inst), Op::Access(Access::Load { .. })).then_some(output),
                );
            }
        }
        flow.add_partly_poison(body, scope);
        // What crosses an inlined call is as defined as what it is a copy of.
        passed.iter().for_each(|it| is_own_source[it.0] = false);
        let values = (0..body.num_values()).map(Value);
        (flow.sources).extend(values.filter(|it| is_own_source[it.0] && !is_replaced(it)));
        flow
    }

    /// Of uniform operands an operation makes poison in all threads or in none. And only an operation on an
    /// id makes a uniform value of divergent operands, so poison matters once it has met an id.
    fn add_partly_poison(&mut self, body: BodyRef<'_>, scope: Scope) {
        let values = 0..self.num_values;
        let sources = values.filter(|&it| body.rules[it].within(scope) == Rule::NeverUniform);
        let insts = body.all_insts();
        let ids = insts.filter(|&it| body.op(it).is_thread_id());
        let ids = ids.filter_map(|it| Some(body.output(it)?.0));
        let users = Lists::group(self.num_values, self.edges.iter().copied());
        let is_from_id = users.reached_from(sources.chain(ids));
        let is_flagged = |&inst: &Inst| {
            body.is_original(inst) && body.ask(inst).is_some_and(|it| it.0.may_make_poison(it.1))
        };
        let flagged = body.all_insts().filter(is_flagged);
        // Poison does not pass a load, since a poison address is undefined behaviour.
        let is_poison = self.spread(
            &users,
            flagged.filter_map(|it| body.output(it)),
            &self.loads,
        );
        let values = (0..self.num_values).filter(|&it| is_from_id[it] && is_poison[it]);
        self.partly_poison.extend(values.map(Value));
    }

    fn propagate(&self) -> Table<bool> {
        let users = Lists::group(self.num_values, self.edges.iter().copied());
        let mut undefined = self.spread(&users, self.sources.iter().copied(), &[]);
        (self.partly_poison.iter()).for_each(|it| undefined[it.0] = true);
        undefined
    }

    /// Follows operands only, since a branch on an undefined value has undefined behaviour. What a
    /// freeze defines is marked as its operand is, but passes nothing on.
    fn spread(
        &self,
        users: &Lists,
        sources: impl Iterator<Item = Value>,
        barred: &[Value],
    ) -> Table<bool> {
        let mut passes_on = Table::filled(self.num_values, true);
        (self.frozen.iter()).for_each(|it| passes_on[it.0] = false);
        let mut undefined = Table::filled(self.num_values, false);
        barred.iter().for_each(|it| undefined[it.0] = true);
        let mut pending: Vec<_> = sources.map(|it| it.0).collect();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut undefined[value], true) && passes_on[value] {
                pending.extend(&users[value]);
            }
        }
        barred.iter().for_each(|it| undefined[it.0] = false);
        undefined
    }
}

/// For each value, whether it may be undefined though its operands are not.
fn own_sources(body: BodyRef<'_>) -> Table<bool> {
    let is_undefined = |value: u32| {
        let stated = body.stated(Value(value));
        body.rules[value].0.contains(&Rule::Undefined)
            || matches!(stated, Some(Source::Undefined | Source::PartlyUndefined))
    };
    let mut is_source: Table<_> = (0..body.num_values()).map(is_undefined).collect();
    let mut stated = FxHashMap::default();
    for frame in &body.body.frames.list {
        let meanings = body.meanings_of(frame);
        let ask = || meanings.map_or_else(Vec::new, |it| it.undefined_values());
        for &value in stated.entry(frame.function).or_insert_with(ask).iter() {
            is_source[frame.value(value).0] = true;
        }
    }
    // What a shuffle reads from an inactive lane is undefined.
    let shuffles = body.exchanges.iter().filter(|(_, it)| match it.copying {
        Copying::Always => true,
        copying => copying == Copying::WhenTogether && it.one_source_within.is_none(),
    });
    (shuffles.flat_map(|it| body.outputs(it.0))).for_each(|it| is_source[it.0] = true);
    is_source
}
