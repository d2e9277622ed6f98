//! One suite for every family.

use std::collections::{HashMap, HashSet};

use rand::RngExt;
use turaco_core::program::{Distribution, Input};
use turaco_core::{Rows, random};
use turaco_nn::kernel::{Power, Profile, Term};
use turaco_nn::{Activation, KernelExpansion, Layer, Mlp};

use super::piecewise::{Axis, Basis, Cells, Directory, Grid, Piecewise, Shared, Warp};
use super::*;
use crate::routine::{GIVEN, Precision, Style, Target};

const FEATURES: usize = 3;

fn numbers(count: usize, seed: usize) -> Vec<f64> {
    let mut random = random::generator(seed as u64, "numbers");
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn dense(activation: Activation, widths: &[usize]) -> Body {
    let layer = |n: &[usize]| Layer { weights: numbers(n[0] * n[1], n[0]), biases: numbers(n[1], 99) };
    Body::Mlp(Mlp { activation, layers: widths.windows(2).map(layer).collect() })
}

fn term(multiplier: Option<usize>, degree: u32, radial: &[usize], profile: Profile, count: usize) -> Term {
    let powers = Vec::from_iter((degree > 0).then_some(Power { input: 2, degree }));
    let centres = numbers(count * (powers.len() + radial.len()), count);
    Term { multiplier, powers, radial: radial.to_vec(), profile, weights: numbers(count, 99), centres }
}

/// A directory with a second grid, and an unresolved corner.
fn uneven() -> Cells {
    let grids = vec![
        Grid { first: 0, halvings: vec![[1, 1], [0, 0], [0, 1]] },
        Grid { first: 4, halvings: vec![[0, 1], [0, 1], [0, 0]] },
    ];
    let centres = [[0.5; 3], [0.25, 0.5, 0.5], [0.75, 0.25, 0.5], [0.625, 0.75, 0.5], [0.875, 0.75, 0.25]].concat();
    Cells::Uneven(Directory { grids, entries: vec![3, 3, 4, 0, 1, 1, 2, -1], centres })
}

/// Over a box that holds the features. Of several cells, the first is unresolved.
fn polynomials(splits: &[u8], cells: Cells, outputs: usize) -> Piecewise {
    let warps = [Warp::Linear, Warp::Logarithm(-1.5), Warp::Reciprocal(3.0)];
    let axes = warps.map(|warp| Axis { low: -1.0, high: 1.0, warp }).to_vec();
    let blocks = (0..64u8).map(|n| vec![n % 4, n / 4 % 4, n / 16]).filter(|n| n[0] + 2 * n[1] + n[2] <= 3);
    let (basis, floors) = (Basis::new(splits.to_vec(), blocks.collect()), [0.0, 0.003, 0.0][..outputs].to_vec());
    let mut piecewise = Piecewise { axes, basis, cells, coefficients: Vec::new(), floors };
    let (size, count) = (piecewise.cell_size(), piecewise.cells.count(FEATURES));
    piecewise.coefficients = numbers(size * count, 7).into_iter().map(|value| value / 20.0).collect();
    piecewise.coefficients[..size * usize::from(count > 1)].fill(f64::NAN);
    piecewise
}

/// Members of each family, in each shape that it lowers differently, over features from -1 to 1.
fn members() -> Vec<Body> {
    let terms = vec![
        term(None, 0, &[0, 1, 2], Profile::Gaussian, 21),
        term(Some(0), 3, &[0, 2], Profile::Matern, 8),
        term(None, 2, &[], Profile::Gaussian, 5),
        term(None, 1, &[1], Profile::Matern, 2),
        term(None, 0, &[1, 2], Profile::Rational, 9),
        term(Some(2), 0, &[], Profile::Gaussian, 1),
    ];
    let mut members = vec![
        dense(Activation::Relu, &[FEATURES, 1]),
        dense(Activation::Relu, &[FEATURES, 11, 2]),
        dense(Activation::Rational, &[FEATURES, 6, 9, 5]),
        Body::Modes(Modes {
            modes: [&terms[..2], &terms[1..]].map(|terms| KernelExpansion { terms: terms.to_vec() }).to_vec(),
            loadings: numbers(2 * 5, 3),
        }),
        Body::Kernel(KernelExpansion { terms }),
    ];
    for (splits, outputs) in [(&[][..], 1), (&[], 3), (&[1], 2), (&[0, 0], 3), (&[2, 0], 2), (&[0, 1, 0], 1)] {
        let cells = [Cells::Even(vec![0; 3]), Cells::Even(vec![2, 0, 1]), uneven()];
        members.extend(cells.map(|cells| Body::Piecewise(Shared::new(polynomials(splits, cells, outputs)))));
    }
    assert_eq!(
        members.iter().map(std::mem::discriminant).collect::<HashSet<_>>().len(),
        FAMILIES,
        "a family is missing"
    );
    members
}

#[test]
fn the_simd_path_gives_the_values_and_gradients_of_the_lowering() {
    let rows = Rows::from_values(numbers(77 * FEATURES, 0), FEATURES);
    let inputs = vec![Input::new("", Distribution::DEFAULT); FEATURES];
    for body in members() {
        let outputs = body.check(FEATURES).unwrap();
        let mut values = Rows::filled(rows.len(), outputs, 0.0);
        let (mut again, mut gradients) = (values.clone(), Rows::filled(rows.len(), outputs * FEATURES, 0.0));
        body.values(rows.values(), values.values_mut());
        body.gradients(rows.values(), again.values_mut(), gradients.values_mut());
        for &target in Target::ALL {
            let mut builder = Builder::new(Style { target, precision: Precision::F64, inputs: &inputs });
            let features = builder.elements(GIVEN);
            let raws = body.lower(&mut builder, &features, "body", true);
            let (plain, sloped) =
                (raws.iter().map(|raw| raw.value), raws.iter().flat_map(|raw| raw.by_feature.clone()));
            let results: Vec<NodeId> = plain.clone().chain(plain).chain(sloped).collect();
            for (row, lowered) in builder.finish(&results).emulate(&rows, Precision::F64).iter().enumerate() {
                let simd = [values.row(row), again.row(row), gradients.row(row)].concat();
                if lowered[0] == Precision::F64.unanswered() {
                    assert!(values.row(row).iter().any(|value| value.is_nan()), "{} answers {simd:?}", body.describe());
                    continue;
                }
                let agree = simd.len() == lowered.len() && simd.iter().zip(lowered).all(|(a, b)| (a - b).abs() < 1e-12);
                assert!(agree, "{} For {target:?}: {simd:?} is not {lowered:?}", body.describe());
            }
        }
    }
}

#[test]
fn a_saved_member_loads_as_it_was() {
    for body in members() {
        let mut tensors = TensorWriter::default();
        let header = serde_json::to_string(&body.save("body", &mut tensors)).unwrap();
        let bytes = tensors.finish(HashMap::from([("key".to_owned(), String::new())])).unwrap();
        let loaded = Body::load(serde_json::from_str(&header).unwrap(), "body", &TensorReader::new(&bytes).unwrap());
        assert_eq!(format!("{:?}", loaded.unwrap()), format!("{body:?}"));
    }
}

#[test]
fn cost_is_the_operations_counted_by_hand() {
    // Two for each weight, nine for each rational activation, and one for each bias of a last layer that is summed.
    assert_eq!(dense(Activation::Rational, &[FEATURES, 11, 2]).cost(), 2 * (33 + 22) + 9 * 11 + 2);
    // For each centre: the squared distance, its negation, the exponential, the weight and the sum.
    let terms = vec![term(None, 0, &[0, 1, 2], Profile::Gaussian, 21)];
    assert_eq!(Body::Kernel(KernelExpansion { terms }).cost(), 21 * (8 + 1 + 20 + 1 + 1));
}

#[test]
fn horners_rule_gives_the_sum_of_the_terms() {
    for splits in [&[][..], &[1], &[0, 0], &[2, 0, 2]] {
        let piecewise = polynomials(splits, Cells::Even(vec![0; 3]), 1);
        let (rows, mut values, basis) = (numbers(70 * FEATURES, 1), [0.0; 70], &piecewise.basis);
        Body::Piecewise(Shared::new(piecewise.clone())).values(&rows, &mut values);
        for (x, value) in rows.chunks(FEATURES).zip(values) {
            let places = [(x[0] + 1.0) / 2.0, (2.0 * x[1] + 3.0).ln() / 5f64.ln(), (x[2] + 1.0) / (3.0 - x[2])];
            let powers = basis.blocks.iter().flat_map(|block| (0..basis.lanes()).map(|lane| basis.powers(block, lane)));
            let term = |powers: Vec<u8>| (0..3).map(|at| (places[at] - 0.5).powi(powers[at].into())).product::<f64>();
            let sum: f64 = powers.zip(&piecewise.coefficients).map(|(powers, weight)| weight * term(powers)).sum();
            assert!((sum - value).abs() < 1e-14, "{value} is not {sum}");
        }
    }
}

#[test]
fn polynomials_that_do_not_add_up_are_refused() {
    let faults: [fn(&mut Piecewise); 7] = [
        |own| own.basis.blocks.swap(0, 1),
        |own| own.basis.order[0] = own.basis.order[1],
        |own| own.basis.splits[0] = 3,
        |own| own.axes[1].warp = Warp::Reciprocal(0.5),
        |own| own.coefficients[0] = 1.0,
        |own| own.cells = Cells::Even(vec![21; 3]),
        |own| {
            let Cells::Uneven(directory) = &mut own.cells else { unreachable!() };
            directory.entries[0] = -1;
        },
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let mut piecewise = polynomials(&[0], uneven(), 2);
        fault(&mut piecewise);
        assert!(Body::Piecewise(Shared::new(piecewise)).check(FEATURES).is_err(), "fault {index} passes");
    }
}
