//! `wavelens analyze` on a program in any IR.

use anyhow::Result;
use wavelens_core::{
    Listing, Precision, Program, RayonPool, SyntaxError, analyze_program, analyze_program_scopes,
};
use wavelens_report::Rendered;

use super::Job;
use crate::input::{Source, Task};

impl Task for Job<'_> {
    type Output = Vec<Rendered>;

    fn run<P>(self, source: &Source, program: &P) -> Result<Vec<Rendered>>
    where
        P: Program<Error = SyntaxError, Function: Listing>,
    {
        let Job {
            selection,
            options,
            style,
        } = self;
        // Every body is read, wanted or not, so that no fault in the file goes unreported.
        let rendered = if style.shows_scopes() && options.precision == Precision::Full {
            analyze_program_scopes(program, &RayonPool, |_, function, scopes| {
                let render = || style.render_scopes(function, scopes, options.scope);
                selection.includes(function).then(render)
            })
        } else {
            analyze_program(program, options, &RayonPool, |_, function, verdicts| {
                let render = || style.render(function, verdicts);
                selection.includes(function).then(render)
            })
        };
        let rendered = rendered.map_err(|error| source.locate(error))?;
        Ok(rendered.into_iter().flatten().collect())
    }
}
