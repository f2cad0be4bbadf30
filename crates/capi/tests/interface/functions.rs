//! Functions that are described in arrays.

use std::mem::MaybeUninit;

use wavelens_capi::{WavelensOp as Op, WavelensRule as Rule, WavelensScope as Scope, *};

use crate::client::{Arrays, ask, items, take, text};

/// `x = id < n ? 0 : n`, in four blocks. The values are 0, `n`, the id, the condition and `x`.
fn diamond() -> Arrays {
    let mut it = Arrays::default();
    let [zero, n] = [Rule::Constant, Rule::Uniform].map(|rule| it.input(rule, 32, 0));
    let id = it.inst(Op::LocalId, &[], 32);
    let condition = it.inst(Op::LessUnsigned, &[id, n], 1);
    it.branch(&[condition], &[1, 2]);
    it.branch(&[], &[3]);
    it.branch(&[], &[3]);
    it.phi(&[(zero, 1), (n, 2)], 32);
    it.branch(&[], &[]);
    it
}

fn verdicts(arrays: &Arrays) -> Box<WavelensVerdicts> {
    arrays.analyze(WavelensOptions::default()).unwrap()
}

fn scope(verdicts: &WavelensVerdicts, value: u32) -> Scope {
    ask(|out| wavelens_value_scope(Some(verdicts), value, out)).unwrap()
}

#[test]
fn a_join_is_divergent_and_has_a_chain() {
    let verdicts = verdicts(&diamond());
    let it = Some(&*verdicts);
    let divergent = [0, 1, 2, 3, 4].map(|value| wavelens_is_divergent(it, value));
    assert_eq!(divergent, [false, false, true, true, true]);
    let blocks = [0, 1, 3].map(|block| ask(|out| wavelens_block_scope(it, block, out)).unwrap());
    assert_eq!(blocks, [Scope::Dispatch, Scope::None, Scope::Dispatch]);

    let chain = take(|out| wavelens_explain_value(it, 4, out)).unwrap();
    wavelens_verdicts_free(Some(verdicts));
    let steps = items(chain.steps, chain.num_steps);
    let shown = Vec::from_iter(steps.iter().map(|it| (it.cause, it.value, it.block)));
    let expected = [
        (WavelensCause::Source, 2, WAVELENS_NONE),
        (WavelensCause::Operand, 3, WAVELENS_NONE),
        (WavelensCause::Operand, WAVELENS_NONE, 0),
        (WavelensCause::Join, 4, WAVELENS_NONE),
    ];
    assert_eq!(shown, expected);
    assert_eq!(text(steps[0].message), "`v2` is a thread id");
    assert_eq!((steps[3].branch, steps[3].inst), (0, 5));
}

#[test]
fn a_value_that_leaves_a_loop_is_divergent_at_its_use() {
    let mut it = Arrays::default();
    let one = it.input(Rule::Constant, 32, 1);
    let id = it.inst(Op::Lane, &[], 32);
    it.branch(&[], &[1]);
    let before = it.phi(&[(one, 0), (3, 1)], 32);
    let next = it.inst(Op::Add, &[before, one], 32);
    let more = it.inst(Op::LessSigned, &[next, id], 1);
    it.branch(&[more], &[1, 2]);
    it.branch(&[next], &[]);
    let verdicts = verdicts(&it);
    let uses = [4, 6].map(|user| wavelens_is_divergent_use(Some(&verdicts), user, next));
    assert_eq!(uses, [false, true]);
    // That instruction does not read this value, though it might after an edit.
    assert!(wavelens_is_divergent_use(Some(&verdicts), 6, before));
    let chain = take(|out| wavelens_explain_use(Some(&verdicts), 6, next, out)).unwrap();
    let last = items(chain.steps, chain.num_steps).pop().unwrap();
    assert!(last.cause == WavelensCause::Temporal && last.is_use && last.header == 1);
}

