//! What a source calls the members, global variables and built-ins that a function reads.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use wavelens_core::{Inst, Listing, Value};

use super::node::Node;
use super::variables::declared;
use super::{MAX_DEPTH, demangle, source_spelling};
use crate::body::{Instruction, Operand};
use crate::initialiser::{Constant, ConstantKind};
use crate::module::Module;
use crate::name::unquote;
use crate::opcode::Opcode;
use crate::subject::Subject;

/// A chain of pointers can make a name ever longer.
const MAX_NAME_BYTES: usize = 256;
const BUILT_INS: [(&str, &str); 4] = [
    ("threadIdx", "tid"),
    ("blockIdx", "ctaid"),
    ("blockDim", "ntid"),
    ("gridDim", "nctaid"),
];

/// An address within something that has a name.
#[derive(Clone)]
struct Address<'m> {
    name: String,
    /// Whether `name` is that of a pointer to it.
    is_indirect: bool,
    ty: Option<Node<'m>>,
    /// In bits, with each index that is no constant taken as 0. `None` if it is not known.
    offset: Option<u64>,
    /// The least step of those indices.
    step: u64,
}

impl<'m> Address<'m> {
    fn new(name: String, ty: Option<Node<'m>>) -> Self {
        Self {
            name,
            is_indirect: false,
            ty,
            offset: Some(0),
            step: u64::MAX,
        }
    }

    /// Where a variable leads that is a pointer or a reference.
    fn behind(name: String, ty: Node<'m>) -> Option<Self> {
        let ty = underlying(ty)?;
        let is_indirect = has_tag(ty, "pointer_type");
        let leads = is_indirect || has_tag(ty, "reference_type");
        (leads && name.len() < MAX_NAME_BYTES).then(|| Self {
            is_indirect,
            ..Self::new(name, ty.child("baseType"))
        })
    }

    fn moved(self, by: Option<(u64, Option<u64>)>) -> Self {
        Self {
            offset: self
                .offset
                .zip(by)
                .and_then(|(old, by)| old.checked_add(by.0)),
            step: self.step.min(by.and_then(|it| it.1).unwrap_or(u64::MAX)),
            ..self
        }
    }

    /// The name of the innermost member here, and its type if that is a scalar's.
    fn member(mut self, module: &'m Module<'m>) -> Option<(String, Option<Node<'m>>)> {
        let mut scalar = None;
        for _ in 0..MAX_DEPTH {
            let Some((ty, offset)) = self.ty.and_then(underlying).zip(self.offset) else {
                break;
            };
            if has_tag(ty, "array_type") {
                self.ty = ty.child("baseType");
                continue;
            }
            if !has_tag(ty, "structure_type") && !has_tag(ty, "class_type") {
                scalar = Some(ty);
                break;
            }
            let size = u64::from(ty.number("size"));
            let Some(member) = offset
                .checked_rem(size)
                .and_then(|it| member_at(module, ty, it))
            else {
                break;
            };
            self.ty = member.child("baseType");
            let is_composite =
                (self.ty.and_then(underlying)).is_some_and(|it| it.is("DICompositeType"));
            if self.step < size && !is_composite {
                break;
            }
            self.offset = Some(offset % size - u64::from(member.number("offset")));
            if let Some(name) = member.string("name") {
                let separator = if self.is_indirect { "->" } else { "." };
                (self.name, self.is_indirect) = (format!("{}{separator}{name}", self.name), false);
            }
        }
        (!self.is_indirect).then_some((self.name, scalar))
    }
}

fn has_tag(node: Node<'_>, tag: &str) -> bool {
    let own = node
        .field("tag")
        .and_then(|it| it.trim_ascii().strip_prefix(b"DW_TAG_"));
    own == Some(tag.as_bytes())
}

/// `ty` without its typedefs and qualifiers.
fn underlying(ty: Node<'_>) -> Option<Node<'_>> {
    let aliases = [
        "typedef",
        "const_type",
        "volatile_type",
        "restrict_type",
        "atomic_type",
    ];
    let types = std::iter::successors(Some(ty), |it| it.child("baseType"));
    (types.take(MAX_DEPTH)).find(|&it| !aliases.iter().any(|tag| has_tag(it, tag)))
}

/// The member or base of a structure that holds the bit at `offset`. Bit fields share their loads.
fn member_at<'m>(module: &'m Module<'m>, ty: Node<'m>, offset: u64) -> Option<Node<'m>> {
    let elements = module.metadata_tuple(ty.field("elements")?.trim_ascii())?;
    let mut members = elements.into_iter().filter_map(|it| Node::new(module, it));
    members.find(|&it| {
        let size = match has_tag(it, "inheritance") {
            true => {
                (it.child("baseType").and_then(underlying)).map_or(0, |base| base.number("size"))
            }
            false if has_tag(it, "member") && it.field("extraData").is_none() => it.number("size"),
            false => 0,
        };
        // A base without members has a size of one byte.
        let is_empty = has_tag(it, "inheritance") && size <= 8;
        !is_empty
            && (offset.checked_sub(it.number("offset").into())).is_some_and(|it| it < size.into())
    })
}

