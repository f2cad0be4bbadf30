//! What must hold of anything that the interface is given. The target in `fuzz/` calls these checks
//! too. Each says whether the library accepted its input.

use wavelens_capi::{WavelensOp as Op, WavelensRule as Rule, *};

use super::client::{Arrays, ask, items, read, take};

const BINARY: [Op; 12] = [
    Op::Add,
    Op::Subtract,
    Op::Multiply,
    Op::DivideSigned,
    Op::RemainderUnsigned,
    Op::And,
    Op::Or,
    Op::ShiftLeft,
    Op::ShiftRightUnsigned,
    Op::MaxSigned,
    Op::Pure,
    Op::Opaque,
];
const BUILT_INS: [Op; 7] = [
    Op::LocalId,
    Op::LocalIndex,
    Op::GlobalId,
    Op::GroupId,
    Op::GroupSize,
    Op::NumGroups,
    Op::Lane,
];

/// Bytes as a supply of choices, which are 0 once it has run out.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().copied().unwrap_or(0)) % count
    }

    fn of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Checks a function that `bytes` choose, which is valid but for up to two numbers.
pub fn described_function(bytes: &[u8]) -> bool {
    let mut choices = Choices(bytes.iter());
    let mut arrays = valid_function(&mut choices);
    let faults = choices.below(3);
    (0..faults).for_each(|_| damage(&mut arrays, &mut choices));
    let (precision, scope) = choices.of(&[(0, 0), (1, 0), (0, 1), (0, 3), (0, 4)]);
    match arrays.analyze(WavelensOptions { precision, scope }) {
        Ok(verdicts) => ask_everything(&verdicts),
        Err((_, message)) => {
            assert!(faults > 0 && !message.is_empty(), "{message}");
            return false;
        }
    }
    true
}

fn valid_function(choices: &mut Choices<'_>) -> Arrays {
    let mut arrays = Arrays {
        subgroup_size: choices.of(&[0, 4, 32, 64]),
        group_shape: choices.of(&[[0; 3], [256, 1, 1], [16, 16, 1], [48, 0, 2]]),
        ..Arrays::default()
    };
    let count = 2 + choices.below(5);
    let edges = Vec::from_iter((0..count).map(|_| {
        Vec::from_iter(
            (0..choices.of(&[2, 1, 2, 0, 3])).map(|_| 1 + choices.below(count - 1) as u32),
        )
    }));
    let rules = [
        Rule::Constant,
        Rule::Constant,
        Rule::Uniform,
        Rule::Undefined,
    ];
    let bits = [0, 1, 5, 6, 64, u64::MAX];
    // A block may use the entry's values and its own.
    let mut of_entry = Vec::from(rules.map(|rule| arrays.input(rule, 32, choices.of(&bits))));
    let (mut last_values, mut phi_operands) = (Vec::new(), Vec::new());
    for (block, successors) in (0..).zip(&edges) {
        let mut visible = of_entry.clone();
        let sources = (0..).zip(&edges).filter(|it| it.1.contains(&block));
        let entries = Vec::from_iter(sources.map(|it| (0, it.0)));
        if !entries.is_empty() {
            phi_operands.extend(arrays.operands.len()..arrays.operands.len() + entries.len());
            visible.push(arrays.phi(&entries, 32));
        }
        for _ in 0..choices.below(5) {
            let value = add_instruction(&mut arrays, &visible, choices);
            visible.push(value);
        }
        let sides = [choices.of(&visible), choices.of(&visible)];
        let condition = arrays.inst(choices.of(&[Op::LessSigned, Op::Equal]), &sides, 1);
        arrays.branch(&[condition], successors);
        last_values.push(choices.of(&visible));
        if block == 0 {
            of_entry = visible;
        }
    }
    for index in phi_operands {
        let operand = &mut arrays.operands[index];
        operand.value = last_values[operand.incoming as usize];
    }
    arrays
}

fn add_instruction(arrays: &mut Arrays, visible: &[u32], choices: &mut Choices<'_>) -> u32 {
    let [a, b] = [choices.of(visible), choices.of(visible)];
    match choices.below(6) {
        0 | 1 => arrays.inst(choices.of(&BUILT_INS), &[], 32),
        2 => {
            let other = arrays.inst(Op::ResizeSigned, &[a], choices.of(&[1, 8, 32, 64]));
            arrays.inst(Op::ResizeUnsigned, &[other], 32)
        }
        3 => {
            let condition = arrays.inst(Op::LessOrEqualUnsigned, &[a, b], 1);
            arrays.inst(Op::Select, &[condition, a, b], 32)
        }
        _ => {
            let op = choices.of(&BINARY);
            let output = arrays.inst(op, &[a, b], 32);
            let last = arrays.insts.len() - 1;
            arrays.insts[last].no_signed_wrap = op == Op::Add && choices.below(2) == 1;
            output
        }
    }
}

