//! Checks each rule against all the numbers that its operands stand for.

use proptest::prelude::*;

use super::*;

const WIDTH: u32 = 5;

fn operators() -> Vec<Operator> {
    use Operator::*;
    let mut all = vec![
        And,
        Or,
        Xor,
        Add,
        Subtract,
        Multiply,
        ShiftLeft,
        Equality,
        Select,
        CountOnes,
        TrailingZeros,
        LeadingZeros,
    ];
    for signed in [false, true] {
        all.extend([Divide { signed }, Remainder { signed }]);
        all.extend([ShiftRight { signed }, Order { signed }]);
        all.extend([false, true].map(|or_equal| Less { signed, or_equal }));
        all.extend([
            Equal { negated: signed },
            Minimum { signed },
            Maximum { signed },
        ]);
        all.extend([3, 8, 64].map(|to| Resize { to, signed }));
    }
    all
}

/// What LLVM leaves undefined is as WGSL defines it.
fn evaluate(operator: Operator, [a, b, c]: [u64; 3]) -> u64 {
    let read = |bits: u64, signed: bool| match signed {
        true => (bits << (64 - WIDTH)) as i64 >> (64 - WIDTH),
        false => bits as i64,
    };
    let amount = b % u64::from(WIDTH);
    let result = match operator {
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Add => a + b,
        Operator::Subtract => a.wrapping_sub(b),
        Operator::Multiply => a * b,
        Operator::Divide { .. } if b == 0 => a,
        Operator::Remainder { .. } if b == 0 => 0,
        Operator::Divide { signed } => (read(a, signed) / read(b, signed)) as u64,
        Operator::Remainder { signed } => (read(a, signed) % read(b, signed)) as u64,
        Operator::ShiftLeft => a << amount,
        Operator::ShiftRight { signed } => (read(a, signed) >> amount) as u64,
        Operator::Resize { to, signed } => return read(a, signed) as u64 & low_bits(to),
        Operator::Order { signed } => (read(a, signed) < read(b, signed)).into(),
        Operator::Equality => (a == b).into(),
        Operator::Less { signed, or_equal } => {
            (read(a, signed) < read(b, signed) + i64::from(or_equal)).into()
        }
        Operator::Equal { negated } => ((a == b) != negated).into(),
        Operator::Select => [c, b][usize::from(a != 0)],
        Operator::Minimum { signed } => read(a, signed).min(read(b, signed)) as u64,
        Operator::Maximum { signed } => read(a, signed).max(read(b, signed)) as u64,
        Operator::CountOnes => a.count_ones().into(),
        Operator::TrailingZeros => a.trailing_zeros().min(WIDTH).into(),
        Operator::LeadingZeros => (a.leading_zeros() - (64 - WIDTH)).into(),
    };
    result & low_bits(WIDTH)
}

/// What two threads hold, and some facts that are true of it.
fn operand() -> impl Strategy<Value = ([u64; 2], Bits)> {
    let number = || 0..1_u64 << WIDTH;
    let few = move || prop_oneof![Just(0), (number(), number()).prop_map(|(a, b)| a & b)];
    (number(), few(), few(), few(), few()).prop_map(|(first, flips, varying, open, slack)| {
        let second = first ^ flips;
        let (possible, ones) = (first | second | open, first & second & !open);
        let bits = Bits::new(flips | varying, possible, ones);
        ([first, second], bits.at_most(first.max(second) + slack))
    })
}

fn describes(bits: Bits, [first, second]: [u64; 2]) -> bool {
    let fits = |it: u64| it & !bits.possible == 0 && bits.ones & !it == 0 && it <= bits.max;
    fits(first) && fits(second) && (first ^ second) & !bits.varying == 0
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn results_stay_within_the_facts(operands in [operand(), operand(), operand()]) {
        for operator in operators() {
            let bits = apply(operator, WIDTH, operands.map(|it| it.1));
            let results = [0, 1].map(|thread| evaluate(operator, operands.map(|it| it.0[thread])));
            prop_assert!(describes(bits, results), "{operator:?} gave {bits:?}");
        }
        let [a, b, _] = operands;
        for merged in [a.1.either(b.1), a.1.widen(b.1)] {
            prop_assert!(describes(merged, a.0) && describes(merged, b.0));
        }
    }
}
