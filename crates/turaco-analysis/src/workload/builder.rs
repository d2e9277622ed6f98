//! Reads recorded rows once, block by block, in bounded memory.
//!
//! Every row gets a random key, and each path keeps the rows with its smallest keys. That is a uniform sample of the
//! path, whatever the size of the blocks.

use rand::Rng;
use rustc_hash::FxHashMap;

use super::{Group, Member, Workload};
use crate::cover::Batch;
use crate::interval::Interval;
use crate::routing::Routing;
use turaco_core::program::Path;
use turaco_core::random::{self, Generator};
use turaco_core::{Error, Problem, Result, Rows};

/// The most numbers and rows that are kept. Half as many again gather between two prunings.
const KEPT_NUMBERS: usize = 12 << 20;
const KEPT_ROWS: usize = 1 << 19;
/// The most paths that are told apart, and the most letters in them all. Any others are counted together.
const MOST_PATHS: usize = 1 << 14;
const MOST_LETTERS: usize = 1 << 24;
/// One distinct row in this many is held out for testing, in a path that has at least twice as many.
const TEST_EVERY: usize = 5;
/// Past this many paths with fewer rows than that, they hold rows out as one.
const FEW_SMALL_PATHS: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    group: usize,
    /// Its place among all the rows given.
    number: usize,
}

/// Builds a [`Workload`] from any number of rows.
pub struct WorkloadBuilder<'a> {
    program: &'a Problem,
    routing: Routing,
    generator: Generator,
    capacity: usize,
    /// Labelled rows are paid for, so all are kept as they are.
    is_table: bool,
    groups: Vec<Group>,
    /// For each group, the greatest key that it still takes.
    thresholds: Vec<u64>,
    indices: FxHashMap<Option<Path>, usize>,
    values: Vec<f64>,
    entries: Vec<Entry>,
    given: usize,
}

impl<'a> WorkloadBuilder<'a> {
    /// The seed decides which rows are kept, once there are too many.
    pub fn new(program: &'a Problem, seed: u64) -> Self {
        Self {
            program,
            routing: Routing::new(program, &program.inputs),
            generator: random::generator(seed, "workload"),
            capacity: (KEPT_NUMBERS / (program.inputs.len() + 3)).min(KEPT_ROWS),
            is_table: false,
            groups: Vec::new(),
            thresholds: Vec::new(),
            indices: FxHashMap::default(),
            values: Vec::new(),
            entries: Vec::new(),
            given: 0,
        }
    }

    pub(super) fn for_table(program: &'a Problem) -> Self {
        Self { is_table: true, ..Self::new(program, 0) }
    }

    #[cfg(test)]
    pub(super) fn with_capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Adds the next rows. Those that break the program's constraint are left out.
    pub fn push(&mut self, rows: &Rows) -> Result<()> {
        self.program.check_width(rows.width())?;
        for first in (0..rows.len()).step_by(self.routing.batch()) {
            let block = (first..rows.len()).take(self.routing.batch()).map(|index| rows.row(index));
            let batch = Batch::route(&self.routing, self.routing.project(block.clone()));
            let mut groups = vec![None; batch.paths.distinct.len()];
            for (index, row) in block.enumerate() {
                self.given += 1;
                self.check_finite(row)?;
                if !(batch.admitted[index] || self.is_table) {
                    continue;
                }
                let Some(path) = batch.paths.of_row[index].map(|path| path as usize) else {
                    return Err(Error::Domain(format!("row {}: {}", self.given, self.program.domain_error(row))));
                };
                let group = *groups[path].get_or_insert_with(|| self.group_of(&batch.paths.distinct[path]));
                self.add(group, row);
            }
        }
        Ok(())
    }

