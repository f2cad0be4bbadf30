//! Known answers for cross-lane operations, composites and slots, seen through return values.

use wavelens_llvm::Module;
use wavelens_oracle::{Fate, Launch, Program};

/// What the lanes `shown` get for `%r`. 64 threads run, and lane 5 leaves before `code`.
fn results(triple: &str, attributes: &str, code: &str, shown: &[usize]) -> Vec<Option<u64>> {
    let text = format!(
        "target triple = \"{triple}\"
         %S = type {{ i8, <2 x i32>, ptr addrspace(5), i32 }}
         define i32 @f() {attributes} {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %data = add i32 %id, 100
           %leaves = icmp eq i32 %id, 5
           br i1 %leaves, label %gone, label %stay
         gone:
           ret i32 0
         stay:
           {code}
           ret i32 %r
         }}"
    );
    let module = Module::parse(&text).unwrap();
    let body = module.function("f").unwrap().body().unwrap();
    let fates = Program::new(&body).run(&Launch::new(0, 64, 100)).fates;
    let value = |&thread: &usize| match fates[thread] {
        Fate::Returned(value) => value,
        other => panic!("{other:?} in {code}"),
    };
    shown.iter().map(value).collect()
}

/// 0 stands for itself, and 1 for an unknown value.
fn expect<const N: usize>(values: [u64; N]) -> [Option<u64>; N] {
    values.map(|value| (value != 1).then_some(value))
}

#[test]
fn amdgpu_lanes() {
    let wave64 = r#""target-cpu"="gfx900""#;
    let wave32 = r#""target-cpu"="gfx1100""#;
    let halves = r#""target-cpu"="gfx1100" "target-features"="+wavefrontsize64""#;
    let cases = [
        (wave64, "ds.bpermute(i32 132, i32 %data)", [133, 133, 133]),
        (wave32, "ds.bpermute(i32 132, i32 %data)", [101, 101, 133]),
        (halves, "ds.bpermute(i32 132, i32 %data)", [101, 101, 133]),
        (halves, "ds.bpermute(i32 20, i32 %data)", [0, 0, 137]),
        (wave64, "ds.permute(i32 16, i32 %data)", [0, 163, 0]),
        (halves, "wave.shuffle(i32 %data, i32 97)", [133, 133, 133]),
        (wave32, "wave.shuffle(i32 %data, i32 5)", [1, 1, 137]),
        (wave32, "readfirstlane(i32 %data)", [100, 100, 132]),
        (wave64, "permlane64(i32 %data)", [132, 136, 108]),
        (wave64, "ds.swizzle(i32 %data, i32 32853)", [101, 0, 141]),
        (wave64, "ds.swizzle(i32 %data, i32 2079)", [102, 106, 142]),
        (wave64, "writelane(i32 7, i32 4, i32 %data)", [100, 7, 140]),
        (
            wave64,
            "update.dpp(i32 9, i32 %data, i32 177, i32 15, i32 15, i1 false)",
            [101, 9, 141],
        ),
        (
            halves,
            "permlanex16(i32 9, i32 %data, i32 2, i32 3, i1 false, i1 false)",
            [118, 116, 151],
        ),
    ];
    for (attributes, call, expected) in cases {
        let code = format!("%r = call i32 @llvm.amdgcn.{call}");
        let got = results("amdgcn--", attributes, &code, &[0, 4, 40]);
        assert_eq!(got, expect(expected), "{call} with {attributes}");
    }
}

#[test]
fn nvptx_shuffles() {
    let cases = [
        ("idx", 3, 0x1f, [103, 103, 103, 135]),
        ("idx", 3, 0x101f, [103, 103, 119, 135]),
        ("idx", 20, 0x0f, [100, 104, 131, 140]),
        ("up", 4, 0, [100, 100, 127, 136]),
        ("up", 2, 0x1c00, [100, 104, 129, 140]),
        ("down", 1, 0x1f, [101, 1, 131, 141]),
        ("bfly", 16, 0x1f, [116, 120, 115, 156]),
        ("bfly", 16, 0x101f, [100, 104, 115, 140]),
    ];
    for (mode, step, control, expected) in cases {
        let call = format!("shfl.sync.{mode}.i32(i32 -1, i32 %data, i32 {step}, i32 {control})");
        let code = format!("%r = call i32 @llvm.nvvm.{call}");
        let got = results("nvptx64--", "", &code, &[0, 4, 31, 40]);
        assert_eq!(got, expect(expected), "{call}");
    }
}

#[test]
fn components_and_slots() {
    let vector = "%v = insertelement <4 x i32> <i32 7, i32 undef, i32 0, i32 9>, i32 %data, i32 2";
    let slot = "%p = alloca %S, addrspace(5)
                call void @llvm.memset.p5.i32(ptr addrspace(5) %p, i8 2, i32 24, i1 false)";
    let at = |offset| format!("%q = getelementptr i8, ptr addrspace(5) %p, i32 {offset}");
    let (load, store) = (
        "%r = load i32, ptr addrspace(5) %q",
        "store <4 x i32> %v, ptr addrspace(5) %p",
    );
    let cases = [
        ("%r = extractelement <4 x i32> %v, i32 %id".into(), [7, 1, 102]),
        (
            "%w = shufflevector <4 x i32> %v, <4 x i32> splat (i32 4), <2 x i32> <i32 6, i32 2>
             %l = bitcast <2 x i32> %w to i64
             %h = lshr i64 %l, 31
             %r = trunc i64 %h to i32"
                .into(),
            [200, 202, 204],
        ),
        (format!("{store} {} {load}", at(4)), [1; 3]),
        (format!("{store} {} {load}", at(11)), [0x900; 3]),
        (
            format!(
                "{store} {}
                 call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %q, ptr addrspace(5) %p, i32 5, i1 0)
                 {load}",
                at(16)
            ),
            [7; 3],
        ),
        (
            format!("{} call void @llvm.lifetime.end(ptr addrspace(5) %p) {load}", at(0)),
            [1; 3],
        ),
        // A private pointer has four bytes, and still names its slot once it is loaded.
        (
            format!(
                "{} %s = insertvalue %S zeroinitializer, ptr addrspace(5) %q, 2
                 store %S %s, ptr addrspace(5) %p
                 %t = load %S, ptr addrspace(5) %p
                 %back = extractvalue %S %t, 2
                 store i32 %data, ptr addrspace(5) %back
                 %u = load %S, ptr addrspace(5) %p
                 %r = extractvalue %S %u, 3",
                at(20)
            ),
            [100, 101, 102],
        ),
    ];
    for (code, expected) in cases {
        let got = results(
            "amdgcn--",
            "",
            &format!("{vector}\n{slot}\n{code}"),
            &[0, 1, 2],
        );
        assert_eq!(got, expect(expected), "{code}");
    }
}
