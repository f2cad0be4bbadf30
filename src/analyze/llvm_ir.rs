//! `wavelens analyze` on LLVM IR.

use anyhow::Result;
use wavelens_core::analyze;
use wavelens_llvm::{Module, Rules};
use wavelens_report::Rendered;

use super::Job;
use crate::llvm_input::map_definitions;

pub fn analyze_file(job: &Job<'_>, found: &mut Vec<Vec<u8>>) -> Result<Vec<Rendered>> {
    let Job {
        source,
        selection,
        options,
        style,
    } = *job;
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let target = selection.target(source, module.triple());
    let rules = Rules::new(&module, target.as_ref().ok(), options);
    // Every body is read, wanted or not, so that no fault in the file goes unreported.
    let rendered = map_definitions(&module, |function| {
        let body = function.body()?;
        Ok(
            (target.is_ok() && selection.includes(&function.name())).then(|| {
                let subject = rules.apply(body);
                style.render(&subject, &analyze(&subject, options))
            }),
        )
    });
    let rendered = rendered.map_err(|error| source.locate(error))?;
    target?;
    if selection.is_partial() {
        let definitions = module
            .functions()
            .filter(|function| function.is_definition());
        found.extend(definitions.map(|function| function.name().into_owned()));
    }
    Ok(rendered.into_iter().flatten().collect())
}
