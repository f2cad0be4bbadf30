//! Passes over LLVM IR, and [`run`], which takes a module through a pipeline.

mod combine_intrinsics;
mod conditional_discard;
mod define_values;
mod definedness;
mod driver;
mod rewrite_undef;
pub mod scalarize;
mod unify_exits;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use combine_intrinsics::UniformIntrinsicCombine;
pub use conditional_discard::ConditionalDiscard;
pub use definedness::unequal_values;
pub use driver::{Error, Output, Setup, run};
pub use rewrite_undef::RewriteUndefForPhi;
pub use unify_exits::UnifyDivergentExitNodes;
use wavelens_core::Inst;
use wavelens_llvm::edit::Revision;
use wavelens_llvm::{
    Body, Instruction, Opcode, Operand, OperandKind, Shape, Subject, Target, Type,
};

use crate::{Context, Ir, Outcome, Pass, Unit};

/// LLVM IR, for a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Copy, Debug)]
pub struct Llvm;

impl Ir for Llvm {
    type Function<'f> = Definition<'f>;
}

/// A function on its way through a pipeline. Any pass can read it, and this module's can change it.
pub struct Definition<'m> {
    subject: Subject<'m>,
    target: Option<&'m Target>,
    /// The most lanes that its waves can have.
    wave_size: Option<u32>,
    /// Whether the reader checked all that it can.
    is_verified: bool,
    revision: Option<Revision>,
}

impl<'m> Definition<'m> {
    /// The function with its target's rules.
    pub fn subject(&self) -> &Subject<'m> {
        &self.subject
    }

    /// Its body.
    pub fn body(&self) -> &Body<'m> {
        self.subject.body()
    }

    /// Its target, if that is a GPU.
    pub fn target(&self) -> Option<&'m Target> {
        self.target
    }

    /// Replaces the body, once the pass has ended.
    #[doc(hidden)]
    pub fn revise(&mut self, revision: Revision) {
        self.revision = Some(revision);
    }
}

impl Unit for Definition<'_> {
    fn subject(&self) -> impl wavelens_core::Function {
        &self.subject
    }

    fn name(&self) -> String {
        String::from_utf8_lossy(&self.body().function().name()).into_owned()
    }

    fn verify(&self) -> Result<(), String> {
        if self.is_verified {
            return Ok(());
        }
        let checked = self.body().function().body();
        checked.map(drop).map_err(|error| error.to_string())
    }

    /// The body is read-only, so only a revision can differ.
    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.revision.as_ref().map(Revision::text).hash(&mut hasher);
        hasher.finish()
    }

    fn has_pending_edit(&self) -> bool {
        self.revision.is_some()
    }
}

/// `verify`: fails unless the function is in SSA form. It does not check types.
#[derive(Clone, Copy, Debug)]
pub struct Verify;

impl Pass<Llvm> for Verify {
    fn name(&self) -> &str {
        "verify"
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        context.function().verify().map(|()| Outcome::Unchanged)
    }
}

/// Ends a pass that may have made a revision.
fn conclude(context: Context<'_, '_, Llvm>, revision: Option<Revision>) -> Outcome {
    revision.map_or(Outcome::Unchanged, |revision| {
        context.edit().revise(revision);
        Outcome::Changed
    })
}

/// The instructions of `body`, in the order of the text.
fn instructions<'a>(body: &'a Body<'a>) -> impl Iterator<Item = Instruction<'a>> {
    (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)))
}

/// Whether `inst` is a `call` of a function whose name passes `test`.
fn calls(inst: Instruction<'_>, test: impl Fn(&[u8]) -> bool) -> bool {
    inst.opcode() == Opcode::Call
        && match inst.operand(0).map(|callee| callee.kind()) {
            Some(OperandKind::Function(callee)) => test(&callee.name()),
            Some(OperandKind::UndeclaredIntrinsic(name)) => test(&name),
            _ => false,
        }
}

/// Whether `word` stands between the starts of two pieces of the text of `body`.
fn has_word_between(body: &Body<'_>, ends: [&[u8]; 2], word: &str) -> bool {
    let text = body.function().module().text();
    let [start, end] = ends.map(|it| it.as_ptr().addr().wrapping_sub(text.as_ptr().addr()));
    let between = text.get(start..end).unwrap_or_default();
    let mut words = between.split(|&it| it.is_ascii_whitespace() || it == b'(');
    words.any(|it| it == word.as_bytes())
}

/// Whether a call in `body` gives its `argument` the attribute `keyword`.
fn has_attribute(body: &Body<'_>, argument: Operand<'_>, keyword: &str) -> bool {
    has_word_between(body, [argument.ty().text(), argument.text()], keyword)
}

/// Whether `inst` is what LLVM 18 and older write for a debug record.
fn is_debug_call(inst: Instruction<'_>) -> bool {
    calls(inst, |name| name.starts_with(b"llvm.dbg."))
}

/// How the name of an intrinsic spells `ty`, if that is a number, a pointer or a vector.
fn overload_suffix(ty: Type<'_>) -> Option<String> {
    let scalar = |ty: Type<'_>| match ty.shape() {
        Shape::Integer(bits) => Some(format!("i{bits}")),
        Shape::Float(_) if ty.text() == "bfloat" => Some("bf16".to_owned()),
        Shape::Float(bits) => Some(format!("f{bits}")),
        Shape::Pointer(space) => Some(format!("p{}", space?)),
        _ => None,
    };
    match ty.shape() {
        Shape::Vector(length, element) => Some(format!("v{length}{}", scalar(element)?)),
        _ => scalar(ty),
    }
}

wavelens_core::opaque_debug!(Definition<'_>);
