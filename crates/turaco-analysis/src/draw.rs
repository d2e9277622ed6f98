//! Rows that follow a stratum's distribution, or the whole program's.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::census::Sighting;
use super::cover::Cover;
use super::points::Design;
use super::rejection::Rejection;
use super::search;
use super::survey::Population;
use super::workload::{Group, Member};
use super::{Analysis, Plan, Workload, apportion};
use turaco_core::program::{Path, Reach};
use turaco_core::{Error, Problem, Result, Rows, random};

/// A set of paths is drawn from as a whole unless that would take this many rows, and drawing from each path in turn
/// would take fewer: about the second number for each.
const COSTLY_ROWS: f64 = 50_000.0;
const ROWS_PER_PATH: f64 = 2_000.0;

impl Analysis {
    /// `count` rows from the distribution of the inputs that a stratum serves. Rows of a workload are distinct and
    /// chosen at random under either design, so there may be fewer.
    pub fn draw(
        &self,
        program: &Problem,
        plan: &Plan,
        stratum: usize,
        count: usize,
        design: Design,
        seed: u64,
    ) -> Result<Rows> {
        program.check_width(self.inputs.len())?;
        let reach = reach_of(plan, stratum)?;
        if let Some(workload) = self.workload() {
            return Ok(workload.rows_of(&draw_members(workload, plan, stratum, count, seed)?));
        }
        let seed = random::derive(seed, &format!("draw {reach}"));
        if let (Reach::Path(path), Population::Declared { cover, .. }) = (reach, &self.population)
            && let Some(seen) = self.population.sighting(path)
        {
            return Ok(self.draw_path(seen, cover, count, design, seed));
        }
        self.draw_where(&|path| plan.stratum_of(path) == Some(stratum), count, design, seed)
    }

    /// As [`Self::draw`] for a workload, but gives each row's place among those that it was built from.
    pub fn draw_indices(&self, plan: &Plan, stratum: usize, count: usize, seed: u64) -> Result<Vec<usize>> {
        let workload = self.workload().ok_or_else(|| Error::options("only a workload has numbered rows"))?;
        Ok(draw_members(workload, plan, stratum, count, seed)?.iter().map(|member| member.number).collect())
    }

    /// `count` fresh rows in which paths have their frequencies. From a workload they are held-out rows.
    pub fn test_rows(&self, program: &Problem, count: usize, seed: u64) -> Result<Rows> {
        program.check_width(self.inputs.len())?;
        let seed = random::derive(seed, "test rows");
        if let Some(workload) = self.workload() {
            let mut generator = random::generator(seed, "workload");
            let weight = |group: &Group| match group.path.as_ref() {
                Some(path) if self.is_weighted_by_hand => self.path(path).map_or(0.0, |info| info.frequency),
                None if self.is_weighted_by_hand => 0.0,
                Some(path) if self.excluded.contains(path) => 0.0,
                _ => group.count as f64,
            };
            let mut members = workload.test_members(weight, count, &mut generator);
            members.shuffle(&mut generator);
            return Ok(workload.rows_of(&members));
        }
        if self.is_weighted_by_hand {
            let seen =
                self.paths.iter().filter_map(|info| Some((self.population.sighting(&info.path)?, info.frequency)));
            return self.draw_mixture(&seen.collect::<Vec<_>>(), count, Design::Random, seed);
        }
        self.draw_where(&|path| !self.excluded.contains(path), count, Design::Random, seed)
    }

    /// The most rows that each stratum can give.
    pub(super) fn available_rows(&self, plan: &Plan) -> Vec<usize> {
        let Some(workload) = self.workload() else { return vec![usize::MAX; plan.strata.len()] };
        let mut available = vec![0; plan.strata.len()];
        for group in &workload.groups {
            if let Some(stratum) = stratum_of(plan, group) {
                available[stratum] += group.available();
            }
        }
        available
    }

