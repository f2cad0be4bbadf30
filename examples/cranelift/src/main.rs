//! Lists the divergent values and branches of the functions in a `.clif` file.

mod kernel;

use std::error::Error;
use std::io::{Write, stdout};

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::{ir, settings, verify_function};
use kernel::Kernel;
use wavelens_core::{Block, Precision, WithPhis, analyze};

/// The names of the divergent values, and of the blocks that end in a divergent branch.
fn divergent(function: &ir::Function) -> Result<Vec<String>, Box<dyn Error>> {
    verify_function(function, &settings::Flags::new(settings::builder()))?;
    let kernel = WithPhis::new(Kernel::new(function).ok_or("the function has no blocks")?);
    let verdicts = analyze(&kernel, Precision::Full);

    let (dfg, mut names) = (&function.dfg, Vec::new());
    for block in function.layout.blocks() {
        let insts = function.layout.block_insts(block);
        let results = insts.flat_map(|inst| dfg.inst_results(inst));
        for &value in dfg.block_params(block).iter().chain(results) {
            if verdicts.is_divergent(kernel.inner().value(value)) {
                names.push(value.to_string());
            }
        }
        let branches = function.block_successors(block).count() > 1;
        if branches && verdicts.is_divergent_branch(Block::new(block.index())) {
            names.push(block.to_string());
        }
    }
    Ok(names)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .clif file")?;
    for function in cranelift_reader::parse_functions(&std::fs::read_to_string(path)?)? {
        let names = divergent(&function)?.join(" ");
        writeln!(stdout(), "{}: {names}", function.name)?;
    }
    Ok(())
}

#[test]
fn each_function_has_the_verdicts_that_its_comment_states() {
    let text = include_str!("../kernels.clif");
    let lines = text.lines();
    let stated: Vec<_> = lines
        .filter_map(|it| it.strip_prefix("; divergent: "))
        .collect();
    let functions = cranelift_reader::parse_functions(text).unwrap();
    let found = functions.iter().map(|it| divergent(it).unwrap().join(" "));
    assert_eq!(found.collect::<Vec<_>>(), stated);
}
