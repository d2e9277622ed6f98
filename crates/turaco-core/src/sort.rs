//! One compiled sort for all the places where sorting takes no noticeable time.
//!
//! The standard library compiles its sort anew for each type and comparison, which adds up to much of a build.

use std::cmp::Ordering;

/// Stable sorts, with the meaning of the slice's own `sort` and `sort_by`.
pub trait Arrange<T> {
    /// By a comparison.
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// By a key.
    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by(|a, b| key(a).cmp(&key(b)));
    }

    /// In the items' own order.
    fn arrange(&mut self)
    where
        T: Ord,
    {
        self.arrange_by(T::cmp);
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
            swaps.into_iter().enumerate().for_each(|(place, other)| self.swap(place, other));
        }
    }
}

/// For each place in turn, the one to swap it with.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    for place in 0..count {
        // An item from an earlier place has been swapped away since.
        while order[place] < place {
            order[place] = order[order[place]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn it_gives_what_the_standard_stable_sort_does() {
        let mut random = crate::random::generator(0, "sort");
        for count in 0..200 {
            let mut own: Vec<(u8, usize)> = (0..count).map(|index| (random.random_range(0..9), index)).collect();
            let mut standard = own.clone();
            own.arrange_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(own, standard);
        }
    }
}
