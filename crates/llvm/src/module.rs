//! A module, and the headers of its functions.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use bstr::{BStr, ByteSlice};
use rustc_hash::FxHashMap;
use wavelens_core::SyntaxError;
use wavelens_core::text::Span;
use wavelens_targets::Target;

use crate::attribute::Attributes;
use crate::body::Body;
use crate::name::{HashedName, Name, decimal, unquote};
use crate::read::{self, Cursor};
use crate::types::Type;

/// A module of LLVM IR. It borrows its text and copies none of it.
pub struct Module<'t> {
    pub(crate) text: &'t [u8],
    pub(crate) triple: Span,
    pub(crate) data_layout: Span,
    pub(crate) functions: Vec<FunctionData>,
    pub(crate) parameters: Vec<ParameterData>,
    pub(crate) globals: FxHashMap<HashedName<'t>, Global>,
    /// The span is empty for an opaque type.
    pub(crate) types: FxHashMap<Name<'t>, Span>,
    /// A group that is defined several times holds the attributes of them all.
    pub(crate) attribute_groups: FxHashMap<u64, Vec<Span>>,
    /// The key and the value of each attribute in each group. Found on first use.
    pub(crate) group_entries: OnceLock<FxHashMap<u64, Vec<(Span, Span)>>>,
    pub(crate) metadata: FxHashMap<u64, Span>,
    pub(crate) named_metadata: Vec<(&'t [u8], Span)>,
    /// See [`Self::is_excerpt`].
    pub(crate) is_excerpt: bool,
    pub(crate) signs: crate::language::Signs,
    /// For each function, the names of the blocks in a `blockaddress`. Found on the first edit.
    pub(crate) addressed_blocks: OnceLock<FxHashMap<u32, Vec<Span>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Global {
    Function(u32),
    /// With the name in its definition, which is empty if an excerpt lacks that.
    Variable(Span),
}

pub(crate) struct FunctionData {
    pub span: Span,
    pub name: Span,
    pub linkage: Span,
    pub calling_convention: Span,
    pub return_type: Span,
    pub parameters: Range<u32>,
    pub attributes: Span,
    pub attachments: Span,
    /// From brace to brace. Empty for a declaration.
    pub body: Span,
    /// All of it and the comments before it, if its header names no other global. Otherwise empty.
    pub plain_text: Span,
}

pub(crate) struct ParameterData {
    pub ty: Span,
    pub attributes: Span,
    pub name: Span,
}

impl<'t> Module<'t> {
    /// Reads everything but the functions' bodies. Errors in those come from [`Function::body`].
    pub fn parse(text: &'t (impl AsRef<[u8]> + ?Sized)) -> Result<Self, SyntaxError> {
        read::read_module(text.as_ref())
    }

    /// Like [`Self::parse`], but also takes a part of a module: what Compiler Explorer's filters
    /// leave, or what `-print-after` dumps. Do not run passes on one that
    /// [is](Self::is_excerpt) a part.
    ///
    /// ```
    /// let text = "define void @f() #0 { call void @g(), !dbg !7  ret void }";
    /// let module = wavelens_llvm::Module::parse_excerpt(text)?;
    /// assert!(module.is_excerpt() && module.function("f").unwrap().body().is_ok());
    /// # Ok::<(), wavelens_llvm::SyntaxError>(())
    /// ```
    pub fn parse_excerpt(text: &'t (impl AsRef<[u8]> + ?Sized)) -> Result<Self, SyntaxError> {
        read::read_excerpt(text.as_ref())
    }

    /// Whether parts of the module are missing. Then its functions may name globals, types and
    /// metadata that are not defined, and the rules assume the worst of all that is missing.
    pub fn is_excerpt(&self) -> bool {
        self.is_excerpt
    }

    /// For a module that has lost its triple, the architecture that its intrinsics and calling
    /// conventions leave. If there is one and the data layout is gone too, the module is an
    /// [excerpt](Self::is_excerpt) from now on.
    pub fn infer_triple(&mut self) -> Option<&'static str> {
        let triple = read::implied_triple(self);
        // A filter takes out both. Triton writes whole modules that have only a data layout.
        self.is_excerpt |= triple.is_some() && self.data_layout.is_empty();
        triple
    }

    pub(crate) fn empty(text: &'t [u8]) -> Self {
        Self {
            text,
            triple: Span::default(),
            data_layout: Span::default(),
            functions: Vec::new(),
            parameters: Vec::new(),
            globals: FxHashMap::default(),
            types: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            group_entries: OnceLock::new(),
            metadata: FxHashMap::default(),
            named_metadata: Vec::new(),
            is_excerpt: false,
            signs: Default::default(),
            addressed_blocks: OnceLock::new(),
        }
    }

    /// The text that was read. Everything in the module is a view of it.
    pub fn text(&self) -> &'t [u8] {
        self.text
    }

    /// The target triple, if the module states one.
    pub fn triple(&self) -> Option<String> {
        self.string_at(self.triple)
    }

    /// The GPU that its triple names. `None` if it has no triple, or another machine's.
    pub fn target(&self) -> Option<Target> {
        Target::from_triple(&self.triple()?)
    }

    /// The data layout, if the module states one.
    pub fn data_layout(&self) -> Option<String> {
        self.string_at(self.data_layout)
    }

    fn string_at(&self, span: Span) -> Option<String> {
        let bytes = unquote(&self.text[span.range()]);
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The definitions and declarations, in the order of the text.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        (0..self.functions.len()).map(|index| self.function_at(index))
    }

    /// The function of this name, which has no `@` and no quotes.
    pub fn function(&self, name: impl AsRef<[u8]>) -> Option<Function<'_>> {
        let name = name.as_ref();
        let numbered = || self.globals.get(&Name::Number(decimal(name)?).into());
        let named = Name::Text(Cow::Owned(name.to_vec()));
        match self.globals.get(&named.into()).or_else(numbered)? {
            Global::Function(index) => Some(self.function_at(*index as usize)),
            Global::Variable(_) => None,
        }
    }

    pub(crate) fn function_at(&self, index: usize) -> Function<'_> {
        Function {
            module: self,
            data: &self.functions[index],
            index,
        }
    }

    /// What a type of `Shape::Named` stands for, unless it is opaque.
    pub fn named_type(&self, name: Type<'t>) -> Option<Type<'t>> {
        let span = self.types.get(&Name::new(name.text().get(1..)?))?;
        (!span.is_empty()).then(|| Type::new(&self.text[span.range()]))
    }

    /// The elements of a metadata tuple, each as written. `node` is a reference such as `!7`, a
    /// name such as `!nvvm.annotations`, or a tuple such as `!{i32 1}`.
    pub fn metadata_tuple<'a>(&'a self, node: &'a [u8]) -> Option<Vec<&'a BStr>> {
        let name = node.strip_prefix(b"!").unwrap_or(b"");
        let mut named = self.named_metadata.iter();
        let definition = match decimal(name) {
            Some(number) => self.metadata.get(&number),
            None => named.find(|it| it.0 == name).map(|it| &it.1),
        };
        let text = definition.map_or(node, |span| &self.text[span.range()]);
        let mut cursor = Cursor::new(text, 0);
        cursor.eat_keyword("distinct");
        (cursor.eat(b'!') && cursor.eat(b'{')).then_some(())?;
        let mut elements = Vec::new();
        while cursor.peek() != b'}' {
            let start = cursor.pos;
            if cursor.peek() == b'!' {
                cursor.metadata().ok()?;
            } else if !cursor.eat_keyword("null") {
                cursor.ty().and_then(|_| cursor.constant(|_| Ok(()))).ok()?;
            }
            elements.push(cursor.since(start).of(text).as_bstr());
            cursor.eat(b',');
        }
        Some(elements)
    }

    /// Fails if `node` refers to metadata that is not defined. That stands last in a module, so it
    /// is the first thing that a truncated file lacks.
    #[inline]
    pub(crate) fn check_metadata(&self, node: Span) -> Result<(), SyntaxError> {
        match decimal(&self.text[node.range()][1..]) {
            Some(number) if !self.is_excerpt && !self.metadata.contains_key(&number) => {
                let message =
                    format!("`!{number}` is not defined. Is the end of the file missing?");
                Err(SyntaxError::new(message, node.range()))
            }
            _ => Ok(()),
        }
    }

    /// Whether the module defines or declares the global named at `span`.
    pub(crate) fn has_global(&self, span: Span) -> bool {
        let name = Name::new(&self.text[span.range()][1..]);
        self.globals.contains_key(&name.into())
    }

    /// The global named at `span`, or `None` for an intrinsic, which needs no declaration.
    #[inline]
    pub(crate) fn resolve_global(&self, span: Span) -> Result<Option<Global>, SyntaxError> {
        let key = HashedName::from(Name::new(&self.text[span.range()][1..]));
        match (self.globals.get(&key), key.name) {
            (Some(&global), _) => Ok(Some(global)),
            (None, Name::Text(text)) if text.starts_with(b"llvm.") => Ok(None),
            // Unless it is called, nothing is known of it but its address.
            (None, _) if self.is_excerpt => Ok(Some(Global::Variable(Span::default()))),
            (None, _) => {
                let name = span.of(self.text).as_bstr();
                let message = format!("`{name}` is neither defined nor declared");
                Err(SyntaxError::new(message, span.range()))
            }
        }
    }
}

