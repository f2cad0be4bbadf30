//! Gives everything that is numbered a name, reversibly.
//!
//! To print one instruction that mentions a numbered value, LLVM numbers the whole function, which
//! makes printing quadratic. `llvm-extract` also selects functions only by name.

const PREFIX: &str = "numbered..";

/// Takes a module as LLVM writes it, with one thing to a line.
pub fn name_numbered(module: &str) -> String {
    let mut named = String::new();
    let mut header = None;
    for line in module.lines() {
        // An entry block without a label has the number after the arguments'.
        if let Some(header) = header.filter(|_| line.starts_with(' ')) {
            named += &format!("{PREFIX}{}:\n", numbered_arguments(header));
        }
        header = line.starts_with("define ").then_some(line);

        let (mut previous, mut in_string) = ('\n', false);
        for c in line.chars() {
            if !in_string && c.is_ascii_digit() && matches!(previous, '\n' | '%' | '@') {
                named += PREFIX;
            }
            in_string ^= c == '"';
            named.push(c);
            previous = c;
        }
        named.push('\n');
    }
    named
}

pub fn restore_numbers(printout: &str) -> String {
    printout.replace(PREFIX, "")
}

fn numbered_arguments(header: &str) -> usize {
    let is_argument = |n: &usize| {
        [',', ')']
            .iter()
            .any(|end| header.contains(&format!(" %{n}{end}")))
    };
    (0..).take_while(is_argument).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_values_blocks_and_globals_but_leaves_strings() {
        let module = "\
define %2 @0(i8 %0, i8 %x, i8 %1) {
  call void asm \"%0\", \"v\"(i8 %0)
3:
}
";
        let expected = "\
define %~2 @~0(i8 %~0, i8 %x, i8 %~1) {
~2:
  call void asm \"%0\", \"v\"(i8 %~0)
~3:
}
";
        let named = name_numbered(module);
        assert_eq!(named, expected.replace('~', PREFIX));
        assert_eq!(restore_numbers(&named), expected.replace('~', ""));
    }
}
