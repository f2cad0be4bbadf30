//! WGSL, turned into SPIR-V by naga.
//!
//! naga writes SPIR-V for one pipeline to run, and we need what the text means for every pipeline.
//! So its module is prepared before it is written, and the words are mended afterwards.

mod mend;
mod prepare;
mod text;

use std::error::Error;
use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, anyhow};
use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, Span};
use wavelens_core::SyntaxError;

use super::Source;
use super::words::Words;
use text::Text;

/// Enough for the nesting that naga limits by itself.
const BASE_STACK: usize = 32 << 20;
/// Several times what naga's largest frames take for one level, in an unoptimised build.
const STACK_PER_LEVEL: usize = 64 << 10;

/// The SPIR-V of the WGSL in `source`, with names and lines.
pub fn compile(source: &Source) -> Result<Vec<u8>> {
    // WGSL must be UTF-8. A `?` for each other byte does no harm in a comment, and is an error
    // anywhere else.
    let mut utf8 = String::with_capacity(source.text().len());
    for chunk in source.text().utf8_chunks() {
        utf8 += chunk.valid();
        utf8.extend(chunk.invalid().iter().map(|_| '?'));
    }
    let text = Text::new(&utf8);
    let depth = text.depth_bound().map_err(|error| source.locate(error))?;
    let outcome = thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(BASE_STACK + depth * STACK_PER_LEVEL)
            .spawn_scoped(scope, || translate(source, &text))
            .map(|thread| thread.join())
    });
    outcome
        .with_context(|| format!("cannot get a stack to read {} with", source.name()))?
        .unwrap_or_else(|_| Err(anyhow!("naga crashed on {}", source.name())))
}

fn translate(source: &Source, text: &Text) -> Result<Vec<u8>> {
    let mut module = parse(text.whole).map_err(|error| source.locate(error))?;
    // Uniformity is for us to judge.
    let flags = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    validate(&module, flags, text).map_err(|error| source.locate(error))?;
    let notes = prepare::prepare(&mut module, text);
    let info =
        validate(&module, ValidationFlags::empty(), text).map_err(|error| source.locate(error))?;

    // Nothing that naga adds for safety's sake is the author's code. Bounds checks are off already.
    let options = spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ray_query_initialization_tracking: false,
        trace_ray_argument_validation: false,
        mesh_shader_primitive_indices_clamp: false,
        emit_int_div_checks: false,
        debug_info: Some(spv::DebugInfo {
            source_code: text.whole,
            file_name: source.name(),
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None)
        .with_context(|| format!("naga cannot turn {} into SPIR-V", source.name()))?;
    let mut words = Words::parse(&words)?;
    mend::mend(&mut words, &notes);
    Ok(words.into_bytes())
}

fn parse(text: &str) -> Result<Module, SyntaxError> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        let message: Vec<&str> = [error.message()].into_iter().chain(error.notes()).collect();
        let bytes = error.labels().find_map(|(span, _)| span.to_range());
        SyntaxError::new(message.join("; "), bytes.unwrap_or(0..0))
    })
}

fn validate(
    module: &Module,
    flags: ValidationFlags,
    text: &Text,
) -> Result<ModuleInfo, SyntaxError> {
    Validator::new(flags, Capabilities::all())
        .validate(module)
        .map_err(|error| {
            let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| {
                cause.source()
            });
            let message: Vec<String> = causes.map(ToString::to_string).collect();
            let innermost: Option<Range<usize>> = error
                .spans()
                .filter_map(|(span, _)| Span::to_range(*span))
                .last();
            let entry_point = || match error.as_inner() {
                ValidationError::EntryPoint { name, .. } => {
                    let at = *text.functions().get(name.as_str())?;
                    Some(at..at + name.len())
                }
                _ => None,
            };
            SyntaxError::new(
                message.join(": "),
                innermost.or_else(entry_point).unwrap_or(0..0),
            )
        })
}
