//! The attributes and metadata that bear on uniformity.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_core::Rule;
use wavelens_targets::{
    Arch, ArgumentAttributes, CallingConvention, FunctionAttributes, Subtarget, Target,
};

use crate::attribute::Attributes;
use crate::module::{Function, Module};
use crate::name::{decimal, unquote};

const NO_DIVERGENCE_SOURCE: &str = "nodivergencesource";

/// What is worth decoding only once for a module: thousands of functions share a few long
/// attribute groups.
pub(super) struct AttributeIndex {
    /// By the text of a definition's attributes.
    subtargets: FxHashMap<Box<[u8]>, Subtarget>,
    /// The groups that hold `nodivergencesource`.
    no_source_groups: FxHashSet<u64>,
    /// The functions that `!nvvm.annotations` marks as kernels.
    annotated_kernels: FxHashSet<usize>,
    /// To LLVM, an attribute group that is not defined is empty. At full precision it is unknown.
    is_full: bool,
}

impl AttributeIndex {
    pub fn new(module: &Module<'_>, target: &Target, is_full: bool) -> Self {
        let mut subtargets = FxHashMap::default();
        // Neighbours mostly have the same.
        let mut last = None;
        for function in module.functions().filter(|it| it.is_definition()) {
            let attributes = function.attributes();
            if last.replace(attributes.text()) != Some(attributes.text())
                && !subtargets.contains_key(attributes.text())
            {
                let subtarget = subtarget(target, attributes, None, is_full);
                subtargets.insert(attributes.text().into(), subtarget);
            }
        }
        let promises = |&span| has(Attributes { module, span }, NO_DIVERGENCE_SOURCE);
        let groups = module.attribute_groups.iter();
        let no_source_groups = groups.filter(|(_, spans)| spans.iter().any(promises));
        Self {
            subtargets,
            is_full,
            no_source_groups: no_source_groups.map(|(&number, _)| number).collect(),
            annotated_kernels: match target.arch() {
                Arch::Nvptx => annotated_kernels(module),
                _ => FxHashSet::default(),
            },
        }
    }

    pub fn subtarget(&self, function: Function<'_>, target: &Target) -> Subtarget {
        let attributes = function.attributes();
        let known = self.subtargets.get(attributes.text());
        match (required_group_size(function), known) {
            (None, Some(&known)) => known,
            (size, _) => subtarget(target, attributes, size, self.is_full),
        }
    }

    pub fn convention(&self, function: Function<'_>) -> CallingConvention {
        match self.annotated_kernels.contains(&function.index()) {
            true => CallingConvention::PtxKernel,
            false => calling_convention(function.calling_convention()),
        }
    }

    pub fn argument_rules<'f>(
        &self,
        function: Function<'f>,
        subtarget: Subtarget,
    ) -> impl Iterator<Item = Rule> + use<'f> {
        let convention = self.convention(function);
        function.parameters().map(move |parameter| {
            let mut argument = ArgumentAttributes::default();
            argument.inreg = has(parameter.attributes, "inreg");
            argument.byval = has(parameter.attributes, "byval");
            subtarget.argument_rule(convention, argument)
        })
    }

    /// Whether `nodivergencesource` is among the attributes of a call or a function.
    #[inline]
    pub fn has_no_divergence_source(&self, attributes: Attributes<'_>) -> bool {
        if self.no_source_groups.is_empty() && attributes.text().len() < NO_DIVERGENCE_SOURCE.len()
        {
            return false;
        }
        let mut keys = attributes.written_keys();
        keys.any(|key| match key.strip_prefix(b"#").and_then(decimal) {
            Some(group) => self.no_source_groups.contains(&group),
            None => key == NO_DIVERGENCE_SOURCE.as_bytes(),
        })
    }
}

