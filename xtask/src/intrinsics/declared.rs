//! Probes for every intrinsic that LLVM's headers declare.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wavelens_targets::{Addition, Behavior, Target};

use super::Probe;

const HEADERS: &str = "/usr/include/llvm-22/llvm/IR";

/// LLVM looks at the signatures of these, so `samples` probes them with their real ones.
const NEED_THEIR_SIGNATURE: [&str; 6] = [
    "llvm.amdgcn.addrspacecast.nonnull",
    "llvm.dbg.",
    "llvm.experimental.gc.relocate",
    "llvm.read_register",
    "llvm.read_volatile_register",
    "llvm.thread.pointer",
];

pub fn probes() -> Result<Vec<Probe>> {
    let generic = names("IntrinsicEnums.inc")?;
    let amdgpu = [names("IntrinsicsAMDGPU.h")?, names("IntrinsicsR600.h")?].concat();
    let nvptx = names("IntrinsicsNVPTX.h")?;

    let mut on_global = Probe::new("-mtriple=amdgcn -mcpu=gfx900");
    let mut on_private = Probe::new("-mtriple=amdgcn -mcpu=gfx900");
    let target = Target::from_triple("amdgcn").context("amdgcn is no target")?;
    for name in generic.iter().chain(&amdgpu) {
        let intrinsic = target.intrinsic(name).context("not an intrinsic's name")?;
        ensure!(
            intrinsic.addition() != Some(Addition::UnknownIntrinsic),
            "no table lists {name}"
        );
        let is_load = intrinsic.behavior() == Behavior::Load;
        // On this processor `ds.bpermute` spans the wave.
        let is_added =
            intrinsic.addition().is_some() && intrinsic.behavior() != Behavior::BackwardPermute;
        call(&mut on_global, name, "i32", 1, is_added && !is_load);
        if is_load {
            call(&mut on_private, name, "i32", 5, is_added);
        }
    }
    let mut on_nvptx = Probe::new("-mtriple=nvptx64");
    for name in generic.iter().chain(&nvptx) {
        // With other types, LLVM takes some for their older namesakes and rewrites their calls.
        let result = if name.contains("bf16") {
            "bfloat"
        } else {
            "ptr"
        };
        call(&mut on_nvptx, name, result, 7, false);
    }
    Ok(vec![on_global, on_private, on_nvptx])
}

fn call(probe: &mut Probe, name: &str, result: &str, address_space: u32, is_added: bool) {
    if NEED_THEIR_SIGNATURE
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        return;
    }
    // LLVM takes several shorter lists of parameters for those of older releases.
    let padding = ", i1 false".repeat(4);
    let pointer = format!("ptr addrspace({address_space})");
    probe.append(&format!(
        "declare {result} @{name}({pointer}, i32, i1, i1, i1, i1)"
    ));
    let body = format!(
        "%uniform = call {result} @{name}({pointer} null, i32 %u{padding})
         %divergent = call {result} @{name}({pointer} null, i32 %d{padding})"
    );
    probe.kernel(
        &format!("probe of {name}"),
        "",
        &body,
        if is_added { "%uniform" } else { "" },
    );
}

/// Each enumerator in a header has its intrinsic's name in a comment.
fn names(header: &str) -> Result<Vec<String>> {
    let path = Path::new(HEADERS).join(header);
    let text = std::fs::read_to_string(&path).with_context(|| {
        format!(
            "cannot read {}: install the Debian package llvm-22-dev",
            path.display()
        )
    })?;
    let comments = text
        .lines()
        .filter_map(|line| line.split_once("// ")?.1.split(' ').next());
    let names: Vec<_> = comments
        .filter(|name| name.starts_with("llvm."))
        .map(String::from)
        .collect();
    ensure!(!names.is_empty(), "{} names no intrinsics", path.display());
    Ok(names)
}
