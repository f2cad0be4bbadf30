//! Has clang emit the functions that nothing calls.
//!
//! [`HEADER`] marks all the device functions of a file as `used`, since only the module shows which
//! of them are called. That mark stands for callers in other modules, so it is taken back from
//! each function that is called here.

use std::collections::HashSet;

use bstr::ByteSlice;
use wavelens_core::{Func, Program};
use wavelens_llvm::{Module, ModuleProgram, Rules};

/// The header that marks them.
pub const HEADER: &str = include_str!("unused.h");

/// How the definitions of the lists of marked functions start.
const LISTS: [&str; 2] = ["@llvm.used = ", "@llvm.compiler.used = "];

/// The module in `text`, without the mark on the functions that would have code anyway.
pub fn unmark_called(text: Vec<u8>) -> Vec<u8> {
    let Ok(module) = Module::parse(&text) else {
        return text;
    };
    let called = called_names(&module);
    let mut edited = Vec::with_capacity(text.len());
    for line in text.lines_with_terminator() {
        let is_list = LISTS.iter().any(|it| line.starts_with_str(it));
        let list = is_list.then(|| without(line, &called)).flatten();
        edited.extend_from_slice(list.as_deref().unwrap_or(line));
    }
    edited
}

/// The functions that can be reached from one which no body names. A recursion that nothing leads
/// into is not among them.
fn called_names(module: &Module<'_>) -> HashSet<Vec<u8>> {
    let rules = Rules::without_target();
    let program = ModuleProgram::new(module, &rules);
    let functions: Vec<_> = module.functions().collect();
    let ids = || (0..functions.len()).map(Func::new);
    let callees = |id: Func| {
        let references = (functions[id.index()].is_definition()).then(|| program.references(id));
        references.into_iter().flatten()
    };
    let named: HashSet<_> = ids().flat_map(callees).collect();
    let mut pending: Vec<_> = ids().filter(|id| !named.contains(id)).collect();
    let mut called = HashSet::new();
    while let Some(id) = pending.pop() {
        pending.extend(callees(id).filter(|&callee| called.insert(callee)));
    }
    let name = |id: Func| functions[id.index()].name().to_vec();
    called.into_iter().map(name).collect()
}

/// A line such as `@llvm.used = appending global [2 x ptr] [ptr @f, ptr @g], section "…"`, without
/// the elements that have one of `names`. Nothing is left of a list without elements.
fn without(line: &[u8], names: &HashSet<Vec<u8>>) -> Option<Vec<u8>> {
    let (head, rest) = line.split_once_str("[")?;
    let (element_type, rest) = rest.split_once_str(" x ")?.1.split_once_str("] [")?;
    let (list, tail) = rest.rsplit_once_str("]")?;
    let (mut depth, mut is_quoted) = (0, false);
    let elements = list.split(|&byte| {
        is_quoted ^= byte == b'"';
        if !is_quoted {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
        }
        byte == b',' && depth == 0 && !is_quoted
    });
    let is_named = |element: &[u8]| {
        let symbol = element.rsplit_once_str("@");
        let name = symbol.and_then(|it| it.1.split_str(" ").next());
        name.is_some_and(|it| names.contains(it))
    };
    let kept: Vec<_> = elements.filter(|it| !is_named(it)).collect();
    if kept.is_empty() {
        return Some(Vec::new());
    }
    let (count, list) = (format!("[{} x ", kept.len()), kept.join(&b','));
    let parts = [
        head,
        count.as_bytes(),
        element_type,
        b"] [",
        list.trim_ascii(),
        b"]",
        tail,
    ];
    Some(parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUNCTIONS: &str = "define void @kernel() {\n call void @called()\n ret void\n}
define void @called() {\n ret void\n}
define void @unused() {\n ret void\n}
define void @recursive() {\n call void @recursive()\n ret void\n}\n";

    fn unmarked(list: &str) -> String {
        let text = format!("@llvm.used = appending global {list}, section \"s\"\n{FUNCTIONS}");
        let text = String::from_utf8(unmark_called(text.into_bytes())).unwrap();
        text.strip_suffix(FUNCTIONS).unwrap().to_owned()
    }

    #[test]
    fn only_a_function_that_is_called_loses_its_mark() {
        let line = |list| format!("@llvm.used = appending global {list}, section \"s\"\n");
        assert_eq!(
            unmarked("[3 x ptr] [ptr @called, ptr @unused, ptr @recursive]"),
            line("[2 x ptr] [ptr @unused, ptr @recursive]")
        );
        let cast = |name| format!("i8* bitcast (void (i8*, i32)* @{name} to i8*)");
        assert_eq!(
            unmarked(&format!(
                "[2 x i8*] [{}, {}]",
                cast("unused"),
                cast("called")
            )),
            line(&format!("[1 x i8*] [{}]", cast("unused")))
        );
        assert_eq!(unmarked("[1 x ptr] [ptr @called]"), "");
    }
}
