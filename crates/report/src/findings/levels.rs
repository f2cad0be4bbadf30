//! How grave each rule is: by default, by flag and by a comment on the line.

use std::collections::BTreeMap;

use wavelens_core::Exited;
use wavelens_core::check::Lint;

use super::comments::Directive;
use crate::Site;

/// What becomes of a finding, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// It is only counted.
    Allow,
    /// It is a warning.
    Warn,
    /// It is an error.
    Deny,
}

impl Level {
    pub(super) fn default_of(lint: Lint) -> Self {
        match lint {
            Lint::DivergentBarrier
            | Lint::DivergentWarpSync
            | Lint::DivergentDerivative
            | Lint::NonUniformIndex => Self::Deny,
            // So a new rule fails no job that passed.
            _ => Self::Warn,
        }
    }

    /// As both our JSON and SARIF spell it.
    pub(super) fn severity(self) -> &'static str {
        match self {
            Self::Allow => "none",
            Self::Warn => "warning",
            Self::Deny => "error",
        }
    }
}

/// A name in a comment that is no rule's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnknownRule {
    /// As it is written.
    pub name: String,
    /// Whether it stands where a level should, as `alow` does in `alow(all)`.
    pub is_level: bool,
    /// The finding that the comment is about.
    pub site: Site,
}

/// The levels that the user has asked for, in layers: a project file's, then the flags'.
///
/// ```
/// use wavelens_report::findings::{Level, Levels};
///
/// let (mut project, mut flags) = (Levels::default(), Levels::default());
/// assert!(project.set("divergent-barrier", Level::Warn));
/// assert!(flags.set("warnings", Level::Deny));
/// let levels = project.overridden_by(&flags);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Levels(Vec<BTreeMap<&'static str, Level>>);

impl Levels {
    /// What [`Self::set`] takes: each rule, `warnings` for those that would warn, and `all`.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let rules = Lint::ALL.iter().map(|lint| lint.name());
        rules.chain(["warnings", "all"])
    }

    /// Sets the level of one of those names in the last layer, and says whether it is one. Within a
    /// layer, a rule's own level counts before that of `all`. That of `warnings` applies last, to
    /// whatever would be a warning.
    #[must_use]
    pub fn set(&mut self, name: &str, level: Level) -> bool {
        let Some(name) = Self::names().find(|it| *it == name) else {
            return false;
        };
        let mut layer = self.0.pop().unwrap_or_default();
        layer.insert(name, level);
        self.0.push(layer);
        true
    }

    /// These levels with `later` applied to their result. So its `all` overrides every rule, and
    /// its `warnings` every rule that these leave at, or set to, a warning.
    #[must_use]
    pub fn overridden_by(mut self, later: &Self) -> Self {
        self.0.extend_from_slice(&later.0);
        self
    }

    /// These levels, with `lint` a warning by default.
    pub(super) fn milder(&self, lint: Lint) -> Self {
        Self(vec![BTreeMap::from([(lint.name(), Level::Warn)])]).overridden_by(self)
    }

    /// That of `lint` where no comment sets another.
    pub fn of(&self, lint: Lint) -> Level {
        self.over(lint, Level::default_of(lint))
    }

    fn over(&self, lint: Lint, default: Level) -> Level {
        self.0.iter().fold(default, |earlier, layer| {
            let get = |name| layer.get(name).copied();
            match get(lint.name()).or(get("all")).unwrap_or(earlier) {
                Level::Warn => get("warnings").unwrap_or(Level::Warn),
                level => level,
            }
        })
    }

    /// The level of a finding whose lines have these `directives`, which count before the flags.
    /// Those of a later line count before those of an earlier one.
    pub(super) fn with_comments<'a>(
        &self,
        (lint, exited): (Lint, Exited),
        directives: impl IntoIterator<Item = (&'a Site, &'a [Directive])>,
        unknown: &mut Vec<UnknownRule>,
    ) -> Level {
        let mut level = match lint.graver() {
            Some(_) if exited == Exited::Forbidden => self.over(lint, Level::Deny),
            _ => self.of(lint),
        };
        for (site, directives) in directives {
            let mut own = Self::default();
            for directive in directives {
                if !directive
                    .level
                    .is_some_and(|it| own.set(&directive.name, it))
                {
                    let (name, site) = (directive.name.clone(), site.clone());
                    let is_level = directive.level.is_none();
                    let rule = UnknownRule {
                        name,
                        is_level,
                        site,
                    };
                    if !unknown.contains(&rule) {
                        unknown.push(rule);
                    }
                }
            }
            level = own.over(lint, level);
        }
        level
    }
}

#[test]
fn a_later_layer_overrides_an_earlier_one() {
    let layer = |name, level| {
        let mut levels = Levels::default();
        assert!(levels.set(name, level));
        levels
    };
    let (rule, lint) = ("divergent-barrier", Lint::DivergentBarrier);
    let cases = [
        ((rule, Level::Warn), ("warnings", Level::Deny), Level::Deny),
        ((rule, Level::Deny), ("all", Level::Allow), Level::Allow),
        (("warnings", Level::Deny), (rule, Level::Warn), Level::Warn),
        (
            (rule, Level::Allow),
            ("warnings", Level::Deny),
            Level::Allow,
        ),
    ];
    for (earlier, later, level) in cases {
        let levels = layer(earlier.0, earlier.1).overridden_by(&layer(later.0, later.1));
        assert_eq!(levels.of(lint), level, "{earlier:?}, {later:?}");
    }
}
