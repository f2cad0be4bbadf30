//! The files that describe a project: its settings, its build and its baseline.

use std::fs;

use wavelens_driver::{ProjectFile, Request};
use wavelens_report::findings::Baseline;

/// Reads `bytes` as each of the three, and plans a run on one kernel.
pub fn project(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("src")).unwrap();
    fs::write(path("src/k.cu"), "__global__ void k() {}").unwrap();
    fs::write(path("input.json"), bytes).unwrap();
    let mut request = Request::default();
    request.paths = vec![path("src/k.cu")];

    request.project = ProjectFile::At(path("input.json"));
    let is_project = request.plan().is_ok();
    (request.project, request.build) = (ProjectFile::Ignored, Some(path("input.json")));
    is_project | request.plan().is_ok() | Baseline::parse(bytes).is_ok()
}
