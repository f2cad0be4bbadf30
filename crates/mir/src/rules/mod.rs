//! Puts the target's questions to a function, and records the answers for the analysis.
//! `docs/compilers/machine-ir.md` gives the arguments.

mod classes;
mod masks;
mod memory;

use rustc_hash::FxHashSet;
use wavelens_core::text::Span;
use wavelens_core::{
    Inst, InstKind, Options, Precision, Rule, Scope, SyntaxError, UndefinedValues, Value,
};
use wavelens_targets::machine::{Effect, PhysicalRegister, RegisterFile, Role};
use wavelens_targets::{Behavior, FunctionAttributes, Subtarget, Target};

use self::masks::Masks;
use self::memory::PointerSpaces;
use crate::body::{Body, InstData, OperandKind};
use crate::listing::Spelling;
use crate::module::Module;
use crate::read::Cursor;
use crate::subject::{Model, ModelInst, Subject};

/// AMDGPU's rules, prepared for one file. Threads can share them.
pub struct Rules {
    target: Target,
    ir: Option<wavelens_llvm::Rules>,
    is_full: bool,
    is_within_wave: bool,
}

impl Rules {
    /// `target` gives the processor and its features. Analyse with the same `options`.
    ///
    /// The rules speak of one wave. Over a wider scope everything is divergent.
    pub fn new(module: &Module<'_>, target: &Target, options: impl Into<Options>) -> Self {
        let options: Options = options.into();
        let for_ir = |ir| wavelens_llvm::Rules::new(ir, target, options);
        Self {
            target: target.clone(),
            ir: module.ir.as_ref().map(for_ir),
            is_full: options.precision != Precision::Llvm,
            is_within_wave: options.scope <= Scope::Subgroup,
        }
    }

    /// Fails if these rules can say nothing of `body`. LLVM's take any class at its word.
    pub(crate) fn require_fit(&self, body: &Body<'_>) -> Result<(), SyntaxError> {
        match self.is_full {
            true => classes::require_final_classes(body),
            false => Ok(()),
        }
    }

    /// Makes a function of that file ready for the analysis. At full precision, everything is
    /// divergent in one whose register classes are not final. As a program's, it is an error.
    pub fn apply<'m>(&self, body: Body<'m>, spelling: Spelling) -> Subject<'m> {
        let stated = self.ir.as_ref().zip(body.ir);
        let subtarget = stated
            .and_then(|(rules, function)| rules.subtarget(function))
            .unwrap_or_else(|| self.target.for_function(&FunctionAttributes::default()));
        let tokens = self.is_full.then(|| tokens(&body));
        let mut classifier = Classifier {
            rules: self,
            body: &body,
            subtarget,
            spelling,
            masks: Masks::new(&body),
            tokens: tokens.unwrap_or_default(),
            pointers: PointerSpaces::default(),
            model: Model {
                rules: vec![Rule::Operands; body.registers.len()],
                insts: Vec::with_capacity(body.insts.len()),
                values: Vec::with_capacity(body.operands.len()),
                ..Model::default()
            },
        };
        (0..body.insts.len()).for_each(|index| classifier.add_inst(index));
        classifier.add_bit_insts();
        if !self.is_full {
            classifier.forget_undefined_entries();
        }
        let mut model = classifier.model;
        model.arrange(&body);
        if !self.is_within_wave || self.require_fit(&body).is_err() {
            model.overrule(Rule::NeverUniform);
        } else if self.is_full && subtarget.is_single_lane() {
            model.overrule(Rule::AlwaysUniform);
        }
        let mut subject = Subject {
            body,
            model,
            spelling,
            is_only_for_llvm: !self.is_full,
        };
        if self.is_full && !subtarget.is_single_lane() {
            mark_divergent_freezes(&mut subject);
        }
        subject
    }
}

fn tokens(body: &Body<'_>) -> FxHashSet<u32> {
    let defines_one = |inst: &&InstData| {
        let name = inst.name.of(body.text);
        name == b"CONVERGENCECTRL_ANCHOR" || name == b"CONVERGENCECTRL_LOOP"
    };
    let insts = body.insts.iter();
    let results = insts.filter(defines_one).flat_map(|it| body.defs(it));
    let registers = results.filter_map(|it| match it.kind {
        OperandKind::Virtual(register) => Some(register),
        _ => None,
    });
    registers.collect()
}

/// Each lane may freeze something undefined to other bits, unless they share a scalar register.
fn mark_divergent_freezes(subject: &mut Subject<'_>) {
    let body = &subject.body;
    let is_freeze = |&index: &usize| body.insts[index].name.of(body.text) == b"G_FREEZE";
    let freezes: Vec<_> = (0..body.insts.len()).filter(is_freeze).collect();
    if freezes.is_empty() {
        return;
    }
    let (undefined, model) = (UndefinedValues::new(subject), &mut subject.model);
    for index in freezes {
        for &output in model.insts[index].outputs.of(&model.values) {
            let rule = &mut model.rules[output.index()];
            if *rule == Rule::Operands && undefined.contains(output) {
                *rule = Rule::NeverUniform;
            }
        }
    }
}

