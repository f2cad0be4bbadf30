//! What a file or a folder is, when a run comes across it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use wavelens_report::files::{identity, read_source};

use crate::shader::hlsl::has_entry_point;
use crate::tokens::has_word;
use crate::{Language, LeftOut, Settings, is_ir_file, recognise, text};

/// A file with one of these may hold GPU code too. An `.in` file is one that a build fills in.
const C_EXTENSIONS: &str = "c cc cpp cxx h hh hpp hxx inc inl ipp tpp clh clcpp ocl in";
/// Words that show such code. A macro often stands for a function's qualifier.
const CUDA_WORDS: [&str; 4] = ["__global__", "__device__", "__syncthreads", "threadIdx"];
const OPENCL_WORDS: [&str; 5] = [
    "__kernel",
    "CLK_GLOBAL_MEM_FENCE",
    "CLK_LOCAL_MEM_FENCE",
    "get_global_id",
    "get_local_id",
];
const UNREAD_LANGUAGES: [(&str, &str); 2] = [("metal", "Metal"), ("usf", "HLSL for Unreal")];
/// Headers, effects and Unity's kernels. They may well need more than a compiler of plain HLSL knows.
const HLSL_DIALECTS: &str = "hlsli fx fxh compute";

pub enum Role {
    /// A program of its own.
    Program,
    /// GPU code that others may include. It is checked by itself only if none does.
    Header(Language),
    LeftOut(LeftOut),
    /// Nothing that has to do with GPUs.
    Unrelated,
}

fn has_extension(path: &Path, extensions: &str) -> bool {
    let extension = path.extension().unwrap_or_default();
    (extensions.split(' ')).any(|it| extension.eq_ignore_ascii_case(it))
}

/// Why a run does not enter `folder`, if it holds only what tools have put there.
pub fn reason_to_skip(folder: &Path) -> Option<LeftOut> {
    let kind = if folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir() {
        "package environment"
    } else if folder.ends_with("CMakeFiles") {
        "CMake's own folder"
    } else {
        return None;
    };
    let message = format!("{} is left out: {kind}", folder.display());
    Some(LeftOut::harmless(kind, message))
}

/// The role of the file at `path`. `is_claimed` says that the project file gives it a language.
pub fn role_of(path: &Path, settings: &Settings, is_claimed: bool) -> Role {
    let name = path.display();
    let by_name = Language::of(path);
    let unread = UNREAD_LANGUAGES.iter().find(|it| has_extension(path, it.0));
    let is_ir = is_ir_file(path) && settings.language.is_none();
    let is_c = by_name.is_none() && has_extension(path, C_EXTENSIONS);
    if !(is_claimed || is_ir || is_c || by_name.is_some() || unread.is_some()) {
        return Role::Unrelated;
    }
    let text = || {
        let bytes = read_source(path).unwrap_or_default();
        text::cleaned(&bytes).unwrap_or(bytes)
    };
    if has_extension(path, "hlsli fxh") && !is_claimed && !has_entry_point(&text()) {
        return Role::Unrelated;
    }
    let harmless = |kind| {
        Role::LeftOut(LeftOut::harmless(
            kind,
            format!("{name} is left out: {kind}"),
        ))
    };
    let file_name = path.file_name().unwrap_or_default();
    if file_name.as_encoded_bytes().starts_with(b"._") {
        return harmless("macOS metadata");
    }
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Role::Unrelated,
        Ok(metadata) if metadata.len() == 0 && !is_c => return harmless("empty"),
        Err(_) if !is_c => return harmless("broken link"),
        _ => {}
    }
    if is_lfs_pointer(path) && !is_c {
        let message = format!("{name} is only a pointer of Git LFS");
        let help = "fetch its contents with `git lfs pull`";
        return Role::LeftOut(LeftOut::unavailable("Git LFS pointer", message, help));
    }
    let language = settings.language.or(by_name);
    match (language, unread) {
        _ if is_c && !is_claimed => role_of_c(path, settings),
        (None, Some((_, language))) => {
            let message = format!("{name} is in {language}, which wavelens does not read");
            let help = "compile it to SPIR-V with debug information, and check that";
            Role::LeftOut(LeftOut::unchecked("other language", message, help))
        }
        (Some(Language::Hlsl), _) if has_extension(path, HLSL_DIALECTS) && !is_claimed => {
            Role::Header(Language::Hlsl)
        }
        (Some(Language::Glsl), _) if settings.stage_of(path).is_none() => {
            Role::Header(Language::Glsl)
        }
        (Some(it @ (Language::Hlsl | Language::Slang)), _)
            if settings.stage_of(path).is_none() && !has_entry_point(&text()) =>
        {
            Role::Header(it)
        }
        (Some(language), _) if has_extension(path, "cuh h hh hpp hxx") => Role::Header(language),
        _ => Role::Program,
    }
}

fn is_lfs_pointer(path: &Path) -> bool {
    const START: &[u8] = b"version https://git-lfs";
    let mut start = [0; START.len()];
    let read = File::open(path).and_then(|mut it| it.read_exact(&mut start));
    read.is_ok() && start == START
}

/// Why a link to a folder is left out, if that folder lies outside `searched`.
pub fn link_outside(link: &Path, searched: &Path) -> Option<LeftOut> {
    let message = format!(
        "{} is a link to a folder, and is not followed",
        link.display()
    );
    let help = "name that folder too, or exclude the link in wavelens.toml";
    let (target, searched) = (identity(link), identity(searched));
    let is_apart = !target.starts_with(&searched) && !searched.starts_with(&target);
    is_apart.then(|| LeftOut::unchecked("link to a folder", message, help))
}

fn role_of_c(path: &Path, settings: &Settings) -> Role {
    let text = read_source(path).unwrap_or_default();
    let language = if has_word(&text, &CUDA_WORDS) {
        recognise::cuda_or_hip(&text)
    } else if has_word(&text, &OPENCL_WORDS) {
        Language::OpenCl
    } else {
        return Role::Unrelated;
    };
    Role::Header(settings.language.unwrap_or(language))
}

/// Why a file in GLSL that nothing includes, and whose stage is not known, is left out.
pub fn without_stage(path: &Path) -> LeftOut {
    let name = path.display();
    match has_word(&read_source(path).unwrap_or_default(), &["main"]) {
        true => LeftOut::unchecked(
            "no stage",
            format!("{name} has an entry point, but its stage is not known"),
            "put the stage in its name, as in `blur.frag.glsl`, or give `stage` in wavelens.toml",
        ),
        false => LeftOut::harmless("no entry point", format!("{name} has no entry point")),
    }
}
