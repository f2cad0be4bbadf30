//! Probes that cross the cases of one rule with each other.

use anyhow::{Result, ensure};

use super::Probe;
use crate::tools::{self, OPT};

const IDS: &str = "
    %x = call i32 @llvm.amdgcn.workitem.id.x()
    %y = call i32 @llvm.amdgcn.workitem.id.y()
    %z = call i32 @llvm.amdgcn.workitem.id.z()
    %shift4 = lshr i32 %x, 4
    %shift5 = lshr i32 %x, 5
    %shift6 = ashr i32 %x, 6
    %shift.y = lshr i32 %y, 6
    %shift.u = lshr i32 %x, %u
    %mask4 = and i32 %x, -16
    %mask5 = and i32 -32, %x
    %mask6 = and i32 %x, 192
    %times32 = shl i32 %u, 5
    %times64 = mul i32 %times32, 6
    %sum = add i32 %times64, %times32
    %mask.times32 = and i32 %x, %times32
    %mask.times64 = and i32 %times64, %x
    %mask.sum = and i32 %x, %sum
    %quotient = udiv i32 %x, 64
    %cast = addrspacecast ptr addrspace(5) null to ptr
    %cast.nonnull = call ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p5(ptr addrspace(5) null)
    %cast.shared = call ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p3(ptr addrspace(3) null)";

const FEATURES: [&str; 7] = [
    "",
    "+wavefrontsize32",
    "+wavefrontsize64",
    "-wavefrontsize32",
    "+wavefrontsize64,+wavefrontsize32",
    "+wavefrontsize64,-wavefrontsize64,+globally-addressable-scratch",
    "-globally-addressable-scratch",
];

pub fn probes() -> Result<Vec<Probe>> {
    let mut probes = vec![processors()?, asm()];
    for flags in [
        "-mtriple=amdgcn",
        "-mtriple=amdgcn -mcpu=gfx1250",
        "-mtriple=nvptx",
        "-mtriple=nvptx64",
    ] {
        probes.extend([arguments(flags), memory(flags)]);
    }
    for cpu in [
        "",
        "-mcpu=gfx900",
        "-mcpu=gfx1030",
        "-mcpu=gfx1030 -mattr=+wavefrontsize64",
        "-mattr=-wavefrontsize64,+wavefrontsize32",
    ] {
        probes.push(group_sizes(&format!("-mtriple=amdgcn-amd-amdhsa {cpu}")));
    }
    Ok(probes)
}

fn arguments(flags: &str) -> Probe {
    let mut probe = Probe::new(flags);
    let names =
        "ccc fastcc coldcc spir_kernel spir_func ptx_kernel ptx_device amdgpu_kernel amdgpu_vs
        amdgpu_ls amdgpu_hs amdgpu_es amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_gfx amdgpu_cs_chain
        amdgpu_cs_chain_preserve amdgpu_gfx_whole_wave";
    let numbers = (0..130).map(|number| format!("cc {number}"));
    for convention in names.split_whitespace().map(String::from).chain(numbers) {
        let header = "(i32 %plain, i32 inreg %inreg, i1 inreg %bit, ptr byval(i32) %byval, ptr byref(i32) %byref)";
        probe.define(&convention, &convention, header, "", "");
    }
    probe
}

fn memory(flags: &str) -> Probe {
    let mut probe = Probe::new(flags);
    for space in (0..16).chain([101, 999]) {
        let (pointer, other) = (
            format!("ptr addrspace({space})"),
            if space == 0 { 5 } else { 0 },
        );
        let body = format!(
            "%plain = load i32, {pointer} null
             %volatile = load volatile i32, {pointer} null
             %atomic = load atomic i32, {pointer} null monotonic, align 4
             %address = getelementptr i32, {pointer} null, i32 %d
             %indexed = load i32, {pointer} %address
             %rmw = atomicrmw add {pointer} null, i32 1 monotonic
             %exchange = cmpxchg {pointer} null, i32 0, i32 1 monotonic monotonic
             %cast = addrspacecast {pointer} null to ptr addrspace({other})
             %casts = addrspacecast <2 x {pointer}> zeroinitializer to <2 x ptr addrspace({other})>
             %slot = alloca i32, addrspace({space})
             store atomic i32 0, {pointer} null monotonic, align 4
             fence seq_cst"
        );
        let is_registers = space == 13 && flags.contains("amdgcn");
        let additions = if is_registers {
            "%plain %volatile %atomic"
        } else {
            ""
        };
        probe.kernel(&format!("address space {space}"), "", &body, additions);
    }
    probe
}

