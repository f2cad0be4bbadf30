//! Known answers for floating point, library functions, constants and globals.

use wavelens_llvm::Module;
use wavelens_oracle::{Fate, Launch, Program};

const GLOBALS: &str = r#"
%Entry = type { i8, ptr, [2 x float] }
@table = constant [2 x %Entry] [%Entry zeroinitializer,
                                %Entry { i8 7, ptr getelementptr (i8, ptr @text, i64 1), [2 x float] [float 1.5, float undef] }]
@text = internal constant [3 x i8] c"a\42c"
@packed = constant <{ i8, <2 x i16> }> <{ i8 1, <2 x i16> splat (i16 -2) }>
@counter = global i32 41
@handlers = constant [1 x ptr] [ptr @seven]
@tile = addrspace(3) global [4 x i32] undef
define i32 @seven() {
  ret i32 7
}
declare void @unseen()
"#;

/// What one thread gets for `%r`, of type `ty`. Functions that start with `@_` get declared.
fn result(ty: &str, code: &str) -> Option<u64> {
    let mut text = format!("{GLOBALS}define {ty} @f() {{\n{code}\nret {ty} %r\n}}\n");
    for (at, _) in code.match_indices("@_") {
        text += &format!(
            "declare void {}(...)\n",
            code[at..].split('(').next().unwrap()
        );
    }
    let module = Module::parse(&text).unwrap();
    let body = module.function("f").unwrap().body().unwrap();
    match Program::new(&body).run(&Launch::new(0, 1, 100)).fates[..] {
        [Fate::Returned(value)] => value,
        ref other => panic!("{other:?} in {code}"),
    }
}

#[test]
fn floating_point() {
    let cases: &[(&str, f32)] = &[
        ("fadd float 1.5, 0x4000000000000000", 3.5),
        ("fdiv float -1.0, 0.0", f32::NEG_INFINITY),
        ("frem float -7.0, 2.0", -1.0),
        ("fneg float 0.0", -0.0),
        ("fpext half 0xH3E00 to float", 1.5),
        ("fpext bfloat 0xR3FC0 to float", 1.5),
        ("fptrunc double 0.1 to float", 0.1),
        ("sitofp i8 -3 to float", -3.0),
        ("uitofp i8 -3 to float", 253.0),
        (
            "call float @llvm.fmuladd.f32(float 2.0, float 3.0, float 1.0)",
            7.0,
        ),
        ("call float @llvm.fabs.f32(float -2.0)", 2.0),
        ("call float @llvm.copysign.f32(float 2.0, float -0.0)", -2.0),
        (
            "call float @llvm.minnum.f32(float 0x7FF8000000000000, float 2.0)",
            2.0,
        ),
        ("call float @llvm.rint.f32(float 2.5)", 2.0),
        ("call float @llvm.round.f32(float 2.5)", 3.0),
        ("call float @llvm.ldexp.f32.i32(float 3.0, i32 -1)", 1.5),
        ("call float @llvm.amdgcn.log.f32(float 8.0)", 3.0),
        ("call float @llvm.amdgcn.sin.f32(float 0.25)", 1.0),
        ("call float @llvm.amdgcn.frexp.mant.f32(float 6.0)", 0.75),
        ("call float @llvm.nvvm.ex2.approx.ftz.f(float 3.0)", 8.0),
        ("call float @__ocml_rsqrt_f32(float 4.0)", 0.5),
        ("call float @__nv_fast_powf(float 2.0, float 5.0)", 32.0),
        ("call float @_Z11native_sqrtf(float 9.0)", 3.0),
        (
            "call float @_Z5clampfff(float 9.0, float 0.0, float 1.0)",
            1.0,
        ),
        (
            "call float @_Z6lengthDv2_f(<2 x float> <float 3.0, float 4.0>)",
            5.0,
        ),
        ("call float @_Z13convert_floatj(i32 -1)", 4294967296.0),
    ];
    for (inst, expected) in cases {
        let bits = result("float", &format!("%r = {inst}"));
        assert_eq!(bits, Some(expected.to_bits().into()), "{inst}");
    }
}

#[test]
fn comparisons_of_floats() {
    // For operands that are less, equal, greater and unordered.
    let operands = [
        "1.0, 2.0",
        "0.0, -0.0",
        "2.0, 1.0",
        "1.0, 0x7FF8000000000000",
    ];
    let cases = "false:0000 oeq:0100 ogt:0010 oge:0110 olt:1000 ole:1100 one:1010 ord:1110 \
                 ueq:0101 ugt:0011 uge:0111 ult:1001 ule:1101 une:1011 uno:0001 true:1111";
    for (predicate, expected) in cases.split(' ').filter_map(|case| case.split_once(':')) {
        let holds = |operands| result("i1", &format!("%r = fcmp {predicate} float {operands}"));
        let answers = operands.map(|operands| holds(operands).unwrap().to_string());
        assert_eq!(answers.concat(), expected, "{predicate}");
    }
}

