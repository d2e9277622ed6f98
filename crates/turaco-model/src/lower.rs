//! A network as a routine: features, body, output scale, and if asked the chain rule through all three.

use turaco_core::graph::{Comparison, Graph, NodeId};

use super::family::{Family, Raw};
use super::routine::{ArrayId, Builder, Routine, Style};
use super::slopes::Slope;
use super::{Network, OutputScale};

/// With this many outputs, their formulas are written once, in a loop. Compilers and runtimes are slow on long code.
const MANY_OUTPUTS: usize = 16;

impl Network {
    /// Gives the outputs, and then if asked their derivatives as `[output][input]`. `index` names its tables.
    pub fn lower(&self, index: usize, graph: &Graph, style: Style, gradient: bool) -> Routine {
        let (mut builder, width) = (Builder::new(style), if gradient { style.inputs.len() } else { 0 });
        let features = builder.copy(graph, &self.inputs);
        let raws = self.body.lower(&mut builder, &features, &format!("network{index}"), gradient);
        let slopes = builder.slopes(&features, 0..width);
        let is_looped = raws.len() >= MANY_OUTPUTS && !style.target.is_shader();
        let looped = is_looped.then(|| self.in_loops(&mut builder, &format!("scale{index}"), &raws, (&slopes, width)));
        let results = looped.flatten().unwrap_or_else(|| self.one_by_one(&mut builder, &raws, (&slopes, width)));
        builder.finish(&results)
    }

    fn one_by_one(&self, builder: &mut Builder, raws: &[Raw], (slopes, width): (&[Slope], usize)) -> Vec<NodeId> {
        let (mut outputs, mut gradients) = (Vec::new(), Vec::new());
        for (raw, scale) in raws.iter().zip(&self.outputs) {
            let (y, factor) = scale.lower(builder, raw.value);
            outputs.push(y);
            gradients.extend(chain(builder, factor, &raw.by_feature, (slopes, width)));
        }
        [outputs, gradients].concat()
    }

    /// Nothing unless the raw outputs, and their derivatives by each feature, lie in arrays already.
    fn in_loops(
        &self,
        builder: &mut Builder,
        prefix: &str,
        raws: &[Raw],
        (slopes, width): (&[Slope], usize),
    ) -> Option<Vec<NodeId>> {
        let mut array =
            |part: &dyn Fn(&Raw) -> NodeId| builder.dense_result(&raws.iter().map(part).collect::<Vec<_>>());
        let (values, features) = (array(&|raw| raw.value)?, if slopes.is_empty() { 0 } else { self.inputs.len() });
        let by_feature: Vec<ArrayId> =
            (0..features).map(|by| array(&|raw| raw.by_feature[by])).collect::<Option<_>>()?;
        let mut slopes = slopes.to_vec();
        if !slopes.is_empty() {
            let stored = builder.stored("slopes", &slopes.iter().map(|slope| slope.node).collect::<Vec<_>>());
            slopes.iter_mut().zip(stored).for_each(|(slope, node)| slope.node = node);
        }
        let raw = builder.by_unit(values, 0);
        let by_feature: Vec<NodeId> = by_feature.into_iter().map(|array| builder.by_unit(array, 0)).collect();
        let (y, factor) = self.scale_units(builder, prefix, raw);
        let gradients = chain(builder, factor, &by_feature, (&slopes, width)).into_iter().enumerate();
        let named = gradients.map(|(input, slope)| (format!("scaled_by{input}"), slope));
        let named: Vec<_> = [("scaled".to_owned(), y)].into_iter().chain(named).collect();
        let columns: Vec<_> =
            builder.map(raws.len(), &named).into_iter().map(|array| builder.elements(array)).collect();
        let gradients = (0..raws.len()).flat_map(|output| columns[1..].iter().map(move |column| column[output]));
        Some(columns[0].iter().copied().chain(gradients).collect())
    }

    /// [`OutputScale::lower`] with each output as a unit of a loop.
    fn scale_units(&self, builder: &mut Builder, prefix: &str, raw: NodeId) -> (NodeId, NodeId) {
        let mut links: Vec<_> = self.outputs.iter().map(|output| output.link).collect();
        links.sort_unstable_by_key(|&link| link as u8);
        links.dedup();
        let mut table = |name: &str, part: fn(&OutputScale) -> f64| {
            builder.per_unit(format!("{prefix}_{name}"), self.outputs.iter().map(part).collect())
        };
        let (offset, scale) = (table("offsets", |output| output.offset), table("scales", |output| output.scale));
        let own_link = table("links", |output| f64::from(output.link as u8));
        let scaled = builder.multiply(scale, raw);
        let u = builder.add(offset, scaled);
        let (mut y, mut slope) = OutputScale::linked(links[0]).lower(builder, u);
        for &link in &links[1..] {
            let (other, other_slope) = OutputScale::linked(link).lower(builder, u);
            let is_own = (own_link, Comparison::Equal, builder.number(f64::from(link as u8)));
            (y, slope) = (builder.choose(is_own, other, y), builder.choose(is_own, other_slope, slope));
        }
        let bounds: Vec<_> = self.outputs.iter().map(|output| output.bounds).collect();
        let (bounded, slope, zero) =
            (builder.clamp_units(prefix, y, &bounds), builder.multiply(scale, slope), builder.number(0.0));
        (bounded, if bounded == y { slope } else { builder.choose((bounded, Comparison::Equal, y), slope, zero) })
    }
}

/// An output's derivative by each of `width` inputs, from its own by its raw output, and that one's by each feature.
fn chain(
    builder: &mut Builder,
    factor: NodeId,
    by_feature: &[NodeId],
    (slopes, width): (&[Slope], usize),
) -> Vec<NodeId> {
    let mut sums = vec![builder.number(0.0); width];
    for slope in slopes {
        let part = builder.multiply(by_feature[slope.root], slope.node);
        sums[slope.column] = builder.add(sums[slope.column], part);
    }
    let scaled =
        |sum: NodeId| if builder.graph.constant(sum) == Some(0.0) { sum } else { builder.multiply(factor, sum) };
    sums.into_iter().map(scaled).collect()
}
