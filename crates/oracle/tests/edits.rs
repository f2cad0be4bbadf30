//! Owned verdicts beside fresh ones, on random edits and on those that are easy to get wrong.

use wavelens_core::InstKind::{Opaque, Pure};
use wavelens_core::Rule::{NeverUniform, Operands};
use wavelens_core::{
    Block, Function, Inst, Mismatch, Operator, Precision, Value, Verdicts, WithPhis,
};
use wavelens_oracle::edits::{Editable, LANES, Meaning, Parameters, Setting, survey, trace};

const PRECISIONS: [Precision; 2] = [Precision::Llvm, Precision::Full];

#[test]
fn verdicts_follow_random_edits_and_mostly_in_place() {
    let tally = survey(0, 0..2000);
    if let Some(&number) = tally.failures.first() {
        panic!("sequence {number}: {}", trace(0, number));
    }
    assert!(tally.irreducible > 200, "{tally:?}");
    let [usual, sparing] = tally.sequences;
    assert!(usual.exact * 100 >= usual.all * 99 && sparing.exact < sparing.all);
    for (name, counts) in tally.updates() {
        // Only exact updates count, and at a low effort many edges are cut.
        let [usual, sparing] = counts;
        let is_mostly_in_place =
            usual.in_place * 3 > usual.all * 2 && sparing.in_place * 2 > sparing.all;
        assert!(is_mostly_in_place, "{name}: {counts:?}");
    }
    for (name, it) in tally.sorts() {
        // A function with meanings loses what the refinements have found.
        let tenths = if name.starts_with("meanings") { 6 } else { 9 };
        let is_useful = it.in_place * 3 > it.updates * 2 && it.kept * 10 > it.uniform * tenths;
        assert!(is_useful, "{name}: {it:?}");
    }
}

#[test]
fn irreducible_cycles_in_a_region_and_beyond_a_cut_are_judged_afresh() {
    for number in [313_920, 875_807] {
        let failures = survey(0, number..number + 1).failures;
        assert!(failures.is_empty(), "{}", trace(0, number));
    }
}

/// In each of these, phis that feed each other copy one value, and one of their edges is dead.
#[test]
fn a_dead_edge_costs_a_fresh_run_no_copy() {
    for number in [136_415, 175_204, 442_247] {
        let failures = survey(0, number..number + 1).failures;
        assert!(failures.is_empty(), "{}", trace(0, number));
    }
}

/// `do { next = counter + step } while (next); use(next)`
struct Loop {
    function: Editable,
    body: Block,
    id: Value,
    size: Value,
    counter: Inst,
    next: Inst,
    user: Inst,
}

impl Loop {
    fn new(has_divergent_step: bool) -> Self {
        let (mut function, entry) = (Editable::default(), Block::new(0));
        let [id, size] = [NeverUniform, Operands].map(|it| function.add_input(it));
        let body = function.split_block(entry, 0);
        let end = function.split_block(body, 0);
        function.add_edge((body, 0), body, &[]);
        let counter = function.add_phi(body, &[(entry, size), (body, size)]);
        let operands = [
            output(&function, counter),
            if has_divergent_step { id } else { size },
        ];
        let next = function.add_inst((body, 1), Pure, &operands, &[Operands]);
        let sum = output(&function, next);
        function.set_operands(counter, &[size, sum]);
        function.set_operands(function.terminator(body), &[sum]);
        let user = function.add_inst((end, 0), Opaque, &[sum], &[Operands]);
        function.edits.clear();
        Self {
            function,
            body,
            id,
            size,
            counter,
            next,
            user,
        }
    }

    fn tell(&mut self, verdicts: &mut Verdicts) {
        verdicts.update(&self.function, &self.function.edits);
        self.function.edits.clear();
    }
}

fn output(function: &Editable, inst: Inst) -> Value {
    function.outputs(inst).next().unwrap()
}

#[test]
fn a_loop_does_not_keep_itself_divergent_and_call_that_exact() {
    for (precision, effort) in PRECISIONS.into_iter().flat_map(|it| [(it, 0), (it, 100)]) {
        let mut it = Loop::new(true);
        let mut verdicts = Verdicts::new(&it.function, precision);
        verdicts.set_effort(effort);
        let counter = output(&it.function, it.counter);
        it.function.replace_uses(it.id, it.size, &[it.next]);
        it.tell(&mut verdicts);
        assert_eq!(verdicts.is_exact(), effort > 0);
        assert_eq!(verdicts.is_divergent(counter), effort == 0);
        assert_eq!(
            (verdicts.check(&it.function), verdicts.num_analyses()),
            (Ok(()), 1)
        );
        verdicts.refresh(&it.function);
        assert!(verdicts.is_exact() && !verdicts.is_divergent(counter));
    }
}

