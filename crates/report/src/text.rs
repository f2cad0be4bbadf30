//! The listing for people.

use std::io::Write;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use wavelens_core::{Inst, InstKind, Listing, Place, Scope, Scopes, Uniformity, Value};

use crate::counts::{Counts, blocks, is_branch, listed_insts, scope_name};
use crate::visible::{is_printable, joined};

pub(crate) const DIVERGENT: Style = AnsiColor::Red.on_default().bold();
pub(crate) const UNIFORM: Style = AnsiColor::Green.on_default();
pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const NOTE: Style = AnsiColor::Cyan.on_default();
/// As wide as a verdict or the name of a scope.
const COLUMN: &[u8] = b"         ";

struct Page<'a> {
    out: &'a mut Vec<u8>,
    color: bool,
}

impl Page<'_> {
    #[inline(always)]
    fn plain(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
    }

    #[inline(always)]
    fn styled(&mut self, style: Style, write: impl FnOnce(&mut Self)) {
        #[inline(never)]
        fn escape(out: &mut Vec<u8>, code: std::fmt::Arguments<'_>) {
            // Writing to a vector cannot fail.
            let _ = out.write_fmt(code);
        }
        if self.color {
            escape(self.out, format_args!("{style}"));
        }
        write(self);
        if self.color {
            escape(self.out, format_args!("{style:#}"));
        }
    }

    /// The user's own text, on one line and with nothing in it that a terminal would obey.
    fn quoted(&mut self, text: &[u8]) {
        match is_printable(text) {
            true => self.plain(text),
            false => self.plain(joined(text).as_bytes()),
        }
    }

    /// Like [`Self::quoted`], for the text that `write` appends.
    #[inline]
    fn quote_written(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.out.len();
        write(self.out);
        if !is_printable(&self.out[start..]) {
            let line = joined(&self.out[start..]);
            self.out.truncate(start);
            self.plain(line.as_bytes());
        }
    }

    #[inline(always)]
    fn verdict(&mut self, is_divergent: Option<bool>) {
        match is_divergent {
            Some(true) => self.styled(DIVERGENT, |page| page.plain(b"DIVERGENT")),
            Some(false) => self.styled(UNIFORM, |page| page.plain(b"uniform  ")),
            None => self.plain(COLUMN),
        }
    }

    /// The column of widest scopes. `widest` is `None` for a line that has no verdict.
    #[inline]
    fn scope(&mut self, widest: Option<Option<Scope>>) {
        static COLUMNS: LazyLock<[[u8; 2 + COLUMN.len()]; 1 + Scope::ALL.len()]> =
            LazyLock::new(|| {
                std::array::from_fn(|at| {
                    let name = scope_name(Scope::ALL.get(at).copied());
                    std::array::from_fn(|at| {
                        *name.as_bytes().get(at.wrapping_sub(2)).unwrap_or(&b' ')
                    })
                })
            });
        match widest {
            Some(widest) => self.plain(&COLUMNS[widest.map_or(Scope::ALL.len(), |it| it as usize)]),
            None => self.plain(&[b' '; 2 + COLUMN.len()]),
        }
    }

    /// A note such as `k.cu:7:3`. The column counts bytes, as a compiler's does.
    fn place(&mut self, place: &Place) {
        self.plain(b"  ; ");
        self.styled(NOTE, |page| {
            page.quoted(place.file.as_bytes());
            let _ = match place.column {
                0 => write!(page.out, ":{}", place.line),
                column => write!(page.out, ":{}:{column}", place.line),
            };
        });
    }

    fn counts(&mut self, counts: Counts) {
        let Counts {
            values,
            divergent_values,
            branches,
            divergent_branches,
        } = counts;
        let parts = [
            (divergent_values, " of "),
            (values, " values and "),
            (divergent_branches, " of "),
            (branches, " branches divergent\n"),
        ];
        for (count, words) in parts {
            self.plain(itoa::Buffer::new().format(count).as_bytes());
            self.plain(words.as_bytes());
        }
    }
}

pub(crate) fn write_counts(name: &[u8], counts: Counts, color: bool, out: &mut Vec<u8>) {
    let mut page = Page { out, color };
    page.styled(HEADING, |page| page.quoted(name));
    page.plain(b": ");
    page.counts(counts);
}

pub(crate) fn total(path: &str, functions: usize, counts: Counts, color: bool) -> Vec<u8> {
    let plural = if functions == 1 { "" } else { "s" };
    let mut out = Vec::new();
    write_counts(
        format!("{path}, {functions} function{plural}").as_bytes(),
        counts,
        color,
        &mut out,
    );
    out
}

