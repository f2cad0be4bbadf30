//! The groups that a function runs in, and the integers that place a thread in them.

use bstr::ByteSlice;
use wavelens_core::{Access, BuiltIn, Geometry};
use wavelens_targets::Arch;

use super::arithmetic::sizes;
use super::{Reader, bits};
use crate::body::{Instruction, Operand};
use crate::language::Language;
use crate::module::{Function, Module};
use crate::name::decimal;
use crate::opcode::Opcode;
use crate::rules::{TargetRules, has_uniform_groups};

/// How many casts, offsets and choices may lie between a load and the intrinsic that gives its base.
const MAX_STEPS: u32 = 4;

/// What a whole module says of its launches.
pub(crate) struct Runtime {
    /// Whether any of its kernels may run in partial groups.
    has_partial_groups: bool,
    /// Whether it has kernels, in a language that compiles the functions of other files as it does these.
    has_own_kernels: bool,
    is_hsa: bool,
    code_object_version: Option<u64>,
}

impl Runtime {
    fn new(module: &Module<'_>, rules: &TargetRules, arch: Arch) -> Self {
        let kernels = || module.functions().filter(|&it| rules.is_entry_point(it));
        let flags = module.metadata_tuple(b"!llvm.module.flags");
        let version = |flag: &bstr::BStr| match module.metadata_tuple(flag)?[..] {
            [_, key, value] if key.ends_with(b"_code_object_version\"") => {
                decimal(value.strip_prefix(b"i32 ")?)
            }
            _ => None,
        };
        Self {
            has_partial_groups: kernels().any(|it| states_partial_groups(it, arch)),
            has_own_kernels: kernels().next().is_some() && module.language() == Language::Other,
            is_hsa: module.triple.of(module.text).contains_str("amdhsa"),
            code_object_version: flags.into_iter().flatten().find_map(version),
        }
    }
}

/// Nothing in PTX launches a partial group, so there only a stated "false" counts.
fn states_partial_groups(function: Function<'_>, arch: Arch) -> bool {
    has_uniform_groups(function).map_or(arch != Arch::Nvptx, |it| !it)
}