#[test]
fn an_exit_that_turns_divergent_reaches_the_uses_after_the_loop() {
    for precision in PRECISIONS {
        let mut it = Loop::new(false);
        let mut verdicts = Verdicts::new(&it.function, precision);
        let sum = output(&it.function, it.next);
        (it.function).set_operands(it.function.terminator(it.body), &[it.id]);
        it.tell(&mut verdicts);
        assert!(!verdicts.is_divergent(sum) && verdicts.is_divergent_use(it.user, sum));

        it.function.remove_edge(it.body, 0);
        it.tell(&mut verdicts);
        assert!(!verdicts.is_divergent_use(it.user, sum));
        assert_eq!(verdicts.innermost_header(it.body), None);
        assert!(verdicts.is_exact() && verdicts.num_analyses() == 1);
    }
}

#[test]
fn what_goes_untold_is_divergent_and_so_are_its_users() {
    let mut it = Loop::new(false);
    let mut verdicts = Verdicts::new(&it.function, Precision::Full);
    let untold = (it.function).add_inst((Block::new(0), 0), Pure, &[], &[Operands]);
    let untold = output(&it.function, untold);
    assert!(verdicts.is_divergent(untold) && verdicts.is_divergent_branch(Block::new(9)));

    it.function.edits.clear();
    it.function.set_operands(it.user, &[untold]);
    it.tell(&mut verdicts);
    assert!(verdicts.is_divergent(output(&it.function, it.user)) && !verdicts.is_exact());
}

#[test]
fn the_check_finds_an_edit_that_went_untold() {
    let mut it = Loop::new(false);
    let verdicts = Verdicts::new(&it.function, Precision::Full);
    it.function.set_operands(it.next, &[it.id]);
    assert!(matches!(
        verdicts.check(&it.function),
        Err(Mismatch::Value(_))
    ));
}

#[test]
fn an_edge_that_goes_untold_beside_its_terminator_is_found() {
    let mut it = Loop::new(false);
    let mut verdicts = Verdicts::new(&it.function, Precision::Full);
    it.function.remove_edge(it.body, 0);
    it.function.edits.clear();
    (it.function).set_operands(it.function.terminator(it.body), &[]);
    it.tell(&mut verdicts);
    assert_eq!(verdicts.check(&it.function), Ok(()));
}

#[test]
#[should_panic = "has no entry for the edge from block 2"]
fn a_new_edge_without_an_entry_in_a_phi_is_refused() {
    let mut it = Loop::new(false);
    it.function.is_verified = false;
    let mut verdicts = Verdicts::new(&it.function, Precision::Full);
    it.function.add_edge((Block::new(2), 0), it.body, &[]);
    it.tell(&mut verdicts);
}

#[test]
fn an_exit_to_a_bare_return_counts_once_something_there_is_used() {
    let (mut it, end) = (Loop::new(false), Block::new(2));
    it.function.erase(it.user);
    let middle = it.function.split_block(it.body, 2);
    let last = it.function.split_block(middle, 0);
    it.function.split_block(last, 0);
    let mut verdicts = Verdicts::new(&it.function, Precision::Full);
    it.function.edits.clear();

    it.function.add_edge((middle, 1), end, &[]);
    (it.function).set_operands(it.function.terminator(middle), &[it.id]);
    it.tell(&mut verdicts);
    let sum = output(&it.function, it.next);
    let user = it.function.add_inst((end, 0), Opaque, &[sum], &[Operands]);
    it.tell(&mut verdicts);
    assert!(verdicts.is_divergent_use(user, sum) && verdicts.is_exact());
    assert_eq!(verdicts.num_analyses(), 1);
}

#[test]
fn a_further_exit_to_a_bare_return_takes_no_look_at_the_whole_loop() {
    for precision in PRECISIONS {
        let (mut it, end) = (Loop::new(true), Block::new(2));
        it.function.erase(it.user);
        let middle = it.function.split_block(it.body, 2);
        let mut last = middle;
        for _ in 0..200 {
            last = it.function.split_block(last, 0);
        }
        let mut verdicts = Verdicts::new(&it.function, precision);
        it.function.edits.clear();

        it.function.add_edge((middle, 1), end, &[]);
        (it.function).set_operands(it.function.terminator(middle), &[it.id]);
        it.tell(&mut verdicts);
        assert_eq!(verdicts.check(&it.function), Ok(()));
        assert!(verdicts.is_exact() && verdicts.num_analyses() == 1);
    }
}

#[test]
fn a_new_exit_from_a_spanning_loop_reaches_the_uses_after_it_and_nothing_within() {
    for precision in PRECISIONS {
        let (mut it, end) = (Loop::new(false), Block::new(2));
        let middle = it.function.split_block(it.body, 2);
        (0..200).fold(middle, |last, _| it.function.split_block(last, 0));
        let mut verdicts = Verdicts::new(&it.function, precision);
        it.function.edits.clear();

        it.function.add_edge((middle, 1), end, &[]);
        (it.function).set_operands(it.function.terminator(middle), &[it.id]);
        it.tell(&mut verdicts);
        let sum = output(&it.function, it.next);
        assert!(!verdicts.is_divergent(sum) && verdicts.is_divergent_use(it.user, sum));
        assert_eq!(verdicts.check(&it.function), Ok(()));
        assert!(!verdicts.is_exact() && verdicts.num_analyses() == 1);
    }
}

