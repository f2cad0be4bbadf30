//! `cargo xtask convergent`: every convergent intrinsic of AMDGPU and NVPTX is checked, or listed with
//! the reason why it needs nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wavelens_targets::Operation;

use crate::tools::{self, Tool};

const TABLEGEN: Tool = Tool::new("llvm-tblgen-22", "llvm-22");
const HEADERS: &str = "/usr/include/llvm-22";
const TARGETS: [&str; 3] = ["amdgcn", "nvvm", "r600"];

pub fn run() -> Result<()> {
    let mut tablegen = TABLEGEN.command()?;
    tablegen.args(["--dump-json", "-I", HEADERS]);
    let output = tools::run(tablegen.arg(format!("{HEADERS}/llvm/IR/Intrinsics.td")))
        .context("cannot read LLVM's headers: install the Debian package llvm-22-dev")?;
    let names = convergent_intrinsics(&serde_json::from_slice(&output.stdout)?);
    ensure!(
        !names.is_empty(),
        "the headers have no convergent intrinsic"
    );

    let (mut checked, mut reasons, mut missing) = (0, BTreeMap::new(), Vec::new());
    for name in &names {
        match Operation::of(name) {
            None => missing.push(name.as_str()),
            Some(Operation::Free(reason)) => *reasons.entry(reason).or_insert(0) += 1,
            Some(_) => checked += 1,
        }
    }
    ensure!(
        missing.is_empty(),
        "crates/targets/src/needs/table.rs lacks these:\n{}",
        missing.join("\n")
    );
    let count = names.len();
    println!("Of {count} convergent intrinsics, {checked} are checked. The rest need nothing:");
    for (reason, count) in reasons {
        println!("{count:5}  {reason}");
    }
    Ok(())
}

/// `records` are TableGen's, by name.
fn convergent_intrinsics(records: &Value) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let name = |key: &Value| {
        let (key, record) = (key.as_str()?, &records[key.as_str()?]);
        let properties = list(&record["IntrProperties"]);
        let is_convergent = properties.iter().any(|it| it["def"] == "IntrConvergent");
        (is_convergent && TARGETS.contains(&record["TargetPrefix"].as_str()?)).then_some(())?;
        Some(match record["LLVMName"].as_str()? {
            "" => format!("llvm.{}", key.strip_prefix("int_")?.replace('_', ".")),
            stated => stated.to_owned(),
        })
    };
    let keys = list(&records["!instanceof"]["Intrinsic"]);
    keys.iter().filter_map(name).collect()
}
