//! Whole counts in proportion to weights.

use rand::RngExt;

use turaco_core::random::Generator;
use turaco_core::sort::Arrange;

/// Counts from 1 to each cap that sum to `total`, or to the caps' sum if that is less. Weights are positive, and
/// there are no more of them than `total`.
pub(super) fn within_caps(weights: &[f64], caps: &[usize], total: usize) -> Vec<usize> {
    let ideal =
        |scale: f64| weights.iter().zip(caps).map(move |(weight, &cap)| (scale * weight).clamp(1.0, cap as f64));
    // Positive floats are ordered as their bits, so this finds the greatest scale that does not overshoot.
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *if ideal(f64::from_bits(middle)).sum::<f64>() <= total as f64 { &mut low } else { &mut high } = middle;
    }
    let ideal: Vec<f64> = ideal(f64::from_bits(low)).collect();
    let mut counts: Vec<usize> = ideal.iter().map(|&ideal| ideal as usize).collect();
    let mut open: Vec<usize> = (0..counts.len()).filter(|&index| counts[index] < caps[index]).collect();
    open.arrange_by(|&a, &b| ideal[b].fract().total_cmp(&ideal[a].fract()));
    let left = total - counts.iter().sum::<usize>();
    open.into_iter().take(left).for_each(|index| counts[index] += 1);
    counts
}

/// Counts that sum to `total`, each within 1 of its due and equal to it on average. Some weight is positive.
pub fn at_random(weights: &[f64], total: usize, generator: &mut Generator) -> Vec<usize> {
    let (sum, offset) = (weights.iter().sum::<f64>(), generator.random::<f64>());
    let (mut passed, mut given) = (0.0, 0);
    let count = |weight: &f64| {
        passed += weight;
        let due = ((passed / sum * total as f64 + offset) as usize).min(total);
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(count).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_largest_remainders_win() {
        assert_eq!(within_caps(&[0.39287, 0.14317, 0.46396], &[usize::MAX; 3], 100), [39, 14, 47]);
        assert_eq!(within_caps(&[1.0, 1e-12, 1.0], &[3, 9, 90], 10), [3, 1, 6]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn counts_sum_to_the_total(
            strata in proptest::collection::vec((-30.0..3.0f64, 1..400usize), 1..40),
            spare in 0..3000usize,
        ) {
            let (weights, caps): (Vec<f64>, Vec<usize>) = strata.iter().map(|&(log, cap)| (log.exp(), cap)).unzip();
            let total = weights.len() + spare;
            let counts = within_caps(&weights, &caps, total);
            prop_assert_eq!(counts.iter().sum::<usize>(), total.min(caps.iter().sum()));
            prop_assert!(counts.iter().zip(&caps).all(|(count, cap)| (1..=*cap).contains(count)));
            let counts = at_random(&weights, total, &mut turaco_core::random::generator(spare as u64, ""));
            prop_assert_eq!(counts.iter().sum::<usize>(), total);
        }
    }
}