fn damage(arrays: &mut Arrays, choices: &mut Choices<'_>) {
    let mut numbers: Vec<&mut u32> = vec![&mut arrays.subgroup_size];
    numbers.extend(arrays.group_shape.iter_mut().chain(&mut arrays.successors));
    let mut ranges = Vec::new();
    for it in &mut arrays.blocks {
        ranges.extend([&mut it.insts, &mut it.successors]);
    }
    for it in &mut arrays.insts {
        numbers.extend([&mut it.op, &mut it.axis]);
        ranges.extend([&mut it.operands, &mut it.outputs]);
    }
    numbers.extend((ranges.into_iter()).flat_map(|it| [&mut it.start, &mut it.count]));
    numbers.extend((arrays.operands.iter_mut()).flat_map(|it| [&mut it.value, &mut it.incoming]));
    for it in &mut arrays.values {
        numbers.extend([&mut it.rule, &mut it.scope, &mut it.width]);
    }
    let index = (choices.below(256) * 256 + choices.below(256)) % numbers.len();
    let (old, small) = (*numbers[index], choices.below(70) as u32);
    *numbers[index] = choices.of(&[old ^ 1, old.wrapping_add(1), small, small % 5, u32::MAX]);
}

/// Checks `bytes` as a module.
pub fn module(bytes: &[u8]) -> bool {
    let Ok(module) = read(bytes, &WavelensModuleOptions::default()) else {
        return false;
    };
    let module = Some(&*module);
    let _ = take(|out| wavelens_module_check(module, out));
    let _ = take(|out| wavelens_module_plan_scalarization(module, out));
    (0..wavelens_module_num_functions(module)).all(|function| {
        let verdicts = take(|out| wavelens_module_verdicts(module, function, out));
        verdicts.map(|it| ask_everything(&it)).is_ok()
    })
}

/// Each question has an answer up to the last number, and an error beyond it.
fn ask_everything(verdicts: &WavelensVerdicts) {
    let verdicts = Some(verdicts);
    let (values, blocks) = (wavelens_num_values(verdicts), wavelens_num_blocks(verdicts));
    let starts_at_a_source = |chain: Box<WavelensChain>| {
        let first = items(chain.steps, chain.num_steps).first().copied();
        assert!(first.is_none_or(|it| it.cause == WavelensCause::Source));
        first.is_some()
    };
    for value in (0..=values).chain([u32::MAX]) {
        let chain = take(|out| wavelens_explain_value(verdicts, value, out));
        let has_chain = chain.map(starts_at_a_source);
        assert!(has_chain != Ok(true) || wavelens_is_divergent(verdicts, value));
        let answers = [
            has_chain.is_ok(),
            ask(|out| wavelens_value_scope(verdicts, value, out)).is_ok(),
            ask(|out| wavelens_stride(verdicts, value, out)).is_ok(),
            ask(|out| wavelens_value_name(verdicts, value, out)).is_ok(),
            ask(|out| wavelens_may_be_undefined(verdicts, value, out)).is_ok(),
            take(|out| wavelens_explain_use(verdicts, 0, value, out)).is_ok(),
        ];
        assert_eq!(answers, [value < values; 6]);
        assert!(value < values || wavelens_is_divergent_use(verdicts, 0, value));
    }
    for block in (0..=blocks).chain([u32::MAX]) {
        let chain = take(|out| wavelens_explain_branch(verdicts, block, out));
        let has_chain = chain.map(starts_at_a_source);
        assert!(has_chain != Ok(true) || wavelens_is_divergent_branch(verdicts, block));
        let answers = [
            has_chain.is_ok(),
            ask(|out| wavelens_branch_scope(verdicts, block, out)).is_ok(),
            ask(|out| wavelens_block_scope(verdicts, block, out)).is_ok(),
            ask(|out| wavelens_block_name(verdicts, block, out)).is_ok(),
        ];
        assert_eq!(answers, [block < blocks; 4]);
    }
}
