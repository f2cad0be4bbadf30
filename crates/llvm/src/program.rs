//! A module as a program: who can call whom.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use bstr::ByteSlice;

use wavelens_core::text::Span;
use wavelens_core::{
    Declaration, Demand, Facts, Func, Inst, Needs, Procedure, Program, SyntaxError, Value,
};

use crate::body::has_keyword;
use crate::initialiser::{ConstantKind, global};
use crate::module::{Function, Global, Module};
use crate::name::Name;
use crate::opcode::Opcode;
use crate::read::{Cursor, after_comment};
use crate::rules::Rules;
use crate::subject::Subject;

/// A module with its target's rules, ready for [`analyze_program`](wavelens_core::analyze_program).
pub struct ModuleProgram<'m> {
    module: &'m Module<'m>,
    rules: &'m Rules,
    is_whole: bool,
    verifies: bool,
    is_from_source: bool,
    /// Made on first use, since LLVM's precision does not look across calls.
    outside: std::sync::OnceLock<Outside>,
}

/// What the text outside the bodies says.
struct Outside {
    /// For each function, whether an initialiser, an alias, a header or metadata names it.
    is_named: Vec<bool>,
    /// For each function, whether `llvm.used` or `llvm.compiler.used` lists it. No code reads those
    /// lists. They stand for a caller that the module does not show, as an export does.
    is_kept: Vec<bool>,
    has_semantic_interposition: bool,
}

impl<'m> ModuleProgram<'m> {
    /// `rules` must have been made for `module`.
    pub fn new(module: &'m Module<'m>, rules: &'m Rules) -> Self {
        Self {
            module,
            rules,
            is_whole: false,
            verifies: true,
            is_from_source: false,
            outside: std::sync::OnceLock::new(),
        }
    }

    /// Whether only kernels and shaders are entered from outside. By default any function is that
    /// does not have local linkage.
    #[must_use]
    pub fn whole(mut self, is_whole: bool) -> Self {
        self.is_whole = is_whole;
        self
    }

    /// Whether to leave out what stands in no source: clang exports a second copy of the body of each
    /// OpenCL kernel, for other files to call.
    #[must_use]
    pub fn only_source(mut self, is_from_source: bool) -> Self {
        self.is_from_source = is_from_source;
        self
    }

    /// Whether to check that definitions dominate their uses, as is the default.
    #[must_use]
    pub fn verified(mut self, verifies: bool) -> Self {
        self.verifies = verifies;
        self
    }

    fn outside(&self) -> &Outside {
        self.outside.get_or_init(|| Outside::new(self.module))
    }

    fn is_replaceable(&self, function: Function<'_>) -> bool {
        let has = |word| has_keyword(self.module.text, function.data.linkage, word);
        has("weak")
            || has("linkonce")
            || (self.outside().has_semantic_interposition
                && !function.has_local_linkage()
                && !has("dso_local"))
    }
}

impl Outside {
    fn new(module: &Module<'_>) -> Self {
        let mut is_named = vec![false; module.functions.len()];
        let mut is_kept = is_named.clone();
        let own_parts = module
            .functions
            .iter()
            .flat_map(|it| match it.plain_text.is_empty() {
                true => [it.name, it.body],
                false => [it.plain_text, Span::default()],
            });
        let own_parts = own_parts.filter(|it| !it.is_empty());
        let mut skipped: Vec<_> = own_parts.map(|it| it.range()).collect();
        for name in ["llvm.used", "llvm.compiler.used"] {
            if let Some(list) = list_of_variable(module, name) {
                named_functions(module, list.clone()).for_each(|it| is_kept[it.index()] = true);
                skipped.insert(skipped.partition_point(|it| it.start < list.start), list);
            }
        }
        skipped.push(module.text.len()..module.text.len());
        let mut start = 0;
        for skipped in skipped {
            if start < skipped.start {
                named_functions(module, start..skipped.start)
                    .for_each(|it| is_named[it.index()] = true);
            }
            start = skipped.end;
        }
        let flags = module.metadata_tuple(b"!llvm.module.flags");
        let flags = flags.into_iter().flatten();
        let mut elements = flags.filter_map(|it| module.metadata_tuple(it)).flatten();
        Self {
            is_named,
            is_kept,
            // An excerpt may have lost that flag.
            has_semantic_interposition: module.is_excerpt
                || elements.any(|it| it.contains_str("SemanticInterposition")),
        }
    }
}

/// The text of the array that the variable `name` starts with.
fn list_of_variable<'m>(module: &'m Module<'m>, name: &'m str) -> Option<Range<usize>> {
    let ConstantKind::Variable(variable) = global(module, name.as_bytes())? else {
        return None;
    };
    let list = variable.initialiser?.text();
    let start = list.as_ptr().addr() - module.text.as_ptr().addr();
    Some(start..start + list.len())
}

/// The functions that the text in `range` names, once for each mention. Mentions in debug
/// information do not count. `range` must start outside any string or comment.
///
/// This scans the text, so it finds a name in any kind of constant, and parses no body.
pub(crate) fn named_functions(
    module: &Module<'_>,
    range: Range<usize>,
) -> impl Iterator<Item = Func> {
    mentions(module, range).map(|it| it.0)
}

