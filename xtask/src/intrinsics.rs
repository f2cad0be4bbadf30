//! `cargo xtask intrinsics`: checks the target rules against `opt-22`.
//!
//! Each probe is a module of small functions. Both tools print its uniformity, and the verdicts
//! must be the same, but for the values that the probe lists as additions. Those must be divergent
//! for us and uniform for LLVM, so a listing that LLVM has caught up with fails too.

mod declared;
mod matrix;
mod samples;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::product::{self, Wavelens};
use crate::tools::{self, OPT};

/// A function's name, and that of a value in it. An instruction with no result goes by its opcode.
type Place = (String, String);

/// A module and the flags to analyse it with.
struct Probe {
    flags: Vec<String>,
    text: String,
    functions: usize,
    additions: BTreeSet<Place>,
    /// If set, values of other names are not compared.
    only: Option<&'static str>,
}

impl Probe {
    fn new(flags: &str) -> Self {
        let flags = flags.split_whitespace().map(String::from).collect();
        Self {
            flags,
            text: String::new(),
            functions: 0,
            additions: BTreeSet::new(),
            only: None,
        }
    }

    /// Adds declarations or metadata.
    fn append(&mut self, text: &str) {
        self.text.push_str(text);
        self.text.push('\n');
    }

    /// Adds a function. `header` is what follows its name, and `additions` has spaces between the
    /// values at which we add divergence.
    fn define(&mut self, convention: &str, name: &str, header: &str, body: &str, additions: &str) {
        let _ = writeln!(
            self.text,
            "define {convention} void @\"{name}\"{header} {{\n{body}\nret void\n}}"
        );
        self.functions += 1;
        self.additions.extend(
            additions
                .split_whitespace()
                .map(|value| (name.to_owned(), value.to_owned())),
        );
    }

    /// Adds a kernel in which `%u` is uniform and `%d` is divergent.
    fn kernel(&mut self, name: &str, attributes: &str, body: &str, additions: &str) {
        let is_nvptx = self.flags.iter().any(|flag| flag.contains("nvptx"));
        let convention = if is_nvptx {
            "ptx_kernel"
        } else {
            "amdgpu_kernel"
        };
        let body = format!("%d = load i32, ptr null\n{body}");
        self.define(
            convention,
            name,
            &format!("(i32 %u) {attributes}"),
            &body,
            additions,
        );
    }

    /// The unlisted differences between the two tools.
    fn differences(&self, wavelens: &Wavelens) -> Result<Vec<String>> {
        let module = tempfile::Builder::new().suffix(".ll").tempfile()?;
        std::fs::write(&module, &self.text)?;
        let verdicts = |mut command: Command| {
            // Most intrinsics are declared with one made-up signature, which no rule looks at.
            command.args([
                "-disable-verify",
                "-disable-output",
                "-passes=print<uniformity>",
            ]);
            let output = tools::run(command.args(&self.flags).arg(module.path()))?;
            let (functions, divergent) = read_printout(&String::from_utf8_lossy(&output.stderr));
            ensure!(
                functions == self.functions,
                "{command:?} printed {functions} of {} functions",
                self.functions
            );
            Ok(divergent)
        };
        let (llvm, ours) = (
            verdicts(OPT.command()?)?,
            verdicts(wavelens.command("opt"))?,
        );
        let places: BTreeSet<&Place> = llvm.iter().chain(&ours).chain(&self.additions).collect();
        let is_compared = |(_, value): &&Place| self.only.is_none_or(|only| value == only);
        let differences = places.into_iter().filter(is_compared).filter_map(|place| {
            let fault = match (
                llvm.contains(place),
                ours.contains(place),
                self.additions.contains(place),
            ) {
                (true, false, _) => "divergent only for LLVM",
                (false, true, false) => "divergent only for us",
                (true, true, true) => "listed as an addition, but divergent for LLVM",
                (false, false, true) => "listed as an addition, but uniform for us",
                _ => return None,
            };
            Some(format!(
                "{}: `{}` in `{}` is {fault}",
                self.flags.join(" "),
                place.1,
                place.0
            ))
        });
        Ok(differences.collect())
    }
}

/// How many functions `print<uniformity>` printed, and what is divergent in them.
fn read_printout(printout: &str) -> (usize, BTreeSet<Place>) {
    let (mut functions, mut divergent) = (0, BTreeSet::new());
    let (mut function, mut in_arguments) = ("", false);
    for line in printout.lines() {
        if let Some(name) = line.strip_prefix("UniformityInfo for function '") {
            function = name.strip_suffix("':").unwrap_or(name);
            functions += 1;
        } else if let Some(text) = line.strip_prefix("  DIVERGENT: ") {
            let mut words = text.split_whitespace();
            let value = if in_arguments {
                words.next_back()
            } else {
                words.next()
            };
            divergent.insert((function.to_owned(), value.unwrap_or_default().to_owned()));
        } else {
            in_arguments = line == "DIVERGENT ARGUMENTS:";
        }
    }
    (functions, divergent)
}

pub fn run(options: &product::Options) -> Result<()> {
    let wavelens = Wavelens::obtain(options)?;
    let mut probes = declared::probes()?;
    probes.extend(matrix::probes()?);
    probes.extend(samples::probes());
    let differences = probes.par_iter().map(|probe| probe.differences(&wavelens));
    let differences = differences.collect::<Result<Vec<_>>>()?.concat();
    for difference in &differences {
        println!("{difference}");
    }
    ensure!(
        differences.is_empty(),
        "{} verdicts differ from those of opt-22",
        differences.len()
    );
    let functions: usize = probes.iter().map(|probe| probe.functions).sum();
    let additions: usize = probes.iter().map(|probe| probe.additions.len()).sum();
    println!("{functions} functions agree with opt-22, but for {additions} listed additions");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::read_printout;

    #[test]
    fn reads_arguments_results_and_opcodes() {
        let (functions, divergent) = read_printout(
            "UniformityInfo for function 'f':\nDIVERGENT ARGUMENTS:\n  DIVERGENT: i32 %a\n\n\
             BLOCK \nDEFINITIONS\n  DIVERGENT:   %b = add i32 %a, 1\n               %c = add i32 1, 1\n  \
             DIVERGENT:   fence seq_cst\nUniformityInfo for function 'g':\nALL VALUES UNIFORM\n",
        );
        assert_eq!(functions, 2);
        assert!(
            divergent
                .iter()
                .map(|(_, value)| value)
                .eq(["%a", "%b", "fence"])
        );
    }
}
