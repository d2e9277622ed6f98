//! Many outputs as mixtures of a few modes, each of which is a Gaussian process.

use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::graph::NodeId;
use turaco_nn::KernelExpansion;
use turaco_nn::linalg::add_row_product;

use super::gaussian_process::{self, lower_terms};
use super::{Family, Raw};
use crate::corrupt::{finite, require};
use crate::routine::Builder;
use crate::tensors::{TensorReader, TensorWriter};

/// `output[j] = Σ modes[i] * loadings[i][j]`
#[derive(Clone, Debug)]
pub struct Modes {
    /// They read the same list of features.
    pub modes: Vec<KernelExpansion>,
    /// `[mode][output]`
    pub loadings: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    modes: Vec<gaussian_process::Header>,
}

impl Modes {
    fn outputs(&self) -> usize {
        self.loadings.len() / self.modes.len()
    }

    /// From `[row][mode]` to `[row][output]`.
    fn mix(&self, scores: &[f64], outputs: &mut [f64]) {
        outputs.fill(0.0);
        add_row_product(outputs, scores, &self.loadings, self.modes.len());
    }
}

impl Family for Modes {
    type Header = Header;

    fn features(&self) -> usize {
        self.modes.iter().map(Family::features).max().unwrap_or(0)
    }

    fn check(&self, features: usize) -> Result<usize> {
        let fits = !self.loadings.is_empty() && self.loadings.len().is_multiple_of(self.modes.len());
        require!(fits && finite(&self.loadings), "the loadings do not match the modes");
        self.modes.iter().try_for_each(|mode| mode.check(features).map(drop))?;
        Ok(self.outputs())
    }

    fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> Header {
        tensors.array(format!("{prefix}.loadings"), &self.loadings, &[self.modes.len(), self.outputs()]);
        let save = |(index, mode): (usize, &KernelExpansion)| mode.save(&format!("{prefix}.mode.{index}"), tensors);
        Header { modes: self.modes.iter().enumerate().map(save).collect() }
    }

    fn load(Header { modes }: Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        let load = |(index, mode)| KernelExpansion::load(mode, &format!("{prefix}.mode.{index}"), tensors);
        let modes = modes.into_iter().enumerate().map(load).collect::<Result<_>>()?;
        Ok(Self { modes, loadings: tensors.array(&format!("{prefix}.loadings"))? })
    }

    fn describe(&self) -> String {
        let centres: usize = self.modes.iter().flat_map(|mode| &mode.terms).map(|term| term.weights.len()).sum();
        format!("Gaussian processes for {} modes of {} outputs. Centres: {centres}.", self.modes.len(), self.outputs())
    }

    fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
        let features = if self.features() == 0 { features.to_vec() } else { builder.stored("f", features) };
        let (mut scores, mut first) = (Vec::new(), 0);
        for mode in &self.modes {
            scores.push(lower_terms(builder, &mode.terms, &features, (prefix, first), gradient));
            first += mode.terms.len();
        }
        let loadings = builder.table(format!("{prefix}_loadings"), self.loadings.clone());
        let mut mix = |name: String, of: &dyn Fn(&Raw) -> NodeId| {
            let source = builder.fill(&format!("modes{name}"), &scores.iter().map(of).collect::<Vec<_>>());
            let mixed = builder.dense(&format!("mixed{name}"), source, loadings, None);
            builder.elements(mixed)
        };
        let values = mix(String::new(), &|raw| raw.value);
        let sloped = 0..if gradient { features.len() } else { 0 };
        let slopes: Vec<_> = sloped.map(|by| mix(format!("_by{by}"), &|raw| raw.by_feature[by])).collect();
        let raw = |(output, value)| Raw { value, by_feature: slopes.iter().map(|slopes| slopes[output]).collect() };
        values.into_iter().enumerate().map(raw).collect()
    }

    fn values(&self, features: &[f64], outputs: &mut [f64]) {
        let (count, rows) = (self.modes.len(), outputs.len() / self.outputs());
        let (mut scores, mut own) = (vec![0.0; rows * count], vec![0.0; rows]);
        for (index, mode) in self.modes.iter().enumerate() {
            mode.predict(features, &mut own);
            scores.iter_mut().skip(index).step_by(count).zip(&own).for_each(|(score, value)| *score = *value);
        }
        self.mix(&scores, outputs);
    }

    fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.values(features, outputs);
        gradients.fill(0.0);
        let rows = outputs.len() / self.outputs();
        let (width, mut own, mut slopes) = (features.len() / rows.max(1), vec![0.0; rows], vec![0.0; features.len()]);
        for (mode, loadings) in self.modes.iter().zip(self.loadings.chunks(self.outputs())).filter(|_| width > 0) {
            mode.gradient(features, &mut own, &mut slopes);
            for (row, slopes) in gradients.chunks_mut(loadings.len() * width).zip(slopes.chunks(width)) {
                for (gradient, loading) in row.chunks_mut(width).zip(loadings) {
                    gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += loading * slope);
                }
            }
        }
    }
}
