use rand::RngExt;

use super::pass::Pass;
use super::*;

fn numbers(count: usize, seed: u64) -> Vec<f64> {
    let mut random = Generator::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn predict(mlp: &Mlp, inputs: &[f64]) -> Vec<f64> {
    let mut outputs = vec![0.0; inputs.len() / mlp.inputs() * mlp.outputs()];
    mlp.predict(inputs, &mut outputs);
    outputs
}

fn wave(inputs: &[f64]) -> Vec<f64> {
    inputs.chunks(2).flat_map(|x| [(2.0 * x[0]).sin() * x[1], (x[0] - x[1]).exp() / 3.0]).collect()
}

/// The mean absolute error on fresh rows, after training on 300 rows whose targets are changed by `spoil`.
fn error(method: Method, loss: Loss, steps: usize, spoil: impl Fn(&mut [f64])) -> Result<f64, Stop> {
    let (inputs, fresh, mut compact) = (numbers(600, 1), numbers(2000, 2), Compact::new(&[2, 7, 7, 2], 3));
    let mut targets = wave(&inputs);
    spoil(&mut targets);
    compact.train(Data { rows: 300, inputs: &inputs, targets: &targets }, method, loss, steps, &mut |_| true)?;
    Ok(predict(compact.mlp(), &fresh).iter().zip(wave(&fresh)).map(|(a, b)| (a - b).abs()).sum::<f64>() / 2000.0)
}

#[test]
fn the_jacobian_and_the_gradient_match_differences() {
    for widths in [&[3, 2][..], &[2, 5, 1], &[4, 3, 6, 2, 3]] {
        let (net, rows, outputs) = (Compact::new(widths, 0).net, 11, widths[widths.len() - 1]);
        let data = Data { rows, inputs: &numbers(rows * widths[0], 4), targets: &numbers(rows * outputs, 5) };
        let (block, factors) = (Block::gather(data, &(0..11).collect::<Vec<_>>()), numbers(rows * outputs, 6));
        let (mut pass, mut gradient, mut memory) = (Pass::default(), vec![0.0; net.parameter_count()], Vec::new());
        pass.forward(&net, &block);
        pass.backward(&net, &factors);
        pass.add_gradient(&net, &mut gradient);
        let jacobian = pass.jacobian(&net, &mut memory);
        for weight in 0..net.parameter_count() {
            let step: Vec<f64> = (0..net.parameter_count()).map(|index| f64::from(index == weight)).collect();
            let [above, below] = [1e-6, -1e-6].map(|size| predict(&net.moved(size, &step), data.inputs));
            let slope =
                |row: usize, output: usize| (above[row * outputs + output] - below[row * outputs + output]) / 2e-6;
            let expected = |row: usize| (0..outputs).map(|k| factors[k * rows + row] * slope(row, k)).sum::<f64>();
            assert!((0..rows).all(|row| (jacobian[(row, weight)] - expected(row)).abs() < 1e-8));
            assert!((gradient[weight] - (0..rows).map(expected).sum::<f64>()).abs() < 1e-7);
        }
    }
}

#[test]
fn both_methods_learn_a_smooth_function_under_both_losses() {
    for loss in [Loss::Squared, Loss::Absolute] {
        assert!(error(Method::Marquardt, loss, 200, |_| ()).unwrap() < 2e-4);
        assert!(error(Method::Adam { batch: 200, learning_rate: 0.02 }, loss, 2000, |_| ()).unwrap() < 5e-3);
    }
}

#[test]
fn noise_is_smoothed_away() {
    let noise = numbers(600, 7);
    let spoil = |targets: &mut [f64]| targets.iter_mut().zip(&noise).for_each(|(target, noise)| *target += 0.1 * noise);
    // The noise itself has a mean size of 0.05.
    assert!(error(Method::Marquardt, Loss::Squared, 200, spoil).unwrap() < 0.02);
}

#[test]
fn the_absolute_loss_resists_outliers() {
    let spoil = |targets: &mut [f64]| targets.iter_mut().step_by(37).for_each(|target| *target += 3.0);
    let [absolute, squared] = [Loss::Absolute, Loss::Squared].map(|loss| error(Method::Marquardt, loss, 200, spoil));
    assert!(absolute.unwrap() < squared.unwrap() / 4.0, "{absolute:?} against {squared:?}");
}

#[test]
fn a_huge_rate_diverges() {
    for learning_rate in [1e3, 1e30, 1e300] {
        assert_eq!(error(Method::Adam { batch: 32, learning_rate }, Loss::Squared, 50, |_| ()), Err(Stop::Diverged));
    }
}
