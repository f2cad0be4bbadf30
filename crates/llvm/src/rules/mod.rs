//! Puts a target's questions to a function, and records the answers for the analysis.

pub(crate) mod asm;
mod attributes;
mod callers;
mod calls;
mod events;
mod loose_barriers;
mod patterns;
mod reach;
mod shuffles;

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use wavelens_core::{Cycles, Facts, Inst, InstKind, Options, Precision, Rule, Scope, Value};
use wavelens_targets::{Arch, CallingConvention, Effect, Intrinsic, Reach, Subtarget, Target};

use self::attributes::AttributeIndex;
pub(crate) use self::attributes::{has as has_attribute, has_uniform_groups};

use self::reach::Extras;

use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::meaning::{Layouts, Runtime, Setting, of_constant, weakest_space};
use crate::module::{Function, Module};
use crate::opcode::Opcode;
use crate::subject::Subject;
use crate::types::{Shape, Type};

/// Fewer are not worth handing to another thread.
const FUNCTIONS_PER_JOB: usize = 1024;

/// A target's rules, prepared for one module. Threads can share them.
pub struct Rules {
    target: Option<Arc<TargetRules>>,
}

pub(crate) struct TargetRules {
    target: Target,
    attributes: AttributeIndex,
    /// Those of the module's types, worked out when a function first needs one.
    pub layouts: OnceLock<Option<Layouts>>,
    /// Likewise worked out on demand.
    pub runtime: OnceLock<Runtime>,
    /// For each of the module's functions.
    intrinsics: Vec<Option<Intrinsic>>,
    /// Likewise, but only at full precision.
    effects: Option<Vec<Option<Effect>>>,
    callers: callers::Callers,
}

/// What the rules say about one function.
pub(crate) struct Classes {
    /// For each value.
    pub rules: Vec<Rule>,
    /// For each instruction.
    pub kinds: Vec<InstKind>,
    /// For the few terminators whose choice of edge has another rule than their value.
    pub branch_rules: FxHashMap<Inst, Rule>,
    pub extras: Extras,
}

impl Rules {
    /// [`Module::target`] gives the target that the module states.
    ///
    /// The rules serve for every scope, so only the precision of `options` counts. Those for
    /// [`Precision::Llvm`] share LLVM's assumptions, so an analysis at another precision panics on
    /// them. The checks and the widest scopes are always at [`Precision::Full`].
    pub fn new(module: &Module<'_>, target: &Target, options: impl Into<Options>) -> Self {
        let options: Options = options.into();
        let is_full = options.precision == Precision::Full;
        // Each of these touches every function's header, which by now has left the cache.
        let functions = || {
            let indices = (0..module.functions.len()).into_par_iter();
            let indices = indices.with_min_len(FUNCTIONS_PER_JOB);
            indices.map(|index| module.function_at(index))
        };
        let attributes = || AttributeIndex::new(module, target, is_full);
        let callees = || {
            let intrinsics = functions().map(|function| {
                (!function.is_definition()).then(|| calls::intrinsic(target, &function.name()))?
            });
            let effects = functions().map(|function| reach::effect(target, function));
            (intrinsics.collect(), is_full.then(|| effects.collect()))
        };
        let (attributes, (intrinsics, effects)) = match module.functions.len() > FUNCTIONS_PER_JOB {
            true => rayon::join(attributes, callees),
            false => (attributes(), callees()),
        };
        let rules = TargetRules {
            target: target.clone(),
            attributes,
            layouts: OnceLock::new(),
            runtime: OnceLock::new(),
            intrinsics,
            effects,
            callers: Default::default(),
        };
        Self {
            target: Some(Arc::new(rules)),
        }
    }

    /// The rules of a CPU, for any module: nothing is a source of divergence.
    pub fn without_target() -> Self {
        Self { target: None }
    }

    pub(crate) fn sees_through_calls(&self) -> bool {
        let target = self.target.as_ref();
        target.is_some_and(|rules| rules.effects.is_some())
    }

    pub(crate) fn is_entry_point(&self, function: Function<'_>) -> bool {
        let target = self.target.as_ref();
        target.is_some_and(|it| it.is_entry_point(function))
    }

    /// The functions that the body of `function` may call, once for each mention.
    pub(crate) fn callees(&self, function: Function<'_>) -> Vec<wavelens_core::Func> {
        match &self.target {
            Some(rules) => rules.callees(function),
            None => crate::program::possible_callees(function.module, function.index(), |_| false)
                .collect(),
        }
    }

    pub(crate) fn may_be_called(&self, function: Function<'_>) -> bool {
        (self.target.as_ref()).is_none_or(|it| it.may_be_called(function))
    }

