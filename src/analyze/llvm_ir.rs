//! `wavelens analyze` on LLVM IR.

use anyhow::Result;
use wavelens_core::{Precision, RayonPool, analyze_program, analyze_program_scopes};
use wavelens_llvm::{Module, ModuleProgram, Rules, Subject};
use wavelens_report::Rendered;

use super::Job;

pub fn analyze_file(job: &Job<'_>, found: &mut Vec<Vec<u8>>) -> Result<Vec<Rendered>> {
    let Job {
        source,
        selection,
        options,
        is_whole_program,
        style,
    } = *job;
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let target = selection.target(source, module.triple());
    let rules = Rules::new(&module, target.as_ref().ok(), options);
    // Every body is read, wanted or not, so that no fault in the file goes unreported.
    let program = ModuleProgram::new(&module, &rules).whole(is_whole_program);
    let is_wanted = |subject: &Subject<'_>| {
        target.is_ok() && selection.includes(&subject.body().function().name())
    };
    let rendered = if style.shows_scopes() && options.precision == Precision::Full {
        analyze_program_scopes(&program, &RayonPool, |_, subject, scopes| {
            is_wanted(subject).then(|| style.render_scopes(subject, scopes, options.scope))
        })
    } else {
        analyze_program(&program, options, &RayonPool, |_, subject, verdicts| {
            is_wanted(subject).then(|| style.render(subject, verdicts))
        })
    };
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
