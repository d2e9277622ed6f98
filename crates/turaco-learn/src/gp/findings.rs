//! What a fitted process shows of its function's shape, in plain words.

use turaco_model::Link;

use super::effects::Effects;
use super::explorer::Explorer;
use super::regression::Regression;
use crate::constants::{CLEAR_EFFECT, MOST_TELLING_ERROR};
use crate::learner::average;

/// Each is what follows the output's name in a sentence. `error` is in deviations of the output.
pub(super) fn findings(regression: &Regression, explorer: &Explorer, error: f64) -> Vec<String> {
    let (hypothesis, cube) = (&regression.hypothesis, &explorer.cube);
    if hypothesis.reads_program {
        return vec!["is learnt as a correction to the program's own values".to_owned()];
    }
    let Some(structure) = hypothesis.structure.as_ref().filter(|_| error < MOST_TELLING_ERROR) else {
        return Vec::new();
    };
    let raw = |rows: &_| regression.raw(rows);
    let effects = Effects::of(&raw, cube, &explorer.sample, &structure.logarithmic);
    let name = |input: usize| format!("`{}`", cube.inputs[input].name);
    let list = |inputs: &[usize]| inputs.iter().map(|&input| name(input)).collect::<Vec<_>>().join(", ");
    let least = effects.totals.iter().copied().fold(0.0, f64::max) * error.clamp(CLEAR_EFFECT, 0.02);
    let (active, idle): (Vec<usize>, Vec<usize>) =
        (0..cube.inputs.len()).filter(|&input| cube.varies(input)).partition(|&input| effects.totals[input] > least);
    let (is_logarithm, mut found) = (matches!(regression.output.link, Link::Exp | Link::NegativeExp), Vec::new());
    found.extend((!idle.is_empty()).then(|| format!("does not depend on {}, as far as the labels show", list(&idle))));

    let exponent = |&input: &usize| {
        let own = effects.elasticities[input].iter().map(|elasticity| elasticity * regression.output.scale);
        let mean = average(own.clone())?;
        (average(own.map(|each| (each - mean).abs()))? < 0.01 * mean.abs()).then_some((input, mean))
    };
    let powers: Vec<(usize, f64)> = active.iter().filter(|_| is_logarithm).filter_map(exponent).collect();
    if !powers.is_empty() {
        let factors =
            powers.iter().map(|&(input, power)| format!("{}^{}", name(input), (100.0 * power).round() / 100.0));
        found.push(format!("is proportional to {}", factors.collect::<Vec<_>>().join(" * ")));
    }
    let groups = effects.groups(least);
    if groups.len() > 1 && powers.len() < active.len() && (is_logarithm || regression.output.link == Link::Identity) {
        let (kind, sign) = if is_logarithm { ("product", " * ") } else { ("sum", " + ") };
        let parts: Vec<String> = groups.iter().map(|group| format!("f({})", list(group))).collect();
        found.push(format!("is a {kind} of separate functions: {}", parts.join(sign)));
    }
    let is_power = |input: usize| powers.iter().any(|power| power.0 == input);
    let products = structure.parts.iter().flat_map(|part| &part.smooth);
    for product in products.filter(|product| product.len() > 1 && !is_power(product[0].0)) {
        let factor = |&(input, power): &(usize, f64)| {
            if power == 1.0 { name(input) } else { format!("{}^{power}", name(input)) }
        };
        found.push(format!("depends on the product {}", product.iter().map(factor).collect::<Vec<_>>().join(" * ")));
    }
    let is_new = |&input: &usize| structure.logarithmic[input] && !cube.inputs[input].distribution.is_logarithmic();
    let axes: Vec<String> = active.iter().copied().filter(is_new).filter(|&at| !is_power(at)).map(name).collect();
    found.extend((is_logarithm && powers.len() < active.len()).then(|| "is learnt best as its logarithm".to_owned()));
    found.extend((!axes.is_empty()).then(|| format!("is smoothest with logarithmic axes for {}", axes.join(", "))));
    found
}
