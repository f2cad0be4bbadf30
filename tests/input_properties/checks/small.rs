//! The small parsers. They are cheap, so each sees every input.

#[allow(dead_code)]
#[path = "../../../src/opt/pipeline.rs"]
mod pipeline;

#[path = "../../../crates/driver/src/text.rs"]
mod text;

use wavelens_llvm::{Module, Target};
use wavelens_oracle::{Analysis, Printed};
use wavelens_passes::{Pipeline, Settings};

const MODULE: &str = "define i32 @f(i32 %a, i1) {
  br i1 %0, label %then, label %end
then:
  %b = add i32 %a, 1
  br label %end
end:
  ret i32 %a
}";

/// Checks `bytes` as a saved text, a list of passes, a target and LLVM's printout.
pub fn small(bytes: &[u8]) -> bool {
    let cleaned = text::cleaned(bytes);
    let cleaned = cleaned.as_deref().unwrap_or(bytes);
    let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    assert!(text::reindented(cleaned).is_none_or(|it| lines(&it) == lines(cleaned)));

    let text = String::from_utf8_lossy(bytes);
    target(&text);
    passes(&text) | printout(&text)
}

fn passes(text: &str) -> bool {
    let Ok(names) = pipeline::parse(text) else {
        return false;
    };
    assert_eq!(pipeline::parse(&names.join(",")).unwrap(), names);
    let mut passes = Pipeline::new(Settings::default());
    (names.iter())
        .all(|name| pipeline::add(&mut passes, name, Default::default(), |_| true).is_ok())
}

fn target(text: &str) {
    Target::from_triple(text);
    for triple in ["amdgcn", "nvptx64"] {
        let target = Target::from_triple(triple).unwrap();
        target.intrinsic(text);
        target.effect(text);
        let target = target.with_cpu(text).with_features(text);
        let subtarget = target.for_function(&Default::default());
        assert!(matches!(subtarget.wave_size(), 32 | 64));
        // The target `asm` takes a template much further, but a hundred times as slowly.
        let (constraints, template) = text.split_once('\n').unwrap_or((text, ""));
        subtarget.asm_rule(constraints, &[]);
        subtarget.summarize_asm(template, constraints, &|_| Default::default());
        subtarget.asm_synchronization(template, constraints, &|_| None);
        subtarget.asm_accesses(template, constraints);
    }
}

fn printout(text: &str) -> bool {
    let module = Module::parse(MODULE).unwrap();
    let bodies = [module.function("f").unwrap().body().unwrap()];
    let claims = Printed::new("the fuzzer", text).claims(&module, &bodies);
    claims.is_ok_and(|claims| claims.len() == 1)
}
