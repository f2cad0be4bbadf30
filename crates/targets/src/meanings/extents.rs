//! How far the copies and the matrix operations reach.

use wavelens_core::Scope;
use wavelens_core::text::split_name;

use super::Input;

/// The [`Extent`](wavelens_core::Extent) of a [`CallAccess`](super::CallAccess).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallExtent {
    /// How many elements a row has, if that is known.
    pub count: Option<Input>,
    /// The bytes of one element.
    pub unit: u32,
    /// How many rows there are. If there are several, the call's last argument is their stride.
    pub rows: u32,
    /// The threads that make one such access together.
    pub group: Option<Scope>,
    /// Whether it may go on after its instruction.
    pub is_asynchronous: bool,
}

impl CallExtent {
    /// One thread's run of so many bytes.
    pub(super) fn of_bytes(count: Option<Input>, is_asynchronous: bool) -> Self {
        Self {
            count,
            unit: 1,
            rows: 1,
            group: None,
            is_asynchronous,
        }
    }

    /// That of the pointer at `position` in a call of the library's function `symbol`.
    pub(super) fn of_function(symbol: &str, position: usize) -> Option<Self> {
        let is_any = |starts: &[&str]| starts.iter().any(|it| symbol.starts_with(it));
        if let Some(name) = symbol.strip_prefix("llvm.nvvm.wmma.") {
            return Self::of_matrix(name);
        }
        if is_any(&["llvm.memcpy.", "llvm.memmove.", "llvm.memset."]) {
            return Some(Self::of_bytes(Some(Input::Argument(2)), false));
        }
        if symbol.starts_with("llvm.nvvm.cp.async.") {
            // The name has the size of the destination. Less may be read.
            let size = symbol.split('.').nth(7).and_then(|it| it.parse().ok());
            let size = size.filter(|_| position == 0).map(Input::Bits);
            return Some(Self::of_bytes(size, true));
        }
        let (name, parameters) = split_name(symbol.strip_prefix("_Z")?)?;
        let unit = element_bytes(parameters).filter(|_| name == "async_work_group_copy");
        name.starts_with("async_work_group_").then(|| Self {
            count: unit.filter(|_| position < 2).map(|_| Input::Argument(2)),
            unit: unit.unwrap_or(1),
            rows: 1,
            group: Some(Scope::Workgroup),
            is_asynchronous: true,
        })
    }

    /// For a `name` such as `m16n16k16.load.a.row.stride.f16.p0`. From the PTX ISA's "Matrix Storage for WMMA".
    fn of_matrix(name: &str) -> Option<Self> {
        let parts: Vec<_> = name.split('.').collect();
        let [
            shape,
            "load" | "store",
            matrix,
            layout,
            "stride",
            element,
            ..,
        ] = parts[..]
        else {
            return None;
        };
        let sizes = shape.split(['m', 'n', 'k']).skip(1);
        let sizes = sizes.map(|it| it.parse::<u8>().ok().map(u32::from));
        let [m, n, k] = sizes.collect::<Option<Vec<_>>>()?[..] else {
            return None;
        };
        let (height, width) = match matrix {
            "a" => (m, k),
            "b" => (k, n),
            _ => (m, n),
        };
        let (rows, count) = match layout {
            "row" => (height, width),
            "col" => (width, height),
            _ => return None,
        };
        Some(Self {
            count: Some(Input::Bits(count)),
            unit: match element {
                "s8" | "u8" => 1,
                "bf16" | "f16" => 2,
                "f32" | "s32" | "tf32" => 4,
                "f64" => 8,
                _ => return None,
            },
            rows,
            group: Some(Scope::Subgroup),
            is_asynchronous: false,
        })
    }
}

/// The size of what the first of these mangled `parameters` points to, such as `PU3AS3Dv4_f`.
fn element_bytes(parameters: &str) -> Option<u32> {
    let (_, ty) = split_name(parameters.strip_prefix("PU")?)?;
    let (count, scalar) = match ty.strip_prefix("Dv") {
        Some(vector) => vector.split_once('_')?,
        None => ("1", ty),
    };
    let bytes = match scalar.as_bytes() {
        [b'a' | b'c' | b'h', ..] => 1,
        [b's' | b't', ..] | [b'D', b'h', ..] => 2,
        [b'f' | b'i' | b'j', ..] => 4,
        [b'd' | b'l' | b'm', ..] => 8,
        _ => return None,
    };
    // Three components are copied like four.
    Some(bytes * u32::from(count.parse::<u8>().ok()?).next_power_of_two())
}

#[test]
fn a_name_gives_the_rows_and_their_bytes() {
    let extent = |symbol| {
        let it = CallExtent::of_function(symbol, 0)?;
        Some((it.rows, it.count?, it.unit))
    };
    let cases = [
        (
            "llvm.nvvm.wmma.m8n32k16.load.a.row.stride.f16.p0",
            Some((8, Input::Bits(16), 2)),
        ),
        (
            "llvm.nvvm.wmma.m8n32k16.load.b.col.stride.s8.p3",
            Some((32, Input::Bits(16), 1)),
        ),
        (
            "llvm.nvvm.wmma.m8n32k16.store.d.row.stride.f32.p0",
            Some((8, Input::Bits(32), 4)),
        ),
        ("llvm.nvvm.wmma.m8n8k32.load.a.row.stride.s4.p0", None),
        ("llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p0", None),
        (
            "llvm.nvvm.cp.async.ca.shared.global.8.s",
            Some((1, Input::Bits(8), 1)),
        ),
        (
            "_Z21async_work_group_copyPU3AS3Dv3_fPU3AS1KS_m9ocl_event",
            Some((1, Input::Argument(2), 16)),
        ),
        (
            "_Z29async_work_group_strided_copyPU3AS3fPU3AS1Kfmm9ocl_event",
            None,
        ),
    ];
    for (symbol, expected) in cases {
        assert_eq!(extent(symbol), expected, "{symbol}");
    }
}