#[test]
fn a_long_jump_makes_a_join_of_its_target() {
    for precision in PRECISIONS {
        let (mut it, first) = (Loop::new(false), Block::new(2));
        let last = (0..200).fold(first, |last, _| it.function.split_block(last, 0));
        let end = it.function.split_block(last, 0);
        let phi = it.function.add_phi(end, &[(last, it.size)]);
        let other = it.function.add_input(Operands);
        let mut verdicts = Verdicts::new(&it.function, precision);
        it.function.edits.clear();

        it.function.add_edge((first, 1), end, &[other]);
        (it.function).set_operands(it.function.terminator(first), &[it.id]);
        it.tell(&mut verdicts);
        assert!(verdicts.is_divergent(output(&it.function, phi)));
        assert!(!verdicts.is_divergent(output(&it.function, it.user)));
        assert_eq!(
            (verdicts.check(&it.function), verdicts.num_analyses()),
            (Ok(()), 1)
        );
    }
}

#[test]
fn what_a_refinement_finds_holds_until_an_edit_and_again_after_a_refresh() {
    let (mut function, entry) = (Editable::default(), Block::new(0));
    function.setting = Some(Setting::default());
    let add = |function: &mut Editable, meaning, operands: &[Value]| {
        let place = (entry, function.insts(entry).count() - 1);
        let inst = function.add_meant(place, meaning, operands);
        function.outputs(inst).next()
    };
    let input = function.add_input(Operands);
    let id = add(&mut function, Meaning::Id, &[]).unwrap();
    let shift = Meaning::Compute(Operator::ShiftRight { signed: false }, LANES.ilog2().into());
    let [wave, plain] = [id, input].map(|it| add(&mut function, shift, &[it]).unwrap());
    let slot = add(&mut function, Meaning::Slot, &[]).unwrap();
    add(&mut function, Meaning::Store, &[slot, wave]);
    let loaded = add(&mut function, Meaning::Load, &[slot]).unwrap();
    function.edits.clear();
    let ask = |it: &Verdicts| [plain, wave, loaded].map(|value| it.is_divergent(value));

    let mut verdicts = Verdicts::new(&function, Precision::Full);
    verdicts.set_effort(0);
    assert_eq!((ask(&verdicts), verdicts.is_exact()), ([false; 3], true));
    // An instruction without a meaning lets the slot escape.
    function.add_inst((entry, 5), Opaque, &[slot], &[]);
    verdicts.update(&function, &function.edits);
    assert_eq!(verdicts.check(&function), Ok(()));
    assert_eq!(ask(&verdicts), [false, true, true]);
    assert!(!verdicts.is_exact() && verdicts.num_analyses() == 1);
    verdicts.refresh(&function);
    assert_eq!(ask(&verdicts), [false, false, true]);
}

#[test]
fn an_update_heeds_a_change_in_what_the_meanings_say_of_the_whole_function() {
    let (mut function, entry) = (Editable::default(), Block::new(0));
    let mut setting = Setting::default();
    setting.starts_threads = true;
    function.setting = Some(setting);
    let input = function.add_input(Operands);
    let load = function.add_meant((entry, 0), Meaning::SharedLoad, &[input]);
    let loaded = function.outputs(load).next().unwrap();
    let mut verdicts = Verdicts::new(&function, Precision::Full);
    verdicts.set_effort(0);
    assert!(!verdicts.is_divergent(loaded));

    // An unseen caller may hold a lock.
    (setting.starts_threads, setting.has_independent_lanes) = (false, true);
    (function.setting, function.edits) = (Some(setting), Vec::new());
    function.add_inst((entry, 0), Pure, &[input], &[Operands]);
    verdicts.update(&function, &function.edits);
    assert!(verdicts.is_divergent(loaded) && verdicts.check(&function).is_ok());
}

#[test]
fn block_parameters_follow_edits_in_place() {
    let mut it = Loop::new(false);
    it.function.has_parameters = true;
    it.function.add_edge((it.body, 0), it.body, &[it.size]);
    it.function.edits.clear();
    let counter = output(&it.function, it.counter);
    let mut wrapper = WithPhis::new(Parameters(it.function));
    let mut verdicts = Verdicts::new(&wrapper, Precision::Full);
    assert!(!verdicts.is_divergent(counter));

    // These take the numbers of the phi and of the empty block.
    let edits = wrapper.edit(|Parameters(function), edits| {
        function.split_block(Block::new(2), 0);
        let source = function.add_inst((Block::new(0), 0), Pure, &[it.id], &[Operands]);
        function.replace_uses(it.size, output(function, source), &[it.counter]);
        *edits = std::mem::take(&mut function.edits);
    });
    verdicts.update(&wrapper, &edits);
    assert!(verdicts.is_divergent(counter) && verdicts.is_exact());
    assert_eq!(
        (verdicts.check(&wrapper), verdicts.num_analyses()),
        (Ok(()), 1)
    );
}
