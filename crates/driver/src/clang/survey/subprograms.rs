//! The source functions that a module has code for.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use bstr::ByteSlice;

use crate::tokens::{Token, tokens};

/// The name of a function, and that of its file.
type Names<'m> = (&'m [u8], &'m [u8]);

/// What the `DISubprogram`s of a module say. Unlike a function's definition, that stays when the
/// function has been inlined everywhere.
pub struct Subprograms<'m> {
    by_line: BTreeMap<u32, Vec<Names<'m>>>,
    /// The headers of the definitions that have no debug information.
    without_place: Vec<&'m [u8]>,
}

/// What stands before and after each `mark` on its line.
fn nodes<'m>(module: &'m [u8], mark: &'static str) -> impl Iterator<Item = (&'m [u8], &'m [u8])> {
    module.find_iter(mark).map(move |at| {
        let start = module[..at].rfind_byte(b'\n').map_or(0, |it| it + 1);
        let rest = module[at + mark.len()..].lines().next();
        (&module[start..at], rest.unwrap_or_default())
    })
}

impl<'m> Subprograms<'m> {
    pub fn new(module: &'m [u8]) -> Self {
        let files = nodes(module, " = !DIFile(filename: \"");
        let files = files.filter_map(|(id, rest)| Some((id, rest.split_once_str("\"")?.0)));
        let files: HashMap<_, _> = files.collect();
        let subprogram = |(_, fields): (_, &'m [u8])| {
            // A template's arguments or an operator's sign may follow the name, and a `~` come before it.
            let name = tokens(fields).find(Token::is_name)?;
            let field = |key| fields.split_once_str(key)?.1.split_str(",").next();
            let line = field(", line: ")?.to_str().ok()?.parse().ok()?;
            Some((line, (name.text, *files.get(field(", file: ")?)?)))
        };
        let mut by_line = BTreeMap::<_, Vec<_>>::new();
        let subprograms = nodes(module, " = distinct !DISubprogram(name: \"");
        for (line, names) in subprograms.filter_map(subprogram) {
            by_line.entry(line).or_default().push(names);
        }
        let headers = module.lines().filter(|it| it.starts_with(b"define "));
        Self {
            by_line,
            without_place: headers.filter(|it| !it.contains_str(" !dbg ")).collect(),
        }
    }

    /// Whether a function of this name is declared on one of `lines`, or has no place.
    pub fn has(&self, name: &[u8], lines: RangeInclusive<u32>) -> bool {
        let text = name.to_str_lossy();
        let symbols = [format!("@{text}("), format!("{}{text}", name.len())];
        let is_it = |header: &&[u8]| symbols.iter().any(|it| header.contains_str(it));
        let mut on_lines = self.by_line.range(lines).flat_map(|it| it.1);
        on_lines.any(|it| it.0 == name) || self.without_place.iter().any(is_it)
    }

    /// The names of the functions that are declared on `lines` of a file with the name of `path`.
    pub fn names_in(
        &self,
        path: &Path,
        lines: RangeInclusive<u32>,
    ) -> impl Iterator<Item = &'m [u8]> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let escape = |&byte: &u8| match byte {
            b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
            _ => format!("\\{byte:02X}"),
        };
        let name: String = name.iter().map(escape).collect();
        let is_there = move |file: &[u8]| {
            let folder = file.strip_suffix(name.as_bytes());
            folder.is_some_and(|it| matches!(it.last(), None | Some(b'/' | b'\\')))
        };
        let on_lines = self.by_line.range(lines).flat_map(|it| it.1);
        on_lines.filter(move |it| is_there(it.1)).map(|it| it.0)
    }
}
