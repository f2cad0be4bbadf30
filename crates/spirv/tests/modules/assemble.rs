//! A small assembler for the syntax of `spirv-as`, with three conveniences:
//!
//! - Instructions outside functions may stand anywhere. They are sorted into their sections.
//! - Scalar types, `%v3uint`, `%uint_7` and `%Private.uint` (a pointer) are declared on first use.
//! - `entry MODEL %f` starts an entry point and its first block, and `end` returns from it.
//!
//! An opcode can be a number, as in `Op9999`.

use std::collections::HashMap;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, ext_inst_table};
use rspirv::spirv::{self, Op};

pub struct Assembled {
    pub words: Vec<u32>,
    /// By an instruction's offset in bytes, its line, counted from 0.
    pub lines: HashMap<usize, usize>,
}

#[derive(Default)]
struct Assembler {
    ids: HashMap<String, u32>,
    sets: HashMap<u32, String>,
    /// Each with its section and its line.
    instructions: Vec<(u8, usize, Vec<u32>)>,
    line: usize,
}

pub fn assemble(text: &str) -> Assembled {
    let mut assembler = Assembler::default();
    if !text.contains("OpMemoryModel") {
        assembler.add("OpMemoryModel Logical GLSL450");
    }
    for (number, line) in text.lines().enumerate() {
        assembler.line = number;
        assembler.add(line);
    }
    assembler.instructions.sort_by_key(|it| it.0);
    let bound = assembler.ids.len() as u32 + 1;
    let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0600, 0, bound, 0];
    let mut lines = HashMap::new();
    for (_, line, instruction) in assembler.instructions {
        lines.insert(4 * words.len(), line);
        words.extend(instruction);
    }
    Assembled { words, lines }
}

