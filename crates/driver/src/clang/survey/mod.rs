//! Finds the user's kernels and device functions in preprocessed text.
//!
//! A module has no trace of a template that is never instantiated, so only the text can show it.

mod conditional;
mod functions;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use bstr::ByteSlice;
use wavelens_report::files::read_source;

use self::functions::Function;
use crate::compiled::{Definition, Kind};
use crate::tokens::{Token, tokens};

/// A word with one of these in it, in any case, may name an operation that needs other threads.
const SYNC_PARTS: [&str; 7] = [
    "ballot",
    "barrier",
    "cooperative_groups",
    "group_",
    "mma",
    "shfl",
    "sync",
];
/// So may these: the vendors' namespaces, and inline asm.
const SYNC_WORDS: [&str; 7] = ["__asm", "__asm__", "asm", "cg", "cub", "hipcub", "rocprim"];

/// The parts of `clang -E`'s output that are not from system headers.
#[derive(Default)]
pub struct Survey<'t> {
    /// The main file first.
    files: Vec<PathBuf>,
    /// With their lines counted from 1.
    tokens: Vec<Token<'t>>,
    /// For each token, the position of its file.
    file_of: Vec<usize>,
    functions: Vec<Function>,
}

impl<'t> Survey<'t> {
    pub fn new(preprocessed: &'t [u8], is_opencl: bool) -> Self {
        let mut survey = Self::default();
        let mut numbers = HashMap::new();
        let starts = preprocessed.find_iter("\n# ").map(|at| at + 1);
        let starts: Vec<_> = [0].into_iter().chain(starts).collect();
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(preprocessed.len());
            let part = preprocessed[start..end].split_once_str("\n");
            let Some(((first_line, file), text)) =
                part.and_then(|(marker, text)| Some((users_place(marker)?, text)))
            else {
                continue;
            };
            let number = *numbers.entry(file).or_insert_with(|| {
                survey.files.push(unescaped(file));
                survey.files.len() - 1
            });
            survey.tokens.extend(tokens(text).map(|token| {
                let line = first_line.saturating_add(token.line);
                Token { line, ..token }
            }));
            survey.file_of.resize(survey.tokens.len(), number);
        }
        survey.functions = match is_opencl {
            true => functions::in_opencl(&survey.tokens),
            false => functions::in_cuda(&survey.tokens),
        };
        survey.drop_harmless_functions();
        survey
    }

    /// Keeps the kernels, and the functions that may come to a barrier or a warp operation. That
    /// goes by the words in their bodies, and by the names of the functions that they call.
    fn drop_harmless_functions(&mut self) {
        let mut mentioned_by: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        for function in &self.functions {
            for word in self.tokens[function.body.clone()]
                .iter()
                .filter(|it| it.is_name())
            {
                let name = self.tokens[function.name].text;
                mentioned_by.entry(word.text).or_default().push(name);
            }
        }
        let may_sync = |word: &&[u8]| {
            let lower = word.to_ascii_lowercase();
            SYNC_PARTS.iter().any(|it| lower.contains_str(it))
                || SYNC_WORDS.iter().any(|it| it.as_bytes() == *word)
        };
        let mut pending: Vec<_> = mentioned_by.keys().copied().filter(may_sync).collect();
        let mut reached = HashSet::new();
        while let Some(word) = pending.pop() {
            let names = mentioned_by.remove(word).into_iter().flatten();
            pending.extend(names.filter(|&name| reached.insert(name)));
        }
        (self.functions).retain(|it| it.is_kernel || reached.contains(self.tokens[it.name].text));
    }

    /// The files that the main one includes.
    pub fn included(&self) -> Vec<PathBuf> {
        self.files.iter().skip(1).cloned().collect()
    }

    /// The kernels, and the device functions that may hide a bug.
    pub fn definitions(&self, module: &[u8]) -> Vec<Definition> {
        let compiled: HashSet<_> = module.lines().filter_map(subprogram).collect();
        let headers = module.lines().filter(|it| it.starts_with(b"define "));
        let without_place: Vec<_> = headers.filter(|it| !it.contains_str(" !dbg ")).collect();
        let definition = |function: &Function| {
            let token = self.tokens[function.name];
            let name = token.text.to_str_lossy().into_owned();
            let symbols = [format!("@{name}("), format!("{}{name}", name.len())];
            let is_it = |header: &[u8]| symbols.iter().any(|it| header.contains_str(it));
            Definition {
                kind: match function.is_kernel {
                    true => Kind::Kernel,
                    false => Kind::DeviceFunction,
                },
                is_compiled: compiled.contains(&(token.text, token.line))
                    || without_place.iter().any(|it| is_it(it)),
                name,
                path: self.files[self.file_of[function.name]].clone(),
                line: token.line,
            }
        };
        self.functions.iter().map(definition).collect()
    }

    /// Whether `definition` is a device function of the main file that got no code.
    pub fn is_unused(&self, definition: &Definition) -> bool {
        definition.kind == Kind::DeviceFunction
            && !definition.is_compiled
            && self.files.first() == Some(&definition.path)
    }

    /// The kernels under an `#if`. One counts as compiled if its line is kept, or a kernel of its
    /// name is. `text` is that of the main file.
    pub fn conditional_kernels(&self, text: &[u8]) -> Vec<Definition> {
        let lines = self.file_of.iter().copied();
        let lines: HashSet<_> = lines.zip(self.tokens.iter().map(|it| it.line)).collect();
        let names = self.functions.iter().map(|it| self.tokens[it.name].text);
        let names: HashSet<_> = names.collect();
        let mut definitions = Vec::new();
        for (file, path) in self.files.iter().enumerate() {
            let of_header = (file > 0).then(|| read_source(path).unwrap_or_default());
            let kernels = conditional::kernels(of_header.as_deref().unwrap_or(text));
            definitions.extend(kernels.into_iter().map(|name| Definition {
                kind: Kind::ConditionalKernel,
                name: name.text.to_str_lossy().into_owned(),
                path: path.clone(),
                line: name.line,
                is_compiled: lines.contains(&(file, name.line)) || names.contains(name.text),
            }));
        }
        definitions
    }
}

