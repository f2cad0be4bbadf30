//! Probes of single cases: kinds of call, and intrinsics that need their real signature.

use super::Probe;

const DECLARATIONS: &str = r#"
    declare i32 @unknown(i32)
    declare i32 @promising(i32) nodivergencesource
    declare void @nothing()
    declare i32 @llvm.amdgcn.future(i32)
    declare void @llvm.amdgcn.future.void()
    declare i32 @llvm.future(i32)"#;

/// A kernel's body, and our additions on AMDGPU and on NVPTX.
const BODIES: &[(&str, &str, &str)] = &[
    (
        "%r = call i32 @unknown(i32 %u)\n call void @nothing()",
        "",
        "",
    ),
    ("%r = call i32 null(i32 %u)", "", ""),
    ("%r = call i32 @promising(i32 %u)", "", ""),
    ("%r = call i32 @promising(i32 %d)", "%r", "%r"),
    ("%r = call i32 @unknown(i32 %u) nodivergencesource", "", ""),
    (
        r#"%r = call i32 @unknown(i32 %u) "nodivergencesource""#,
        "",
        "",
    ),
    (
        "%r = call i32 @llvm.smin.i32(i32 %u, i32 0) nodivergencesource",
        "",
        "",
    ),
    (r#"%r = call i32 asm "", "=v"() nodivergencesource"#, "", ""),
    (r#"%r = call i32 asm "", "=r"()"#, "", ""),
    (r#"call void asm "", "r"(i32 %d)"#, "", ""),
    (
        r#"call void asm "", "=*m"(ptr elementtype(i32) null)"#,
        "",
        "",
    ),
    (
        "%r = call i32 @llvm.amdgcn.future(i32 %u)\n call void @llvm.amdgcn.future.void()",
        "%r",
        "",
    ),
    ("%r = call i32 @llvm.future(i32 %u)", "%r", ""),
    ("%r = call ptr @llvm.thread.pointer.p0()", "%r", ""),
    ("%r = va_arg ptr null, i32", "%r", "%r"),
    ("%r = freeze i32 poison", "", ""),
    (
        r#"%r = call i32 @llvm.read_register.i32(metadata !{!"exec_lo"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i32 @llvm.read_register.i32(metadata !{!"vcc_hi"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i1 @llvm.read_register.i1(metadata !{!"vcc"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i32 @llvm.read_register.i32(metadata !{!"v0"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i32 @llvm.read_register.i32(metadata !{!"a0"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i32 @llvm.read_volatile_register.i32(metadata !{!"m0"})"#,
        "",
        "",
    ),
    (
        r#"%r = call i32 @llvm.read_volatile_register.i32(metadata !{!"v0"})"#,
        "%r",
        "",
    ),
    (
        "%r = call { i1, i64 } @llvm.amdgcn.if.i64(i1 true)
         %flag = extractvalue { i1, i64 } %r, 0
         %mask = extractvalue { i1, i64 } %r, 1",
        "",
        "",
    ),
    (
        "invoke void @nothing() to label %a unwind label %b\n b: %r = landingpad i32 cleanup\n unreachable\n a:",
        "%r",
        "%r invoke",
    ),
    (
        "invoke void @nothing() nodivergencesource to label %a unwind label %b\n b: %r = landingpad i32 cleanup\n unreachable\n a:",
        "%r",
        "%r",
    ),
    (
        "callbr void asm \"\", \"r,!i\"(i32 %u) to label %a [label %b]\n b: unreachable\n a:",
        "",
        "callbr",
    ),
    (
        "callbr void asm \"\", \"r,!i\"(i32 %d) to label %a [label %b]\n b: unreachable\n a:",
        "",
        "",
    ),
];

/// Intrinsics of older releases: a result type, names, constant arguments, and our additions.
type Older = (
    &'static str,
    &'static str,
    &'static [&'static str],
    &'static str,
);

const ATOMIC: &[&str] = &[
    "ptr addrspace(3) null",
    "i32 1",
    "i32 0",
    "i32 0",
    "i1 false",
];
const FLOAT_ATOMIC: &[&str] = &[
    "ptr addrspace(3) null",
    "float 1.0",
    "i32 0",
    "i32 0",
    "i1 false",
];

const OLDER_AMDGCN: &[Older] = &[
    (
        "i32",
        "amdgcn.atomic.inc.i32.p3 amdgcn.atomic.dec.i32.p3",
        ATOMIC,
        "",
    ),
    (
        "float",
        "amdgcn.ds.fadd.f32 amdgcn.ds.fmin.f32 amdgcn.ds.fmax.f32",
        FLOAT_ATOMIC,
        "",
    ),
    (
        "float",
        "amdgcn.global.atomic.fadd.f32.p1.f32 amdgcn.global.atomic.fmin.f32.p1.f32 amdgcn.flat.atomic.fmax.f32.p1.f32",
        &["ptr addrspace(1) null", "float 1.0"],
        "",
    ),
    (
        "i32",
        "amdgcn.atomic.cond.sub.u32.i32.p1",
        &["ptr addrspace(1) null", "i32 1"],
        "",
    ),
    ("i32", "amdgcn.buffer.atomic.add.i32", &["i32 1"], "%r"),
    (
        "i32",
        "amdgcn.global.atomic.csub.p1",
        &["ptr addrspace(1) null", "i32 1"],
        "%r",
    ),
    (
        "float",
        "amdgcn.buffer.load.f32 amdgcn.buffer.load.format.f32 amdgcn.tbuffer.load.f32",
        &["i32 1"],
        "",
    ),
    ("float", "amdgcn.ldexp.f32", &["float 1.0", "i32 1"], ""),
    ("i32", "flt.rounds", &[], ""),
    ("<2 x i32>", "experimental.stepvector.v2i32", &[], ""),
    (
        "<2 x i32>",
        "experimental.vector.reverse.v2i32",
        &["<2 x i32> zeroinitializer"],
        "",
    ),
];

const OLDER_NVPTX: &[Older] = &[
    (
        "i32",
        "nvvm.abs.i nvvm.clz.i nvvm.popc.i nvvm.brev32 nvvm.barrier0.popc",
        &["i32 1"],
        "",
    ),
    (
        "i64",
        "nvvm.abs.ll nvvm.brev64 nvvm.swap.lo.hi.b64",
        &["i64 1"],
        "",
    ),
    (
        "i32",
        "nvvm.max.i nvvm.min.ui nvvm.rotate.b32",
        &["i32 1", "i32 2"],
        "",
    ),
    ("i32", "nvvm.bitcast.f2i", &["float 1.0"], ""),
    ("double", "nvvm.bitcast.ll2d", &["i64 1"], ""),
    ("float", "nvvm.h2f", &["i16 1"], ""),
    (
        "i32",
        "nvvm.ldg.global.i.i32.p1",
        &["ptr addrspace(1) null", "i32 4"],
        "",
    ),
    (
        "float",
        "nvvm.ldg.global.f.f32.p0",
        &["ptr null", "i32 4"],
        "",
    ),
    (
        "i32",
        "nvvm.atomic.load.inc.32.p1",
        &["ptr addrspace(1) null", "i32 4"],
        "",
    ),
    (
        "ptr addrspace(1)",
        "nvvm.ptr.gen.to.global.p1.p0",
        &["ptr null"],
        "",
    ),
    (
        "ptr",
        "nvvm.ptr.shared.to.gen.p0.p3",
        &["ptr addrspace(3) null"],
        "",
    ),
];

pub fn probes() -> Vec<Probe> {
    let mut amdgcn = Probe::new("-mtriple=amdgcn");
    let mut nvptx = Probe::new("-mtriple=nvptx64");
    for (index, (body, on_amdgcn, on_nvptx)) in BODIES.iter().enumerate() {
        let name = format!("sample {index}");
        amdgcn.kernel(&name, "personality ptr @unknown", body, on_amdgcn);
        nvptx.kernel(&name, "personality ptr @unknown", body, on_nvptx);
    }
    amdgcn.append(DECLARATIONS);
    nvptx.append(DECLARATIONS);
    for (index, value) in [0, 1].into_iter().enumerate() {
        nvptx.define("", &format!("annotated{index}"), "(i32 %a)", "", "");
        nvptx.append(&format!(
            r#"!{index} = !{{ptr @annotated{index}, !"maxntidx", i32 1, !"kernel", i32 {value}}}"#
        ));
    }
    nvptx.append("!nvvm.annotations = !{!0, !1}");
    vec![
        amdgcn,
        nvptx,
        older("-mtriple=amdgcn", OLDER_AMDGCN),
        older("-mtriple=nvptx64", OLDER_NVPTX),
    ]
}

fn older(flags: &str, rows: &[Older]) -> Probe {
    let mut probe = Probe::new(flags);
    // LLVM renames the calls that it rewrites, so the verdict is read from a use.
    probe.only = Some("%r");
    rows.iter().for_each(|row| call_older(&mut probe, row));
    probe
}

fn call_older(probe: &mut Probe, &(result, names, arguments, additions): &Older) {
    let types: Vec<_> = arguments
        .iter()
        .filter_map(|argument| Some(argument.rsplit_once(' ')?.0))
        .collect();
    for name in names.split_whitespace() {
        probe.append(&format!(
            "declare {result} @llvm.{name}({})",
            types.join(", ")
        ));
        let body = format!(
            "%old = call {result} @llvm.{name}({})\n%r = freeze {result} %old",
            arguments.join(", ")
        );
        probe.kernel(name, "", &body, additions);
    }
}