/// The rules at work on one function.
struct Classifier<'a> {
    rules: &'a Rules,
    body: &'a Body<'a>,
    subtarget: Subtarget,
    spelling: Spelling,
    masks: Masks,
    /// The registers with a convergence token on which lanes can disagree. Only at full precision.
    tokens: FxHashSet<u32>,
    pointers: PointerSpaces,
    model: Model,
}

/// What kinds of register an instruction reads.
#[derive(Clone, Copy, Default)]
struct Reads {
    virtual_vector: bool,
    physical_vector: bool,
    physical: bool,
}

/// What an instruction's opcode and operands say, before the files of its results are considered.
#[derive(Clone, Copy)]
struct Verdict {
    rule: Rule,
    is_pure: bool,
    /// Whether the second result is a mask that the whole wave shares.
    has_shared_mask: bool,
}

impl Classifier<'_> {
    fn add_inst(&mut self, index: usize) {
        let (body, start) = (self.body, self.model.values.len());
        let inst = &body.insts[index];
        let mut reads = Reads::default();
        if inst.opcode.role != Role::Note {
            reads = self.push_registers_read(inst);
        }
        let mut verdict = self.verdict(inst, reads);
        if verdict.rule != Rule::NeverUniform && self.push_bits_read(index, start) {
            verdict.is_pure = false;
            if verdict.rule == Rule::AlwaysUniform {
                verdict.rule = Rule::Operands;
            }
        }
        let operands = Span::new(start, self.model.values.len());
        for (position, result) in body.defs(inst).enumerate() {
            let output = match result.kind {
                OperandKind::Virtual(register) if inst.opcode.role != Role::Note => {
                    let is_shared = body.registers[register as usize].file == RegisterFile::Scalar
                        || (verdict.has_shared_mask && position == 1);
                    // Which lane's operand ends up in it depends on which lanes are active.
                    verdict.is_pure &= !is_shared || !self.reads_per_lane_value(inst);
                    self.model.rules[register as usize] = match verdict.rule {
                        rule if rule == Rule::Undefined || !is_shared => rule,
                        _ => Rule::AlwaysUniform,
                    };
                    Value::new(register as usize)
                }
                OperandKind::Physical(_) if self.spelling == Spelling::Debug => {
                    let mut name = Cursor::new(body.text, result.text);
                    self.model.add_value(Rule::AlwaysUniform, name.name())
                }
                _ => continue,
            };
            self.model.values.push(output);
        }
        let kind = match inst.opcode.role {
            Role::Phi => InstKind::Phi,
            _ if inst.opcode.is_terminator() => InstKind::Terminator,
            _ if verdict.is_pure => InstKind::Pure,
            _ => InstKind::Opaque,
        };
        self.model.insts.push(ModelInst {
            origin: index as u32,
            kind,
            branch_rule: verdict.rule,
            operands,
            outputs: Span::new(operands.end as usize, self.model.values.len()),
        });
    }

    #[inline]
    fn push_registers_read(&mut self, inst: &InstData) -> Reads {
        let mut reads = Reads::default();
        for operand in self.body.uses(inst) {
            let is_read = !operand.flags.is_undef;
            match operand.kind {
                OperandKind::Virtual(register) => {
                    let file = self.body.registers[register as usize].file;
                    reads.virtual_vector |=
                        is_read && matches!(file, RegisterFile::Vector | RegisterFile::LaneMask);
                    self.model.values.push(Value::new(register as usize));
                }
                OperandKind::Physical(register) => {
                    reads.physical = true;
                    reads.physical_vector |= register == PhysicalRegister::Vector
                        && (is_read || inst.opcode.effect == Effect::Copy);
                }
                _ => {}
            }
        }
        reads
    }

    fn reads_per_lane_value(&self, inst: &InstData) -> bool {
        let mut registers = self.body.uses(inst).filter_map(|it| self.body.register(it));
        registers.any(|register| register.file != RegisterFile::Scalar)
    }

    fn verdict(&mut self, inst: &InstData, reads: Reads) -> Verdict {
        let opcode = inst.opcode;
        let mut verdict = Verdict {
            rule: Rule::Operands,
            is_pure: [Effect::Pure, Effect::Copy, Effect::Undefined].contains(&opcode.effect),
            has_shared_mask: false,
        };
        verdict.rule = match opcode.effect {
            Effect::Pure | Effect::Operands => Rule::Operands,
            Effect::AlwaysUniform => Rule::AlwaysUniform,
            Effect::Undefined => Rule::Undefined,
            Effect::Copy if !reads.physical_vector && self.copies_physical(inst) => {
                Rule::AlwaysUniform
            }
            Effect::Copy => Rule::Operands,
            Effect::Load => self.load_rule(inst),
            Effect::AddressSpaceCast => self.cast_rule(inst),
            Effect::Intrinsic => self.intrinsic_rule(inst, &mut verdict),
            _ => Rule::NeverUniform,
        };
        // While lanes are switched off by hand, a result keeps an operand's value in those lanes.
        let trusts_vectors =
            !opcode.distrusts_vectors || (self.rules.is_full && !self.masks.sets_exec_by_hand);
        if verdict.rule == Rule::Operands
            && (reads.physical_vector || (reads.virtual_vector && !trusts_vectors))
        {
            verdict.rule = Rule::NeverUniform;
        }
        // Lanes run it together only if they agree on its token, which is one of its operands.
        if verdict.rule == Rule::AlwaysUniform && self.is_under_a_token(inst) {
            verdict.rule = Rule::Operands;
        }
        if self.rules.is_full && inst.name.of(self.body.text) == b"CONVERGENCECTRL_ANCHOR" {
            verdict.rule = Rule::NeverUniform;
        }
        verdict.is_pure &= !reads.physical && verdict.rule != Rule::NeverUniform;
        verdict
    }

    fn is_under_a_token(&self, inst: &InstData) -> bool {
        let mut uses = self.body.uses(inst);
        !self.tokens.is_empty()
            && uses
                .any(|it| matches!(it.kind, OperandKind::Virtual(it) if self.tokens.contains(&it)))
    }

    fn copies_physical(&self, copy: &InstData) -> bool {
        let source = self.body.uses(copy).next();
        source.is_some_and(|source| matches!(source.kind, OperandKind::Physical(_)))
    }

    fn intrinsic_rule(&mut self, inst: &InstData, verdict: &mut Verdict) -> Rule {
        let name = self.body.uses(inst).find_map(|operand| {
            let text = operand.text.of(self.body.text);
            let inside = text.strip_prefix(b"intrinsic(@")?;
            str::from_utf8(inside.strip_suffix(b")")?).ok()
        });
        let Some(intrinsic) = name.and_then(|name| self.rules.target.intrinsic(name)) else {
            return Rule::NeverUniform;
        };
        let effect = || self.rules.target.effect(name?);
        if self.rules.is_full && effect().is_some_and(|it| it.reads_inactive_lanes()) {
            return Rule::NeverUniform;
        }
        verdict.is_pure = intrinsic.is_pure();
        verdict.has_shared_mask =
            self.rules.is_full && intrinsic.behavior() == Behavior::FlagAndMask;
        match intrinsic.behavior() {
            Behavior::Load => self.load_rule(inst),
            Behavior::AddressSpaceCast => self.cast_rule(inst),
            // LLVM looks at the work-group's shape only in LLVM IR.
            Behavior::WorkitemId(_) if !self.rules.is_full => Rule::NeverUniform,
            _ => self.subtarget.intrinsic_rule(intrinsic),
        }
    }

    /// LLVM overlooks the undefined entries of a `G_PHI`, but not those of a `PHI`.
    fn forget_undefined_entries(&mut self) {
        let (rules, values) = (&mut self.model.rules, &self.model.values);
        for (inst, model) in self.body.insts.iter().zip(&self.model.insts) {
            let is_selected_phi = inst.opcode.role == Role::Phi && !inst.opcode.is_generic;
            if is_selected_phi && model.branch_rule == Rule::Operands {
                if rules[model.outputs.of(values)[0].index()] == Rule::AlwaysUniform {
                    continue;
                }
                for entry in model.operands.of(values) {
                    if rules[entry.index()] == Rule::Undefined {
                        rules[entry.index()] = Rule::Operands;
                    }
                }
            }
        }
    }
}

impl Model {
    /// Adds a value that is no virtual register.
    fn add_value(&mut self, rule: Rule, physical_name: Span) -> Value {
        self.physical_names.push(physical_name);
        self.rules.push(rule);
        Value::new(self.rules.len() - 1)
    }

    /// Gives every value and branch the same rule.
    fn overrule(&mut self, rule: Rule) {
        self.rules.fill(rule);
        let insts = self.insts.iter_mut();
        insts.for_each(|inst| inst.branch_rule = rule);
    }

    /// Fills the blocks, with each added instruction right after its origin.
    fn arrange(&mut self, body: &Body<'_>) {
        let added = self.insts.iter().enumerate().skip(body.insts.len());
        let mut added: Vec<_> = added.map(|(index, inst)| (inst.origin, index)).collect();
        added.sort_unstable();
        let mut added = added.into_iter().peekable();
        self.order.reserve(self.insts.len());
        for block in &body.blocks {
            let start = self.order.len();
            for index in block.insts.range() {
                self.order.push(Inst::new(index));
                while let Some((_, own)) = added.next_if(|it| it.0 as usize == index) {
                    self.order.push(Inst::new(own));
                }
            }
            self.blocks.push(Span::new(start, self.order.len()));
        }
    }
}
