//! AMD's processors, as far as uniformity goes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What sets a processor apart.
#[derive(Clone, Copy)]
pub(crate) struct Processor {
    /// The wave size unless a feature asks for another.
    pub wave_size: u32,
    /// In a wave of 64, `ds_bpermute` may work on each half by itself.
    pub permutes_by_halves: bool,
    /// The flat address of private memory holds the lane's number.
    pub has_global_scratch: bool,
}

/// A processor that is newer than the table gets the cautious answer to each question.
pub(crate) const UNKNOWN: Processor = Processor {
    wave_size: 64,
    permutes_by_halves: true,
    has_global_scratch: true,
};

const PROCESSORS: &[(Processor, &str)] = &[
    (
        Processor {
            wave_size: 64,
            permutes_by_halves: true,
            has_global_scratch: false,
        },
        "generic generic-hsa",
    ),
    (
        Processor {
            wave_size: 64,
            permutes_by_halves: false,
            has_global_scratch: false,
        },
        "gfx600 gfx601 gfx602 hainan oland pitcairn tahiti verde
         gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 bonaire hawaii kabini kaveri mullins
         gfx801 gfx802 gfx803 gfx805 gfx810 carrizo fiji iceland polaris10 polaris11 stoney tonga
         tongapro
         gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx950
         gfx9-generic gfx9-4-generic",
    ),
    (
        Processor {
            wave_size: 32,
            permutes_by_halves: true,
            has_global_scratch: false,
        },
        "gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic
         gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic
         gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx11-generic",
    ),
    (
        Processor {
            wave_size: 32,
            permutes_by_halves: false,
            has_global_scratch: false,
        },
        "gfx1200 gfx1201 gfx12-generic",
    ),
    (
        Processor {
            wave_size: 32,
            permutes_by_halves: false,
            has_global_scratch: true,
        },
        "gfx1250 gfx1251",
    ),
];

pub(crate) fn find(name: &str) -> Processor {
    listed(if name.is_empty() { "generic" } else { name }).unwrap_or(UNKNOWN)
}

/// Whether the table's answers for `name` are exact, and not just cautious.
pub(crate) fn is_known(name: &str) -> bool {
    !name.starts_with("generic") && listed(name).is_some()
}

fn listed(name: &str) -> Option<Processor> {
    static BY_NAME: LazyLock<FxHashMap<&str, Processor>> = LazyLock::new(|| {
        let rows = PROCESSORS.iter();
        rows.flat_map(|&(processor, names)| {
            names
                .split_ascii_whitespace()
                .map(move |name| (name, processor))
        })
        .collect()
    });
    BY_NAME.get(name).copied()
}
