//! The path of each of many rows.
//!
//! A row's turns are first a key of two bits for each site, which vector instructions build from a block's masks.
//! Only a key that has not been seen before is spelt out as a path.

use std::hash::BuildHasher;

use crate::simd::dispatch;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Path, Problem};
use crate::Rows;
use crate::eval::{BLOCK, Tape, Truths};
use crate::graph::NodeId;

const SITES_PER_WORD: usize = 32;
/// Starts the key of a row at which a condition has no value. No site can both hold and fail.
const NO_PATH: u64 = u64::MAX;
/// Words of keys that each thread makes before they are looked up. It bounds memory where there are many sites.
const WORDS_PER_THREAD: usize = 1 << 16;

/// The path of each row, with each distinct path stored once.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// In the order of their first rows.
    pub distinct: Vec<Path>,
    /// For each row, an index into `distinct`; nothing where a condition has no value.
    pub of_row: Vec<Option<u32>>,
}

impl Paths {
    /// A row's path, if it has one.
    pub fn get(&self, row: usize) -> Option<&Path> {
        self.of_row[row].map(|index| &self.distinct[index as usize])
    }

    /// A row's path as text, which is empty where it has none.
    pub fn name(&self, row: usize) -> &str {
        self.get(row).map_or("", Path::as_str)
    }
}

impl Problem {
    /// Paths alone, which cost no labels.
    pub fn route(&self, inputs: &Rows) -> Paths {
        self.route_with(inputs, &[]).0
    }

    /// Each site's `reached` and `condition`, in turn.
    pub fn routing_nodes(&self) -> Vec<NodeId> {
        self.sites.iter().flat_map(|site| [site.reached, site.condition]).collect()
    }

    /// Paths, the values of `nodes` from the same pass, and whether all of those values are finite.
    pub(super) fn route_with(&self, inputs: &Rows, nodes: &[NodeId]) -> (Paths, Rows, bool) {
        let tape = Tape::new(&self.graph, &[nodes, &self.routing_nodes()].concat());
        let (width, columns, words) = (inputs.width(), nodes.len(), self.sites.len().div_ceil(SITES_PER_WORD).max(1));
        let (task, mut values) = (tape.task_rows(), Rows::filled(inputs.len(), columns, 0.0));
        let wave = (WORDS_PER_THREAD / words).max(1).next_multiple_of(task) * rayon::current_num_threads();
        let mut paths = Paths { distinct: Vec::new(), of_row: Vec::with_capacity(inputs.len()) };
        let (mut known, mut keys, mut finite) = (Known::default(), vec![0; wave.min(inputs.len()) * words], true);
        let mut places = values.values_mut().chunks_mut(task * columns.max(1));
        for start in (0..inputs.len()).step_by(wave) {
            let keys = &mut keys[..wave.min(inputs.len() - start) * words];
            let tasks = keys.chunks_mut(task * words).map(|keys| (keys, places.next().unwrap_or_default()));
            let run = |(index, (keys, values)): (usize, (&mut [u64], &mut [f64]))| {
                let rows = &inputs.values()[(start + index * task) * width..];
                tape.run_blocks(rows, width, keys.len() / words, |first, count, slots| {
                    for column in 0..columns {
                        tape.root(slots, column).scatter(&mut values[first * columns + column..], columns, count);
                    }
                    let truths = |root: usize| tape.root(slots, columns + root).truths();
                    let site = |site: usize| [truths(2 * site), truths(2 * site + 1)];
                    write_keys(&mut keys[first * words..][..count * words], words, (0..self.sites.len()).map(site));
                });
                values.iter().fold(true, |finite, value| finite & value.is_finite())
            };
            finite &= tasks.collect::<Vec<_>>().into_par_iter().enumerate().map(run).reduce(|| true, |a, b| a & b);
            known.look_up(keys, words, &mut paths);
        }
        (paths, values, finite)
    }
}

/// Writes the keys of a block's rows, given whether each site is reached and whether its condition holds.
fn write_keys(keys: &mut [u64], words: usize, mut sites: impl Iterator<Item = [Truths; 2]>) {
    let mut unknown = 0;
    for word in 0..words {
        let mut lanes = [0; BLOCK];
        dispatch(
            #[inline(always)]
            || {
                for (site, [reached, condition]) in sites.by_ref().take(SITES_PER_WORD).enumerate() {
                    unknown |= !(reached.fails | condition.holds | condition.fails);
                    let (holds, fails) = (reached.holds & condition.holds, reached.holds & condition.fails);
                    for (lane, key) in lanes.iter_mut().enumerate() {
                        *key |= ((holds >> lane & 1) | (fails >> lane & 1) << 1) << (2 * site);
                    }
                }
            },
        );
        keys.chunks_exact_mut(words).zip(lanes).for_each(|(key, bits)| key[word] = bits);
    }
    if unknown != 0 {
        let pathless = keys.chunks_exact_mut(words).enumerate().filter(|(lane, _)| unknown >> lane & 1 == 1);
        pathless.for_each(|(_, key)| key[0] = NO_PATH);
    }
}

/// The keys of the distinct paths, one after another, so that a million of them are not a million allocations.
#[derive(Default)]
struct Known {
    keys: Vec<u64>,
    /// From a key's hash, or the next number that was free, to its index.
    indices: FxHashMap<u64, u32>,
}

impl Known {
    /// Adds the rows with these keys to `paths`.
    fn look_up(&mut self, keys: &[u64], words: usize, paths: &mut Paths) {
        // Most programs have short keys and few paths, and this finds those without comparing slices.
        let mut recent = [(NO_PATH, None); 256];
        for key in keys.chunks_exact(words) {
            let place = &mut recent[(key[0].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
            if words > 1 || place.0 != key[0] {
                *place = (key[0], (key[0] != NO_PATH).then(|| self.index(key, &mut paths.distinct)));
            }
            paths.of_row.push(place.1);
        }
    }

    fn index(&mut self, key: &[u64], distinct: &mut Vec<Path>) -> u32 {
        let mut hash = FxBuildHasher.hash_one(key);
        loop {
            let index = *self.indices.entry(hash).or_insert_with(|| {
                self.keys.extend_from_slice(key);
                distinct.push(spell(key));
                distinct.len() as u32 - 1
            });
            if self.keys[index as usize * key.len()..][..key.len()] == *key {
                return index;
            }
            hash = hash.wrapping_add(1);
        }
    }
}

fn spell(key: &[u64]) -> Path {
    let (mut words, mut word) = (key.iter(), 0u64);
    let turn = |_| {
        while word == 0 {
            word = *words.next().expect("each turn has a bit");
        }
        let holds = word.trailing_zeros().is_multiple_of(2);
        word &= word - 1;
        holds
    };
    (0..key.iter().map(|word| word.count_ones()).sum::<u32>()).map(turn).collect()
}
