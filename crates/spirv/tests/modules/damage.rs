//! Damaged modules get errors, and nothing worse.

use crate::assemble::assemble;
use crate::{bytes, cases, survey};

const SOUND: &str = "
entry GLCompute %main
%a = OpFunctionCall %uint %callee %uint_1
OpBranchConditional %true %left %right
%left = OpLabel
%b = OpIAdd %uint %a %a
OpBranch %join
%right = OpLabel
OpBranch %join
%join = OpLabel
%c = OpPhi %uint %b %left %a %right
%d = OpIMul %uint %c %a
end
%callee = OpFunction %uint 0 %signature
%p = OpFunctionParameter %uint
%start = OpLabel
OpReturnValue %p
OpFunctionEnd";

#[test]
fn each_fault_is_named_at_its_instruction() {
    assert!(survey(&bytes(&assemble(SOUND).words)).is_ok());
    #[rustfmt::skip]
    let faults = [
        ("OpIMul %uint %c %a", "OpIMul %uint %c %missing", "which is not defined"),
        ("OpIMul %uint %c %a", "OpIMul %uint %c %b", "does not dominate"),
        ("OpIMul %uint %c %a", "OpIMul %uint %c %d", "does not dominate"),
        ("OpIMul %uint %c %a", "OpIMul %uint %c %p", "of another function"),
        ("OpIMul %uint %c %a", "OpIMul %uint %c %left", "for a value"),
        ("OpIMul %uint %c %a", "OpIMul %a %c %a", "for a type"),
        ("OpIMul %uint %c %a", "OpIMul %uint %c", "lacks an operand"),
        ("%d = OpIMul", "%b = OpIMul", "a second time"),
        ("%b %left %a %right", "%b %left %b %right", "does not dominate"),
        ("%b %left %a %right", "%b %left", "lacks a value"),
        ("%b %left %a %right", "%b %left %a", "lacks an operand"),
        ("%b %left %a %right", "%b %left %b %left", "twice"),
        ("%b %left %a %right", "%b %left %a %main_start", "no predecessor"),
        ("%c = OpPhi", "OpNop\n%c = OpPhi", "follows other instructions"),
        ("%true %left %right", "%true %left %start", "for a block of its function"),
        ("%true %left %right", "%true %left %main_start", "the first block"),
        ("OpBranch %join\n%right = OpLabel", "%right = OpLabel", "without a terminator"),
        ("%right = OpLabel", "OpNop ;\n%right = OpLabel", "outside a block"),
        ("%callee %uint_1", "%callee", "has 0 arguments"),
        ("%callee %uint_1", "%uint_1 %uint_1", "for a function"),
        ("OpFunctionCall %uint", "OpFunctionCall %float", "another type"),
        ("OpReturnValue %p", "OpReturn", "does not suit"),
    ];
    for (sound, damaged, message) in faults {
        let text = SOUND.replacen(sound, damaged, 1);
        let module = assemble(&text);
        let error = survey(&bytes(&module.words)).expect_err(damaged);
        let start = error.bytes().start;
        assert!(error.message().contains(message), "{damaged}: {error}");
        assert!(error.message().ends_with(&format!("at word {}", start / 4)));
        let line = text.lines().nth(module.lines[&start]).unwrap();
        assert!(
            damaged.lines().any(|it| line.contains(it)),
            "{damaged}: {line}"
        );
    }
}

#[test]
fn a_module_that_is_cut_off_anywhere_is_refused() {
    let whole = bytes(&assemble(SOUND).words);
    for length in 0..whole.len() {
        let error = survey(&whole[..length]).expect_err("it is cut off");
        assert!(error.bytes().end <= length, "{error}");
    }
}

#[test]
fn a_header_is_checked() {
    let with = |position: usize, word| {
        let mut words = assemble(SOUND).words;
        words[position] = word;
        survey(&bytes(&words))
            .map(drop)
            .map_err(|it| it.to_string())
    };
    for minor in 0..=6 {
        assert_eq!(with(1, 0x0001_0000 | minor << 8), Ok(()));
    }
    assert!(with(1, 0x0002_0000).unwrap_err().contains("no version"));
    assert!(
        with(3, 3)
            .unwrap_err()
            .contains("outside the header's bound")
    );
    assert_eq!(with(3, u32::MAX), Ok(()));
    assert!(with(5, 14).unwrap_err().contains("a length of 0"));
}

#[test]
fn the_byte_order_makes_no_difference() {
    for (_, _, text) in cases::modules() {
        let words = assemble(&text).words;
        let swapped: Vec<_> = words.iter().map(|word| word.swap_bytes()).collect();
        assert!(wavelens_spirv::is_spirv(&bytes(&swapped)));
        assert_eq!(
            survey(&bytes(&swapped)).unwrap(),
            survey(&bytes(&words)).unwrap()
        );
    }
}

/// `WAVELENS_MUTATIONS` sets how many there are of each module.
#[test]
fn no_mutation_causes_a_panic() {
    let rounds = std::env::var("WAVELENS_MUTATIONS").map_or(60, |it| it.parse().unwrap());
    let mut state = 0x5eed_u64;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut texts: Vec<_> = cases::modules().into_iter().map(|it| it.2).collect();
    texts.extend(crate::listing::SAMPLES.map(str::to_owned));
    let (mut accepted, mut refused) = (0, 0);
    for module in texts.iter().map(|text| assemble(text)) {
        let mut starts: Vec<_> = module.lines.keys().map(|offset| offset / 4).collect();
        starts.sort_unstable();
        for _ in 0..rounds {
            let mut words = module.words.clone();
            for _ in 0..=below(2) {
                let [start, other] = [0; 2].map(|_| starts[below(starts.len())]);
                let at = start + below(module.words[start] as usize >> 16);
                words[at] = match below(8) {
                    _ if at == start => words[at] & !0xffff | words[other] & 0xffff,
                    0 => words[at] ^ 1 << below(32),
                    1 => [0, 1, 63, 64, 65, 1 << 30, 1 << 31, u32::MAX][below(8)],
                    2 | 3 => words[at].wrapping_add(below(5) as u32).wrapping_sub(2),
                    _ => below(module.words[3] as usize) as u32,
                };
            }
            match survey(&bytes(&words)) {
                Ok(_) => accepted += 1,
                Err(error) => {
                    assert!(error.bytes().end <= 4 * words.len());
                    refused += 1;
                }
            }
        }
    }
    assert!(accepted > refused / 10 && refused > accepted / 10);
}
