//! What a network learns from.

use rand::seq::SliceRandom;

use turaco_core::{Error, Result, Rows, random};

/// Finite rows of features, each with its labels.
#[derive(Clone, Copy, Debug)]
pub struct TrainingData<'a> {
    /// The path that the rows lie on, for messages.
    pub name: &'a str,
    /// What the network reads.
    pub features: &'a Rows,
    /// What it should answer, for each row of features.
    pub labels: &'a Rows,
    /// Rows of features with no labels, which show how far the region reaches. There may be none.
    pub region: &'a Rows,
    /// For each feature, whether it was declared to spread evenly on a logarithmic scale.
    pub logarithmic: &'a [bool],
}

impl TrainingData<'_> {
    pub(super) fn check(&self) -> Result<()> {
        let finite = [self.features, self.labels].iter().all(|rows| rows.values().iter().all(|x| x.is_finite()));
        match (self.labels.is_empty(), finite) {
            (true, _) => Err(self.failure("there are no labels to train on")),
            (_, false) => Err(self.failure("training needs finite inputs and labels")),
            _ => Ok(()),
        }
    }

    /// The features and the labels of some rows.
    pub(super) fn select(&self, rows: &[usize]) -> (Rows, Rows) {
        (self.features.select(rows.iter().copied()), self.labels.select(rows.iter().copied()))
    }

    pub(super) fn failure(&self, problem: &str) -> Error {
        Error::Training(if self.name.is_empty() {
            problem.to_owned()
        } else {
            format!("path {}: {problem}", self.name)
        })
    }
}

/// The indices of `rows` rows in a random order, so that any run of them is a fair sample to hold out.
pub(super) fn shuffled(rows: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut random::generator(seed, "held-out rows"));
    order
}

/// The mean absolute difference in each column.
pub(crate) fn mean_errors(predicted: &Rows, labels: &Rows) -> Vec<f64> {
    let error = |column| predicted.column(column).zip(labels.column(column)).map(|(a, b)| (a - b).abs()).sum::<f64>();
    (0..labels.width()).map(|column| error(column) / labels.len().max(1) as f64).collect()
}
