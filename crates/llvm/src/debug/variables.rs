//! The source's variables, from debug records and from the calls that older releases have instead.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_core::{Inst, Value};

use super::node::{Node, items};
use crate::body::{Body, Instruction, OperandKind};
use crate::name::{Name, decimal};
use crate::opcode::Opcode;
use crate::read::Cursor;

/// What a record or a call says, with its first three operands.
struct Statement<'a> {
    /// Whether the first operand is the variable's address, and not its value.
    is_address: bool,
    operands: Vec<&'a [u8]>,
}

/// A value that a variable is said to have or to lie at.
pub(super) struct Declared<'a> {
    pub value: Value,
    pub variable: Node<'a>,
    pub is_address: bool,
    /// The first bit and the size of the part that is meant, unless that is the whole.
    pub fragment: Option<(u64, u64)>,
}

pub(super) fn declared<'a>(body: &'a Body<'_>) -> Vec<Declared<'a>> {
    let statements = statements(body);
    if statements.is_empty() {
        return Vec::new();
    }
    let spelled = |value| Some((body.value_name(value)?, value));
    let spellings = Vec::from_iter((0..body.num_values()).map(Value::new).filter_map(spelled));
    let values: FxHashMap<Name<'_>, Value> = (spellings.iter())
        .map(|(spelling, value)| (Name::new(&spelling[1..]), *value))
        .collect();
    statements
        .iter()
        .filter_map(|it| read(body, it, &values))
        .collect()
}

pub(crate) fn variables(body: &Body<'_>) -> Vec<(Value, String)> {
    let declared = declared(body);
    if declared.is_empty() {
        return Vec::new();
    }
    let (mut variables, mut passed) = (Vec::new(), Vec::new());
    let mut addresses = FxHashMap::default();
    for Declared {
        value,
        variable,
        is_address,
        ..
    } in declared
    {
        let name = variable.string("name").unwrap_or_default();
        let is_parameter = variable.field("arg").is_some();
        if is_address {
            addresses.insert(value, name.clone());
        }
        // A computed value that is a parameter was mostly passed to an inlined callee. The caller's
        // own name for it says more.
        match is_parameter && body.defining_inst(value).is_some() {
            true => passed.push((value, name)),
            false => variables.push((value, name)),
        }
    }
    variables.append(&mut passed);
    for inst in (0..body.num_insts()).map(|index| body.instruction(Inst::new(index))) {
        let operand = |position| inst.operand(position)?.value();
        let name_at = |position| addresses.get(&operand(position)?).cloned();
        match inst.opcode() {
            Opcode::Load => variables.extend(name_at(0).map(|name| (inst.value(), name))),
            Opcode::Store => {
                let parameter = operand(0).filter(|&it| body.defining_inst(it).is_none());
                variables.extend(parameter.zip(name_at(1)));
            }
            Opcode::BitCast | Opcode::AddrSpaceCast => {
                addresses.extend(name_at(0).map(|name| (inst.value(), name)));
            }
            _ => {}
        }
    }
    let mut seen = FxHashSet::default();
    variables.retain(|it| seen.insert(it.clone()));
    variables.sort_by_key(|it| it.0);
    variables
}

/// `None` unless the variable has a name.
fn read<'a>(
    body: &'a Body<'_>,
    statement: &Statement<'a>,
    values: &FxHashMap<Name<'_>, Value>,
) -> Option<Declared<'a>> {
    let module = body.function.module;
    let &[value, variable, expression] = &statement.operands[..] else {
        return None;
    };
    // Any other expression computes the variable from the value, so the two differ.
    let operations: Vec<_> = Node::new(module, expression)?.items().take(8).collect();
    let operation = match operations[..] {
        // On AMDGPU this only names the address space that the variable once had.
        [b"DW_OP_constu", _, b"DW_OP_swap", b"DW_OP_xderef", ..] => operations.get(4).copied(),
        _ => operations.first().copied(),
    };
    if !statement.is_address && operation.is_some_and(|it| it != b"DW_OP_LLVM_fragment") {
        return None;
    }
    let mut cursor = Cursor::new(value, 0);
    cursor.ty().ok()?;
    let spelling = (cursor.peek() == b'%').then(|| cursor.name())?.ok()?;
    let value = *values.get(&Name::new(&value[spelling.range()][1..]))?;
    let variable = Node::new(module, variable)?;
    variable.string("name").filter(|it| !it.is_empty())?;
    let fragment = match operations[..] {
        [.., b"DW_OP_LLVM_fragment", start, size] => decimal(start).zip(decimal(size)),
        _ => None,
    };
    Some(Declared {
        value,
        variable,
        is_address: statement.is_address,
        fragment,
    })
}

fn statements<'a>(body: &'a Body<'_>) -> Vec<Statement<'a>> {
    let text = body.function.module.text;
    let mut statements = Vec::new();
    let mut end_of_last = body.function.data.body.start as usize;
    for inst in (0..body.num_insts()).map(|index| body.instruction(Inst::new(index))) {
        // The reader keeps nothing of the records between instructions.
        let gap = &text[end_of_last..inst.bytes().start];
        end_of_last = inst.bytes().end;
        let mut cursor = Cursor::new(gap, 0);
        while !cursor.at_end() {
            let is_record = cursor.eat(b'#');
            let Ok(word) = cursor.token() else { break };
            if is_record && cursor.eat(b'(') {
                let kind = word.of(gap).strip_prefix(b"dbg_").unwrap_or_default();
                statements.extend(statement(kind, items(&gap[cursor.pos..])));
            }
        }
        statements.extend(call(inst));
    }
    statements
}

fn call(inst: Instruction<'_>) -> Option<Statement<'_>> {
    let name = match inst.operand(0)?.kind() {
        OperandKind::Function(callee) if inst.opcode() == Opcode::Call => callee.name(),
        OperandKind::UndeclaredIntrinsic(name) => name,
        _ => return None,
    };
    let operands = inst.arguments().map(|it| &**it.text());
    statement(name.strip_prefix(b"llvm.dbg.")?, operands)
}

fn statement<'a>(kind: &[u8], operands: impl Iterator<Item = &'a [u8]>) -> Option<Statement<'a>> {
    let is_address = match kind {
        b"declare" | b"addr" => true,
        b"value" | b"assign" => false,
        _ => return None,
    };
    Some(Statement {
        is_address,
        operands: operands.take(3).collect(),
    })
}
