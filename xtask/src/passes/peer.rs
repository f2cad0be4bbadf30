//! The post-dominators' roots and the two passes that LLVM has too, beside `opt-22`'s.

use std::path::Path;

use anyhow::{Result, ensure};
use wavelens_core::PostDominators;
use wavelens_llvm::{Module, Opcode};
use wavelens_oracle::transforms::shaders;

use super::{REWRITE, UNIFY, temporary, transform};
use crate::product::Wavelens;
use crate::tools;

const FUNCTIONS: u64 = 4000;

pub fn run(seed: u64, wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut failures = compare_roots(&graphs(seed))?;
    let text = shaders(seed, 0..FUNCTIONS);
    let all = Module::parse(&text)?;
    // LLVM does not support a `switch` in an infinite loop.
    let mut comparable = text[..text.find("define").unwrap_or(0)].to_owned();
    for function in all.functions() {
        let is_supported = |body: wavelens_llvm::Body<'_>| {
            let tree = PostDominators::new(&body);
            (tree.roots().iter()).all(|&root| body.terminator(root).opcode() != Opcode::Switch)
        };
        if !function.is_definition() || is_supported(function.body()?) {
            comparable.extend([&text[function.bytes()], "\n"]);
        }
    }
    let file = temporary(comparable.as_bytes())?;
    let input = functions(file.path(), &[])?;
    for pass in [REWRITE, UNIFY] {
        let ours = temporary(&transform(wavelens, file.path(), &[pass])?)?;
        let (ours, theirs) = (
            functions(ours.path(), &[])?,
            functions(file.path(), &[pass])?,
        );
        ensure!([ours.len(), theirs.len()] == [input.len(); 2]);
        let (mut changed, mut same, mut only_one) = (0, 0, 0);
        for ((input, ours), theirs) in input.iter().zip(&ours).zip(&theirs) {
            changed += usize::from(theirs != input);
            same += usize::from(theirs != input && theirs == ours);
            only_one += usize::from((theirs == input) != (ours == input));
        }
        println!(
            "{pass}: opt-22 changes {changed} of {} functions, and we give the same text for \
             {same}. Only one of the two changes {only_one}.",
            input.len()
        );
        // LLVM's clean-up of returns does more than ours, and some of its verdicts are wrong.
        let floor = if pass == REWRITE { 0.98 } else { 0.9 };
        if (same as f64) < floor * changed as f64 || only_one * 50 > changed {
            failures.push(format!("{pass} has moved away from opt-22"));
        }
    }
    Ok(failures)
}

/// The code of each function after `opt-22` with `flags`, with each phi's entries sorted.
pub fn functions(file: &Path, flags: &[&str]) -> Result<Vec<String>> {
    let output = tools::run(tools::OPT.command()?.arg("-S").args(flags).arg(file))?;
    let text = String::from_utf8(output.stdout)?;
    let tidy = |line: &str| {
        let mut parts: Vec<_> = line.split(';').next().unwrap_or("").split('[').collect();
        (parts.iter_mut()).for_each(|part| *part = part.trim_end_matches([' ', ',']));
        parts[1..].sort_unstable();
        parts.join("[") + "\n"
    };
    let code = |rest: &str| {
        rest.lines()
            .take_while(|line| *line != "}")
            .map(tidy)
            .collect()
    };
    Ok(text.split("\ndefine ").skip(1).map(code).collect())
}

/// Functions of up to 12 blocks with any edges at all, so that most have infinite loops.
fn graphs(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    for index in 0..FUNCTIONS {
        text += &format!("define void @f{index}(i1 %c) {{\n");
        let count = rng.usize(2..=12);
        for block in 0..count {
            let [a, b] = [(); 2].map(|()| rng.usize(1..count));
            text += &match rng.u8(..12) {
                0 => format!("b{block}: ret void\n"),
                1..=2 if block > 0 => format!("b{block}: br label %b{block}\n"),
                3..=6 => format!("b{block}: br label %b{a}\n"),
                _ => format!("b{block}: br i1 %c, label %b{a}, label %b{b}\n"),
            };
        }
        text += "}\n";
    }
    text
}

fn compare_roots(text: &str) -> Result<Vec<String>> {
    let file = temporary(text.as_bytes())?;
    let mut command = tools::OPT.command()?;
    command.args(["-disable-output", "-passes=print<postdomtree>"]);
    let printed = String::from_utf8(tools::run(command.arg(file.path()))?.stderr)?;
    let theirs: Vec<_> = printed
        .lines()
        .filter_map(|it| it.strip_prefix("Roots:"))
        .collect();
    let module = Module::parse(text)?;
    ensure!(theirs.len() == module.functions().len());
    let mut failures = Vec::new();
    for (function, theirs) in module.functions().zip(theirs) {
        let body = function.body()?;
        let tree = PostDominators::new(&body);
        let ours: String = tree
            .roots()
            .iter()
            .map(|it| format!(" %b{}", it.index()))
            .collect();
        if ours != theirs.trim_end() {
            let text = &text[function.bytes()];
            failures.push(format!("the roots are{theirs}in LLVM, not{ours}:\n{text}"));
        }
    }
    println!(
        "Post-dominator roots: {} of {FUNCTIONS} graphs differ.",
        failures.len()
    );
    Ok(failures)
}
