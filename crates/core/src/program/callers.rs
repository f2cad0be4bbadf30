//! What the call sites of a function pass to it.

/// Within one scope, for one call site or for several.
#[derive(Clone)]
pub(super) struct Passed {
    pub divergent_arguments: Vec<bool>,
    /// Whether all the threads of the scope make the call together.
    pub is_together: bool,
}

/// What is known so far of the ways into a function.
#[derive(Clone, Default)]
pub(super) enum Callers {
    #[default]
    None,
    /// With an entry for each scope of the analysis.
    Known(Vec<Passed>),
    /// Someone may call it whom we do not see.
    Unknown,
}

impl Callers {
    pub fn add(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Unknown, _) | (_, Self::None) => {}
            (Self::Known(own), Self::Known(others)) => {
                for (own, other) in own.iter_mut().zip(others) {
                    own.is_together &= other.is_together;
                    let pairs = own.divergent_arguments.iter_mut();
                    let pairs = pairs.zip(other.divergent_arguments);
                    pairs.for_each(|(own, other)| *own |= other);
                }
            }
            (_, other) => *self = other,
        }
    }

    /// A function that nobody calls is taken for one that a later caller may call in any way.
    pub fn passed(&self, scope_number: usize) -> Option<&Passed> {
        match self {
            Self::Known(passed) => passed.get(scope_number),
            _ => None,
        }
    }
}