#[test]
fn integer_results() {
    let cases: &[(&str, i32)] = &[
        ("%r = fptosi float -2.75 to i32", -2),
        ("%r = call i32 @llvm.fptoui.sat.i32.f32(float -2.0)", 0),
        ("%r = call i32 @llvm.abs.i32(i32 -5, i1 true)", 5),
        ("%r = call i32 @llvm.ctlz.i32(i32 256, i1 false)", 23),
        ("%r = call i32 @llvm.fshl.i32(i32 1, i32 -1, i32 36)", 31),
        ("%r = call i32 @llvm.sadd.sat.i32(i32 2147483647, i32 1)", i32::MAX),
        ("%r = call i32 @llvm.amdgcn.frexp.exp.i32.f32(float 0.125)", -2),
        ("%r = call i32 @_Z3minjj(i32 -1, i32 4)", 4),
        ("%r = call i32 @_Z3minii(i32 -1, i32 4)", -1),
        ("%r = call i32 @_Z5mad24iii(i32 -2, i32 4, i32 1)", -7),
        ("%r = call i32 @_Z15convert_int_rtnf(float -0.5)", -1),
        ("%r = call i32 @_Z11convert_intc(i8 -4)", -4),
        ("%r = call i32 @_Z16convert_uint_sati(i32 -4)", 0),
        ("%r = call i32 @_Z5isinff(float 0xFFF0000000000000)", 1),
        ("%r = call i32 @_Z3anyDv2_i(<2 x i32> <i32 1, i32 -1>)", 1),
        ("%r = call i32 @_Z3allDv2_i(<2 x i32> <i32 1, i32 -1>)", 0),
        (
            "%v = call <2 x i32> @_Z6islessDv2_fS_(<2 x float> <float 3.0, float 1.0>, <2 x float> splat (float 2.0))
             %r = extractelement <2 x i32> %v, i32 1",
            -1,
        ),
        (
            "%c = call i1 @llvm.is.fpclass.f32(float 0xB6A0000000000000, i32 16)
             %r = zext i1 %c to i32",
            1,
        ),
        (
            "%failed = cmpxchg ptr @counter, i32 0, i32 1 acquire monotonic
             %swapped = cmpxchg ptr @counter, i32 41, i32 50 acquire monotonic
             %old = call i32 @_Z10atomic_decPU3AS1Vi(ptr @counter)
             %r = load i32, ptr @counter",
            49,
        ),
    ];
    for (code, expected) in cases {
        assert_eq!(result("i32", code), Some(*expected as u32 as u64), "{code}");
    }
}

#[test]
fn globals_start_with_their_initialisers() {
    let field = |indices| format!("getelementptr ([2 x %Entry], ptr @table, i64 0, {indices})");
    let load = |ty, indices| result(ty, &format!("%r = load {ty}, ptr {}", field(indices)));
    assert_eq!(load("i8", "i64 0, i32 0"), Some(0));
    assert_eq!(load("i8", "i64 1, i32 0"), Some(7));
    assert_eq!(load("i32", "i64 1, i32 2, i64 0"), Some(0x3fc0_0000));
    assert_eq!(load("i32", "i64 1, i32 2, i64 1"), None);
    assert_eq!(load("i8", "i64 2, i32 0"), None);

    let through = format!(
        "%p = load ptr, ptr {}\n%r = load i8, ptr %p",
        field("i64 1, i32 1")
    );
    assert_eq!(result("i8", &through), Some(0x42));
    assert_eq!(
        result("i32", "%r = load i32, ptr @packed"),
        Some(0xfeff_fe01)
    );
    let call = "%f = load ptr, ptr @handlers\n%r = call i32 %f()";
    assert_eq!(result("i32", call), Some(7));
    let cast = "store i32 3, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i32 1)
        %r = load i32, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 4)";
    assert_eq!(result("i32", cast), Some(3));
}

#[test]
fn only_constants_outlast_an_unknown_call() {
    let after = |name| {
        result(
            "i8",
            &format!("call void @unseen()\n%r = load i8, ptr {name}"),
        )
    };
    assert_eq!([after("@text"), after("@counter")], [Some(97), None]);
}
