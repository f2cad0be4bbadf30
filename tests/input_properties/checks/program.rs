//! The checks that are the same for every IR.

use serde::de::IgnoredAny;
use wavelens_core::{
    Function, Listing, Options, Precision, Program, Scope, SyntaxError, ThisThread, Value,
    analyze_program, analyze_program_scopes,
};
use wavelens_report::llvm::Dialect;
use wavelens_report::{Counts, Document, Format, Rendered, Style, render_syntax_error};

/// Passes a success on. An error must lie in `text`, and be fit to show.
pub fn accepted<T>(text: &[u8], result: Result<T, SyntaxError>) -> Option<T> {
    let check = |error: &SyntaxError| {
        let bytes = error.bytes();
        let is_inside = bytes.start <= bytes.end && bytes.end <= text.len();
        assert!(is_inside, "{error} lies at {bytes:?}");
        assert!(!render_syntax_error("file", text, error, false).is_empty());
    };
    result.inspect_err(check).ok()
}

/// The counts of each function, unless one cannot be read. Each is listed on the way.
pub fn counts<P>(text: &[u8], program: &P, precision: Precision) -> Option<Vec<Counts>>
where
    P: Program<Error = SyntaxError, Function: Listing>,
{
    let results = analyze_program(program, precision, &ThisThread, |_, function, verdicts| {
        for dialect in [Dialect::default(), Dialect::MachineIr] {
            dialect.write_uniformity(function, verdicts, &mut Vec::new());
        }
        Counts::new(function, verdicts)
    });
    accepted(text, results)
}

/// Analyses a program that can be read at every scope. `within_subgroup` are its [`counts`].
pub fn at_every_scope<P>(text: &[u8], program: &P, within_subgroup: &[Counts])
where
    P: Program<Error = SyntaxError, Function: Listing>,
{
    let mut json = Style::default();
    json.format = Format::Json;
    let results = analyze_program_scopes(program, &ThisThread, |_, function, scopes| {
        for value in (0..function.num_values()).map(Value::new) {
            let verdicts = Scope::ALL.iter().map(|&it| scopes.within(it));
            assert!(
                verdicts.map(|it| it.is_divergent(value)).is_sorted(),
                "{value:?} is uniform only in a wider scope"
            );
        }
        Style::default().render_scopes(function, scopes, Scope::Subgroup);
        let counts = Counts::new(function, scopes.within(Scope::Subgroup));
        (counts, json.render_scopes(function, scopes, Scope::Quad))
    });
    let (counts, rendered): (Vec<Counts>, Vec<Rendered>) = results.unwrap().into_iter().unzip();
    assert_eq!(counts.len(), within_subgroup.len());

    let mut output = Vec::new();
    let mut document = Document::new(&mut output, json, Options::default()).unwrap();
    document.file("file", &rendered).unwrap();
    document.finish().unwrap();
    serde_json::from_str::<IgnoredAny>(str::from_utf8(&output).unwrap()).unwrap();
    super::findings::explain_and_check(text, program);
}