    /// The target as it is for `function`, a definition in that module.
    pub fn subtarget(&self, function: crate::Function<'_>) -> Option<Subtarget> {
        Some(self.target.as_ref()?.subtarget(function))
    }

    /// Makes a body of that module ready for the analysis.
    pub fn apply<'m>(&self, body: Body<'m>) -> Subject<'m> {
        let full = self.target.as_ref().filter(|_| self.sees_through_calls());
        let setting = full.map(|it| {
            let subtarget = it.subtarget(body.function());
            Setting::new(it.clone(), subtarget)
        });
        let mut classes = Classes {
            rules: Vec::with_capacity(body.num_values()),
            kinds: Vec::with_capacity(body.num_insts()),
            branch_rules: FxHashMap::default(),
            extras: Extras::default(),
        };
        match &self.target {
            Some(rules) => {
                let known = setting.as_ref().map(|it| it.subtarget);
                let subtarget = known.unwrap_or_else(|| rules.subtarget(body.function()));
                rules.classify(&body, subtarget, &mut classes);
            }
            None => {
                let kinds = body.insts.iter().map(|inst| kind_of(inst.opcode));
                classes.kinds.extend(kinds);
                let count = body.function().parameters().len() + body.num_insts();
                classes.rules.resize(count, Rule::Operands);
                classes.extras.reaches = vec![Reach::follows(Scope::Dispatch); count];
            }
        }
        let constants = (classes.rules.len()..body.num_values()).map(Value::new);
        classes.rules.extend(constants.map(|value| {
            match body.phi_constant(value).map(|it| it.kind()) {
                Some(OperandKind::Undefined) => Rule::Undefined,
                _ => Rule::Operands,
            }
        }));
        Subject {
            body,
            classes,
            is_only_for_llvm: self.target.is_some() && !self.sees_through_calls(),
            setting,
            debug: Default::default(),
            needs: Default::default(),
        }
    }
}

impl TargetRules {
    pub(crate) fn convention(&self, function: Function<'_>) -> CallingConvention {
        self.attributes.convention(function)
    }

    /// Whether `function` is a kernel or a shader.
    pub(crate) fn is_entry_point(&self, function: Function<'_>) -> bool {
        use CallingConvention::{AmdKernel, AmdShader, PtxKernel};
        matches!(self.convention(function), AmdKernel | AmdShader | PtxKernel)
    }

    fn subtarget(&self, function: Function<'_>) -> Subtarget {
        let stated = self.stated_subtarget(function);
        match self.effects.is_some() {
            true => self.in_callers_groups(function, stated),
            false => stated,
        }
    }

    /// LLVM's rules take every group to have the required shape, whatever the function says.
    fn stated_subtarget(&self, function: Function<'_>) -> Subtarget {
        let subtarget = self.attributes.subtarget(function, &self.target);
        subtarget.with_partial_groups(|| {
            // Nothing in PTX launches a partial group, so there only a stated "false" counts.
            let by_default = subtarget.arch() != Arch::Nvptx;
            self.effects.is_some() && has_uniform_groups(function).map_or(by_default, |it| !it)
        })
    }

    /// Fills in the parameters and the instructions.
    fn classify(&self, body: &Body<'_>, subtarget: Subtarget, classes: &mut Classes) {
        let classifier = Classifier::new(self, body, subtarget, &());
        let arguments = self.attributes.argument_rules(body.function(), subtarget);
        classes.rules.extend(arguments);
        for id in (0..body.num_insts()).map(Inst::new) {
            let inst = body.instruction(id);
            let (kind, rule) = classifier.classify(inst);
            classes.kinds.push(kind);
            classes.rules.push(rule);
            if inst.opcode() == Opcode::CallBr {
                let rule = classifier.callbr_rule(inst, rule);
                classes.branch_rules.insert(id, rule);
            }
        }
        if self.effects.is_some() {
            classifier.improve(classes);
        }
        if subtarget.is_single_lane() {
            classes.rules.fill(Rule::AlwaysUniform);
            classes.branch_rules.clear();
        }
    }
}

#[inline]
fn kind_of(opcode: Opcode) -> InstKind {
    match opcode {
        Opcode::Phi => InstKind::Phi,
        _ if opcode.is_terminator() => InstKind::Terminator,
        _ if opcode.is_pure() => InstKind::Pure,
        _ => InstKind::Opaque,
    }
}

/// Decides [`Rule::Custom`], which only a masked thread id has: the id cannot make the result
/// divergent, so it takes a divergent mask as well.
pub(crate) fn is_custom_divergent(divergent_operands: &[bool]) -> bool {
    divergent_operands.iter().all(|&is_divergent| is_divergent)
}