fn tokens(line: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with(';') {
        let end = match rest.strip_prefix('"') {
            Some(inside) => inside.find('"').unwrap() + 2,
            None => rest.find(' ').unwrap_or(rest.len()),
        };
        tokens.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    tokens
}

impl Assembler {
    fn add(&mut self, line: &str) {
        let (result, name, operands) = match tokens(line)[..] {
            [] => return,
            ["entry", model, name] => {
                self.add(&format!("OpEntryPoint {model} {name} \"{}\"", &name[1..]));
                self.add(&format!("{name} = OpFunction %void 0 %signature"));
                return self.add(&format!("{name}_start = OpLabel"));
            }
            ["end"] => {
                self.add("OpReturn");
                return self.add("OpFunctionEnd");
            }
            [result, "=", name, ref operands @ ..] => (Some(result), name, operands.to_vec()),
            [name, ref operands @ ..] => (None, name, operands.to_vec()),
        };
        let syntax = INSTRUCTION_TABLE.iter().find(|it| it.opname == &name[2..]);
        let kinds = syntax.iter().flat_map(|it| it.operands).map(|it| it.kind);
        let kinds: Vec<_> = kinds.collect();
        let opcode = syntax.map_or_else(|| name[2..].parse().expect(line), |it| it.opcode as u32);
        let mut words = vec![opcode];
        for token in &operands {
            self.operand(token, &kinds, &mut words);
        }
        if let Some(result) = result {
            let has_type = kinds.first() != Some(&OperandKind::IdResult) && words.len() > 1;
            let id = self.id(result);
            words.insert(1 + usize::from(has_type), id);
            if name == "OpExtInstImport" {
                self.sets.insert(id, operands[0].replace('"', ""));
            }
        }
        words[0] |= (words.len() as u32) << 16;
        let mut functions = self.instructions.iter().rev().filter(|it| it.0 == 6);
        let is_inside = functions
            .next()
            .is_some_and(|it| it.2[0] & 0xffff != Op::FunctionEnd as u32);
        let section = match syntax.map(|it| it.opcode) {
            Some(Op::Capability | Op::ExtInstImport) => 0,
            Some(Op::MemoryModel) => 1,
            Some(Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId) => 2,
            Some(Op::Function | Op::Line | Op::NoLine) => 6,
            Some(op) if op.is_debug() => 3,
            Some(op) if op.is_annotation() => 4,
            Some(op) if op.is_type() || op.is_constant() => 5,
            Some(Op::Variable) if operands[1] != "Function" => 5,
            _ => 5 + u8::from(is_inside),
        };
        self.instructions.push((section, self.line, words));
    }

    fn operand(&mut self, token: &str, kinds: &[OperandKind], words: &mut Vec<u32>) {
        if token.starts_with('%') {
            return words.push(self.id(token));
        }
        if let Some(text) = token.strip_prefix('"') {
            let mut bytes = text[..text.len() - 1].replace("\\n", "\n").into_bytes();
            bytes.resize(bytes.len() / 4 * 4 + 4, 0);
            return words.extend(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
        }
        let extended = || {
            let table = ext_inst_table(self.sets.get(words.get(2)?)?)?;
            Some(table.iter().find(|it| it.opname == token)?.opcode.into())
        };
        let parameters = [
            OperandKind::BuiltIn,
            OperandKind::LinkageType,
            OperandKind::FunctionParameterAttribute,
        ];
        let word = (token.parse::<i64>().ok().map(|it| it as u32))
            .or_else(|| token.parse::<f32>().ok().map(f32::to_bits))
            .or_else(extended)
            .or_else(|| {
                kinds
                    .iter()
                    .chain(&parameters)
                    .find_map(|&it| enumerant(it, token))
            });
        words.push(word.expect(token));
    }

    fn id(&mut self, name: &str) -> u32 {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let id = self.ids.len() as u32 + 1;
        self.ids.insert(name.to_owned(), id);
        if let Some(declaration) = implied(&name[1..]) {
            self.add(&format!("{name} = {declaration}"));
        }
        id
    }
}

fn implied(name: &str) -> Option<String> {
    let is_number = |name: &str| ["uint", "int", "float", "ulong"].contains(&name);
    Some(match (name, name.split_once(['.', '_'])) {
        ("void", _) => "OpTypeVoid".to_owned(),
        ("bool", _) => "OpTypeBool".to_owned(),
        ("uint", _) => "OpTypeInt 32 0".to_owned(),
        ("int", _) => "OpTypeInt 32 1".to_owned(),
        ("ulong", _) => "OpTypeInt 64 0".to_owned(),
        ("float", _) => "OpTypeFloat 32".to_owned(),
        ("true", _) => "OpConstantTrue %bool".to_owned(),
        ("signature", _) => "OpTypeFunction %void".to_owned(),
        (_, Some(("ulong", value))) => format!("OpConstant %ulong {value} 0"),
        (_, Some((ty, value))) if is_number(ty) => format!("OpConstant %{ty} {value}"),
        (_, Some((class, ty))) if name.contains('.') => format!("OpTypePointer {class} %{ty}"),
        _ if name.starts_with('v') && is_number(name.get(2..)?) => {
            format!("OpTypeVector %{} {}", &name[2..], &name[1..2])
        }
        _ => return None,
    })
}

fn enumerant(kind: OperandKind, name: &str) -> Option<u32> {
    macro_rules! parse {
        ($($kind:ident),*) => {
            match kind {
                $(OperandKind::$kind => name.parse::<spirv::$kind>().ok().map(|it| it as u32),)*
                OperandKind::MemoryAccess if name == "Volatile" => Some(1),
                _ => None,
            }
        };
    }
    parse!(
        AddressingModel,
        BuiltIn,
        Capability,
        Decoration,
        Dim,
        ExecutionMode,
        ExecutionModel,
        FunctionParameterAttribute,
        GroupOperation,
        ImageFormat,
        LinkageType,
        MemoryModel,
        SourceLanguage,
        StorageClass
    )
}
