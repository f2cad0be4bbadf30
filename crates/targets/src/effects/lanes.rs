//! Operations that pass data between lanes. `docs/reference/targets.md` gives each rule with its
//! source.

use wavelens_core::{Copying, Exchange, Scope};

use crate::Subtarget;

/// A family of cross-lane operations, each shown with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lanes {
    /// `(data, lane)`: any lane of the subgroup. An inactive one gives an undefined result.
    Shuffle,
    /// `(data, distance)`: likewise, but counted from the lane that reads.
    RelativeShuffle,
    /// `ds.bpermute(address, data)`. An inactive lane gives zero.
    BackwardPermute,
    /// `ds.bpermute.fi.b32(address, data)`. An inactive lane gives whatever its register holds.
    FetchingPermute,
    /// `permlane64(data)`. An inactive lane gives whatever its register holds.
    SwapHalves,
    /// `ds.swizzle(data, pattern)`. An inactive lane gives zero.
    Swizzle,
    /// `mov.dpp(data, control, …)`, or `update.dpp(old, data, control, …)` with `data` at 1.
    Dpp {
        /// The position of the data.
        data: u8,
    },
    /// `shfl(data, lane, clamp)`, or `shfl.sync(members, data, lane, clamp)`.
    Shfl {
        /// It has the mask of members.
        is_sync: bool,
        /// Its mode is `idx`.
        is_absolute: bool,
        /// It also returns whether the source lane was in range.
        has_flag: bool,
    },
    /// A vote or a reduction among the lanes that a mask names.
    Masked {
        /// The position of the data.
        data: u8,
    },
}

impl Lanes {
    /// The position of the data among the arguments.
    pub fn data(self) -> usize {
        match self {
            Self::Shuffle | Self::RelativeShuffle | Self::SwapHalves | Self::Swizzle => 0,
            Self::BackwardPermute | Self::FetchingPermute => 1,
            Self::Dpp { data } | Self::Masked { data } => data.into(),
            Self::Shfl { is_sync, .. } => is_sync.into(),
        }
    }
}

/// What is known of the place where a cross-lane operation is called.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CallSite {
    /// It lies in a kernel, so no other lanes are busy in a caller.
    pub is_in_kernel: bool,
    /// The kernel promises that even the last work-group has the full size.
    pub has_uniform_groups: bool,
}

/// The patterns by which all four lanes of a quad read one of them.
const QUAD_BROADCASTS: [u128; 4] = [0x00, 0x55, 0xAA, 0xFF];
/// The bit that puts `ds.swizzle` in the mode in which it permutes each quad.
const SWIZZLE_QUADS: u128 = 0x8000;

impl Subtarget {
    /// The rule for one call. `constant` gives the argument at a position if it is a constant, and
    /// [`Exchange::data`] counts all the arguments.
    pub fn exchange(
        self,
        lanes: Lanes,
        site: CallSite,
        constant: impl Fn(usize) -> Option<u128>,
    ) -> Exchange {
        let when_together = |holds| match holds {
            true => Copying::WhenTogether,
            false => Copying::Never,
        };
        let if_no_lane_is_missing =
            when_together(site.is_in_kernel && site.has_uniform_groups && self.fills_its_waves());
        let quad_broadcast = |position, mode: u128| {
            let is_broadcast = QUAD_BROADCASTS.contains(&(constant(position)? ^ mode));
            is_broadcast.then_some(Scope::Quad)
        };
        let whole = Some(Scope::Subgroup);
        let permuted = match self.permutes_by_halves() {
            true => Some(Scope::Quad),
            false => whole,
        };
        let data = lanes.data();
        let (one_source_within, copying) = match lanes {
            Lanes::Shuffle => (whole, Copying::Always),
            Lanes::RelativeShuffle => (None, Copying::Always),
            Lanes::BackwardPermute => (permuted, if_no_lane_is_missing),
            Lanes::FetchingPermute => (permuted, if_no_lane_is_missing),
            Lanes::SwapHalves => (None, if_no_lane_is_missing),
            Lanes::Swizzle => (quad_broadcast(1, SWIZZLE_QUADS), if_no_lane_is_missing),
            Lanes::Dpp { .. } => {
                // Without an `old` operand, a lane that is not written keeps its own data. All are
                // written if no row or bank is masked out and a missing source gives zero.
                let writes_all = || (2..5).map(&constant).eq([Some(15), Some(15), Some(1)]);
                let broadcast = quad_broadcast(data + 1, 0).filter(|_| data == 1 || writes_all());
                (broadcast, Copying::Never)
            }
            Lanes::Shfl {
                is_sync,
                is_absolute,
                has_flag,
            } => {
                let copying = match (has_flag, is_sync) {
                    (true, _) => Copying::Never,
                    // The source may be a member that runs another `shfl.sync`, with other data.
                    (false, true) => when_together(site.is_in_kernel),
                    (false, false) => Copying::Always,
                };
                let clamp = constant(data + 2).filter(|_| is_absolute);
                (clamp.and_then(segment), copying)
            }
            Lanes::Masked { .. } => (whole, Copying::Never),
        };
        let mut exchange = Exchange::default();
        exchange.data = Some(data);
        exchange.one_source_within = one_source_within;
        exchange.copying = copying;
        exchange
    }

    fn fills_its_waves(self) -> bool {
        self.required_group_size().is_some_and(|size| {
            let threads: u128 = size.into_iter().map(u128::from).product();
            threads.is_multiple_of(self.wave_size().into())
        })
    }
}

/// The lanes for which one index of `shfl.idx` names one source, given its last operand.
///
/// Bits 8 to 12 mark the bits of a lane's number that it keeps. Bits 0 to 4 bound the others, and a
/// lane whose index exceeds that bound reads itself.
fn segment(operand: u128) -> Option<Scope> {
    let (kept, bound) = (operand >> 8 & 31, operand & 31);
    match kept {
        _ if kept | bound != 31 => None,
        0 => Some(Scope::Subgroup),
        _ => (kept & 3 == 0).then_some(Scope::Quad),
    }
}