/// The rules at work on one function.
pub(crate) struct Classifier<'a> {
    rules: &'a TargetRules,
    body: &'a Body<'a>,
    subtarget: Subtarget,
    /// What the core has found out about the operands, if it is the core that asks.
    facts: &'a dyn Facts,
    /// With whether they are all reducible. Few functions need them.
    cycles: OnceCell<(Cycles<'a>, bool)>,
}

impl<'a> Classifier<'a> {
    pub fn new(
        rules: &'a TargetRules,
        body: &'a Body<'a>,
        subtarget: Subtarget,
        facts: &'a dyn Facts,
    ) -> Self {
        Self {
            rules,
            body,
            subtarget,
            facts,
            cycles: OnceCell::new(),
        }
    }

    fn integer(&self, operand: Operand<'_>) -> Option<u128> {
        crate::meaning::integer(operand, self.facts)
    }

    #[inline]
    fn classify(&self, inst: Instruction<'_>) -> (InstKind, Rule) {
        let opcode = inst.opcode();
        let rule = match opcode {
            Opcode::Call => return self.call(inst),
            // One rule serves for the result and for whether the callee throws.
            Opcode::Invoke => self.unseen_code_rule(inst),
            Opcode::CallBr => self.call(inst).1,
            Opcode::Store | Opcode::Fence if self.is_atomic_source(inst) => Rule::NeverUniform,
            Opcode::Load => (inst.operand(0).and_then(|it| self.memory_of(it)))
                .map_or(Rule::NeverUniform, |space| self.subtarget.load_rule(space)),
            // A thread has its own variable arguments and its own exception.
            Opcode::AtomicRmw
            | Opcode::CmpXchg
            | Opcode::VaArg
            | Opcode::LandingPad
            | Opcode::CatchSwitch => Rule::NeverUniform,
            Opcode::AddrSpaceCast => {
                self.cast_rule(inst.operand(0).map(|it| it.ty()), inst.stated_type())
            }
            Opcode::LShr | Opcode::AShr => self.shift_rule(inst),
            Opcode::And => self.mask_rule(inst),
            Opcode::ExtractValue => self.field_rule(inst),
            _ => Rule::Operands,
        };
        match (kind_of(opcode), rule) {
            (InstKind::Pure, Rule::NeverUniform) => (InstKind::Opaque, rule),
            (kind, _) => (kind, rule),
        }
    }

    fn is_atomic_source(&self, inst: Instruction<'_>) -> bool {
        self.subtarget.are_atomic_stores_divergent()
            && (inst.opcode() == Opcode::Fence || inst.has_keyword("atomic"))
    }

    /// The address space whose rules hold for a load through `pointer`.
    #[inline]
    fn memory_of(&self, pointer: Operand<'_>) -> Option<u32> {
        let space = self.address_space(pointer.ty())?;
        let narrower = || {
            weakest_space(match pointer.value() {
                Some(value) => self.facts.regions(value)?,
                None => of_constant(pointer, self.body.function().module, self.subtarget)?,
            })
        };
        let is_flat = space == 0 && self.rules.effects.is_some();
        is_flat.then(narrower).flatten().or(Some(space))
    }

    fn load_rule(&self, pointer: Type<'_>) -> Rule {
        self.address_space(pointer)
            .map_or(Rule::NeverUniform, |space| self.subtarget.load_rule(space))
    }

    fn cast_rule(&self, from: Option<Type<'_>>, to: Type<'_>) -> Rule {
        if !self.subtarget.has_divergent_casts() {
            return Rule::Operands;
        }
        let from = from.and_then(|from| self.address_space(from));
        let spaces = from.zip(self.address_space(to));
        spaces.map_or(Rule::NeverUniform, |(from, to)| {
            self.subtarget.address_space_cast_rule(from, to)
        })
    }

    /// That of a pointer, or of a vector of pointers.
    fn address_space(&self, ty: Type<'_>) -> Option<u32> {
        // Loads are common, so the usual spelling is not taken apart.
        if let Some([digit @ b'0'..=b'9', b')']) = ty.text().strip_prefix(b"ptr addrspace(") {
            return Some(u32::from(digit - b'0'));
        }
        match self.element_shape(ty) {
            Shape::Pointer(space) => space,
            _ => None,
        }
    }

    /// The shape of a type, or that of its elements if it is a vector.
    fn element_shape<'t>(&'t self, ty: Type<'t>) -> Shape<'t> {
        match self.shape(ty) {
            Shape::Vector(_, element) => self.shape(element),
            shape => shape,
        }
    }

    /// The shape of a type, or of the one that it names.
    fn shape<'t>(&'t self, ty: Type<'t>) -> Shape<'t> {
        match ty.shape() {
            Shape::Named => {
                (self.body.function().module().named_type(ty)).map_or(Shape::Other, Type::shape)
            }
            shape => shape,
        }
    }
}
