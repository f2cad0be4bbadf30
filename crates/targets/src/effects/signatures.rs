//! The parameters of OpenCL's built-ins. An overload with others is the user's function.

use std::sync::LazyLock;

use wavelens_core::text::split_name;

use super::builtins::Names;

/// Each row starts with its overloads, which have a letter for each parameter: `i`nteger or
/// `f`loating-point, `n` for either, `v`ector, `p`ointer, `V` for one to something volatile, and
/// `h` for an image or a sampler. Numbers may be vectors. `*` stands for any further parameters.
const SIGNATURES: &[(&str, &str)] = &[
    (
        "",
        "get_enqueued_num_sub_groups get_max_sub_group_size get_num_sub_groups get_sub_group_id
         get_sub_group_size get_work_dim",
    ),
    (
        "i",
        "all any barrier bit_reverse clz ctz get_enqueued_local_size get_global_id
         get_global_offset get_global_size get_group_id get_local_id get_local_size get_num_groups
         mem_fence nan popcount read_mem_fence sub_group_all sub_group_any sub_group_ballot
         sub_group_non_uniform_all sub_group_non_uniform_any work_group_all work_group_any
         write_mem_fence",
    ),
    (
        "n",
        "abs convert_* sub_group_broadcast_first sub_group_non_uniform_all_equal
         sub_group_non_uniform_reduce_* sub_group_reduce_* work_group_reduce_*",
    ),
    ("h", "is_valid_reserve_id"),
    ("v", "sub_group_ballot_bit_count"),
    ("i|ii", "work_group_barrier"),
    (
        "ii",
        "abs_diff add_sat hadd mul24 mul_hi rhadd rotate sub_sat upsample",
    ),
    (
        "ff",
        "atan2 atan2pi copysign distance fast_distance fdim fmax fmin fmod half_divide half_powr
         hypot isequal isgreater isgreaterequal isless islessequal islessgreater isnotequal
         isordered isunordered maxmag minmag native_divide native_powr nextafter pow powr remainder
         step",
    ),
    ("ff|vv", "dot"),
    ("vv", "cross shuffle"),
    ("fi", "ldexp pown rootn"),
    ("nn", "max min"),
    (
        "ni",
        "sub_group_broadcast sub_group_non_uniform_broadcast sub_group_shuffle*",
    ),
    ("ni|nii|niii", "work_group_broadcast"),
    ("fp", "fract frexp lgamma_r modf sincos"),
    ("ffp", "remquo"),
    (
        "iii",
        "atomic_work_item_fence bitfield_extract_* mad24 mad_hi mad_sat",
    ),
    ("iiii", "bitfield_insert"),
    ("fff", "fma mad mix smoothstep"),
    ("nnn", "bitselect clamp"),
    ("nni", "select"),
    ("vvv", "shuffle2"),
    ("ip", "vload*"),
    ("nip", "vstore*"),
    ("pi", "prefetch"),
    ("h*", "get_image_* read_image* write_image*"),
    (
        "ppi*",
        "async_work_group_copy async_work_group_strided_copy",
    ),
    ("pip*", "async_work_group_copy_*"),
    ("p*", "atom_*"),
    ("V*", "atomic_*"),
];

/// That of every built-in that is not listed.
const UNARY: &str = "f";

/// The type of a parameter, as far as the signatures tell types apart.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Number {
        is_float: bool,
        is_vector: bool,
    },
    /// A type that came before, which is no scalar number.
    Repeated,
    Pointer {
        is_volatile: bool,
    },
    Handle,
}

impl Sort {
    fn fits(self, letter: u8) -> bool {
        match (self, letter) {
            (Self::Number { is_float, .. }, b'f' | b'i') => is_float == (letter == b'f'),
            (Self::Number { is_vector, .. }, b'v') => is_vector,
            (Self::Pointer { is_volatile }, b'V') => is_volatile,
            (Self::Number { .. }, b'n')
            | (Self::Repeated, b'f' | b'i' | b'n' | b'v')
            | (Self::Pointer { .. }, b'p')
            | (Self::Handle, b'h') => true,
            _ => false,
        }
    }
}

/// Whether the built-in `name` has an overload like these mangled `types`.
pub(super) fn has_overload(name: &str, types: &str) -> bool {
    static OVERLOADS: LazyLock<Names<&str>> = LazyLock::new(|| Names::new(&[SIGNATURES]));
    let Some(sorts) = sorts(types) else {
        return false;
    };
    let fits = |overload: &str| {
        let letters = overload.trim_end_matches('*');
        (sorts.len() == letters.len() || (sorts.len() > letters.len() && letters != overload))
            && (sorts.iter().zip(letters.bytes())).all(|(sort, letter)| sort.fits(letter))
    };
    OVERLOADS.find(name).unwrap_or(UNARY).split('|').any(fits)
}

/// `None` unless all the mangled `types` are OpenCL's.
fn sorts(mut types: &str) -> Option<Vec<Sort>> {
    let mut sorts = Vec::new();
    if types == "v" {
        return Some(sorts);
    }
    loop {
        let is_pointer = eat(&mut types, "P");
        let mut is_volatile = false;
        while is_pointer && types.starts_with(['K', 'V', 'U']) {
            let (qualifier, rest) = types.split_at(1);
            is_volatile |= qualifier == "V";
            // A named one is an address space, or `_Atomic`.
            types = match qualifier {
                "U" => split_name(rest)?.1,
                _ => rest,
            };
        }
        let is_void = is_pointer && eat(&mut types, "v");
        let sort = if is_void {
            Sort::Handle
        } else {
            unqualified(&mut types)?
        };
        sorts.push(match is_pointer {
            true => Sort::Pointer { is_volatile },
            false => sort,
        });
        if types.is_empty() {
            return Some(sorts);
        }
    }
}

/// Consumes a type that is no pointer.
fn unqualified(types: &mut &str) -> Option<Sort> {
    let (is_vector, is_repeated) = (eat(types, "Dv"), eat(types, "S"));
    if is_vector || is_repeated {
        *types = (types.trim_start_matches(|it: char| it.is_ascii_digit())).strip_prefix('_')?;
    }
    let number = |is_float| Sort::Number {
        is_float,
        is_vector,
    };
    if is_repeated {
        Some(Sort::Repeated)
    } else if ["f", "d", "Dh"].iter().any(|it| eat(types, it)) {
        Some(number(true))
    } else if let Some(rest) = types.strip_prefix(|it| "achijlmstxy".contains(it)) {
        *types = rest;
        Some(number(false))
    } else {
        let name;
        (name, *types) = split_name(types)?;
        match name {
            "memory_order" | "memory_scope" => Some(number(false)),
            _ => name.starts_with("ocl_").then_some(Sort::Handle),
        }
    }
}

fn eat(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}
