//! What one generated program is about. It keeps to a few topics, so that their instructions feed
//! each other.

use fastrand::Rng;

use super::recipes::{self, Recipes};
use super::{asm_recipes, call_recipes, id_recipes, kinds};

pub(super) struct Theme {
    pub ids: Recipes,
    /// Each instruction comes from one of these.
    pub topics: Vec<Recipes>,
    /// The kinds that have no constants, each with the recipes by which a function starts out with
    /// one. A recipe may use the kinds before it.
    pub fixtures: Vec<(u8, Recipes)>,
    /// The types and globals that the recipes name.
    pub definitions: Vec<&'static str>,
    pub phi_kinds: Vec<u8>,
    /// For results too. See [`Signature`](super::Signature).
    pub parameter_kinds: Vec<u8>,
    pub is_about_calls: bool,
    /// Whether cycles have pointers that step through an array.
    pub has_walks: bool,
    pub is_about_ids: bool,
    /// Whether kernels are [nested statements](super::structured), and not random graphs.
    pub is_structured: bool,
    /// Whether those include butterflies and votes.
    pub crosses_lanes: bool,
    /// In a subgroup.
    pub lanes: u32,
}

impl Theme {
    fn plain(is_nvptx: bool) -> Self {
        Self {
            ids: [recipes::AMDGPU_IDS, recipes::NVPTX_IDS][usize::from(is_nvptx)],
            topics: vec![recipes::ARITHMETIC],
            fixtures: Vec::new(),
            definitions: Vec::new(),
            phi_kinds: b"iiit".to_vec(),
            parameter_kinds: b"iiii".to_vec(),
            is_about_calls: false,
            has_walks: false,
            is_about_ids: false,
            is_structured: false,
            crosses_lanes: false,
            lanes: 32,
        }
    }

    /// Integers and addresses as functions of the ids.
    pub fn about_ids(rng: &mut Rng, is_nvptx: bool) -> Self {
        use id_recipes::*;
        let (ids, sizes) = match is_nvptx {
            true => (NVPTX_IDS, NVPTX_SIZES),
            false => (AMDGPU_IDS, AMDGPU_SIZES),
        };
        let mut theme = Self {
            ids,
            is_about_ids: true,
            is_structured: rng.u8(..3) > 0,
            crosses_lanes: rng.u8(..3) == 0,
            ..Self::plain(is_nvptx)
        };
        theme.add(&[ids, EDGES, EDGES, SUMS, SUMS, MULTIPLES], b"tt", b"tttt");
        for _ in 0..2 {
            match rng.u8(..8) {
                0 => theme.add(&[SUMS; 3], b"", b""),
                1..=2 => theme.add(&[MULTIPLES, MULTIPLES, sizes], b"", b""),
                3..=4 => theme.add(&[EXTENSIONS; 4], b"", b""),
                5 => theme.add(&[recipes::BITS, GUARDS], b"", b""),
                6 => theme.add(&[recipes::UNDEFS], b"", b""),
                _ => {
                    theme.add_slots(rng);
                    theme.add(
                        &[recipes::ACCESSES, INDICES_IN_SLOTS, INDICES_IN_SLOTS],
                        b"",
                        b"p",
                    );
                }
            }
        }
        theme
    }

    pub fn general(rng: &mut Rng, is_nvptx: bool) -> Self {
        let mut theme = Self::plain(is_nvptx);
        let (ids, lanes) = (theme.ids, lanes(is_nvptx));
        let asm = [asm_recipes::AMDGPU, asm_recipes::PTX][usize::from(is_nvptx)];
        for _ in 0..rng.u8(1..=3) {
            match rng.u8(..if is_nvptx { 18 } else { 15 }) {
                0..=2 => theme.add(&[recipes::BITS; 3], b"", b""),
                3..=5 => {
                    theme.add_slots(rng);
                    theme.add(&[recipes::SLOTS; 4], b"", b"");
                    if rng.u8(..3) == 0 {
                        theme.add(&[recipes::ESCAPES], b"pp", b"pp");
                    }
                }
                6..=7 => theme.add(&[recipes::COMPONENTS; 3], b"vws", b"vws"),
                8..=9 if !is_nvptx && rng.u8(..3) == 0 => {
                    theme.add(
                        &[lanes, recipes::AMDGPU_COPIES, recipes::AMDGPU_COPIES],
                        b"",
                        b"",
                    );
                }
                8..=9 => theme.add(&[lanes, lanes, recipes::BITS], b"", b""),
                10 => theme.add(&[recipes::BUILT_INS; 2], b"", b""),
                11 => theme.add(&[recipes::MEMORY; 2], b"", b""),
                12 => theme.add(&[recipes::UNDEFS; 2], b"", b""),
                13 => theme.add(&[ids], b"", b""),
                _ => theme.add(&[asm; 3], b"", b""),
            }
        }
        theme
    }

