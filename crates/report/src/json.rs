//! The JSON format. `docs/reference/commands.md` describes it.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use wavelens_core::{
    Block, Factor, Listing, Options, Place, Precision, Scopes, Stride, UndefinedValues, Uniformity,
    Value,
};

use crate::counts::{Counts, blocks, is_branch, listed_insts, scope_name};

/// Fields may be added within a version. None is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct FunctionRecord<'a> {
    name: Cow<'a, str>,
    counts: Counts,
    #[serde(flatten)]
    details: Option<Details<'a>>,
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<PlaceRecord>,
    arguments: Vec<ValueRecord<'a>>,
    blocks: Vec<BlockRecord<'a>>,
    cycles: Vec<CycleRecord<'a>>,
}

#[derive(Serialize)]
struct ValueRecord<'a> {
    name: Cow<'a, str>,
    divergent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    only_where_defined: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stride: Option<StrideRecord<'a>>,
}

#[derive(Serialize)]
struct StrideRecord<'a> {
    constant: i64,
    factors: Vec<FactorRecord<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum FactorRecord<'a> {
    Value { value: Cow<'a, str>, signed: bool },
    GroupSize { group_size: usize },
}

#[derive(Serialize)]
struct BlockScopes {
    scope: &'static str,
    scope_within_call: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch_scope: Option<&'static str>,
}

#[derive(Serialize)]
struct BlockRecord<'a> {
    name: Cow<'a, str>,
    successors: Vec<Cow<'a, str>>,
    cycle: Option<usize>,
    divergent_branch: bool,
    #[serde(flatten)]
    scopes: Option<BlockScopes>,
    instructions: Vec<InstRecord<'a>>,
}

#[derive(Serialize)]
struct InstRecord<'a> {
    text: Cow<'a, str>,
    outputs: Vec<ValueRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    temporal_operands: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<PlaceRecord>,
}

#[derive(Serialize)]
struct PlaceRecord {
    path: String,
    line: u32,
    column: Option<u32>,
    function: Option<String>,
}

impl From<Place> for PlaceRecord {
    fn from(place: Place) -> Self {
        Self {
            path: place.path().to_string_lossy().into_owned(),
            line: place.line,
            column: Some(place.column).filter(|&column| column > 0),
            function: place.function.map(|name| name.to_string()),
        }
    }
}

#[derive(Serialize)]
struct CycleRecord<'a> {
    header: Cow<'a, str>,
    parent: Option<usize>,
    reducible: bool,
    divergent_exit: bool,
    entangled: bool,
}

pub(crate) fn write_function(
    function: &impl Listing,
    verdicts: &Uniformity<'_>,
    scopes: Option<&Scopes<'_>>,
    counts: Counts,
    summary: bool,
    out: &mut Vec<u8>,
) {
    let undefined = scopes.map(|_| UndefinedValues::new(function));
    let undefined = undefined.as_ref();
    let details = (!summary).then(|| Details {
        place: function.own_place().map(PlaceRecord::from),
        arguments: function
            .arguments()
            .filter_map(|argument| value_record(function, verdicts, scopes, undefined, argument))
            .collect(),
        blocks: blocks(function)
            .map(|block| block_record(function, verdicts, scopes, undefined, block))
            .collect(),
        cycles: cycle_records(function, verdicts),
    });
    // Neither these records nor a vector can fail to be written.
    let _ = serde_json::to_writer(
        out,
        &FunctionRecord {
            name: string(function.name()),
            counts,
            details,
        },
    );
}

fn value_record<'a>(
    function: &'a impl Listing,
    verdicts: &Uniformity<'_>,
    scopes: Option<&Scopes<'_>>,
    undefined: Option<&UndefinedValues>,
    value: Value,
) -> Option<ValueRecord<'a>> {
    Some(ValueRecord {
        name: string(function.value_name(value)?),
        divergent: verdicts.is_divergent(value),
        scope: scopes.map(|scopes| scope_name(scopes.value(value))),
        only_where_defined: undefined.is_some_and(|it| it.contains(value))
            && scopes.is_some_and(|it| it.value(value).is_some()),
        stride: scopes.and_then(|it| stride_record(function, it.stride(value)?)),
    })
}

fn stride_record<'a>(function: &'a impl Listing, stride: &Stride) -> Option<StrideRecord<'a>> {
    let factor = |factor: &Factor| match *factor {
        Factor::Value {
            value, is_signed, ..
        } => Some(FactorRecord::Value {
            value: string(function.value_name(value)?),
            signed: is_signed,
        }),
        Factor::GroupSize(group_size) => Some(FactorRecord::GroupSize { group_size }),
        _ => None,
    };
    Some(StrideRecord {
        constant: stride.constant,
        factors: stride.factors.iter().map(factor).collect::<Option<_>>()?,
    })
}