fn group_sizes(flags: &str) -> Probe {
    let mut probe = Probe::new(flags);
    for x in [1, 2, 16, 32, 48, 64, 65, 128, 192] {
        for (y, z) in [(1, 1), (2, 1), (1, 2), (2, 2)] {
            for features in [
                "",
                r#""target-features"="+wavefrontsize64""#,
                r#""target-cpu"="gfx1100""#,
            ] {
                let name = format!("{x} by {y} by {z} {}", features.replace('"', ""));
                probe.kernel(
                    &name,
                    &format!("{features} !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"),
                    IDS,
                    "",
                );
            }
        }
    }
    let masked = "%x = call i32 @llvm.amdgcn.workitem.id.x()
        %mask = shl i32 %d, 6
        %masked = and i32 %x, %mask";
    let one_row = "!reqd_work_group_size !{i32 256, i32 1, i32 1}";
    probe.kernel("divergent mask", one_row, masked, "%masked");
    for range in ["1,1", " 1, 0x1", "0,1", "1,2", "2,1", "64,64"] {
        for size in [
            "",
            "i32 1, i32 1",
            "i32 1, i32 1, i32 1",
            "i32 64, i32 1, i32 1",
        ] {
            let metadata = if size.is_empty() {
                String::new()
            } else {
                format!("!reqd_work_group_size !{{{size}}}")
            };
            let attributes = format!(r#""amdgpu-flat-work-group-size"="{range}" {metadata}"#);
            probe.kernel(
                &format!("flat {range} required {size}"),
                &attributes,
                IDS,
                "",
            );
        }
    }
    probe
}

fn processors() -> Result<Probe> {
    let mut command = OPT.command()?;
    let help = tools::run(command.args([
        "-mtriple=amdgcn",
        "-mcpu=help",
        "-disable-output",
        "/dev/null",
    ]))?;
    let help = String::from_utf8_lossy(&help.stderr);
    let lines = help
        .lines()
        .filter(|line| line.contains("- Select the") && line.ends_with("processor."));
    let mut cpus: Vec<_> = lines
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    ensure!(!cpus.is_empty(), "opt-22 lists no processors");
    cpus.sort_unstable();
    cpus.dedup();

    let mut probe = Probe::new("-mtriple=amdgcn");
    for cpu in cpus {
        for features in FEATURES {
            let attributes = format!(
                r#""target-cpu"="{cpu}" "target-features"="{features}" !reqd_work_group_size !{{i32 256, i32 1, i32 1}}"#
            );
            probe.kernel(&format!("{cpu} {features}"), &attributes, IDS, "");
        }
    }
    Ok(probe)
}

fn asm() -> Probe {
    let mut probe = Probe::new("-mtriple=amdgcn -mcpu=gfx908");
    let constraints = "s r v a ^VA &s &v sv vs sm v|s m i X {s0} {s105} {s106} {s[0:1]} {s[1:2]} {s[0:2]}
        {s[0:3]} {s[2:5]} {s[4:11]} {s[0:15]} {vcc} {VCC} {vcc_lo} {exec} {exec_hi} {m0} {scc} {null}
        {ttmp15} {flat_scratch} {flat_scratch_lo} {xnack_mask_hi} {tba_lo} {tma} {src_private_limit}
        {v0} {v[0:1]} {a0} {nonsense}";
    let types = "i1|i8|i16|i32|i64|i128|half|bfloat|float|double|ptr|ptr addrspace(1)|ptr addrspace(3)|\
        ptr addrspace(5)|ptr addrspace(8)|<2 x half>|<4 x i16>|<32 x i16>|<2 x i32>|<3 x float>|<4 x i32>|\
        <8 x i32>|<12 x i32>|<16 x float>|<32 x i32>|<2 x i64>|<3 x i64>|<16 x double>";
    for constraint in constraints.split_whitespace() {
        for ty in types.split('|') {
            let is_named_scalar = constraint.starts_with('{')
                && !constraint.contains('[')
                && !["{s106}", "{v0}", "{a0}", "{nonsense}"].contains(&constraint);
            let is_lane_mask = ty == "i1" && is_named_scalar && constraint != "{scc}";
            let body = format!(r#"%result = call {ty} asm "", "={constraint},v"(i32 %d)"#);
            probe.kernel(
                &format!("{ty} in {constraint}"),
                "",
                &body,
                if is_lane_mask { "%result" } else { "" },
            );
        }
    }
    for (constraints, additions) in [
        ("=s,=s", ""),
        ("=s,=v", ""),
        ("=v,=s", ""),
        ("=s,=v,=*m", ""),
        ("=s,=*m,=s", ""),
        ("=*m,=s,=v", "%second"),
    ] {
        let pointer = if constraints.contains('*') {
            "ptr elementtype(i32) null, "
        } else {
            ""
        };
        let body = format!(
            r#"%both = call {{ i32, i32 }} asm "", "{constraints},v"({pointer}i32 %d)
               %first = extractvalue {{ i32, i32 }} %both, 0
               %second = extractvalue {{ i32, i32 }} %both, 1"#
        );
        probe.kernel(constraints, "", &body, additions);
    }
    probe
}
