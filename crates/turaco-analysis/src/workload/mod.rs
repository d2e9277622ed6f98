//! Recorded inputs in place of declared distributions.

mod builder;
mod margin;
#[cfg(test)]
mod tests;

pub use builder::WorkloadBuilder;
use rand::RngExt;

use super::apportion::at_random;
use super::interval::Interval;
use turaco_core::program::{Distribution, Input, Path};
use turaco_core::random::Generator;
use turaco_core::{Error, Monitor, Problem, Result, Rows};

/// A distinct row that was kept.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    slot: usize,
    /// Its place among all the rows given.
    pub number: usize,
    /// How many recorded rows it stands for.
    weight: f64,
}

/// The rows of one path.
#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    /// Nothing for the one group that takes all paths past the most that are told apart.
    pub path: Option<Path>,
    /// This and the extent are over all of the path's rows, kept or not.
    pub count: usize,
    pub extent: Vec<Interval>,
    training: Vec<Member>,
    test: Vec<Member>,
    /// Whether it has too few distinct rows to hold some out by itself.
    is_small: bool,
}

impl Group {
    /// The distinct rows that were kept.
    pub fn available(&self) -> usize {
        self.training.len() + self.test.len()
    }
}

/// The exact counts and ranges of recorded rows by path, with a sample of each path's rows.
#[derive(Clone, Debug)]
pub struct Workload {
    pub(super) groups: Vec<Group>,
    rows: Rows,
    given: usize,
    sites: usize,
}

impl Workload {
    /// As [`WorkloadBuilder`] with one block. A fifth of each path's distinct rows are held out for testing.
    pub fn from_rows(program: &Problem, rows: &Rows, seed: u64) -> Result<Self> {
        let mut builder = WorkloadBuilder::new(program, seed);
        builder.push(rows)?;
        builder.finish()
    }

    /// Streams a CSV or Parquet table whose columns name the inputs.
    pub fn read(path: &std::path::Path, program: &Problem, seed: u64, monitor: &dyn Monitor) -> Result<Self> {
        let mut builder = WorkloadBuilder::new(program, seed);
        turaco_table::scan(path, program, monitor, |rows| builder.push(rows))?;
        builder.finish()
    }

    /// For the inputs of a labelled table: every row is offered for training, repeated ones too.
    pub fn from_table(program: &Problem, inputs: &Rows) -> Result<Self> {
        let mut builder = WorkloadBuilder::for_table(program);
        builder.push(inputs)?;
        builder.finish()
    }

    /// The rows that were recorded and meet the program's constraint.
    pub fn count(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub(super) fn left_out(&self) -> usize {
        self.given - self.count()
    }

    /// The program's inputs with the recorded ranges. A logarithmic scale or a set of values stays where it still fits.
    pub(super) fn inputs(&self, program: &Problem) -> Result<Vec<Input>> {
        if (self.rows.width(), self.sites) != (program.inputs.len(), program.sites.len()) {
            return Err(Error::options("the workload was built for another program"));
        }
        let narrow = |(column, input): (usize, &Input)| {
            let range = self.groups.iter().fold(Interval::EMPTY, |range, group| range.hull(group.extent[column]));
            let Interval { low, high } = range;
            let is_listed = |value: f64| input.distribution.contains(value);
            let distribution = match &input.distribution {
                Distribution::LogUniform { .. } if low > 0.0 => Distribution::LogUniform { low, high },
                Distribution::Choice(values) if self.rows.column(column).chain([low, high]).all(is_listed) => {
                    Distribution::Choice(values.iter().copied().filter(|&value| range.contains(value)).collect())
                }
                Distribution::Unknown if !program.has_prior() => {
                    let beyond = |sign: f64, end: f64| {
                        sign * margin::below(self.rows.column(column).map(|x| sign * x), sign * end)
                    };
                    Distribution::Uniform { low: beyond(1.0, low), high: beyond(-1.0, high) }
                }
                _ => Distribution::Uniform { low, high },
            };
            Input { distribution, ..input.clone() }
        };
        Ok(program.inputs.iter().enumerate().map(narrow).collect())
    }

    /// Up to `count` distinct rows of the wanted groups, each next one with a chance in step with how often it was
    /// recorded. Rows held out for testing come last, and only as far as needed to make up `least`.
    pub(super) fn draw(
        &self,
        wanted: impl Fn(&Group) -> bool,
        count: usize,
        least: usize,
        generator: &mut Generator,
    ) -> Vec<Member> {
        let groups: Vec<&Group> = self.groups.iter().filter(|group| wanted(group)).collect();
        let mut drawn = race(groups.iter().flat_map(|group| &group.training), count, generator);
        let missing = count.min(least).saturating_sub(drawn.len());
        drawn.extend(race(groups.iter().flat_map(|group| &group.test), missing, generator));
        drawn
    }

    /// `count` rows with each group at its weight. They repeat if few were held out, and small groups with none held
    /// out lend their training rows.
    pub(super) fn test_members(
        &self,
        weight: impl Fn(&Group) -> f64,
        count: usize,
        generator: &mut Generator,
    ) -> Vec<Member> {
        let (mut members, mut weights) = (Vec::new(), Vec::new());
        let wanted = self.groups.iter().filter(|group| weight(group) > 0.0);
        let (small, large): (Vec<&Group>, Vec<&Group>) = wanted.partition(|group| group.is_small);
        for groups in large.chunks(1).chain([&small[..]]) {
            let has_test = groups.iter().any(|group| !group.test.is_empty());
            let first = weights.len();
            for group in groups {
                let (offered, scale) =
                    (if has_test { &group.test } else { &group.training }, weight(group) / group.count as f64);
                members.extend_from_slice(offered);
                weights.extend(offered.iter().map(|member| member.weight * scale));
            }
            let scale = groups.iter().map(|group| weight(group)).sum::<f64>() / weights[first..].iter().sum::<f64>();
            weights[first..].iter_mut().for_each(|weight| *weight *= scale);
        }
        let counts = at_random(&weights, count, generator);
        members.into_iter().zip(counts).flat_map(|(member, count)| std::iter::repeat_n(member, count)).collect()
    }

    pub(super) fn rows_of(&self, members: &[Member]) -> Rows {
        self.rows.select(members.iter().map(|member| member.slot))
    }
}

/// Weighted draws without replacement: each member arrives after an exponential time, and the first ones win.
fn race<'a>(members: impl Iterator<Item = &'a Member>, count: usize, generator: &mut Generator) -> Vec<Member> {
    if count == 0 {
        return Vec::new();
    }
    let arrive = |member: &'a Member| (-libm::log1p(-generator.random::<f64>()) / member.weight, member);
    let mut arrivals: Vec<(f64, &Member)> = members.map(arrive).collect();
    if count < arrivals.len() {
        arrivals.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        arrivals.truncate(count);
    }
    arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
    arrivals.into_iter().map(|(_, member)| *member).collect()
}
