//! What is said of a row that is not answered.

use serde::Serialize;

/// Why the surrogate does not vouch for a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    /// An input is NaN or out of its range, the row breaks the program's constraint, or it has no finite value.
    OutsideDomain = 1,
    /// The row's path got no labels.
    UntrainedPath = 2,
    /// A stand-in does not meet its tolerance here, as beside a jump or a pole.
    Unresolved = 3,
}

impl Flag {
    /// As `predict` prints it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutsideDomain => "outside-domain",
            Self::UntrainedPath => "untrained-path",
            Self::Unresolved => "unresolved",
        }
    }

    /// As a sentence says it of a row.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::OutsideDomain => "outside the domain",
            Self::UntrainedPath => "on an untrained path",
            Self::Unresolved => "unresolved",
        }
    }
}

/// The flags of rows that are inside the ranges.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    /// For a row that no network takes.
    pub untrained: Flag,
    /// For a row to which its network gives no value.
    pub unanswered: Flag,
}

impl Gaps {
    pub(crate) fn new(has_guarantee: bool) -> Self {
        if has_guarantee {
            Self { untrained: Flag::Unresolved, unanswered: Flag::Unresolved }
        } else {
            Self { untrained: Flag::UntrainedPath, unanswered: Flag::OutsideDomain }
        }
    }
}