#[test]
fn what_is_left_at_zero_is_divergent() {
    let mut it = Arrays::default();
    let parameter = it.input(Rule::Default, 0, 0);
    let outputs = [Op::Opaque, Op::Call].map(|op| it.inst(op, &[], 0));
    it.branch(&[], &[1, 2]);
    it.branch(&[], &[2, 2]);
    it.branch(&[], &[]);
    let verdicts = verdicts(&it);
    for value in [parameter, outputs[0], outputs[1]] {
        assert_eq!(scope(&verdicts, value), Scope::None);
    }
    let branches = [0, 1].map(|block| wavelens_is_divergent_branch(Some(&verdicts), block));
    assert_eq!(branches, [true, false]);
}

#[test]
fn a_rule_holds_up_to_its_scope() {
    let mut it = Arrays::default();
    let address = it.input(Rule::Constant, 0, 0);
    let inputs = [(); 2].map(|()| it.input(Rule::Uniform, 0, 0));
    it.values[inputs[1] as usize].scope = Scope::Quad as u32;
    let load = it.inst(Op::Opaque, &[address], 0);
    it.values[load as usize].rule = Rule::Operands as u32;
    it.values[load as usize].scope = Scope::Workgroup as u32;
    let [sum, mixed] = [address, load].map(|operand| it.inst(Op::Pure, &[operand], 0));
    it.branch(&[], &[]);
    let within = |scope: Scope| {
        let (precision, scope) = (0, scope as u32);
        it.analyze(WavelensOptions { precision, scope }).unwrap()
    };
    let scopes = [inputs[0], inputs[1], mixed, sum].map(|it| scope(&within(Scope::None), it));
    let expected = [
        Scope::Subgroup,
        Scope::Quad,
        Scope::Workgroup,
        Scope::Dispatch,
    ];
    assert_eq!(scopes, expected);
    assert!(!wavelens_is_divergent(
        Some(&within(Scope::Workgroup)),
        load
    ));
    assert!(wavelens_is_divergent(Some(&within(Scope::Dispatch)), load));
}

#[test]
fn arithmetic_gives_wave_indices_and_strides() {
    let mut it = Arrays::default();
    let [four, five] = [4, 5].map(|bits| it.input(Rule::Constant, 32, bits | 1 << 40));
    let n = it.input(Rule::Uniform, 32, 0);
    let id = it.inst(Op::LocalId, &[], 32);
    let [half, wave] = [four, five].map(|by| it.inst(Op::ShiftRightUnsigned, &[id, by], 32));
    let [offset, row] = [four, n].map(|by| it.inst(Op::Multiply, &[id, by], 32));
    it.branch(&[], &[]);
    assert!(wavelens_is_divergent(Some(&verdicts(&it)), wave));

    (it.subgroup_size, it.group_shape) = (32, [256, 1, 1]);
    let known = verdicts(&it);
    let scopes = [half, wave].map(|it| scope(&known, it));
    assert_eq!(scopes, [Scope::Quad, Scope::Subgroup]);
    let stride = |value| ask(|out| wavelens_stride(Some(&known), value, out)).unwrap();
    assert_eq!([offset, row, n].map(|it| stride(it).constant), [4, 1, 0]);
    assert_eq!(
        (stride(row).num_factors, stride(row).factors[0].value),
        (1, n)
    );
}

#[test]
fn a_phi_with_an_undefined_entry_is_marked() {
    let mut it = diamond();
    it.values[0].rule = Rule::Undefined as u32;
    let verdicts = verdicts(&it);
    assert!(!wavelens_is_divergent(Some(&verdicts), 4));
    let is_marked = |value| ask(|out| wavelens_may_be_undefined(Some(&verdicts), value, out));
    assert_eq!([1, 4].map(is_marked), [Ok(false), Ok(true)]);
}

#[test]
fn what_comes_from_a_shift_that_may_be_too_far_in_some_lanes_is_marked() {
    let mut it = Arrays::default();
    let [zero, last] = [0, 31].map(|bits| it.input(Rule::Constant, 32, bits));
    let id = it.inst(Op::LocalId, &[], 32);
    let results = [last, id].map(|amount| {
        let shifted = it.inst(Op::ShiftLeft, &[id, amount], 32);
        it.inst(Op::And, &[shifted, zero], 32)
    });
    it.branch(&[], &[]);
    let verdicts = verdicts(&it);
    let is_marked = |value| ask(|out| wavelens_may_be_undefined(Some(&verdicts), value, out));
    assert_eq!(results.map(is_marked), [Ok(false), Ok(true)]);
}

