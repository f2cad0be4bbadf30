//! The command on SPIR-V binaries. The rules are tested in `crates/spirv`.

use assert_cmd::cargo::cargo_bin_cmd;

/// A compute shader that returns at once.
#[rustfmt::skip]
const MODULE: [u32; 29] = [
    0x0723_0203, 0x0001_0000, 0, 5, 0,
    2 << 16 | 17, 1,                    // OpCapability Shader
    3 << 16 | 14, 0, 1,                 // OpMemoryModel Logical GLSL450
    4 << 16 | 15, 5, 3, b'f' as u32,    // OpEntryPoint GLCompute %3 "f"
    2 << 16 | 19, 1,                    // %1 = OpTypeVoid
    3 << 16 | 33, 2, 1,                 // %2 = OpTypeFunction %1
    5 << 16 | 54, 1, 3, 0, 2,           // %3 = OpFunction %1 None %2
    2 << 16 | 248, 4,                   // %4 = OpLabel
    1 << 16,                            // OpNop
    1 << 16 | 253,                      // OpReturn
    1 << 16 | 56,                       // OpFunctionEnd
];

fn run(arguments: &[&str], words: &[u32]) -> (Option<i32>, String, String) {
    let input: Vec<_> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    let mut command = cargo_bin_cmd!("wavelens");
    let output = command.args(arguments).write_stdin(input).output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code(), out, error)
}

#[test]
fn a_module_is_known_by_its_magic_number() {
    let (status, out, _) = run(&["analyze", "-"], &MODULE);
    assert_eq!(status, Some(0));
    assert!(
        out.starts_with("f: 0 of 0 values") && out.contains("OpNop"),
        "{out}"
    );
}

#[test]
fn a_fault_has_a_word_offset_and_no_line() {
    let (status, _, error) = run(&["analyze", "-"], &MODULE[..28]);
    assert_eq!(status, Some(2));
    assert_eq!(
        error,
        "error: <stdin>: the module ends inside a function, at word 28\n"
    );
    let (_, out, _) = run(&["analyze", "--format", "json", "-"], &MODULE[..28]);
    assert!(
        out.contains("at word 28") && !out.contains("\"line\":1"),
        "{out}"
    );
}
