//! The Rust code in the embedding guide is taken from examples that tests run.

const GUIDE: &str = include_str!("../docs/compilers/embedding.md");
const EXAMPLES: [&str; 3] = [
    include_str!("../examples/cranelift/src/kernel.rs"),
    include_str!("../examples/cranelift/src/main.rs"),
    include_str!("../crates/core/examples/edits.rs"),
];

fn words(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_piece_of_code_in_the_guide_is_part_of_an_example() {
    let examples = EXAMPLES.map(words);
    let pieces: Vec<_> = GUIDE.split("```rust").skip(1).collect();
    assert!(!pieces.is_empty());
    for piece in pieces {
        let (code, _) = piece.split_once("```").unwrap();
        let is_there = examples.iter().any(|it| it.contains(&words(code)));
        assert!(is_there, "no example has:{code}");
    }
}