#[test]
fn each_mistake_is_named() {
    type Mistake = fn(&mut Arrays);
    let mistakes: [(Mistake, &str); 19] = [
        (|it| it.blocks.clear(), "no blocks"),
        (|it| it.successors[0] = 4, "block 0: it names block 4"),
        (|it| it.blocks[3].insts.count = u32::MAX, "beyond `insts`"),
        (|it| it.blocks[0].insts.count = 2, "end in a terminator"),
        (|it| it.blocks[2].insts.start = 3, "an earlier block"),
        (|it| it.insts[0].op = 999, "999 is no WavelensOp"),
        (|it| it.insts[0].axis = 3, "an axis of 0 to 2"),
        (|it| it.insts[1].no_signed_wrap = true, "no flag"),
        (|it| it.insts[1].operands.count = 1, "2 operands, and not 1"),
        (|it| it.insts[5].outputs.start = 2, "a second time"),
        (|it| it.insts[5].operands.count = 1, "phi"),
        (|it| it.operands[0].value = 4, "dominate"),
        (|it| it.operands[0].value = 5, "it names value 5"),
        (|it| it.values[1].width = 64, "64 bits, and not 32"),
        (
            |it| it.values[1].rule = Rule::Operands as u32,
            "no instruction defines",
        ),
        (
            |it| it.values[2].rule = Rule::Uniform as u32,
            "no rule of its own",
        ),
        (
            |it| it.values[4].rule = Rule::Constant as u32,
            "only for inputs",
        ),
        (
            |it| it.values[4].scope = Scope::Quad as u32,
            "it has a scope",
        ),
        (
            |it| (it.insts[1].op, it.values[3].rule) = (Op::Call as u32, Rule::Operands as u32),
            "call",
        ),
    ];
    for (mistake, words) in mistakes {
        let mut arrays = diamond();
        mistake(&mut arrays);
        let (status, message) = arrays.analyze(Default::default()).err().expect(words);
        assert_eq!(status, WavelensStatus::InvalidFunction, "{message}");
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn bad_arguments_are_errors() {
    let arrays = diamond();
    let analyze = |function: Option<WavelensFunction>| {
        // SAFETY: each pointer is null or has its length.
        take(|out| unsafe { wavelens_analyze_function(function.as_ref(), None, out) })
    };
    let changed = |change: fn(&mut WavelensFunction)| {
        let mut function = arrays.function();
        change(&mut function);
        analyze(Some(function))
    };
    let with = |precision, scope| arrays.analyze(WavelensOptions { precision, scope });
    for (outcome, words) in [
        (analyze(None), "`function` is null"),
        (changed(|it| it.insts = std::ptr::null()), "`insts` is null"),
        (changed(|it| it.num_values = usize::MAX), "is too long"),
        (changed(|it| it.subgroup_size = 48), "power of two"),
        (changed(|it| it.group_shape = [1 << 16; 3]), "too large"),
        (with(2, 0), "2 is no WavelensPrecision"),
        (with(1, Scope::Workgroup as u32), "needs full precision"),
    ] {
        let (status, message) = outcome.err().expect(words);
        assert_eq!(status, WavelensStatus::InvalidArgument, "{message}");
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn without_verdicts_everything_is_divergent() {
    assert!(wavelens_is_divergent(None, 0) && wavelens_is_divergent_branch(None, 0));
    assert!(wavelens_is_divergent_use(None, 0, 0));
    let verdicts = verdicts(&diamond());
    assert!(wavelens_is_divergent_use(Some(&verdicts), u32::MAX, 0));

    let mut scope = MaybeUninit::new(Scope::Dispatch);
    let status = wavelens_value_scope(None, 0, Some(&mut scope));
    // SAFETY: it started with a value.
    let scope = unsafe { scope.assume_init() };
    assert_eq!(
        (status, scope),
        (WavelensStatus::InvalidArgument, Scope::None)
    );
    let status = wavelens_value_scope(Some(&verdicts), 0, None);
    assert_eq!(status, WavelensStatus::InvalidArgument);
    wavelens_verdicts_free(None);
}
