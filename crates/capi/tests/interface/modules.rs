//! Modules of LLVM IR and SPIR-V.

use std::ffi::CStr;
use std::ptr::null;

use wavelens_capi::*;

use crate::client::{Outcome, ask, items, read, take, text};

pub const KERNEL: &str = r#"target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
define internal i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}
define amdgpu_kernel void @kernel(ptr addrspace(4) %table, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %id, 6
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %wave
  %entry = load i32, ptr addrspace(4) %from
  %double = call i32 @twice(i32 %id)
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %wait, label %end
wait:
  call void @llvm.amdgcn.s.barrier()
  br label %end
end:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %double
  store i32 %entry, ptr addrspace(1) %to
  ret void
}
"#;
const WAVE: u32 = 3;

/// A compute shader with a barrier under a branch on its local index.
pub fn shader() -> Vec<u8> {
    let instructions: [(u32, &[u32]); 23] = [
        (17, &[1]),               // OpCapability Shader
        (14, &[0, 1]),            // OpMemoryModel Logical GLSL450
        (15, &[5, 1, 0x66, 7]),   // OpEntryPoint GLCompute %1 "f" %7
        (16, &[1, 17, 64, 1, 1]), // OpExecutionMode %1 LocalSize 64 1 1
        (71, &[7, 11, 29]),       // OpDecorate %7 BuiltIn LocalInvocationIndex
        (19, &[2]),               // %2 = OpTypeVoid
        (33, &[3, 2]),            // %3 = OpTypeFunction %2
        (21, &[4, 32, 0]),        // %4 = OpTypeInt 32 0
        (20, &[5]),               // %5 = OpTypeBool
        (32, &[6, 1, 4]),         // %6 = OpTypePointer Input %4
        (59, &[6, 7, 1]),         // %7 = OpVariable %6 Input
        (43, &[4, 8, 2]),         // %8 = OpConstant %4 2
        (54, &[2, 1, 0, 3]),      // %1 = OpFunction %2 None %3
        (248, &[10]),             // %10 = OpLabel
        (61, &[4, 11, 7]),        // %11 = OpLoad %4 %7
        (170, &[5, 12, 11, 8]),   // %12 = OpIEqual %5 %11 %8
        (128, &[4, 15, 8, 8]),    // %15 = OpIAdd %4 %8 %8
        (247, &[14, 0]),          // OpSelectionMerge %14 None
        (250, &[12, 13, 14]),     // OpBranchConditional %12 %13 %14
        (248, &[13]),             // %13 = OpLabel
        (224, &[8, 8, 8]),        // OpControlBarrier %8 %8 %8
        (249, &[14]),             // OpBranch %14
        (248, &[14]),             // %14 = OpLabel
    ];
    let mut words = vec![0x0723_0203, 0x1_0000, 0, 16, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.extend([0x1_00fd, 0x1_0038]); // OpReturn, OpFunctionEnd
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn verdicts(module: &WavelensModule, function: u32) -> Outcome<Box<WavelensVerdicts>> {
    take(|out| wavelens_module_verdicts(Some(module), function, out))
}

fn with_shapes(shapes: &[(Option<&CStr>, [u32; 3])]) -> Box<WavelensModule> {
    let shapes = Vec::from_iter(shapes.iter().map(|&(kernel, sizes)| WavelensGroupShape {
        kernel: kernel.map_or(null(), CStr::as_ptr),
        sizes,
    }));
    let options = WavelensModuleOptions {
        name: c"kernel.ll".as_ptr(),
        group_shapes: shapes.as_ptr(),
        num_group_shapes: shapes.len(),
        threads: 2,
        ..Default::default()
    };
    read(KERNEL.as_bytes(), &options).unwrap()
}

#[test]
fn verdicts_outlive_their_module_and_chains_cross_calls() {
    let module = with_shapes(&[]);
    assert_eq!(wavelens_module_num_functions(Some(&module)), 2);
    let twice = verdicts(&module, 0).unwrap();
    wavelens_module_free(Some(module));
    let twice = Some(&*twice);
    assert_eq!(text(wavelens_function_name(twice)), "twice");
    let name = ask(|out| wavelens_value_name(twice, 1, out));
    assert_eq!(text(name.unwrap()), "%sum");
    let chain = take(|out| wavelens_explain_value(twice, 1, out)).unwrap();
    let steps = items(chain.steps, chain.num_steps);
    assert_eq!(text(steps[0].message), "`%id` is a thread id");
    assert_eq!((steps[0].function, steps[0].value), (1, 2));
    assert_eq!(steps.last().map(|it| (it.function, it.value)), Some((0, 1)));
}

#[test]
fn a_kernels_own_shapes_count_before_the_others() {
    let is_divergent = |shapes: &[_]| {
        let verdicts = verdicts(&with_shapes(shapes), 1).unwrap();
        wavelens_is_divergent(Some(&verdicts), WAVE)
    };
    let (row, ragged) = ([256, 1, 1], [100, 2, 1]);
    assert!(is_divergent(&[]) && !is_divergent(&[(None, row)]));
    assert!(is_divergent(&[(None, row), (None, ragged)]));
    assert!(is_divergent(&[(None, row), (Some(c"kernel"), ragged)]));
    assert!(!is_divergent(&[(None, row), (Some(c"other"), ragged)]));
}

#[test]
fn a_plan_uses_the_numbers_of_the_verdicts() {
    let edits = |shapes: &[_]| {
        let module = with_shapes(shapes);
        let plan = take(|out| wavelens_module_plan_scalarization(Some(&module), out)).unwrap();
        let edits = items(plan.edits, plan.num_edits).into_iter();
        Vec::from_iter(edits.map(|it| (it.action, it.function, it.value)))
    };
    let expected = [
        (WavelensAction::ReadFirstLane, 1, WAVE),
        (WavelensAction::MakeConvergent, 1, WAVELENS_NONE),
    ];
    assert_eq!(edits(&[(None, [256, 1, 1])]), expected);
    assert_eq!(edits(&[]), []);
}

#[test]
fn a_finding_has_its_place() {
    let module = with_shapes(&[]);
    let all = take(|out| wavelens_module_check(Some(&module), out)).unwrap();
    let first = items(all.findings, all.num_findings)[0];
    let words = [first.rule, first.entry_point, first.file].map(text);
    assert_eq!(words, ["divergent-barrier", "kernel", "kernel.ll"]);
    assert!(first.is_error && first.line == 16 && !text(first.message).is_empty());
    assert!(text(all.text).starts_with("error[divergent-barrier]"));
    assert!(text(all.json).starts_with('{'));
}

#[test]
fn spirv_is_asked_by_its_ids() {
    let module = read(&shader(), &Default::default()).unwrap();
    let main = verdicts(&module, 0).unwrap();
    let main = Some(&*main);
    let value = |id| ask(|out| wavelens_spirv_value(main, id, out));
    let divergent = [11, 12, 15].map(|id| wavelens_is_divergent(main, value(id).unwrap()));
    assert_eq!(divergent, [true, true, false]);
    assert_eq!(value(3).unwrap_err().1, "%3 is no value of the function");
    let block = |id| ask(|out| wavelens_spirv_block(main, id, out)).unwrap();
    let branches = [10, 13].map(|id| wavelens_is_divergent_branch(main, block(id)));
    assert_eq!(branches, [true, false]);

    let all = take(|out| wavelens_module_check(Some(&module), out)).unwrap();
    let first = items(all.findings, all.num_findings)[0];
    assert_eq!(text(first.rule), "divergent-barrier");
    let plan = take(|out| wavelens_module_plan_scalarization(Some(&module), out));
    assert_eq!(plan.err().unwrap().0, WavelensStatus::Unsupported);
}

#[test]
fn a_module_that_cannot_be_read_says_why() {
    use WavelensStatus::{InvalidArgument, InvalidModule, Unsupported};
    let first = |bytes: &[u8]| verdicts(&*read(bytes, &Default::default())?, 0);
    let undominated = KERNEL.replace("add i32 %x, %x", "add i32 %x, %sum");
    for (bytes, expected, words) in [
        (&b"define void @f( {"[..], InvalidModule, "<module>:1:"),
        (undominated.as_bytes(), InvalidModule, "<module>:4:"),
        (&shader()[..30], InvalidModule, "<module>, byte"),
        (b"BC\xC0\xDE", Unsupported, "bitcode"),
        (b"", Unsupported, "Set `triple`"),
        (br#"target triple = "x86_64""#, Unsupported, "x86_64"),
        (
            br#"target triple = "nvptx64""#,
            InvalidArgument,
            "defines 0",
        ),
    ] {
        let (status, message) = first(bytes).err().expect(words);
        assert!(status == expected && message.contains(words), "{message}");
    }
    // SAFETY: a null pointer is allowed.
    let none = take(|out| unsafe { wavelens_module_read(null(), 4, None, out) });
    assert_eq!(none.err().unwrap().0, InvalidArgument);
}

#[test]
fn threads_can_share_a_module() {
    let module = with_shapes(&[(None, [256, 1, 1])]);
    let ask_scope = || {
        let kernel = verdicts(&module, 1).unwrap();
        let scope = ask(|out| wavelens_value_scope(Some(&kernel), WAVE, out));
        assert_eq!(scope, Ok(WavelensScope::Subgroup));
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(ask_scope))));
}

#[test]
fn a_uniform_value_that_is_poison_in_some_lanes_is_marked() {
    let is_marked = |amount: &str| {
        let text = format!(
            r#"target triple = "amdgcn-amd-amdhsa"
            define amdgpu_kernel void @kernel(i32 %n) "uniform-work-group-size"="true" !reqd_work_group_size !0 {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %bit = shl i32 %id, {amount}
              %zero = and i32 %bit, 0
              ret void
            }}
            !0 = !{{i32 256, i32 1, i32 1}}"#
        );
        let module = read(text.as_bytes(), &Default::default()).unwrap();
        let verdicts = verdicts(&module, 0).unwrap();
        assert!(!wavelens_is_divergent(Some(&verdicts), 3), "{amount}");
        ask(|out| wavelens_may_be_undefined(Some(&verdicts), 3, out))
    };
    assert_eq!(["31", "%id"].map(is_marked), [Ok(false), Ok(true)]);
}
