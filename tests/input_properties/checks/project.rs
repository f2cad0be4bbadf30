//! The files that describe a project: its settings, its build and its baseline.

use std::fs;
use std::path::{Path, PathBuf};

use wavelens_driver::{ProjectFile, Request};
use wavelens_report::findings::{Baseline, Report};

/// Checks `bytes` as a project file.
pub fn project_file(bytes: &[u8]) -> bool {
    plan(bytes, |request, path| {
        request.project = ProjectFile::At(path)
    })
}

/// Checks `bytes` as a compilation database.
pub fn compile_commands(bytes: &[u8]) -> bool {
    plan(bytes, |request, path| {
        (request.project, request.build) = (ProjectFile::Ignored, Some(path));
    })
}

/// Saves `bytes` beside one kernel, has `name` put their path into a request, and plans the run.
fn plan(bytes: &[u8], name: fn(&mut Request, PathBuf)) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("src")).unwrap();
    fs::write(path("src/k.cu"), "__global__ void k() {}").unwrap();
    fs::write(path("input.json"), bytes).unwrap();
    let mut request = Request::default();
    request.paths = vec![path("src/k.cu")];
    name(&mut request, path("input.json"));
    request.plan().is_ok()
}

/// Checks `bytes` as a baseline. What is written in its place can be read again.
pub fn baseline(bytes: &[u8]) -> bool {
    let parsed = Baseline::parse(bytes);
    let is_whole = parsed.is_ok();
    let Some(old) = parsed.ok().or_else(|| Baseline::salvage(bytes)) else {
        return false;
    };
    let (mut report, file) = (Report::default(), Path::new("known.json"));
    let new = report.baseline_replacing(&old, file).to_string();
    assert!(Baseline::parse(new.as_bytes()).is_ok());
    report.apply_baseline(&old, file);
    is_whole
}