/// A definition or a declaration.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) data: &'m FunctionData,
    index: usize,
}

/// One parameter of a function.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Parameter<'m> {
    /// Its type.
    pub ty: Type<'m>,
    /// Its attributes, such as `inreg`.
    pub attributes: Attributes<'m>,
}

impl<'m> Function<'m> {
    /// The module that holds it.
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Its position among [`Module::functions`].
    pub fn index(self) -> usize {
        self.index
    }

    /// Its name, with no `@` and no quotes.
    pub fn name(self) -> Cow<'m, [u8]> {
        unquote(&self.module.text[self.data.name.range()][1..])
    }

    /// Its name in the source: from debug information, or else by demangling.
    pub fn source_name(self) -> Option<String> {
        crate::debug::source_name(self)
    }

    /// Where its debug information says that it is defined.
    pub fn own_place(self) -> Option<wavelens_core::Place> {
        crate::debug::own_place(self)
    }

    /// Where it stands in the module's text, body included.
    pub fn bytes(self) -> Range<usize> {
        self.data.span.range()
    }

    /// Whether it has a body.
    pub fn is_definition(self) -> bool {
        !self.data.body.is_empty()
    }

    /// Whether only this module can name it.
    pub fn has_local_linkage(self) -> bool {
        let mut linkages = ["internal", "private"].iter();
        linkages.any(|word| crate::body::has_keyword(self.module.text, self.data.linkage, word))
    }

    /// The calling convention as written, such as `amdgpu_kernel` or `cc 91`. Empty by default.
    pub fn calling_convention(self) -> &'m BStr {
        self.data.calling_convention.of(self.module.text).as_bstr()
    }

    /// The type of its result.
    pub fn return_type(self) -> Type<'m> {
        Type::new(&self.module.text[self.data.return_type.range()])
    }

    /// Its parameters. Parameter `i` is value `i` of the body.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = Parameter<'m>> {
        let parameters = self.parameter_data().iter();
        parameters.map(move |parameter| Parameter {
            ty: Type::new(&self.module.text[parameter.ty.range()]),
            attributes: Attributes {
                module: self.module,
                span: parameter.attributes,
            },
        })
    }

    pub(crate) fn parameter_data(self) -> &'m [ParameterData] {
        &self.module.parameters
            [self.data.parameters.start as usize..self.data.parameters.end as usize]
    }

    /// The attributes of the function itself.
    pub fn attributes(self) -> Attributes<'m> {
        Attributes {
            module: self.module,
            span: self.data.attributes,
        }
    }

    /// The metadata that a definition has attached under `kind`, such as `reqd_work_group_size`.
    pub fn attachment(self, kind: &str) -> Option<&'m BStr> {
        let text = self.module.text;
        let mut attachments = self.attachments();
        let found = attachments.find(|(name, _)| name.of(text)[1..] == *kind.as_bytes());
        found.map(|(_, node)| node.of(text).as_bstr())
    }

    pub(crate) fn attachments(self) -> impl Iterator<Item = (Span, Span)> {
        let span = self.data.attachments;
        let mut cursor = Cursor::new(&self.module.text[..span.end as usize], span.start as usize);
        std::iter::from_fn(move || (!cursor.at_end()).then(|| cursor.attachment().ok())?)
    }

    /// Reads the body, and checks that it is in SSA form. A declaration gives an error.
    pub fn body(self) -> Result<Body<'m>, SyntaxError> {
        let body = self.unverified_body()?;
        read::verify_uses(&body)?;
        Ok(body)
    }

    /// Like [`Self::body`], but takes on trust that definitions dominate their uses.
    pub fn unverified_body(self) -> Result<Body<'m>, SyntaxError> {
        if !self.is_definition() {
            let message = "this function has no body";
            return Err(SyntaxError::new(message, self.data.name.range()));
        }
        read::read_body(self)
    }
}