fn block_record<'a>(
    function: &'a impl Listing,
    verdicts: &Uniformity<'_>,
    scopes: Option<&Scopes<'_>>,
    undefined: Option<&UndefinedValues>,
    block: Block,
) -> BlockRecord<'a> {
    let instructions = listed_insts(function, block).map(|inst| {
        let mut text = Vec::with_capacity(96);
        function.write_inst(inst, &mut text);
        let is_temporal = |&value: &Value| {
            !verdicts.is_divergent(value) && verdicts.is_divergent_use(inst, value)
        };
        let temporal = function.operands(inst).filter(is_temporal);
        InstRecord {
            text: string(Cow::Owned(text)),
            outputs: function
                .outputs(inst)
                .filter_map(|output| value_record(function, verdicts, scopes, undefined, output))
                .collect(),
            temporal_operands: temporal
                .filter_map(|value| function.value_name(value))
                .map(string)
                .collect(),
            places: function
                .places(inst)
                .into_iter()
                .map(PlaceRecord::from)
                .collect(),
        }
    });
    BlockRecord {
        name: string(function.block_name(block)),
        successors: function
            .successors(block)
            .map(|successor| string(function.block_name(successor)))
            .collect(),
        cycle: verdicts
            .cycles()
            .innermost(block)
            .map(|cycle| cycle.index()),
        divergent_branch: is_branch(function, block) && verdicts.is_divergent_branch(block),
        scopes: scopes.map(|scopes| BlockScopes {
            scope: scope_name(scopes.block(block)),
            scope_within_call: scope_name(scopes.block_within_call(block)),
            branch_scope: is_branch(function, block).then(|| scope_name(scopes.branch(block))),
        }),
        instructions: instructions.collect(),
    }
}

fn cycle_records<'a>(
    function: &'a impl Listing,
    verdicts: &Uniformity<'_>,
) -> Vec<CycleRecord<'a>> {
    let cycles = verdicts.cycles();
    let record = |cycle| CycleRecord {
        header: string(function.block_name(cycles.header(cycle))),
        parent: cycles.parent(cycle).map(|parent| parent.index()),
        reducible: cycles.is_reducible(cycle),
        divergent_exit: false,
        entangled: false,
    };
    let mut records: Vec<_> = cycles.iter().map(record).collect();
    verdicts
        .cycles_with_divergent_exit()
        .for_each(|cycle| records[cycle.index()].divergent_exit = true);
    verdicts
        .entangled_cycles()
        .for_each(|cycle| records[cycle.index()].entangled = true);
    records
}

/// Bytes that are not UTF-8 become `\XX`, as in LLVM's strings, so that names stay distinct.
fn string(bytes: Cow<'_, [u8]>) -> Cow<'_, str> {
    let bytes = match bytes {
        Cow::Borrowed(bytes) => match std::str::from_utf8(bytes) {
            Ok(text) => return text.into(),
            Err(_) => bytes.to_vec(),
        },
        Cow::Owned(bytes) => match String::from_utf8(bytes) {
            Ok(text) => return text.into(),
            Err(error) => error.into_bytes(),
        },
    };
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
    text.into()
}

pub(crate) fn begin_document(options: Options, out: &mut impl Write) -> io::Result<()> {
    let scope = options.scope.name();
    let precision = if options.precision == Precision::Llvm {
        "llvm"
    } else {
        "full"
    };
    write!(
        out,
        r#"{{"version":{VERSION},"precision":"{precision}","scope":"{scope}","files":["#
    )
}

pub(crate) fn write_file<'a>(
    path: &str,
    counts: Counts,
    functions: impl Iterator<Item = &'a [u8]>,
    is_first: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    out.write_all(separator(is_first))?;
    write!(out, r#"{{"path":{},"counts":"#, json!(path))?;
    serde_json::to_writer(&mut *out, &counts)?;
    out.write_all(br#","functions":["#)?;
    for (index, function) in functions.enumerate() {
        out.write_all(separator(index == 0))?;
        out.write_all(function)?;
    }
    out.write_all(b"\n]}")
}

pub(crate) fn write_failure(
    path: &str,
    message: &str,
    line_and_column: Option<(usize, usize)>,
    is_first: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let (line, column) = line_and_column.unzip();
    out.write_all(separator(is_first))?;
    write!(
        out,
        "{}",
        json!({ "path": path, "error": { "message": message, "line": line, "column": column } })
    )
}

pub(crate) fn end_document(out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"\n]}\n")
}

fn separator(is_first: bool) -> &'static [u8] {
    if is_first { b"\n" } else { b",\n" }
}