/// See [`Listing::source_reads`].
pub(crate) fn source_reads(subject: &Subject<'_>) -> Vec<(Value, String)> {
    let body = &subject.body;
    let module = body.function.module;
    let mut addresses = FxHashMap::default();
    let mut reads = Vec::new();
    for it in declared(body) {
        let name = it.variable.string("name").unwrap_or_default();
        let whole = Address::new(name, it.variable.child("type"));
        let start = whole.moved(Some((it.fragment.map_or(0, |it| it.0), None)));
        let address = match it.fragment {
            _ if it.is_address => Some(start),
            None => start.ty.and_then(|ty| Address::behind(start.name, ty)),
            // The optimiser has cut a structure into its members.
            Some((_, size)) => start.member(module).and_then(|(name, ty)| {
                let ty = ty.filter(|it| u64::from(it.number("size")) == size)?;
                reads.push((it.value, name.clone()));
                Address::behind(name, ty)
            }),
        };
        addresses.extend(address.map(|address| (it.value, address)));
    }
    for inst in (0..body.num_insts()).map(|index| body.instruction(Inst::new(index))) {
        let address = || {
            let operand = inst.operand(0)?;
            match operand.value() {
                Some(value) => addresses.get(&value).cloned(),
                None => in_global(subject, module, operand.into()),
            }
        };
        let next = match inst.opcode() {
            Opcode::BitCast | Opcode::AddrSpaceCast => address(),
            Opcode::GetElementPtr => address().map(|it| {
                let indices = inst.operands().skip(1).map(Operand::integer);
                it.moved(subject.indexed_bits(inst.stated_type(), indices))
            }),
            Opcode::Load => address()
                .and_then(|it| it.member(module))
                .and_then(|(name, ty)| {
                    reads.push((inst.value(), name.clone()));
                    Address::behind(name, ty?)
                }),
            Opcode::Call if inst.has_result() => {
                reads.extend(built_in(subject, inst).map(|name| (inst.value(), name)));
                None
            }
            _ => None,
        };
        if let Some(next) = next {
            addresses.entry(inst.value()).or_insert(next);
        }
    }
    reads
}

/// The address that `constant` is, if it lies in a global variable.
fn in_global<'m>(
    subject: &Subject<'_>,
    module: &'m Module<'m>,
    mut constant: Constant<'m>,
) -> Option<Address<'m>> {
    let integer = |it: &Constant<'m>| match it.kind(module) {
        ConstantKind::Integer(number) => Some(number),
        ConstantKind::Zero => Some(0),
        _ => None,
    };
    let mut moves = Vec::new();
    for _ in 0..MAX_DEPTH {
        match constant.kind(module) {
            ConstantKind::Cast(_, inner) => constant = inner,
            ConstantKind::Address(ty, parts) => {
                moves.push(subject.indexed_bits(ty, parts.iter().skip(1).map(integer)));
                constant = *parts.first()?;
            }
            ConstantKind::Variable(variable) => {
                let start = global(module, variable.name)?;
                return Some(moves.into_iter().fold(start, Address::moved));
            }
            _ => break,
        }
    }
    None
}

/// See [`Listing::variable_name`]. The `id` is where its definition starts.
pub(crate) fn variable_name(function: crate::Function<'_>, id: u32) -> Option<String> {
    let module = function.module;
    // The arrays whose size the launch gives have one id, and go by the first that the function names.
    let first_dynamic = || {
        let text = &module.text[function.bytes()];
        text.split_str("addrspace(3) @").skip(1).find_map(|rest| {
            let end = rest.find_byteset(" ,)\n")?;
            let (start, is_defined) = crate::initialiser::variable_at(module, &rest[..end])?;
            (!is_defined).then_some(start)
        })
    };
    let start = match id {
        crate::meaning::DYNAMIC_SHARED => first_dynamic()?,
        _ => id as usize,
    };
    let line = module.text.get(start..)?.lines().next()?;
    Some(global(module, line.split_once_str(" =")?.0)?.name)
}

/// The start of the variable whose definition begins with `symbol`, a part of the module's text.
fn global<'m>(module: &'m Module<'m>, symbol: &[u8]) -> Option<Address<'m>> {
    let recorded = || {
        let start = symbol
            .as_ptr()
            .addr()
            .checked_sub(module.text.as_ptr().addr())?;
        let (_, node) = module
            .text
            .get(start..)?
            .lines()
            .next()?
            .rsplit_once_str("!dbg ")?;
        let variable = Node::new(module, node.split_str(",").next()?.trim_ascii())?.child("var")?;
        Some(Address::new(
            variable.string("name")?,
            variable.child("type"),
        ))
    };
    recorded().or_else(|| {
        let symbol = unquote(symbol.strip_prefix(b"@").unwrap_or(symbol));
        let name = demangle(&symbol).unwrap_or_else(|| symbol.to_str_lossy().into_owned());
        // OpenCL's local variables are called `kernel.name`.
        Some(Address::new(
            name.rsplit([':', '.']).next()?.to_owned(),
            None,
        ))
    })
}

/// The built-in that `call` gives, such as `threadIdx.y` or `get_local_id(1)`.
fn built_in(subject: &Subject<'_>, call: Instruction<'_>) -> Option<String> {
    let callee = subject.callee_name(call.id())?;
    let callee = callee.to_str().ok()?;
    let is_wanted = |name: &String| {
        (name.starts_with("get_") && name.ends_with(')'))
            || (name.split_once('.'))
                .is_some_and(|(name, _)| BUILT_INS.iter().any(|it| it.0 == name))
    };
    // The vendors' headers read them through accessors such as `__hip_builtin_threadIdx_t::__get_y`.
    let accessed = || {
        BUILT_INS.iter().find_map(|(name, register)| {
            let axis = match callee.strip_prefix(&format!("llvm.nvvm.read.ptx.sreg.{register}.")) {
                Some(axis) => axis,
                None if callee.contains(&format!("_builtin_{name}_t")) => {
                    callee.strip_suffix("Ev")?.rsplit('_').next()?
                }
                None => return None,
            };
            matches!(axis, "x" | "y" | "z").then(|| format!("{name}.{axis}"))
        })
    };
    source_spelling(subject, call.id())
        .filter(is_wanted)
        .or_else(accessed)
}