/// The functions that the body of `function` may call, or hand to a caller. No GPU can call a kernel
/// through a pointer, so a kernel's name in a list of operands serves a launch, and is left out.
pub(crate) fn possible_callees<'a>(
    module: &'a Module<'_>,
    function: usize,
    is_kernel: impl Fn(Function<'_>) -> bool + 'a,
) -> impl Iterator<Item = Func> + 'a {
    let is_launch = move |&(id, end): &(Func, usize)| {
        module.text.get(end) == Some(&b',') && is_kernel(module.function_at(id.index()))
    };
    let mentions = mentions(module, module.functions[function].body.range());
    mentions.filter(move |it| !is_launch(it)).map(|it| it.0)
}

/// Each of the [`named_functions`], with the end of its name.
fn mentions(module: &Module<'_>, range: Range<usize>) -> impl Iterator<Item = (Func, usize)> {
    let text = &module.text[..range.end];
    let mut pos = range.start;
    let is_special = |byte: &u8| matches!(byte, b'@' | b'"' | b';' | b'/');
    let has_slash = LazyCell::new(move || memchr::memchr(b'/', &text[range.start..]).is_some());
    // Most bodies have no string, and many more comments than names.
    let is_simple = memchr::memchr2(b'/', b'"', &text[pos..]).is_none();
    let name_at = move |at| Cursor::new(text, at).name();
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(pos..)?;
            let hit = pos
                + if is_simple {
                    let name = memchr::memchr(b'@', rest)?;
                    let mark = memchr::memrchr3(b';', b'\n', b'\r', &rest[..name]);
                    mark.filter(|&it| rest[it] == b';').unwrap_or(name)
                } else if *has_slash {
                    rest.iter().position(is_special)?
                } else {
                    memchr::memchr3(b'@', b'"', b';', rest)?
                };
            pos = match text[hit] {
                b'"' => hit + 2 + memchr::memchr(b'"', &text[hit + 1..])?,
                b'@' => name_at(hit).map_or(hit + 1, |it| it.range().end),
                _ => after_comment(text, hit)?,
            };
            if text[hit] == b'@'
                && let Some(&Global::Function(index)) =
                    module.globals.get(&Name::new(&text[hit + 1..pos]).into())
                && !is_for_debugger(&text[..hit])
            {
                return Some((Func::new(index as usize), pos));
            }
        }
    })
}

/// Whether what follows `before` is a pointer in debug information, which no code can read.
fn is_for_debugger(before: &[u8]) -> bool {
    let before_type = before.strip_suffix(b"ptr ").unwrap_or_default();
    let openings = ["value: ", "metadata ", "#dbg_value(", "!DIArgList("];
    openings.iter().any(|it| before_type.ends_with_str(it))
}

impl<'m> Program for ModuleProgram<'m> {
    type Function = Subject<'m>;
    type Error = SyntaxError;

    fn num_functions(&self) -> usize {
        self.module.functions.len()
    }

    fn declaration(&self, id: Func) -> Declaration {
        let function = self.module.function_at(id.index());
        let mut declaration = Declaration::default();
        let is_spare = self.is_from_source
            && function.name().starts_with(b"__clang_ocl_kern_imp_")
            && !self.rules.may_be_called(function);
        declaration.has_body = function.is_definition() && !is_spare;
        declaration.has_result = function.return_type().text() != "void";
        if declaration.has_body && self.rules.sees_through_calls() {
            declaration.is_entry_point = self.rules.is_entry_point(function);
            declaration.is_parallel_region = function.is_run_by_team();
            let has = |word| has_keyword(self.module.text, function.data.linkage, word);
            declaration.is_seen_by_callers =
                function.has_local_linkage() || has("linkonce_odr") || has("available_externally");
            declaration.is_final = !self.is_replaceable(function);
            declaration.is_named_elsewhere = self.outside().is_named[id.index()];
            // An excerpt may lack some of the callers.
            let is_local = function.has_local_linkage() && !self.module.is_excerpt;
            let is_seen_outside =
                declaration.is_named_elsewhere || self.outside().is_kept[id.index()];
            declaration.is_private = (self.is_whole || is_local) && !is_seen_outside;
        }
        declaration
    }

    fn references(&self, id: Func) -> impl Iterator<Item = Func> {
        (self.rules.callees(self.module.function_at(id.index()))).into_iter()
    }

    fn load(&self, id: Func) -> Result<Subject<'m>, SyntaxError> {
        let function = self.module.function_at(id.index());
        log::debug!("reading the body of @{}", function.name().as_bstr());
        let body = match self.verifies {
            true => function.body(),
            false => function.unverified_body(),
        };
        Ok(self.rules.apply(body?))
    }

    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        crate::debug::embedded_source(self.module, file).map(Cow::Owned)
    }
}

impl Procedure for Subject<'_> {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        let parameters = self.body.function().parameters().enumerate();
        parameters.map(|(index, parameter)| {
            let is_copy = crate::rules::has_attribute(parameter.attributes, "byval");
            (!is_copy).then(|| Value::new(index))
        })
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        self.classes.extras.calls.iter().copied()
    }

    fn call_arguments(&self, call: Inst) -> impl Iterator<Item = Option<Value>> {
        self.body.instruction(call).arguments().map(|it| it.value())
    }

    fn is_discard(&self, terminator: Inst) -> bool {
        crate::demands::ends_thread(self, terminator)
    }

    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        self.own_needs().demands.iter().map(|it| (it.0, it.1))
    }

    fn needs(&self, facts: &dyn Facts) -> Needs {
        crate::demands::needs(self, facts)
    }

    fn encloses(&self, branch: Inst, inst: Inst) -> Option<bool> {
        crate::debug::encloses(&self.body, branch, inst)
    }

    fn is_return(&self, terminator: Inst) -> bool {
        self.body.instruction(terminator).opcode() == Opcode::Ret
    }
}
