//! The code in the manual is taken from the examples and tests that CI runs.

use std::fs;

/// Each fenced block of `page` but the shell's must lie in one of `files`, whatever its indentation.
fn assert_quotes(page: &str, files: &[&str]) {
    let read = |path: &str| fs::read_to_string(format!("../../{path}")).unwrap();
    let bare = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let (page, files) = (
        read(page),
        Vec::from_iter(files.iter().map(|it| bare(&read(it)))),
    );
    for block in page.split("```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap();
        let is_quoted = files.iter().any(|it| it.contains(&bare(code)));
        assert!(language == "sh" || is_quoted, "no example has:\n{code}");
    }
}

#[test]
fn the_page_on_c_quotes_its_examples() {
    let files = [
        "examples/c/CMakeLists.txt",
        "examples/c/function.c",
        "examples/c/function.txt",
        "examples/c/module.c",
        "examples/c/module.txt",
    ];
    assert_quotes("docs/compilers/c.md", &files);
}

#[test]
fn the_page_on_the_plugin_quotes_its_examples() {
    let files = [
        "plugin/example/CMakeLists.txt",
        "plugin/example/UniformLoads.cpp",
        "plugin/test/message.txt",
    ];
    assert_quotes("docs/compilers/plugin.md", &files);
}