    /// References always, and one or two of the other things that can cross a call.
    pub fn about_calls(rng: &mut Rng, is_nvptx: bool) -> Self {
        use call_recipes::*;
        let mut theme = Self::plain(is_nvptx);
        theme.is_about_calls = true;
        theme.parameter_kinds = b"ippa".to_vec();
        theme.add_slots(rng);
        theme.fixtures.push((b'p', recipes::SMALL_SLOT));
        theme.add(&[REFERENCES; 2], b"", b"");
        for _ in 0..rng.u8(1..=2) {
            match rng.u8(..18) {
                0 => theme.add(&[recipes::ACCESSES; 2], b"", b"aa"),
                1..=2 => theme.add(&[STRUCTURES; 3], b"s", b"BBBTTTss"),
                3 => theme.add(&[recipes::COMPONENTS, STRUCTURES], b"vs", b"vvwss"),
                4..=5 => theme.add(&[ALTERNATIVES; 2], b"pppa", b"c"),
                6 => theme.has_walks = true,
                7..=8 => {
                    theme.define(kinds::CLOSURE);
                    theme.fixtures.push((b'e', NEW_CLOSURE));
                    theme.add(&[CLOSURES; 4], b"e", b"eeeeVV");
                    if rng.u8(..3) == 0 {
                        theme.fixtures.push((b'd', NEW_CLOSURE_VALUE));
                        theme.add(&[CLOSURE_VALUES; 2], b"d", b"dddd");
                    }
                }
                9 => theme.add(&[FRESH_SLOTS; 2], b"ppp", b""),
                10 => {
                    theme.define(STASH);
                    theme.add(&[recipes::ESCAPES, STASHED], b"p", b"");
                }
                11 => theme.add(&[CONSTANTS; 3], b"c", b"iiccct"),
                12 => theme.add(&[recipes::BITS, recipes::BITS, CONSTANTS], b"", b"iitttt"),
                13 => theme.add(&[lanes(is_nvptx), CONSTANTS], b"", b"iit"),
                14 => {
                    theme.define(TABLE);
                    theme.add(&[CALLBACKS; 2], b"z", b"zzzz");
                }
                15..=16 => {
                    theme.define(SETTER);
                    theme.add(&[SETTER_CALLS; 3], b"", b"");
                }
                _ => {
                    theme
                        .fixtures
                        .extend([(b'Q', NEW_FLAT), (b'f', NEW_SHARED)]);
                    theme.add(&[FLAT_POINTERS; 3], b"fQ", b"ffQQQ");
                }
            }
        }
        theme
    }

    fn add(&mut self, topics: &[Recipes], phi_kinds: &[u8], parameter_kinds: &[u8]) {
        self.topics.extend(topics);
        self.phi_kinds.extend(phi_kinds);
        self.parameter_kinds.extend(parameter_kinds);
    }

    /// One large slot and up to two others, unless there are some already.
    fn add_slots(&mut self, rng: &mut Rng) {
        let (small, large) = ((b'p', recipes::SMALL_SLOT), (b'a', recipes::LARGE_SLOT));
        if self.fixtures.is_empty() {
            let others = (0..rng.u8(..=2)).map(|_| [small, small, large][rng.usize(..3)]);
            self.fixtures = [large].into_iter().chain(others).collect();
        }
    }

    fn define(&mut self, definition: &'static str) {
        if !self.definitions.contains(&definition) {
            self.definitions.push(definition);
        }
    }
}

fn lanes(is_nvptx: bool) -> Recipes {
    [recipes::AMDGPU_LANES, recipes::NVPTX_LANES][usize::from(is_nvptx)]
}
