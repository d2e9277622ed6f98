//! The paper's own figures.

use turaco_analysis::{AnalysisOptions, Strategy};

use super::{analyze_with, assert_close, at_beta, by_hand, example, frequencies, names, path, samples, shares};

const TABLE_1: [(&str, f64); 9] = [
    ("lrrllr", 6210.16),
    ("lrrlrl", 5898.94),
    ("lrrlrr", 6368.77),
    ("lrrrlr", 6649.95),
    ("lrrrrl", 6327.76),
    ("lrrrrr", 6814.05),
    ("rrrllr", 6459.02),
    ("rrrlrl", 6141.55),
    ("rrrlrr", 6620.76),
];

/// Each data set's frequencies and optimal rates in percent, in the order of Table 1.
const TABLE_3: [([f64; 9], [f64; 9]); 9] = [
    ([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 5.0, 7.9, 87.1], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 11.0, 14.7, 74.4]),
    ([0.0, 0.0, 0.0, 5.0, 7.9, 51.4, 0.0, 0.0, 35.6], [0.0, 0.0, 0.0, 9.3, 12.4, 44.1, 0.0, 0.0, 34.2]),
    ([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 6.7, 13.1, 80.1], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 12.8, 19.7, 67.4]),
    ([0.16, 0.06, 1.2, 0.3, 0.1, 2.4, 6.3, 12.9, 76.5], [0.95, 0.49, 3.6, 1.5, 0.8, 5.9, 10.9, 17.4, 58.4]),
    ([0.0, 0.0, 0.0, 2.5, 4.0, 25.7, 2.5, 4.0, 61.4], [0.0, 0.0, 0.0, 5.6, 7.5, 26.7, 5.5, 7.4, 47.2]),
    ([0.08, 0.03, 0.6, 0.2, 0.1, 1.2, 6.5, 13.0, 78.3], [0.62, 0.32, 2.4, 1.0, 0.5, 3.8, 11.6, 18.2, 61.5]),
    ([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 5.9, 10.5, 83.6], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 11.9, 17.3, 70.7]),
    ([0.08, 0.03, 0.6, 2.7, 4.0, 26.9, 3.1, 6.5, 56.1], [0.53, 0.28, 2.0, 5.6, 7.2, 26.2, 6.1, 9.8, 42.3]),
    ([0.04, 0.02, 0.3, 1.3, 2.0, 13.5, 4.5, 8.5, 69.8], [0.35, 0.18, 1.3, 3.7, 4.8, 17.4, 8.2, 12.4, 51.6]),
];

#[test]
fn section_2() {
    let program = example("luminance.t");
    let options = AnalysisOptions { beta: Some(1.0), ..by_hand(&[("ll", 5.0), ("rl", 1.0), ("rr", 4.0)]) };
    let analysis = analyze_with(&program, &options);
    let complexities: Vec<f64> = analysis.paths.iter().map(|info| info.complexity.unwrap()).collect();
    assert_close(&complexities, &[0.01, 1.21, 9.0], 1e-12);
    let plan = analysis.plan(Strategy::Optimal, 1000).unwrap();
    assert_close(&shares(&plan), &[0.39287, 0.14317, 0.46396], 1e-5);
    assert_eq!(samples(&plan), [393, 143, 464]);
}

#[test]
fn section_2_with_the_frequencies_that_its_inputs_really_give() {
    let analysis = analyze_with(&example("luminance.t"), &at_beta(1.0));
    assert_eq!(names(&analysis), ["ll", "rl", "rr"]);
    assert_close(&frequencies(&analysis), &[0.5, 0.05, 0.45], 5e-5);
    assert_close(&shares(&analysis.shares(Strategy::Optimal)), &[0.3989, 0.0916, 0.5095], 1e-4);
}

#[test]
fn table_1() {
    let analysis = analyze_with(&example("shader.t"), &AnalysisOptions { published: true, ..at_beta(1.0) });
    assert_eq!(analysis.paths.len(), 12);
    for (name, complexity) in TABLE_1 {
        assert_close(&[analysis.path(&path(name)).unwrap().complexity.unwrap()], &[complexity], 2e-6);
    }
}

#[test]
fn table_3() {
    let program = example("shader.t");
    for (frequencies, rates) in TABLE_3 {
        let weights: Vec<(&str, f64)> = TABLE_1.iter().map(|column| column.0).zip(frequencies).collect();
        let options = AnalysisOptions { beta: Some(1.0), published: true, delta: Some(0.001), ..by_hand(&weights) };
        let plan = analyze_with(&program, &options).plan(Strategy::Optimal, 1000).unwrap();
        let share = |name| plan.stratum_of(&path(name)).map_or(0.0, |stratum| plan.strata[stratum].share);
        // The printed frequencies are rounded, which alone moves a rate by up to 0.22 points.
        assert_close(&TABLE_1.map(|column| share(column.0)), &rates.map(|rate| rate / 100.0), 0.0023);
    }
}

#[test]
fn cancellation_brings_the_shader_close_to_its_exact_series() {
    let analysis = analyze_with(&example("shader.t"), &at_beta(1.0));
    for (name, exact) in [("rrrllr", 397.27), ("rrrlrl", 321.54), ("rrrlrr", 438.13)] {
        let bound = analysis.path(&path(name)).unwrap().complexity.unwrap();
        assert!(bound >= exact - 0.01 && bound < 1.2 * exact, "{name}: {bound} against {exact}");
    }
    assert_eq!(analysis.path(&path("lrrrrr")).unwrap().complexity, None);
}