    /// From the declared distributions, given that the path is a wanted one.
    fn draw_where(
        &self,
        wanted: &(dyn Fn(&Path) -> bool + Sync),
        count: usize,
        design: Design,
        seed: u64,
    ) -> Result<Rows> {
        let Population::Declared { cover, sightings } = &self.population else {
            return Ok(Rows::new(self.inputs.len()));
        };
        let parts: Vec<(&Sighting, f64)> =
            sightings.iter().filter(|seen| wanted(&seen.path)).map(|seen| (seen, seen.probability)).collect();
        let probability: f64 = parts.iter().map(|(_, probability)| probability).sum();
        let tries = count as f64 * cover.mass() / probability;
        match parts[..] {
            [] => Err(Error::options("the plan was made for another analysis")),
            [(only, _)] if self.unseen == 0.0 || tries > COSTLY_ROWS => {
                Ok(self.draw_path(only, cover, count, design, seed))
            }
            _ if tries > COSTLY_ROWS.max(8.0 * count as f64) + ROWS_PER_PATH * parts.len().min(count) as f64 => {
                self.draw_mixture(&parts, count, design, seed)
            }
            _ => {
                let (routing, inputs, witness) = (&self.routing, &self.inputs[..], &parts[0].0.witness[..]);
                Ok(Rejection { routing, inputs, cover, wanted, probability, witness }.draw(count, design, seed))
            }
        }
    }

    fn draw_path(&self, seen: &Sighting, everything: &Cover, count: usize, design: Design, seed: u64) -> Rows {
        let (routing, inputs, probability) = (&self.routing, &self.inputs[..], seen.probability);
        let enclosure =
            seen.cover.is_none().then(|| search::enclose(routing, &seen.path, probability, count)).flatten();
        let enclosure = enclosure.filter(|enclosure| enclosure.mass() < everything.mass());
        let cover = seen.cover.as_deref().or(enclosure.as_ref()).unwrap_or(everything);
        let wanted = &|path: &Path| *path == seen.path;
        Rejection { routing, inputs, cover, wanted, probability, witness: &seen.witness }.draw(count, design, seed)
    }

    /// From each path in step with its weight, in random order.
    fn draw_mixture(&self, parts: &[(&Sighting, f64)], count: usize, design: Design, seed: u64) -> Result<Rows> {
        let mut generator = random::generator(seed, "mixture");
        let weights: Vec<f64> = parts.iter().map(|&(_, weight)| weight).collect();
        let counts = apportion::at_random(&weights, count, &mut generator);
        let Population::Declared { cover, .. } = &self.population else { return Ok(Rows::new(self.inputs.len())) };
        let draw = |(&(seen, _), count): (&(&Sighting, f64), usize)| {
            self.draw_path(seen, cover, count, design, random::derive(seed, seen.path.as_str()))
        };
        let mut rows = Rows::new(self.inputs.len());
        let blocks: Vec<Rows> = parts.par_iter().zip(counts).filter(|&(_, count)| count > 0).map(draw).collect();
        blocks.iter().for_each(|block| rows.append(block));
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.shuffle(&mut generator);
        Ok(rows.select(order))
    }
}

fn reach_of(plan: &Plan, stratum: usize) -> Result<&Reach> {
    let missing = || Error::options(format!("the plan has no stratum {stratum}"));
    plan.strata.get(stratum).map(|stratum| &stratum.reach).ok_or_else(missing)
}

fn stratum_of(plan: &Plan, group: &Group) -> Option<usize> {
    group.path.as_ref().map_or(plan.pool(), |path| plan.stratum_of(path))
}

fn draw_members(workload: &Workload, plan: &Plan, stratum: usize, count: usize, seed: u64) -> Result<Vec<Member>> {
    let mut generator = random::generator(seed, &format!("draw {}", reach_of(plan, stratum)?));
    let wanted = |group: &Group| stratum_of(plan, group) == Some(stratum);
    Ok(workload.draw(wanted, count, plan.strata[stratum].samples, &mut generator))
}
