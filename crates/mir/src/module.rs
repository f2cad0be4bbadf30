//! A file of Machine IR: YAML documents, of which the first may be a module of LLVM IR.

use wavelens_core::SyntaxError;
use wavelens_core::text::Span;
use wavelens_targets::machine::Role;

use crate::body::Body;
use crate::read::{self, yaml};

/// Whether `text` starts as Machine IR does. No LLVM IR does.
pub fn is_machine_ir(text: &[u8]) -> bool {
    let text = &text[yaml::start_of(text)..];
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.is_some_and(|line| line.starts_with(b"---") || line.starts_with(b"name:"))
}

/// A file of Machine IR. It borrows its text and copies none of it.
pub struct Module<'t> {
    text: &'t [u8],
    pub(crate) ir: Option<wavelens_llvm::Module<'t>>,
    documents: Vec<Span>,
}

impl<'t> Module<'t> {
    /// Finds the functions, and reads the embedded module as far as
    /// [`wavelens_llvm::Module::parse`] does. Errors in a function come from [`Function::body`].
    pub fn parse(text: &'t (impl AsRef<[u8]> + ?Sized)) -> Result<Self, SyntaxError> {
        let text = text.as_ref();
        if text.len() > i32::MAX as usize {
            return Err(SyntaxError::new("the file is larger than 2 GiB", 0..0));
        }
        let mut documents = yaml::documents(text)?;
        let mut ir = None;
        if let Some(&first) = documents.first()
            && let Some(span) = yaml::literal(text, first)?
        {
            documents.remove(0);
            // Indentation means nothing to LLVM IR, so the module is read where it lies.
            let in_file = |error: SyntaxError| {
                let (bytes, start) = (error.bytes(), span.start as usize);
                SyntaxError::new(error.message(), start + bytes.start..start + bytes.end)
            };
            ir = Some(wavelens_llvm::Module::parse(span.of(text)).map_err(in_file)?);
        }
        Ok(Self {
            text,
            ir,
            documents,
        })
    }

    /// Fails if the text may have been cut off inside its last function.
    ///
    /// YAML needs no `...` at the end, but `llc` always writes one. In a file that a person wrote,
    /// a whole line with a branch or a return will do.
    pub fn check_end(&self) -> Result<(), SyntaxError> {
        let Some(&document) = self.documents.last() else {
            return Ok(());
        };
        let last = document.of(self.text);
        let has = |line: &[u8]| memchr::memmem::rfind(last, line).is_some();
        if has(b"\n...") || (document.end as usize) < self.text.len() {
            return Ok(());
        }
        let end = self.text.trim_ascii_end().len();
        if !has(b"\nframeInfo:") && self.text[end..].contains(&b'\n') {
            let body = Function {
                module: self,
                document,
            }
            .body()?;
            let last = body.blocks.last();
            let insts = last.map_or(&[][..], |it| it.insts.of(&body.insts));
            let last = insts.last();
            if last.is_some_and(|it| it.opcode.role == Role::Barrier) {
                return Ok(());
            }
        }
        let message = "the file ends inside a function. If nothing is missing, add a line `...`";
        Err(SyntaxError::new(message, end..end))
    }

    /// The target triple, if there is an embedded module and it states one.
    pub fn triple(&self) -> Option<String> {
        self.ir.as_ref()?.triple()
    }

    /// Appends the text without its comments, so that FileCheck cannot match a test against its
    /// own expectations.
    pub fn write(&self, out: &mut Vec<u8>) {
        let first = out.len();
        for line in self.text.split_inclusive(|&byte| byte == b'\n') {
            let mut is_quoted = false;
            let comment = line.iter().position(|&byte| {
                is_quoted ^= byte == b'"';
                byte == b';' && !is_quoted
            });
            match comment.filter(|_| line.starts_with(b" ")) {
                _ if line.trim_ascii_start().starts_with(b"#") => {}
                None => out.extend_from_slice(line),
                Some(start) => {
                    out.extend_from_slice(line[..start].trim_ascii_end());
                    out.push(b'\n');
                }
            }
        }
        wavelens_core::text::escape_controls(out, first);
    }

    /// The machine functions, in the order of the text.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.documents.iter().map(|&document| Function {
            module: self,
            document,
        })
    }
}

/// A machine function that has not been read yet.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    module: &'m Module<'m>,
    document: Span,
}

impl<'m> Function<'m> {
    /// Reads the function, and checks that it is in SSA form.
    pub fn body(self) -> Result<Body<'m>, SyntaxError> {
        read::read_function(self.module.text, self.document, self.module.ir.as_ref())
    }
}