/// Like [`Attributes::has`] for a list that refers to no group, but quick to say no.
#[inline(always)]
pub(crate) fn has(attributes: Attributes<'_>, keyword: &str) -> bool {
    // These texts are so short that setting up a real search costs more.
    let mut windows = attributes.text().windows(keyword.len());
    windows.any(|window| window == keyword.as_bytes()) && attributes.has(keyword)
}

fn subtarget(
    target: &Target,
    attributes: Attributes<'_>,
    required_group_size: Option<[u32; 3]>,
    is_full: bool,
) -> Subtarget {
    let (mut cpu, mut features, mut flat_group_size) = (None, None, None);
    for attribute in attributes.iter().filter(|attribute| attribute.is_string) {
        match &*attribute.key {
            b"target-cpu" => cpu = Some(attribute.value),
            b"target-features" => features = Some(attribute.value),
            b"amdgpu-flat-work-group-size" => flat_group_size = Some(attribute.value),
            _ => {}
        }
    }
    let [cpu, features, flat_group_size] = [&cpu, &features, &flat_group_size]
        .map(|value| value.as_deref().map(String::from_utf8_lossy));
    let mut known = FunctionAttributes::default();
    known.cpu = cpu.as_deref();
    known.features = features.as_deref().unwrap_or_default();
    known.flat_group_size = flat_group_size.as_deref();
    known.required_group_size = required_group_size;
    known.may_be_incomplete = is_full && attributes.may_be_incomplete();
    target.for_function(&known)
}

/// What `"uniform-work-group-size"` says, if it is there. After LLVM 22 it has no value.
pub(crate) fn has_uniform_groups(function: Function<'_>) -> Option<bool> {
    let value = function.attributes().string("uniform-work-group-size")?;
    Some(matches!(&*value, b"true" | b""))
}

fn required_group_size(function: Function<'_>) -> Option<[u32; 3]> {
    let node = function.attachment("reqd_work_group_size")?;
    let sizes: [_; 3] = function.module().metadata_tuple(node)?.try_into().ok()?;
    let [x, y, z] = sizes.map(|it| metadata_number(it));
    Some([x?, y?, z?])
}

/// The value of an element such as `i32 64`.
fn metadata_number(element: &[u8]) -> Option<u32> {
    let digits = element.rsplit(u8::is_ascii_whitespace).next()?;
    u32::try_from(decimal(digits)?).ok()
}

/// The text of an element such as `!"kernel"`.
pub(super) fn metadata_string(element: &[u8]) -> Option<Cow<'_, [u8]>> {
    let string = element.strip_prefix(b"!")?.trim_ascii_start();
    string.starts_with(b"\"").then(|| unquote(string))
}

fn calling_convention(spelling: &[u8]) -> CallingConvention {
    let digits = spelling.strip_prefix(b"cc");
    match digits.and_then(|number| decimal(number.trim_ascii())) {
        Some(number) => CallingConvention::from_number(number.try_into().unwrap_or(0)),
        None => CallingConvention::from_name(spelling.to_str().unwrap_or_default()),
    }
}

/// Each annotation is a function, then pairs of a key and a value.
fn annotated_kernels(module: &Module<'_>) -> FxHashSet<usize> {
    let kernel = |node: &[u8]| {
        let elements = module.metadata_tuple(node)?;
        let (subject, pairs) = elements.split_first()?;
        let is_kernel = pairs.chunks_exact(2).any(|pair| {
            metadata_string(pair[0]).is_some_and(|key| *key == *b"kernel")
                && metadata_number(pair[1]).is_some_and(|value| value != 0)
        });
        let name = &subject[subject.find_byte(b'@')? + 1..];
        let function = module.function(unquote(name));
        function.filter(|_| is_kernel).map(Function::index)
    };
    let annotations = module.metadata_tuple(b"!nvvm.annotations");
    let annotations = annotations.unwrap_or_default();
    let nodes = annotations.into_iter();
    nodes.filter_map(|node| kernel(node)).collect()
}
