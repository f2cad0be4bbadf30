//! Has clang report each qualifier of device code that its preprocessor keeps.
//!
//! The qualifiers are macros, and clang warns of each use of a macro that is marked as deprecated.
//! The warning has the place, and a note for each macro that it was expanded from. So the run that
//! compiles a file also says which `#if` arms count, and which macros stand for a qualifier.

use bstr::ByteSlice;

/// These go last, so that no flag of the user's changes the warnings.
pub const FLAGS: [&str; 9] = [
    "-Wdeprecated-pragma",
    "-Wno-error=deprecated-pragma",
    "-fmacro-backtrace-limit=0",
    "-fdiagnostics-format=clang",
    "-fno-color-diagnostics",
    "-fshow-column",
    "-fmessage-length=0",
    // The survey reads the files as they are, whatever a `#line` calls them.
    "-Xclang",
    "-fno-diagnostics-use-presumed-location",
];

/// The header that marks them.
pub const HEADER: &str = include_str!("qualifiers.h");

/// The groups by which a pragma can turn the warning off, or into an error.
const GROUPS: [&str; 3] = ["-Wdeprecated", "-Wdeprecated-pragma", "-Weverything"];

/// `text` with those groups renamed to ones that clang does not know, if it names any.
pub fn without_pragmas(mut text: Vec<u8>) -> Option<Vec<u8>> {
    // In `_Pragma` the quotes are escaped.
    let is_group = |rest: &[u8]| {
        let mut ends = GROUPS
            .iter()
            .filter_map(|it| rest.strip_prefix(it.as_bytes()));
        ends.any(|end| end.starts_with(b"\"") || end.starts_with(b"\\\""))
    };
    let starts = text.find_iter("\"-W").map(|at| at + 1);
    let starts: Vec<_> = starts.filter(|&at| is_group(&text[at..])).collect();
    starts.iter().for_each(|at| text[at + "-W".len()] = b'_');
    (!starts.is_empty()).then_some(text)
}

/// A place in a file, counted from 1. The column is in bytes.
pub struct Location<'t> {
    pub path: &'t str,
    pub line: usize,
    pub column: usize,
}

/// A qualifier that the preprocessor has kept.
pub struct Use<'t> {
    pub is_kernel: bool,
    /// Its place in the code, and then in each macro that leads to it.
    pub expansion: Vec<Location<'t>>,
}

/// Those that clang reports in `diagnostics`.
pub fn uses(diagnostics: &str) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    let mut lines = diagnostics.lines().filter_map(diagnostic).peekable();
    while let Some((location, message)) = lines.next() {
        if is_use(message) {
            let is_macro = |it: &(_, &str)| it.1.starts_with("note: expanded from");
            let macros = std::iter::from_fn(|| Some(lines.next_if(is_macro)?.0));
            uses.push(Use {
                is_kernel: message.contains("'__global__'"),
                expansion: [location].into_iter().chain(macros).collect(),
            });
        }
    }
    uses
}

/// `diagnostics` without those warnings, and without their notes, snippets and include stacks.
pub fn without_uses(diagnostics: &str) -> String {
    let (mut kept, mut include_stack) = (String::new(), String::new());
    let mut is_hidden = false;
    for line in diagnostics.split_inclusive('\n') {
        if line.starts_with("In file included from ") {
            include_stack += line;
            continue;
        }
        // The last line counts them: `3 warnings and 1 error generated.`
        let total = line.split_once(" and ").filter(|(count, _)| {
            count.starts_with(|it: char| it.is_ascii_digit()) && count.contains(" warning")
        });
        match diagnostic(line) {
            Some((_, message)) if message.starts_with("note: ") => {}
            Some((_, message)) => is_hidden = is_use(message),
            None if line.contains(" generated") && !line.starts_with(' ') => is_hidden = false,
            None => {
                is_hidden &= !(line.starts_with("error: ") || line.starts_with("fatal error: "))
            }
        }
        let include_stack = std::mem::take(&mut include_stack);
        if !is_hidden {
            kept += &include_stack;
            kept += total.map_or(line, |(_, errors)| errors);
        }
    }
    kept
}

fn is_use(message: &str) -> bool {
    let rest = message.strip_prefix("warning: macro '");
    let name = rest.and_then(|it| it.split('\'').next());
    matches!(name, Some("__global__" | "__device__" | "__WL_SEEN"))
}

/// The place and the rest of a line such as `a.cu:3:1: warning: …`.
fn diagnostic(line: &str) -> Option<(Location<'_>, &str)> {
    let levels = [": warning: ", ": note: ", ": error: ", ": fatal error: "];
    let end = levels.iter().filter_map(|it| line.find(it)).min()?;
    let (place, column) = line[..end].rsplit_once(':')?;
    let (path, number) = place.rsplit_once(':')?;
    let location = Location {
        path,
        line: number.parse().ok()?,
        column: column.parse().ok()?,
    };
    Some((location, &line[end + 2..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const USE: &str = "In file included from a.cu:1:
./b.h:3:8: warning: macro '__device__' has been marked as deprecated [-Wdeprecated-pragma]
    3 | static HD int f();
./b.h:1:12: note: expanded from macro 'HD'
In file included from <built-in>:4:
/scratch/seen.h:2:36: note: macro marked 'deprecated' here
";
    const ERROR: &str = "In file included from a.cu:1:
./b.h:4:1: error: unknown type name 'T'
    4 | X x;
./b.h:2:11: note: expanded from macro 'X'
";

    #[test]
    fn uses_are_told_from_errors() {
        let all = format!("{USE}{ERROR}{USE}2 warnings and 1 error generated.\n");
        let places =
            |it: &Use<'_>| Vec::from_iter(it.expansion.iter().map(|it| (it.line, it.column)));
        let found = Vec::from_iter(uses(&all).iter().map(places));
        assert_eq!(found, [[(3, 8), (1, 12)]; 2]);
        assert_eq!(without_uses(&all), format!("{ERROR}1 error generated.\n"));
    }
}
