//! The turns that no known path takes.

use std::collections::VecDeque;

use turaco_core::program::Path;

struct Fork {
    parent: u32,
    /// The forks after a condition fails, and after it holds. Zero, which is the root, stands for none.
    next: [u32; 2],
}

/// The known paths as a tree. Every path that is not known starts with one of its untaken turns.
pub(super) struct Frontier {
    forks: Vec<Fork>,
    untaken: VecDeque<(u32, bool)>,
}

impl Frontier {
    pub fn new() -> Self {
        Self { forks: vec![Fork { parent: 0, next: [0; 2] }], untaken: VecDeque::new() }
    }

    pub fn insert(&mut self, path: &Path) {
        let mut at = 0;
        for holds in path.turns() {
            let (count, fork) = (self.forks.len() as u32, &mut self.forks[at as usize]);
            if fork.next == [0; 2] {
                self.untaken.push_back((at, !holds));
            }
            let next = &mut fork.next[usize::from(holds)];
            if *next == 0 {
                *next = count;
                self.forks.push(Fork { parent: at, next: [0; 2] });
            }
            at = self.forks[at as usize].next[usize::from(holds)];
        }
    }

    /// How many untaken turns have not been handed out.
    pub fn remaining(&self) -> usize {
        self.untaken.iter().filter(|&&turn| self.is_untaken(turn)).count()
    }

    fn is_untaken(&self, (fork, holds): (u32, bool)) -> bool {
        self.forks[fork as usize].next[usize::from(holds)] == 0
    }
}

/// Hands out each untaken turn once, as the letters up to and with it. Inserting a path adds more.
impl Iterator for Frontier {
    type Item = Path;

    fn next(&mut self) -> Option<Path> {
        let (mut at, holds) = loop {
            let turn = self.untaken.pop_front()?;
            if self.is_untaken(turn) {
                break turn;
            }
        };
        let mut turns = vec![holds];
        while at != 0 {
            let parent = self.forks[at as usize].parent;
            turns.push(self.forks[parent as usize].next[1] == at);
            at = parent;
        }
        Some(turns.into_iter().rev().collect())
    }
}
