//! What is said of a row that is not answered.

use serde::{Deserialize, Serialize};
use turaco_core::graph::NodeId;

/// Why the surrogate does not vouch for a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    /// An input is NaN or out of its range, the row breaks the program's constraint, or it has no finite value.
    OutsideDomain = 1,
    /// The row's path got no labels.
    UntrainedPath = 2,
    /// A stand-in does not meet its tolerance here, as beside a jump or a pole.
    Unresolved = 3,
    /// The row is inside the ranges, but far from every label or recorded row.
    NoData = 4,
    /// The simulator is expected to fail here.
    SimulatorFails = 5,
}

/// A part of the domain that the labels say nothing of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    /// A truth value of the model's graph, which holds in that part.
    pub condition: NodeId,
    /// What its rows get.
    pub flag: Flag,
}

impl Flag {
    /// In the order of their codes, which start at 1.
    pub const ALL: [Self; 5] =
        [Self::OutsideDomain, Self::UntrainedPath, Self::Unresolved, Self::NoData, Self::SimulatorFails];

    /// Whether a [`Guard`] gives it. The surrogate then has a guess, for which it does not vouch.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::NoData | Self::SimulatorFails)
    }

    /// As `predict` prints it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutsideDomain => "outside-domain",
            Self::UntrainedPath => "untrained-path",
            Self::Unresolved => "unresolved",
            Self::NoData => "no-data",
            Self::SimulatorFails => "simulator-fails",
        }
    }

    /// As a sentence says it of a row.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::OutsideDomain => "outside the domain",
            Self::UntrainedPath => "on an untrained path",
            Self::Unresolved => "unresolved",
            Self::NoData => "far from the data",
            Self::SimulatorFails => "where the simulator fails",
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