impl<'a> Reader<'a> {
    fn runtime(self) -> &'a Runtime {
        let (module, rules) = (self.body.function().module, &self.setting.rules);
        (rules.runtime).get_or_init(|| Runtime::new(module, rules, self.setting.subtarget.arch()))
    }

    /// Whether it runs only in launches of its own.
    fn is_only_launched(self) -> bool {
        let (function, rules) = (self.body.function(), &self.setting.rules);
        rules.is_entry_point(function) && !rules.may_be_called(function)
    }

    fn required_sizes(self) -> Option<[u32; 3]> {
        let (attributes, subtarget) = (self.body.function().attributes(), self.setting.subtarget);
        let required = (subtarget.arch() == Arch::Nvptx).then(|| attributes.string("nvvm.reqntid"));
        subtarget.group_shape(required.flatten().and_then(|it| sizes(&it)))
    }

    fn may_be_partial(self) -> bool {
        let (function, subtarget) = (self.body.function(), self.setting.subtarget);
        if self.required_sizes().is_some() {
            return subtarget.has_partial_groups();
        }
        // Clang states it only on HIP's kernels, and not on what they call.
        let inherits = self.runtime().has_own_kernels
            && !self.setting.rules.is_entry_point(function)
            && has_uniform_groups(function).is_none();
        (!inherits && states_partial_groups(function, subtarget.arch()))
            || (self.runtime().has_partial_groups && !self.is_only_launched())
    }

    /// The most threads that the function's launch bounds allow.
    fn launch_bound(self) -> Option<u32> {
        let attributes = self
            .is_only_launched()
            .then(|| self.body.function().attributes())?;
        match self.setting.subtarget.arch() {
            Arch::Nvptx => (sizes(&attributes.string("nvvm.maxntid")?)?.into_iter())
                .try_fold(1, u32::checked_mul),
            _ => {
                let range = attributes.string("amdgpu-flat-work-group-size")?;
                Some(sizes(range.split_once_str(",")?.1)?[0])
            }
        }
    }

    pub(super) fn geometry(self) -> Geometry {
        let (subtarget, required) = (self.setting.subtarget, self.required_sizes());
        let most = subtarget.max_threads(required);
        let bound = required.is_none().then(|| self.launch_bound()).flatten();
        let mut geometry = Geometry::default();
        geometry.lanes = Some(subtarget.wave_size());
        geometry.required = required.map(Into::into).unwrap_or_default();
        geometry.describes_sharing = self.has_workgroups();
        // OpenCL's kernels are built for whatever device is there.
        geometry.is_in_step = !subtarget.may_have_independent_lanes()
            && self.body.function().module.language() != Language::OpenCl;
        geometry.may_be_partial = self.may_be_partial();
        geometry.max_threads = Some(bound.map_or(most, |it| it.min(most)));
        geometry
    }

    pub(super) fn built_in(self, inst: Instruction<'_>) -> Option<BuiltIn> {
        // Most instructions are ruled out here, before any name is read.
        match (inst.opcode(), &**inst.stated_type().text()) {
            (Opcode::Call, b"i32" | b"i64") => self.called_built_in(inst),
            (Opcode::Load, b"i16") => self.loaded_built_in(inst, 2),
            (Opcode::Load, b"i32") => self.loaded_built_in(inst, 4),
            _ => None,
        }
    }

    fn called_built_in(self, call: Instruction<'_>) -> Option<BuiltIn> {
        let subtarget = self.setting.subtarget;
        match call.arguments().len() {
            0 | 1 => {}
            2 => return self.counts_lanes_below(call).then_some(BuiltIn::Lane),
            _ => return None,
        }
        let axis = call.arguments().next().and_then(bits);
        let callee = self.known_callee(call)?;
        subtarget.built_in(callee.symbol()?, axis, || !self.may_be_partial())
    }

    /// `mbcnt.lo` counts the bits of a mask that lie below the lane among the first 32, and
    /// `mbcnt.hi` among the others. Each adds its second argument.
    fn counts_lanes_below(self, call: Instruction<'_>) -> bool {
        fn addend<'b>(call: Instruction<'b>, name: &str) -> Option<Operand<'b>> {
            let is_full = call.opcode() == Opcode::Call && bits(call.operand(1)?)? == 0xFFFF_FFFF;
            (is_full && *call.declared_callee()? == *name.as_bytes()).then(|| call.operand(2))?
        }
        let counts_low = |call| addend(call, "llvm.amdgcn.mbcnt.lo").and_then(bits) == Some(0);
        let subtarget = self.setting.subtarget;
        let lanes = (subtarget.exact_wave_size()).filter(|_| subtarget.arch() == Arch::Amdgcn);
        lanes.is_some_and(|lanes| match addend(call, "llvm.amdgcn.mbcnt.hi") {
            Some(low) => self.definition(low).is_some_and(counts_low),
            None => lanes == 32 && counts_low(call),
        })
    }

    fn definition(self, operand: Operand<'_>) -> Option<Instruction<'a>> {
        let inst = self.body.defining_inst(operand.value()?)?;
        Some(self.body.instruction(inst))
    }

    fn loaded_built_in(self, load: Instruction<'_>, bytes: u32) -> Option<BuiltIn> {
        let address = load.operand(0)?;
        let is_constant = super::memory::address_space(address.ty()) == Some(4);
        (is_constant && self.setting.subtarget.arch() == Arch::Amdgcn).then_some(())?;
        let built_in = self.built_in_at(address, 0, bytes, MAX_STEPS)?;
        (self.runtime().is_hsa && !self.may_be_partial()).then_some(built_in)
    }

    fn built_in_at(self, base: Operand<'_>, at: i64, bytes: u32, steps: u32) -> Option<BuiltIn> {
        let (inst, steps) = (self.definition(base)?, steps.checked_sub(1)?);
        let behind = |position, at| self.built_in_at(inst.operand(position)?, at, bytes, steps);
        match inst.opcode() {
            Opcode::Call => {
                let (name, version) = (inst.declared_callee()?, || {
                    self.runtime().code_object_version
                });
                (self.setting.subtarget).built_in_at(name.to_str().ok()?, at, bytes, version)
            }
            Opcode::BitCast => behind(0, at),
            Opcode::GetElementPtr if inst.operands().skip(1).all(|it| bits(it).is_some()) => {
                match self.access(inst)? {
                    Access::Offset { offset, .. } => behind(0, at.checked_add(offset / 8)?),
                    _ => None,
                }
            }
            // Clang can leave the choice between the two places to the linker.
            Opcode::Select => behind(1, at).filter(|&it| behind(2, at) == Some(it)),
            _ => None,
        }
    }
}
