use std::f64::consts::{FRAC_PI_2, PI};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::simd::available;

const SPECIAL: [f64; 15] =
    [0.0, 5e-324, 1e-310, 1e-17, 0.5, 1.0, 2.0, 2.5, 3.0, 709.7, 745.0, 1e17, f64::MAX, f64::INFINITY, f64::NAN];

fn specials() -> impl Iterator<Item = f64> + Clone {
    SPECIAL.into_iter().flat_map(|x| [x, -x])
}

/// Numbers of every size, with many at each of the sizes where reductions change over.
fn samples(seed: u64) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut samples: Vec<f64> = (0..20_000).map(|_| f64::from_bits(random.random())).collect();
    for reach in [1e-8, 1e-3, 1.0, 2.0, 10.0, 750.0, 1e9] {
        samples.extend((0..20_000).map(|_| random.random_range(-reach..reach)));
    }
    samples
}

/// How many representable numbers apart two results are. Signs of zero count.
fn distance(a: f64, b: f64) -> u64 {
    if a.is_nan() && b.is_nan() { 0 } else { a.to_bits().abs_diff(b.to_bits()) }
}

/// Checks against the platform's libm, and that every instruction set gives the same bits.
macro_rules! check {
    ($pairs:expr, |$a:pat_param, $b:pat_param| $ours:expr, $theirs:expr, $places:expr) => {
        let pairs: Vec<(f64, f64)> = $pairs.collect();
        for arch in available() {
            let mut results = vec![0.0; pairs.len()];
            arch.dispatch(
                #[inline(always)]
                || {
                    for (result, &($a, $b)) in results.iter_mut().zip(&pairs) {
                        *result = $ours;
                    }
                },
            );
            for (&result, &pair) in results.iter().zip(&pairs) {
                let ($a, $b) = pair;
                assert!(distance(result, $theirs) <= $places, "{pair:?} gives {result:?}, not {:?}", $theirs);
                assert_eq!(distance(result, $ours), 0, "{pair:?} on {arch:?}");
            }
        }
    };
}

fn singles() -> impl Iterator<Item = (f64, f64)> {
    specials().chain(samples(1)).map(|x| (x, 0.0))
}

fn pairs() -> impl Iterator<Item = (f64, f64)> {
    let special = specials().flat_map(|a| specials().map(move |b| (a, b)));
    let turned = samples(2).into_iter().zip(samples(3).into_iter().cycle().skip(20_000));
    special.chain(samples(4).into_iter().zip(samples(5))).chain(turned)
}

#[test]
fn exponentials_and_logarithms_match_libm() {
    check!(singles(), |x, _| exp(x), x.exp(), 1);
    check!(singles(), |x, _| ln(x), x.ln(), 1);
    check!(singles(), |x, _| ln_1p(x), x.ln_1p(), 1);
    // Some libms are themselves two places out.
    check!(singles(), |x, _| tanh(x), x.tanh(), 3);
}

#[test]
fn angles_match_libm() {
    let near_zeros = (1..20_000).map(|turns| (f64::from(turns * turns) * FRAC_PI_2, 0.0));
    let angles = || singles().chain(near_zeros.clone());
    check!(angles(), |x, _| sin(x), x.sin(), 1);
    check!(angles(), |x, _| cos(x), x.cos(), 1);
    check!(angles(), |x, _| tan(x), x.tan(), 2);
    check!(singles(), |x, _| asin(x), x.asin(), 2);
    check!(singles(), |x, _| acos(x), x.acos(), 2);
    check!(singles(), |x, _| atan(x), x.atan(), 1);
    check!(pairs(), |y, x| atan2(y, x), y.atan2(x), 1);
}

#[test]
fn powers_match_libm() {
    check!(pairs(), |a, b| pow(a, b), a.powf(b), 1);
    // The largest results magnify the logarithm's error most.
    let huge = samples(6).into_iter().map(|x| (x.abs(), 700.0 / x.abs().ln()));
    check!(huge, |a, b| pow(a, b), a.powf(b), 1);
}

#[test]
fn results_that_can_be_exact_are() {
    for base in 2..2000i64 {
        let powers = std::iter::successors(Some(1i64), |power| power.checked_mul(-base));
        for (exponent, power) in powers.take_while(|power| power.abs() < 1 << 53).enumerate() {
            assert_eq!(pow(-base as f64, exponent as f64), power as f64, "{base}^{exponent}");
        }
        assert_eq!(pow((base * base) as f64, 1.5), base.pow(3) as f64);
    }
    for exponent in -1022..1024 {
        assert_eq!(pow(2.0, exponent as f64), f64::from_bits(((exponent + 1023) as u64) << 52));
    }
    assert!(samples(7).into_iter().all(|x| distance(pow(x, 1.0), x) == 0));
    assert_eq!([exp(0.0), ln(1.0), cos(0.0), sin(FRAC_PI_2), cos(PI)], [1.0, 0.0, 1.0, 1.0, -1.0]);
    assert_eq!([4.0 * atan(1.0), atan2(0.0, -1.0), ln(100.0) / ln(10.0)], [PI, PI, 2.0]);
}
