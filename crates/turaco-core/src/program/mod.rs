//! A program in graph form: its inputs, outputs and branches.

mod cost;
mod distribution;
mod domain;
mod path;
mod range;
mod route;
mod run;
pub mod signature;
mod trace;

pub use distribution::Distribution;
pub use path::{Path, Reach};
pub use route::Paths;
pub use run::Evaluation;
use serde::{Deserialize, Serialize};
pub use trace::{Decisions, Trace};

use crate::graph::{Graph, NodeId};
use crate::{Source, Span};

/// One column of the input row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Such as `x`, `v[0]` or `m[1][0]`.
    pub name: String,
    pub distribution: Distribution,
}

/// One column of the output row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub node: NodeId,
}

/// A branch in the unrolled program. It adds a letter to the path of each input that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub condition: NodeId,
    /// Made of `Logic`, `Not` and `Truth` over the conditions of earlier sites, so the path so far settles it.
    pub reached: NodeId,
    pub span: Span,
}

/// Settings of the analysis that came with the program, in the authors' side file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presets {
    pub beta: Option<f64>,
    pub illegal_paths: Vec<Path>,
    pub frequencies: Vec<(Path, f64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub source: Source,
    pub graph: Graph,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// In the order in which a run meets them.
    pub sites: Vec<Site>,
    /// A truth value that inputs must satisfy besides lying in their ranges.
    pub constraint: Option<NodeId>,
    pub presets: Presets,
    /// For a function that was imported from a shader.
    pub signature: Option<signature::Signature>,
}

impl Program {
    /// The columns of a labelled table: the inputs, then the outputs.
    pub fn column_names(&self) -> Vec<String> {
        [self.input_names(), self.output_names()].concat()
    }

    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(|input| input.name.clone()).collect()
    }

    pub fn output_names(&self) -> Vec<String> {
        self.outputs.iter().map(|output| output.name.clone()).collect()
    }

    pub fn output_nodes(&self) -> Vec<NodeId> {
        self.outputs.iter().map(|output| output.node).collect()
    }

    /// A row as `x=0.5 v[0]=1`, for messages.
    pub fn describe_row(&self, row: &[f64]) -> String {
        let pairs = self.inputs.iter().zip(row).map(|(input, value)| format!("{}={value:?}", input.name));
        pairs.collect::<Vec<_>>().join(" ")
    }
}