/// The name and the line of the function that this line of a module describes. Unlike its
/// definition, that stays when the function has been inlined everywhere.
fn subprogram(line: &[u8]) -> Option<(&[u8], u32)> {
    let (_, fields) = line.split_once_str(" = distinct !DISubprogram(name: \"")?;
    // A template's arguments or an operator's sign may follow the name, and a `~` come before it.
    let name = tokens(fields).find(Token::is_name)?;
    let (_, rest) = fields.split_once_str(", line: ")?;
    let number = tokens(rest).next()?.text.to_str().ok()?;
    Some((name.text, number.parse().ok()?))
}

/// The line and the escaped file of a marker such as `# 7 "a.h" 1`, unless that is a system header.
fn users_place(marker: &[u8]) -> Option<(u32, &[u8])> {
    let (line, rest) = marker.strip_prefix(b"# ")?.split_once_str(" \"")?;
    let (file, flags) = rest.rsplit_once_str("\"")?;
    let is_users = !flags.contains(&b'3') && !matches!(file, b"<built-in>" | b"<command line>");
    is_users.then_some((line.to_str().ok()?.parse().ok()?, file))
}

/// Clang writes a backslash before a quote or a backslash, and other odd bytes in octal.
fn unescaped(file: &[u8]) -> PathBuf {
    let (mut bytes, mut rest) = (Vec::new(), file);
    while let [first, ..] = *rest {
        let octal = || u8::from_str_radix(rest.get(1..4)?.to_str().ok()?, 8).ok();
        let (byte, length) = match (first, octal(), rest.get(1)) {
            (b'\\', Some(byte), _) => (byte, 4),
            (b'\\', None, Some(&byte)) => (byte, 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes.to_path_lossy().into_owned()
}
