//! A network as a routine: features, body, output scale, and if asked the chain rule through all three.

use turaco_core::graph::Graph;

use super::Network;
use super::family::Family;
use super::routine::{Builder, Routine, Style};

impl Network {
    /// Gives the outputs, and then if asked their derivatives as `[output][input]`. `index` names its tables.
    pub fn lower(&self, index: usize, graph: &Graph, style: Style, gradient: bool) -> Routine {
        let (mut builder, width) = (Builder::new(style), style.inputs.len());
        let features = builder.copy(graph, &self.inputs);
        let raws = self.body.lower(&mut builder, &features, &format!("network{index}"), gradient);
        let slopes = builder.slopes(&features, 0..if gradient { width } else { 0 });
        let (mut outputs, mut gradients) = (Vec::new(), Vec::new());
        for (raw, scale) in raws.iter().zip(&self.outputs) {
            let (y, factor) = scale.lower(&mut builder, raw.value);
            outputs.push(y);
            if gradient {
                let mut sums = vec![builder.number(0.0); width];
                for slope in &slopes {
                    let part = builder.multiply(raw.by_feature[slope.root], slope.node);
                    sums[slope.column] = builder.add(sums[slope.column], part);
                }
                for sum in sums {
                    gradients.push(if builder.graph.constant(sum) == Some(0.0) {
                        sum
                    } else {
                        builder.multiply(factor, sum)
                    });
                }
            }
        }
        builder.finish(&[outputs, gradients].concat())
    }
}
