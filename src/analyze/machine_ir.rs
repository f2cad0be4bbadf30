//! `wavelens analyze` on Machine IR.

use anyhow::Result;
use wavelens_core::analyze;
use wavelens_mir::{Rules, Spelling};
use wavelens_report::llvm::Dialect;
use wavelens_report::{Format, Rendered};

use super::Job;
use crate::input::Source;
use crate::input::machine_ir::{amdgpu_only, map_bodies, parse, triple_of};

pub fn analyze_file(source: &Source, job: Job<'_>) -> Result<Vec<Rendered>> {
    let Job {
        selection,
        options,
        mut style,
    } = job;
    source.check_scope(options.scope)?;
    style.dialect = Dialect::MachineIr;
    let spelling = match style.format {
        Format::Llvm if !style.summary => Spelling::Debug,
        _ => Spelling::AsWritten,
    };
    let module = parse(source)?;
    let target = selection.target(source, Some(triple_of(&module)));
    let rules = Rules::new(&module, &amdgpu_only(source, target.ok())?, options);
    let results = map_bodies(source, &module, |body| {
        let subject = rules.apply(body, spelling);
        let render = || style.render(&subject, &analyze(&subject, options));
        selection.includes(&subject).then(render)
    })?;
    Ok(results.into_iter().flatten().collect())
}
