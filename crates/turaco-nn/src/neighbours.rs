//! Nearest neighbours, by looking at every pair.

use turaco_core::Rows;
use turaco_core::simd::dispatch;

/// For each row of `from`, the `count` nearest rows of `among` with their distances, the nearest first.
pub fn nearest(from: &Rows, among: &Rows, count: usize) -> Vec<Vec<(usize, f64)>> {
    let columns: Vec<Vec<f64>> = (0..among.width()).map(|column| among.column(column).collect()).collect();
    let mut squares = vec![0.0; among.len()];
    let search = |row: &[f64]| {
        squares.fill(0.0);
        dispatch(
            #[inline(always)]
            || {
                for (column, x) in columns.iter().zip(row) {
                    squares.iter_mut().zip(column).for_each(|(sum, other)| *sum += (x - other) * (x - other));
                }
            },
        );
        let (mut found, mut limit) = (Vec::<(usize, f64)>::with_capacity(count + 1), f64::INFINITY);
        for (index, &square) in squares.iter().enumerate() {
            if square < limit {
                found.insert(found.partition_point(|other| other.1 <= square), (index, square));
                found.truncate(count);
                limit = found.get(count.saturating_sub(1)).map_or(limit, |last| last.1);
            }
        }
        found.into_iter().map(|(index, square)| (index, square.sqrt())).collect()
    };
    from.iter().map(search).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_come_nearest_first() {
        let among = Rows::from_values(vec![3.0, 4.0, 0.0, 1.0, 6.0, 8.0, 0.0, -2.0], 2);
        assert_eq!(nearest(&Rows::filled(1, 2, 0.0), &among, 3), [[(1, 1.0), (3, 2.0), (0, 5.0)]]);
    }
}
