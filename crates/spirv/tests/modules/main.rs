//! Tests on modules that are assembled from text.

mod assemble;
mod cases;
mod damage;
mod limits;
mod listing;
mod meanings;

use wavelens_core::{
    Block, Function, Inst, Listing, Procedure, Scope, SyntaxError, ThisThread,
    analyze_program_scopes,
};
use wavelens_spirv::{Module, ModuleProgram};

fn insts(function: &impl Function) -> impl Iterator<Item = Inst> {
    let blocks = (0..function.num_blocks()).map(Block::new);
    blocks.flat_map(|block| function.insts(block))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Asks all that a report can ask. Gives each listed instruction, with the scope of its result.
fn survey(bytes: &[u8]) -> Result<Vec<(String, Option<Scope>)>, SyntaxError> {
    let module = Module::parse(bytes)?;
    let program = ModuleProgram::new(&module);
    let lines = analyze_program_scopes(&program, &ThisThread, |_, body, scopes| {
        let _ = (body.name(), body.source_name(), body.own_place());
        let _ = (body.variables(), body.demands().count());
        for parameter in body.parameters().flatten().chain(body.arguments()) {
            body.write_argument(parameter, &mut Vec::new());
        }
        let line = |inst| {
            let mut text = Vec::new();
            body.write_inst(inst, &mut text);
            let _ = (body.places(inst), body.is_discard(inst));
            let output = body.outputs(inst).next();
            let text = String::from_utf8(text).unwrap();
            (text, output.and_then(|it| scopes.value(it)))
        };
        let listed = insts(body).filter(|&inst| body.is_listed(inst));
        listed.map(line).collect::<Vec<_>>()
    })?;
    Ok(lines.concat())
}
