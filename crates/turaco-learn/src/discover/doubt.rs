//! How many rows a border puts on the wrong side, and what that costs.

use turaco_core::Rows;
use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_nn::classifier::normal_level;
use turaco_nn::neighbours::nearest;

use super::expert::{Care, thinned};
use super::split::{Scene, Split};
use crate::gp::Observations;
use crate::learner::{average, quantile};

impl Split {
    /// For every output, given that of its own.
    fn jumps(&self, scene: &Scene, labels: &Observations, jump: f64) -> Vec<f64> {
        let (values, data) = (self.border.surface.values(&labels.inputs), &scene.task.labels.planned[scene.planned]);
        let mut near: Vec<usize> = (0..labels.len()).collect();
        near.arrange_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()));
        let [below, above] = [false, true].map(|side| {
            let own = near.iter().copied().filter(|&label| (values[label] > 0.0) == side);
            own.take((labels.len() / 16).clamp(2, 16)).collect::<Vec<_>>()
        });
        // The other outputs are taken to jump as much, for their size, as they differ between neighbours across it.
        let [from, among] =
            [&below, &above].map(|side| scene.task.cube.places(&labels.inputs.select(side.iter().copied())));
        let pairs: Vec<(usize, usize)> = below
            .iter()
            .zip(nearest(&from, &among, 1))
            .filter_map(|(&label, found)| Some((label, above[found.first()?.0])))
            .collect();
        let change = |output: usize| {
            let value = |label: usize| data.outputs.row(labels.origins[label].1)[output];
            average(pairs.iter().map(|&(a, b)| (value(a) - value(b)).abs()).filter(|change| change.is_finite()))
        };
        let own = change(self.border.output).filter(|&own| own > 0.0);
        let share = own.map_or(1.0, |own| (jump / own).min(1.0));
        (0..data.outputs.width())
            .map(|output| if output == self.border.output { jump } else { share * change(output).unwrap_or(0.0) })
            .collect()
    }

    /// Works out its doubt from rows of the cell that it cuts, which hold the share `mass` of the distribution.
    pub(super) fn survey(&mut self, scene: &Scene, labels: &Observations, population: &Rows, mass: f64) {
        let (values, store) = (self.border.surface.values(population), &scene.task.labels);
        // Few rows fall where the side is in doubt, so a wider band stands in for that one.
        let band = quantile(values.iter().map(|value| value.abs()), 0.01);
        let is_stray = |(origin, side): (&(usize, usize), bool)| {
            self.border.members.get(&origin.1).is_some_and(|&own| own != side)
        };
        let strays =
            labels.origins.iter().zip(self.border.surface.sides(&labels.inputs)).filter(|&pair| is_stray(pair)).count();
        let (widening, cube) = ((1.0 + strays as f64).sqrt(), &scene.task.cube);
        // Off the border the polynomial is also unsure in ways that move no border, so it is asked on it.
        let mut near = population
            .select(thinned(&(0..values.len()).filter(|&row| values[row].abs() <= 2.0 * band).collect::<Vec<_>>(), 96));
        let (places, is_positive) = (cube.places(&near), self.border.surface.sides(&near));
        let mut among = population.clone();
        among.append(&labels.inputs);
        let (among, sides) = (cube.places(&among), self.border.surface.sides(&among));
        let (mut starts, mut ends) = (Rows::new(near.width()), Rows::new(near.width()));
        for side in [false, true] {
            let own = places.select((0..near.len()).filter(|&row| is_positive[row] == side));
            let others = among.select((0..among.len()).filter(|&row| sides[row] != side));
            for (place, found) in own.iter().zip(nearest(&own, &others, 1)).filter(|pair| !pair.1.is_empty()) {
                let (own, other) = if side { (&mut ends, &mut starts) } else { (&mut starts, &mut ends) };
                own.push(place);
                other.push(others.row(found[0].0));
            }
        }
        if !starts.is_empty() {
            near = self.border.surface.crossings(cube, starts, ends, |_| &self.border.surface.classifier.weights);
        }
        let deviations: Vec<f64> =
            self.border.surface.deviations(&near).into_iter().map(|own| widening * own).collect();
        let usual = average(deviations.iter().copied()).unwrap_or(0.0);
        let wrong = values.iter().map(|value| normal_level(-value.abs() / usual.max(band)) * (usual / band).min(1.0));
        let share = average(wrong).filter(|share| share.is_finite()).unwrap_or(0.0);

        let mut both = labels.clone();
        near.iter().for_each(|row| both.push(row, f64::NAN, (scene.planned, usize::MAX)));
        let [negative, positive] = self.opinions(scene, &both, &(0..labels.len()).collect::<Vec<_>>(), Care::None);
        let pairs = negative
            .forecasts
            .iter()
            .zip(&positive.forecasts)
            .skip(labels.len())
            .map(|(a, b)| (a.centre(), b.centre()));
        let (low, high) = extent(labels.values.iter().copied());
        let gap = |(a, b): (f64, f64)| (a - b).abs().min(high - low);
        self.border.doubt.jumps = self.jumps(scene, labels, quantile(pairs.clone().map(gap), 0.9).max(0.0));
        let own = average(pairs.map(|(a, b)| {
            gap((a, b)) * 0.5 * (store.weight(self.border.output, a) + store.weight(self.border.output, b))
        }));
        let size = |output: usize| if output == self.border.output { own.unwrap_or(0.0) } else { self.border.doubt.jumps[output] } / store.units[output];
        self.border.doubt.error = mass * share * average((0..store.units.len()).map(size)).unwrap_or(0.0);
        self.border.doubt.width = quantile(deviations.into_iter(), 0.7).max(f64::MIN_POSITIVE);
    }
}