    /// Fails if no row can be used.
    pub fn finish(mut self) -> Result<Workload> {
        if self.groups.is_empty() {
            let cause =
                if self.given == 0 { "has no rows" } else { "has no row that meets the program's precondition" };
            return Err(Error::Data(format!("the table of inputs {cause}")));
        }
        self.prune();
        let width = self.program.inputs.len();
        let rows =
            if width == 0 { Rows::filled(self.entries.len(), 0, 0.0) } else { Rows::from_values(self.values, width) };
        let mut slots = vec![Vec::new(); self.groups.len()];
        self.entries.iter().enumerate().for_each(|(slot, entry)| slots[entry.group].push(slot));
        let is_crowded = self.groups.iter().filter(|group| group.count < 2 * TEST_EVERY).count() > FEW_SMALL_PATHS;
        let mut rank_among_small = 0;
        for (group, mut slots) in self.groups.iter_mut().zip(slots) {
            let weight = group.count as f64 / slots.len() as f64;
            let bits = |slot: usize| rows.row(slot).iter().map(|value| (value + 0.0).to_bits());
            let key = |slot: usize| self.entries[slot].key;
            slots.sort_unstable_by(|&a, &b| bits(a).cmp(bits(b)).then(key(a).cmp(&key(b))));
            let member = |repeats: &[usize]| Member {
                slot: repeats[0],
                number: self.entries[repeats[0]].number,
                weight: weight * repeats.len() as f64,
            };
            let mut members: Vec<Member> =
                slots.chunk_by(|&a, &b| !self.is_table && bits(a).eq(bits(b))).map(member).collect();
            // A row that repeats often has a small key, so it comes first and is not held out.
            members.sort_unstable_by_key(|member| key(member.slot));
            group.is_small = members.len() < 2 * TEST_EVERY;
            let holds_out = !self.is_table && (!group.is_small || is_crowded);
            let rank = if group.is_small { &mut rank_among_small } else { &mut 0 };
            for member in members {
                *rank += 1;
                if holds_out && *rank % TEST_EVERY == 0 { &mut group.test } else { &mut group.training }.push(member);
            }
        }
        Ok(Workload { groups: self.groups, rows, given: self.given, sites: self.program.sites.len() })
    }

    fn check_finite(&self, row: &[f64]) -> Result<()> {
        let Some(column) = row.iter().position(|value| !value.is_finite()) else { return Ok(()) };
        let (number, name) = (self.given, &self.program.inputs[column].name);
        Err(Error::Data(format!("row {number}: the input `{name}` is {}, but must be a finite number", row[column])))
    }

    fn group_of(&mut self, path: &Path) -> usize {
        let mut name = Some(path.clone());
        let most = MOST_PATHS.min(self.capacity / 4).min(MOST_LETTERS / (1 + self.program.sites.len()));
        if self.groups.len() >= most && !self.indices.contains_key(&name) {
            name = None;
        }
        *self.indices.entry(name).or_insert_with_key(|path| {
            let extent = vec![Interval::EMPTY; self.program.inputs.len()];
            self.groups.push(Group { path: path.clone(), extent, ..Group::default() });
            self.thresholds.push(u64::MAX);
            self.groups.len() - 1
        })
    }

    fn add(&mut self, group: usize, row: &[f64]) {
        self.groups[group].count += 1;
        self.groups[group].extent.iter_mut().zip(row).for_each(|(range, &value)| *range = range.including(value));
        let key = self.generator.next_u64();
        if key <= self.thresholds[group] {
            self.entries.push(Entry { key, group, number: self.given - 1 });
            self.values.extend_from_slice(row);
            if self.entries.len() >= self.capacity + self.capacity / 2 {
                self.prune();
            }
        }
    }

    /// Cuts the largest groups down to one size, at which all fit the capacity. So a rare path keeps every row.
    fn prune(&mut self) {
        if self.is_table || self.entries.len() <= self.capacity {
            return;
        }
        let mut keys = vec![Vec::new(); self.groups.len()];
        self.entries.iter().for_each(|entry| keys[entry.group].push(entry.key));
        let mut sizes: Vec<usize> = keys.iter().map(Vec::len).collect();
        sizes.sort_unstable();
        let (mut room, mut quota) = (self.capacity, 0);
        for (rank, &size) in sizes.iter().enumerate() {
            quota = size.min(room / (sizes.len() - rank));
            room -= quota;
        }
        for (keys, threshold) in keys.iter_mut().zip(&mut self.thresholds).filter(|(keys, _)| keys.len() > quota) {
            *threshold = *keys.select_nth_unstable(quota - 1).1;
        }
        let (width, mut kept) = (self.program.inputs.len(), 0);
        for slot in 0..self.entries.len() {
            let entry = self.entries[slot];
            if entry.key <= self.thresholds[entry.group] {
                self.values.copy_within(slot * width..(slot + 1) * width, kept * width);
                self.entries[kept] = entry;
                kept += 1;
            }
        }
        self.entries.truncate(kept);
        self.values.truncate(kept * width);
    }
}
