//! WGSL, turned into SPIR-V by naga.
//!
//! The text is first translated into the WGSL that naga reads, and naga's module is adapted to what
//! it validates. naga writes SPIR-V for one pipeline to run, and we need what the text means for
//! every pipeline. So its module is prepared before it is written, and the words are mended afterwards.

mod adapt;
mod cost;
mod lets;
mod lines;
mod mend;
mod pointers;
mod prepare;
mod reads;
mod text;
mod verdict;

use std::collections::HashSet;
use std::error::Error;
use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, anyhow};
use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Binding, Module, Span, TypeInner};
use wavelens_core::SyntaxError;
use wavelens_wgsl::{Shader, Translation};

use super::Source;
use super::compiled::Compiled;
use super::words::Words;
use cost::in_naga;
use pointers::Pointers;
use text::Text;

/// Enough for the nesting that naga limits by itself.
const BASE_STACK: usize = 32 << 20;
/// Several times what naga's largest frames take for one level, in an unoptimised build.
const STACK_PER_LEVEL: usize = 64 << 10;
/// naga takes a bit of memory for each location up to the highest. Devices have a few dozen.
const MAX_LOCATION: u32 = 65_535;
/// Each costs one more parse of the whole text.
const MAX_AMBIGUOUS_SWIZZLES: usize = 256;

/// The SPIR-V of the WGSL in `source`, with names and lines.
pub fn compile(source: &Source) -> Result<Compiled> {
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

fn translate(source: &Source, original: &Text) -> Result<Compiled> {
    let shader = Shader::parse(original.whole).map_err(|error| source.locate(error))?;

    let (translation, module) = parse(&shader);
    let locate = |error: SyntaxError| {
        let bytes = error.bytes();
        let last = translation.origin(bytes.end.saturating_sub(1).max(bytes.start));
        let start = translation.origin(bytes.start);
        let end = (start + bytes.len()).min(last.max(start) + 1);
        source.locate(SyntaxError::new(error.message(), start..end))
    };
    let (text, mut module) = (&Text::new(translation.text()), module.map_err(locate)?);
    check_locations(&module, text).map_err(locate)?;
    // naga's spans may start with the blanks before them.
    let origin = |offset| {
        let rest = &original.whole[translation.origin(offset)..];
        original.whole.len() - rest.trim_start().len()
    };
    let verdict = shader.analyze(&verdict::vector_widths(&module, origin));
    adapt::complete_returns(&mut module, &shader.always_returning());
    let pointers = Pointers::add_stand_ins(&mut module);
    let mut copy = module.clone();
    pointers.pass_zeros(&mut copy);
    adapt::hide_let_values(&mut copy);
    // Uniformity is for us to judge, and naga lacks `uniform_buffer_standard_layout`.
    let skipped = ValidationFlags::CONTROL_FLOW_UNIFORMITY | ValidationFlags::STRUCT_LAYOUTS;
    validate(copy, ValidationFlags::all() - skipped, &translation, text).map_err(locate)?;
    adapt::replace_external_textures(&mut module);
    pointers.pass_loads(&mut module);
    let notes = prepare::prepare(&mut module, text);
    let info = validate(module.clone(), ValidationFlags::empty(), &translation, text);
    let info = info.map_err(locate)?;
    let places = lines::Places::number(&mut module);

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
            source_code: &places.stand_in(),
            file_name: source.name(),
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let words = in_naga(|| spv::write_vec(&module, &info, &options, None))
        .with_context(|| format!("naga cannot turn {} into SPIR-V", source.name()))?;
    let mut words = Words::parse(&words)?;
    places.restore(&mut words, text);
    lets::replace_markers(&mut words);
    pointers.mend(&mut words);
    mend::mend(&mut words, &notes);
    mend::place_in_original(&mut words, |it| original.position(origin(text.offset(it))));
    Ok(Compiled {
        module: words.into_bytes(),
        wgsl: verdict::for_report(verdict, source.name(), original),
        ..Compiled::default()
    })
}

/// Only naga knows types, so only its error tells a swizzle from a member of the same name.
fn parse(shader: &Shader<'_>) -> (Translation, Result<Module, SyntaxError>) {
    let mut swizzles = HashSet::new();
    loop {
        let translation = shader.translate(&swizzles);
        let error = match in_naga(|| naga::front::wgsl::parse_str(translation.text())) {
            Ok(module) => return (translation, Ok(module)),
            Err(error) => error,
        };
        let message: Vec<&str> = [error.message()].into_iter().chain(error.notes()).collect();
        let message = message.join("; ");
        let bytes = error.labels().find_map(|(span, _)| span.to_range());
        let bytes = bytes.unwrap_or(0..0);
        match translation.ambiguous_assignment(translation.origin(bytes.start)) {
            Some(start)
                if message.contains("swizzle") && swizzles.len() < MAX_AMBIGUOUS_SWIZZLES =>
            {
                swizzles.insert(start);
            }
            _ => return (translation, Err(SyntaxError::new(message, bytes))),
        }
    }
}

fn check_locations(module: &Module, text: &Text) -> Result<(), SyntaxError> {
    let is_too_high = |binding: &Option<Binding>| matches!(*binding, Some(Binding::Location { location, .. }) if location > MAX_LOCATION);
    let in_types = module.types.iter().filter_map(|(handle, ty)| {
        let TypeInner::Struct { members, .. } = &ty.inner else {
            return None;
        };
        let has_one = members.iter().any(|it| is_too_high(&it.binding));
        has_one.then(|| module.types.get_span(handle).to_range())
    });
    let in_entry_points = module.entry_points.iter().filter_map(|entry| {
        let arguments = entry.function.arguments.iter().map(|it| &it.binding);
        let mut bindings = arguments.chain(entry.function.result.iter().map(|it| &it.binding));
        (bindings.any(is_too_high)).then(|| text.name_of_function(&entry.name))
    });
    in_types.chain(in_entry_points).next().map_or(Ok(()), |at| {
        let message = format!("this has a `@location` above the limit of {MAX_LOCATION}");
        Err(SyntaxError::new(message, at.unwrap_or(0..0)))
    })
}

fn validate(
    mut module: Module,
    mut flags: ValidationFlags,
    translation: &Translation,
    text: &Text,
) -> Result<ModuleInfo, SyntaxError> {
    adapt::relax(&mut module, translation.has_linear_indices());
    if translation.has_linear_indices() {
        flags -= ValidationFlags::BINDINGS;
    }
    in_naga(|| Validator::new(flags, Capabilities::all()).validate(&module)).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| {
            cause.source()
        });
        let message: Vec<String> = causes.map(ToString::to_string).collect();
        let innermost: Option<Range<usize>> = error
            .spans()
            .filter_map(|(span, _)| Span::to_range(*span))
            .last();
        let entry_point = || match error.as_inner() {
            ValidationError::EntryPoint { name, .. } => text.name_of_function(name),
            _ => None,
        };
        SyntaxError::new(
            message.join(": "),
            innermost.or_else(entry_point).unwrap_or(0..0),
        )
    })
}
