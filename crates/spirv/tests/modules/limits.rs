//! Modules that would cost too much if they were taken at their word.

use std::fmt::Write;

use wavelens_core::Scope;

use crate::assemble::assemble;
use crate::{bytes, survey};

/// The scopes of the loads in `text`.
fn loads(text: &str) -> Vec<Option<Scope>> {
    let lines = survey(&bytes(&assemble(text).words)).unwrap();
    let loads = lines.iter().filter(|line| line.0.contains("OpLoad"));
    loads.map(|line| line.1).collect()
}

/// The scope of a load from a variable of type `%t`, after a store of a constant.
fn reload(types: &str) -> Option<Scope> {
    loads(&format!(
        "{types}
        %zero = OpConstantNull %t
        entry GLCompute %main
        %v = OpVariable %Function.t Function
        OpStore %v %zero
        %x = OpLoad %t %v
        end"
    ))[0]
}

#[test]
fn a_type_without_a_layout_is_not_followed() {
    let nested = |depth: usize, members: usize| {
        let mut text = "%t0 = OpTypeStruct %uint\n".to_owned();
        for level in 1..depth {
            let inner = format!(" %t{}", level - 1).repeat(members);
            writeln!(text, "%t{level} = OpTypeStruct{inner}").unwrap();
        }
        reload(&format!("{text}%t = OpTypeStruct %t{}", depth - 1))
    };
    assert_eq!(nested(31, 1), Some(Scope::Dispatch));
    assert_eq!(nested(20, 2), Some(Scope::Dispatch));
    assert_eq!(nested(3000, 1), None);
    assert_eq!(nested(30, 4), None);
    assert_eq!(
        reload("%t = OpTypeArray %uint %uint_1000000"),
        Some(Scope::Dispatch)
    );
    assert_eq!(reload("%t = OpTypeArray %uint %uint_4294967295"), None);
    assert_eq!(reload("%t = OpTypeStruct %t"), None);
    assert_eq!(
        reload("%u = OpTypeArray %t %uint_2\n%t = OpTypeStruct %u"),
        None
    );
}

#[test]
fn an_id_may_be_far_larger_than_the_module() {
    let mut words = assemble("entry GLCompute %main\n%x = OpNot %uint %uint_1\nend").words;
    let result = words.len() - 4;
    (words[3], words[result]) = (u32::MAX, u32::MAX - 1);
    let lines = survey(&bytes(&words)).unwrap();
    let expected = "%4294967294 = OpNot %uint %uint_1".to_owned();
    assert_eq!(lines[0], (expected, Some(Scope::Dispatch)));
}

/// `%main` calls `%f`, which increments each of some `Private` variables.
fn many_globals(globals: usize, calls: usize) -> String {
    let mut text = "%f = OpFunction %void 0 %signature\n%start = OpLabel\n".to_owned();
    for it in 0..globals {
        writeln!(text, "%g{it} = OpVariable %Private.uint Private %uint_0").unwrap();
        writeln!(text, "%old{it} = OpLoad %uint %g{it}").unwrap();
        writeln!(text, "%new{it} = OpIAdd %uint %old{it} %uint_1").unwrap();
        writeln!(text, "OpStore %g{it} %new{it}").unwrap();
    }
    text += "end\nentry GLCompute %main\n";
    (0..calls).for_each(|it| writeln!(text, "%c{it} = OpFunctionCall %void %f").unwrap());
    text + "end"
}

#[test]
fn any_number_of_variables_is_followed_through_a_call() {
    assert_eq!(loads(&many_globals(260, 1)), [Some(Scope::Dispatch); 260]);
}

/// Inlining all the calls would make 3 million instructions.
#[test]
fn variables_are_divergent_if_a_call_is_too_costly_to_inline() {
    assert_eq!(loads(&many_globals(250, 4000)), [None; 250]);
}
