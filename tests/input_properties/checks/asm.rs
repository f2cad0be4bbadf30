//! Inline asm, from its template through the analysis to the checks.

use wavelens_core::Precision;
use wavelens_llvm::{Module, ModuleProgram, Rules, Target};

use super::program::{accepted, at_every_scope, counts};

/// For each target: the triple, the processor, the convention of a kernel and the thread id.
const TARGETS: [[&str; 4]; 2] = [
    ["amdgcn", "gfx1100", "amdgpu_kernel", "amdgcn.workitem.id.x"],
    ["nvptx64", "sm_90", "ptx_kernel", "nvvm.read.ptx.sreg.tid.x"],
];

/// Checks `bytes` as a line of constraints and then a template, for both targets. The answer is
/// whether the first result is uniform for either.
pub fn asm(bytes: &[u8]) -> bool {
    let mut parts = bytes.splitn(2, |&it| it == b'\n');
    let [constraints, template] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let [amdgpu, nvptx] = TARGETS.map(|target| {
        let text = kernel(target, constraints, template).into_bytes();
        let module = accepted(&text, Module::parse(&text))?;
        let target = Target::from_triple(target[0]).unwrap();
        let rules = Rules::new(&module, &target, Precision::Full);
        let program = ModuleProgram::new(&module, &rules);
        let counts = counts(&text, &program, Precision::Full)?;
        at_every_scope(&text, &program, &counts);
        Some(counts[0].divergent_branches == 0)
    });
    amdgpu == Some(true) || nvptx == Some(true)
}

/// A kernel whose call has as many results and arguments as the constraints ask for.
fn kernel([triple, cpu, convention, id]: [&str; 4], constraints: &[u8], template: &[u8]) -> String {
    let starts = constraints.split(|&it| it == b',');
    let starts = starts.filter_map(<[u8]>::first);
    let outputs = starts.clone().filter(|it| **it == b'=').count();
    let inputs = starts.filter(|it| !b"=~".contains(it)).count();
    let values = ["i32 %n", "i32 %id", "i32 -1", "ptr addrspace(3) @shared"];
    let arguments = Vec::from_iter(values.into_iter().cycle().take(inputs)).join(", ");
    let fields = vec!["i32"; outputs].join(", ");
    let (call, first) = match outputs {
        0 => ("call void".to_owned(), "freeze i32 %id".to_owned()),
        1 => ("%all = call i32".to_owned(), "add i32 %all, 0".to_owned()),
        _ => (
            format!("%all = call {{ {fields} }}"),
            format!("extractvalue {{ {fields} }} %all, 0"),
        ),
    };
    let [constraints, template] = [constraints, template]
        .map(|text| String::from_iter(text.iter().map(|byte| format!("\\{byte:02X}"))));
    format!(
        r#"target triple = "{triple}"
@shared = addrspace(3) global [64 x i32] poison
declare i32 @llvm.{id}()
define {convention} void @k(i32 %n) "target-cpu"="{cpu}" {{
  %id = call i32 @llvm.{id}()
  {call} asm "{template}", "{constraints}"({arguments}) convergent
  %first = {first}
  %is_zero = icmp eq i32 %first, 0
  br i1 %is_zero, label %then, label %end
then:
  store i32 %id, ptr addrspace(3) @shared
  br label %end
end:
  ret void
}}"#
    )
}
