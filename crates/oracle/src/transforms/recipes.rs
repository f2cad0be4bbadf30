//! The statements of generated kernels.

use super::kernel::Body;

pub(super) fn add_any(body: &mut Body) {
    match body.rng.u8(..16) {
        0..=3 => {
            let index = wave_index(body, "%id");
            let loaded = load(body, &index);
            body.offer(index, false);
            body.offer(loaded, false);
        }
        4 => {
            let index = body.pick(false).name;
            let loaded = load(body, &index);
            body.offer(loaded, false);
        }
        5 | 6 => arithmetic(body),
        7..=9 => ballot(body),
        10 | 11 => {
            let data = body.pick(true).name;
            let read = read_lane(body, &data);
            body.offer(read, true);
        }
        12..=14 => undefined_in_first_lanes(body),
        _ => frozen(body),
    }
}

fn choose<const N: usize>(body: &mut Body, choices: [&'static str; N]) -> &'static str {
    choices[body.rng.usize(..N)]
}

/// A function of `id`, which holds the thread's number, that is uniform in waves of some size and
/// groups of some shape.
fn wave_index(body: &mut Body, id: &str) -> String {
    let shift = body.rng.u32(4..=7).max(body.rng.u32(4..=6));
    let operation = match body.rng.u8(..10) {
        0 => format!("udiv i32 {id}, {}", choose(body, ["48", "64", "96", "192"])),
        1 => format!("and i32 {id}, -{}", 1 << shift),
        2 => format!("lshr i32 %y, {}", body.rng.u8(..3)),
        3 => {
            let wide = body.define(format!("zext nneg i32 {id} to i64"));
            let index = body.define(format!("lshr i64 {wide}, {shift}"));
            format!("trunc i64 {index} to i32")
        }
        4 => {
            let base = body.define("shl i32 %group, 10".to_owned());
            let join = choose(body, ["add", "add nsw", "add nuw", "or disjoint"]);
            let global = body.define(format!("{join} i32 {base}, {id}"));
            format!("lshr i32 {global}, {shift}")
        }
        5 => {
            let offset = body.pick(false).name;
            let sum = body.define(format!("add i32 {id}, {offset}"));
            format!("sub i32 {sum}, {id}")
        }
        _ => format!("lshr i32 {id}, {shift}"),
    };
    body.define(operation)
}

/// Loads from constant memory, and stores the result.
fn load(body: &mut Body, index: &str) -> String {
    let index = body.define(format!("and i32 {index}, 1023"));
    let address = body.define(format!(
        "getelementptr i32, ptr addrspace(4) %table, i32 {index}"
    ));
    let loaded = body.define(format!("load i32, ptr addrspace(4) {address}"));
    body.store(&loaded);
    loaded
}

fn arithmetic(body: &mut Body) {
    let (a, b) = (body.pick(true), body.pick(true));
    let operation = choose(
        body,
        ["add", "xor", "mul", "and", "add nsw", "sub nuw", "shl"],
    );
    let result = body.define(format!("{operation} i32 {}, {}", a.name, b.name));
    let may_be_poison = operation.contains(' ') || operation == "shl";
    body.store(&result);
    body.offer(
        result,
        may_be_poison || a.may_be_undefined || b.may_be_undefined,
    );
}

/// An `i1` that is defined in all lanes.
pub(super) fn condition(body: &mut Body) -> String {
    let known = body.conditions.len();
    let operation = match body.rng.u8(..8) {
        0..=2 if known > 0 => {
            return body.conditions[known - 1 - body.rng.usize(..known.min(2))].clone();
        }
        3 => {
            let lane = body.define(format!("and i32 %id, {}", body.wave_size - 1));
            format!("icmp ugt i32 {lane}, {}", body.rng.u32(..body.wave_size))
        }
        _ => {
            let (any, factor) = (body.pick(false).name, body.rng.i32(..) | 1);
            let hash = body.define(format!("mul i32 {any}, {factor}"));
            format!("icmp slt i32 {hash}, 0")
        }
    };
    body.define(operation)
}

fn ballot(body: &mut Body) {
    let condition = condition(body);
    let ty = choose(body, ["i64", "i64", "i32"]);
    let votes = body.define(format!(
        "call {ty} @llvm.amdgcn.ballot.{ty}(i1 {condition})"
    ));
    for _ in 0..body.rng.u8(1..=2) {
        let predicate = choose(body, ["eq", "eq", "eq", "ne", "ne", "ne", "ugt", "slt"]);
        let operands = match body.rng.u8(..8) {
            0 => format!("0, {votes}"),
            1 => format!("{votes}, 1"),
            _ => format!("{votes}, 0"),
        };
        let test = body.define(format!("icmp {predicate} {ty} {operands}"));
        let number = body.define(format!("zext i1 {test} to i32"));
        body.store(&number);
        body.offer(number, false);
        body.conditions.push(test);
    }
}

/// The result is undefined if the lane that it reads is not active.
fn read_lane(body: &mut Body, data: &str) -> String {
    let lane = body.rng.u32(16..32);
    let kind = body.rng.u8(..6);
    let read = body.define(match kind {
        0 => format!("call i32 @llvm.amdgcn.permlane64.i32(i32 {data})"),
        1 => format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {data})"),
        _ => format!("call i32 @llvm.amdgcn.readlane.i32(i32 {data}, i32 {lane})"),
    });
    body.store(&read);
    read
}

/// A value that is often uniform where it is defined, which is not in the first lanes of a wave.
/// Only the others use it as an address.
fn undefined_in_first_lanes(body: &mut Body) {
    let lane = body.define(format!("and i32 %id, {}", body.wave_size - 1));
    let is_defined = body.define(format!("icmp ugt i32 {lane}, 8"));
    let uniform = choose(body, ["%n", "%group"]);
    let value = match body.rng.u8(..6) {
        0 | 1 => {
            let less = body.define(format!("sub nuw i32 {lane}, 9"));
            body.define(format!("sub i32 {less}, {lane}"))
        }
        2 => {
            let amount = body.define(format!("sub i32 40, {lane}"));
            let amount = body.define(format!("and i32 {amount}, 63"));
            let is_far = body.define(format!("icmp ugt i32 {lane}, 40"));
            let amount = body.define(format!("select i1 {is_far}, i32 0, i32 {amount}"));
            let bit = body.define(format!("lshr i32 1, {amount}"));
            body.define(format!("and i32 {bit}, 0"))
        }
        3 => {
            // It is poison in all lanes or in none, but only some take it.
            let risky = body.define(format!("sub nuw i32 {uniform}, -2"));
            let chosen = body.define(format!("select i1 {is_defined}, i32 %id, i32 {risky}"));
            body.define(format!("and i32 {chosen}, 0"))
        }
        4 => {
            let id = body.when(&is_defined, |_| "%id".to_owned(), "undef");
            wave_index(body, &id)
        }
        _ => {
            let otherwise = choose(body, ["undef", "poison"]);
            body.when(&is_defined, |_| uniform.to_owned(), otherwise)
        }
    };
    if body.rng.bool() {
        body.when(&is_defined, |body| load(body, &value), "0");
    } else {
        read_lane(body, &value);
    }
    body.offer(value, true);
}

/// Each lane freezes bits of its own, so only the lane read makes them agree.
fn frozen(body: &mut Body) {
    let condition = condition(body);
    let undefined = body.define(format!("select i1 {condition}, i32 %n, i32 undef"));
    let frozen = body.define(format!("freeze i32 {undefined}"));
    let read = body.define(format!(
        "call i32 @llvm.amdgcn.readlane.i32(i32 {frozen}, i32 0)"
    ));
    let first = body.define(format!(
        "call i32 @llvm.amdgcn.readfirstlane.i32(i32 {read})"
    ));
    let difference = body.define(format!("sub i32 {read}, {first}"));
    body.store(&difference);
}
