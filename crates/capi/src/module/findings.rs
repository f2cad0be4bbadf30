//! The findings of `wavelens check` on a module.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use serde_json::Value as Json;
use wavelens_core::check::check;
use wavelens_core::{Cached, Precision, RayonPool};
use wavelens_report::Sources;
use wavelens_report::findings::{Format, Levels, Reader, Report};

use super::program::with_program;
use super::{Shared, WavelensModule};
use crate::boundary::{Result, hand_over, required};
use crate::{WavelensStatus, WavelensStorage};

/// Something that can go wrong in a module. A string that does not apply is empty.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WavelensFinding {
    /// The rule's name, such as "divergent-barrier".
    pub rule: *const c_char,
    /// What is wrong.
    pub message: *const c_char,
    /// What to do about it.
    pub help: *const c_char,
    /// The kernel or shader in which it happens.
    pub entry_point: *const c_char,
    /// The source's path if the module has debug information, and otherwise the module's name.
    pub file: *const c_char,
    /// Counted from 1, or 0 if it is not known.
    pub line: u32,
    /// Likewise.
    pub column: u32,
    /// Whether it is an error, and not a warning.
    pub is_error: bool,
}

/// All the findings on a module.
#[repr(C)]
pub struct WavelensFindings {
    /// In the order of their places.
    pub findings: *const WavelensFinding,
    /// The length of `findings`.
    pub num_findings: usize,
    /// What `wavelens check` prints for people, with each finding's causes.
    pub text: *const c_char,
    /// What it prints with `--format json`.
    pub json: *const c_char,
    /// Private.
    storage: Box<WavelensStorage>,
}

/// Looks for divergent barriers, data races and the like, at full precision. This alone reads files:
/// the sources that the module's debug information names, for their lines and comments. Free the
/// findings with `wavelens_findings_free`.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_module_check(
    module: Option<&WavelensModule>,
    findings: Option<&mut MaybeUninit<Option<Box<WavelensFindings>>>>,
) -> WavelensStatus {
    hand_over(findings, || {
        let report = required(module, "module")?.0.report()?;
        let [text, json] = [Format::Text, Format::Json].map(|format| {
            let mut out = Vec::new();
            (report.write(&mut out, format, false)).expect("a vector takes any bytes");
            out
        });
        // The JSON is the form of a finding that releases keep stable.
        let document: Json = serde_json::from_slice(&json).expect("a report writes JSON");
        let files = document["files"].as_array().into_iter().flatten();
        let findings = files.filter_map(|it| it["findings"].as_array()).flatten();
        let mut storage = Box::<WavelensStorage>::default();
        let findings = Vec::from_iter(findings.map(|it| WavelensFinding::new(it, &mut storage)));
        Ok(WavelensFindings {
            num_findings: findings.len(),
            findings: storage.array(findings),
            text: storage.string(text),
            json: storage.string(json),
            storage,
        })
    })
}

/// Frees the findings, with their strings.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_findings_free(findings: Option<Box<WavelensFindings>>) {
    drop(findings);
}

impl Shared {
    fn report(&self) -> Result<Report> {
        let (name, bytes) = (&self.settings.name, self.parsed.borrow_owner());
        let checked = with_program!(self, Precision::Full, |mut program| {
            program.follows_conventions = true;
            let sources = Sources::new(name, bytes).with_program(&program);
            let (reader, program) = (Reader::new(&sources), &&Cached::new(&program));
            check(program, &reader, &RayonPool)
                .and_then(|outcome| reader.diagnose(program, &outcome, &Levels::default()))
        })?;
        let mut report = Report::default();
        report.add(name, checked);
        Ok(report)
    }
}

impl WavelensFinding {
    fn new(finding: &Json, storage: &mut WavelensStorage) -> Self {
        let mut string = |it: &Json| storage.string(it.as_str().unwrap_or_default());
        let number = |it: &Json| it.as_u64().and_then(|it| it.try_into().ok()).unwrap_or(0);
        let location = &finding["location"];
        Self {
            rule: string(&finding["rule"]),
            message: string(&finding["message"]),
            help: string(&finding["help"]),
            entry_point: string(&finding["entry_point"]),
            file: string(&location["path"]),
            line: number(&location["line"]),
            column: number(&location["column"]),
            is_error: finding["level"] == "error",
        }
    }
}
