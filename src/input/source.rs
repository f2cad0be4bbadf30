//! From a path to the text of a file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memmap2::Mmap;
use wavelens_core::Program;
use wavelens_report::Sources;

use super::bitcode;

/// Below this size, reading a file is as fast as mapping it.
const MAP_FROM: u64 = 1 << 20;

/// An input file, as text.
pub struct Source {
    name: String,
    bytes: Bytes,
    path: PathBuf,
    /// What a compiler made the text from.
    compiled_from: Option<Vec<u8>>,
}

enum Bytes {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Source {
    /// Reads `path`, or standard input if that is `-`. Bitcode is disassembled and UTF-16 decoded.
    pub fn open(path: &Path) -> Result<Self> {
        let name = Self::name_of(path);
        let bytes = read(path).with_context(|| format!("cannot read {name}"))?;
        let mut source = Self {
            name,
            bytes,
            path: path.to_owned(),
            compiled_from: None,
        };
        if bitcode::is_bitcode(source.text()) {
            let text = bitcode::disassemble(source.text())
                .with_context(|| format!("{} is LLVM bitcode", source.name))?;
            source.name += " (disassembled)";
            source.bytes = Bytes::Read(text);
        } else if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(source.text())
            && encoding != encoding_rs::UTF_8
        {
            source.bytes = Bytes::Read(encoding.decode(source.text()).0.into_owned().into_bytes());
        }
        Ok(source)
    }

    /// What a compiler made of the file at `path`. `text` is what it was given, which its places
    /// must call by that path or `<stdin>`.
    pub fn compiled(path: &Path, output: Vec<u8>, text: Option<Vec<u8>>) -> Self {
        Self {
            name: format!("{} (compiled)", Self::name_of(path)),
            bytes: Bytes::Read(output),
            path: path.to_owned(),
            compiled_from: text,
        }
    }

    /// Whether it was compiled from a source, in which only kernels are entry points.
    pub fn is_compiled(&self) -> bool {
        self.compiled_from.is_some()
    }

    /// What reports on `program`, which was read from this text, point at.
    pub fn sources<'a>(&'a self, program: &'a impl Program) -> Sources<'a> {
        let sources = Sources::new(&self.name, self.text())
            .with_program(program)
            .with_folder(self.path.parent().unwrap_or(Path::new("")));
        match &self.compiled_from {
            Some(text) => sources
                .with_text("<stdin>", text)
                .with_text(&self.path, text),
            None => sources,
        }
    }

    /// What reports call the file at `path`.
    pub fn name_of(path: &Path) -> String {
        if path == Path::new("-") {
            "<stdin>".to_owned()
        } else {
            path.display().to_string()
        }
    }

    /// What messages call this text.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Mapped(map) => map,
            Bytes::Read(bytes) => bytes,
        }
    }
}

fn read(path: &Path) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Bytes::Read(bytes));
    }
    let mut file = File::open(path)?;
    if file.metadata()?.len() >= MAP_FROM
        && let Ok(map) = map(&file)
    {
        return Ok(Bytes::Mapped(map));
    }
    file.read_to_end(&mut bytes)?;
    Ok(Bytes::Read(bytes))
}

/// Copying a large module takes about a tenth as long as reading and analysing it on one thread.
#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the map is private to this process and read-only, and we replace files by renaming,
    // never in place. Like LLVM's tools, we rely on no other process changing an input meanwhile.
    unsafe { Mmap::map(file) }
}