pub(crate) fn write_function(
    function: &impl Listing,
    verdicts: &Uniformity<'_>,
    scopes: Option<&Scopes<'_>>,
    counts: Counts,
    color: bool,
    out: &mut Vec<u8>,
) {
    write_counts(&function.name(), counts, color, out);
    let mut page = Page { out, color };
    let own_place = function.own_place();
    if let Some(place) = &own_place {
        page.verdict(None);
        scopes.inspect(|_| page.scope(None));
        page.plain(b"  ");
        page.quoted(place.function.as_deref().unwrap_or_default().as_bytes());
        page.place(place);
        page.plain(b"\n");
    }
    for argument in function.arguments() {
        page.verdict(Some(verdicts.is_divergent(argument)));
        scopes.inspect(|scopes| page.scope(Some(scopes.value(argument))));
        page.plain(b"    ");
        page.quote_written(|out| function.write_argument(argument, out));
        page.plain(b"\n");
    }
    let notes = header_notes(function, verdicts);
    let runs =
        scopes.map(|scopes| [0, 1, 2, 3].map(|it| (Scope::ALL[it], scopes.within(Scope::ALL[it]))));
    let (mut outputs, has_temporal_uses) = (Vec::new(), verdicts.temporal_uses().next().is_some());
    for block in blocks(function) {
        page.verdict(None);
        scopes.inspect(|scopes| page.scope(Some(scopes.block(block))));
        page.plain(b"  ");
        page.styled(HEADING, |page| page.quoted(&function.block_name(block)));
        page.plain(b":");
        if let Some(note) = notes[block.index()] {
            page.plain(b"  ; ");
            page.styled(NOTE, |page| page.plain(note.as_bytes()));
        }
        if let Some(scopes) = scopes.filter(|it| it.block_within_call(block) != it.block(block)) {
            page.plain(b"  ; ");
            page.styled(NOTE, |page| {
                page.plain(scope_name(scopes.block_within_call(block)).as_bytes());
                page.plain(b" within a call");
            });
        }
        page.plain(b"\n");
        for inst in listed_insts(function, block) {
            outputs.clear();
            (function.outputs(inst).filter(|&it| function.is_named(it)))
                .for_each(|it| outputs.push(it));
            let chooses = function.kind(inst) == InstKind::Terminator && is_branch(function, block);
            let is_divergent = |verdicts: &Uniformity<'_>| {
                outputs.iter().any(|&it| verdicts.is_divergent(it))
                    || chooses && verdicts.is_divergent_branch(block)
            };
            // Some instructions neither give a value nor choose an edge.
            let has_verdict = chooses || !outputs.is_empty();
            page.verdict(has_verdict.then(|| is_divergent(verdicts)));
            if let Some(runs) = &runs {
                let widest = || runs.iter().rfind(|it| !is_divergent(it.1)).map(|it| it.0);
                page.scope(has_verdict.then(widest));
            }
            page.plain(b"    ");
            page.quote_written(|out| function.write_inst(inst, out));
            write_inst_notes(
                &mut page,
                function,
                verdicts,
                (inst, &outputs),
                has_temporal_uses,
            );
            if own_place.is_some()
                && let Some(place) = function.places(inst).first()
            {
                page.place(place);
            }
            page.plain(b"\n");
        }
    }
    page.plain(b"\n");
}

/// `outputs` are the named ones of `inst`.
fn write_inst_notes(
    page: &mut Page<'_>,
    function: &impl Listing,
    verdicts: &Uniformity<'_>,
    (inst, outputs): (Inst, &[Value]),
    has_temporal_uses: bool,
) {
    let mut note = |value, remark: &[u8]| {
        page.plain(b"  ; ");
        page.styled(NOTE, |page| {
            page.quoted(&function.value_name(value).unwrap_or_default());
            page.plain(remark);
        });
    };
    if outputs.len() > 1 && outputs.iter().any(|&it| verdicts.is_divergent(it)) {
        let uniform = outputs.iter().filter(|&&it| !verdicts.is_divergent(it));
        uniform.for_each(|&output| note(output, b" is uniform"));
    }
    if !has_temporal_uses {
        return;
    }
    let mut late: Vec<_> = function
        .operands(inst)
        .filter(|&value| !verdicts.is_divergent(value) && verdicts.is_divergent_use(inst, value))
        .filter(|&value| function.is_named(value))
        .collect();
    late.sort_unstable();
    late.dedup();
    late.into_iter()
        .for_each(|value| note(value, b" comes from different iterations"));
}

/// For each block, what there is to say about the cycle that it heads.
fn header_notes(function: &impl Listing, verdicts: &Uniformity<'_>) -> Vec<Option<&'static str>> {
    let cycles = verdicts.cycles();
    let mut notes = vec![None; function.num_blocks()];
    let mut note = |cycle, text| notes[cycles.header(cycle).index()] = Some(text);
    for cycle in cycles.iter() {
        note(
            cycle,
            if cycles.is_reducible(cycle) {
                "loop"
            } else {
                "irreducible cycle"
            },
        );
    }
    for cycle in verdicts.cycles_with_divergent_exit() {
        note(cycle, "loop that threads leave in different iterations");
    }
    for cycle in verdicts.entangled_cycles() {
        note(
            cycle,
            "irreducible cycle that threads can go round out of step",
        );
    }
    notes
}
