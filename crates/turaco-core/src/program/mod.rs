//! What is to be learnt, and what a program tells of it in graph form: its inputs, outputs and branches.

mod bounds;
mod c_signature;
mod cost;
mod distribution;
mod domain;
mod path;
mod precision;
mod range;
mod route;
mod run;
#[allow(missing_docs, reason = "not in the public API")]
pub mod signature;
mod trace;
mod words;

pub use bounds::Bounds;
pub use c_signature::{CParameter, CPassing, CScalar, CSignature, CType};
pub use distribution::Distribution;
pub use path::{Path, Reach};
pub use route::Paths;
pub use run::Evaluation;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
pub use trace::{Decisions, Trace};
pub use words::{UNSEEN_WORD, words_of};

use crate::graph::{Graph, NodeId};
use crate::limits::VECTOR_WIDTH;
use crate::names::quote;
use crate::{Error, Result, Source, Span};

/// One column of the input row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Such as `x`, `v[0]` or `m[1][0]`.
    pub name: String,
    /// How it is drawn.
    pub distribution: Distribution,
    /// For a choice between words, such as `water` and `ethanol`. A row holds its word's index here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,
}

impl Input {
    /// An input that is a number.
    pub fn new(name: &str, distribution: Distribution) -> Self {
        Self { name: name.to_owned(), distribution, words: Vec::new() }
    }
}

/// One column of the output row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Its column's name in a table.
    pub name: String,
    /// The program's formula for it. A problem has one for every output, or for none.
    pub node: Option<NodeId>,
    /// What a learnt model's predictions and intervals keep within.
    #[serde(default, skip_serializing_if = "Bounds::is_open")]
    pub bounds: Bounds,
}

/// A branch in the unrolled program. It adds a letter to the path of each input that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// A truth value of the graph.
    pub condition: NodeId,
    /// Made of `Logic`, `Not` and `Truth` over the conditions of earlier sites, so the path so far settles it.
    pub reached: NodeId,
    /// Where the source has it.
    pub span: Span,
}

/// Settings of the analysis that came with the program, in the authors' side file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presets {
    /// The scale at which complexities are measured.
    pub beta: Option<f64>,
    /// Paths that count as outside the domain.
    pub illegal_paths: Vec<Path>,
    /// Weights in place of the paths' own frequencies.
    pub frequencies: Vec<(Path, f64)>,
}

/// A function to be learnt, in three parts:
///
/// - the *domain*: `inputs`, the names of `outputs`, and `constraint`;
/// - the *partition*: `sites`, the branch conditions that cut the domain into paths;
/// - the *prior*: the outputs' formulas, whose shape guides a learner.
///
/// A program gives all three. A [black box](Self::black_box) gives only the first, and so has one path.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// The problem's name and, for a program that was just read, its text.
    pub source: Source,
    /// Holds every node that the other fields name.
    pub graph: Graph,
    /// The columns of an input row.
    pub inputs: Vec<Input>,
    /// The columns of an output row.
    pub outputs: Vec<Output>,
    /// In the order in which a run meets them.
    pub sites: Vec<Site>,
    /// A truth value that inputs must satisfy besides lying in their ranges.
    pub constraint: Option<NodeId>,
    /// The nodes that the source computes in f32, in rising order. Turaco computes all in f64.
    pub single: Vec<NodeId>,
    /// What the side file sets.
    pub presets: Presets,
    /// For a function that was imported from a shader.
    pub signature: Option<signature::Signature>,
    /// For a function of a C file or a shared library.
    pub c_signature: Option<CSignature>,
    /// Headings that tables may have, each with the name of the input or output that it stands for.
    pub aliases: Vec<(String, String)>,
}

/// A [`Problem`] that a front end read, which therefore has a prior.
pub type Program = Problem;

impl Problem {
    /// A function known only by the names of its inputs and outputs. The inputs have no ranges until
    /// [`set_domain`](Self::set_domain) or [`set_range`](Self::set_range) gives them. With no outputs, a simulator's
    /// first answer names them.
    pub fn black_box(name: &str, inputs: &[impl AsRef<str>], outputs: &[impl AsRef<str>]) -> Result<Self> {
        let input = |name: &str| Input::new(name, Distribution::Unknown);
        let output = |name: &str| Output { name: name.to_owned(), node: None, bounds: Bounds::default() };
        let problem = Self {
            source: Source::new(name, ""),
            inputs: inputs.iter().map(AsRef::as_ref).map(input).collect(),
            outputs: outputs.iter().map(AsRef::as_ref).map(output).collect(),
            ..Self::default()
        };
        for (count, side) in [(inputs.len(), "inputs"), (outputs.len().max(1), "outputs")] {
            if !(1..=VECTOR_WIDTH).contains(&count) {
                return Err(Error::options(format!("a function needs from 1 to {VECTOR_WIDTH} {side}, not {count}")));
            }
        }
        let mut seen = FxHashSet::default();
        match problem.column_names().iter().find(|name| name.trim().is_empty() || !seen.insert(name.trim())) {
            Some(name) => {
                Err(Error::options(format!("each input and output needs a name of its own, unlike {}", quote(name))))
            }
            None => Ok(problem),
        }
    }

    /// A black box with the same inputs, and these outputs.
    pub fn with_outputs(&self, outputs: &[impl AsRef<str>]) -> Result<Self> {
        Ok(Self { outputs: Self::black_box("", &self.input_names(), outputs)?.outputs, ..self.clone() })
    }

    /// Whether there are formulas for the outputs.
    pub fn has_prior(&self) -> bool {
        self.outputs.iter().any(|output| output.node.is_some())
    }

    /// Whether the formulas can give labels: there are some, and none depends on an `unknown`.
    pub fn has_values(&self) -> bool {
        self.has_prior() && self.graph.find_unknown(&self.output_nodes()).is_none()
    }

    /// The columns of a labelled table: the inputs, then the outputs.
    pub fn column_names(&self) -> Vec<String> {
        [self.input_names(), self.output_names()].concat()
    }

    /// The inputs' names, in the order of a row.
    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(|input| input.name.clone()).collect()
    }

    /// The outputs' names, in the order of a row.
    pub fn output_names(&self) -> Vec<String> {
        self.outputs.iter().map(|output| output.name.clone()).collect()
    }

    /// The prior: a node for each output, or none at all for a black box.
    pub fn output_nodes(&self) -> Vec<NodeId> {
        self.outputs.iter().filter_map(|output| output.node).collect()
    }

    /// A row as `x=0.5 v[0]=1`, for messages.
    pub fn describe_row(&self, row: &[f64]) -> String {
        let pair = |(input, &value): (&Input, &f64)| match input.word(value) {
            Some(word) => format!("{}={word}", input.name),
            None => format!("{}={value:?}", input.name),
        };
        self.inputs.iter().zip(row).map(pair).collect::<Vec<_>>().join(" ")
    }
}
