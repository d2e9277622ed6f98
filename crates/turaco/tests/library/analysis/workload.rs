//! Recorded inputs.

use std::sync::Arc;

use turaco_analysis::{Absence, Design, Strategy, Workload};
use turaco_core::program::Distribution;

use super::*;

fn recorded(workload: turaco_core::Result<Workload>) -> AnalysisOptions {
    AnalysisOptions { workload: Some(Arc::new(workload.unwrap())), ..Default::default() }
}

/// 900 night rows, 100 day rows and no twilight, with the second column a function of the first.
fn day_and_night() -> Rows {
    let suns = (1..=900).map(|i| -f64::from(i) / 1000.0).chain((1..=100).map(|i| 1.0 + f64::from(i) / 100.0));
    Rows::from_values(suns.flat_map(|sun| [sun, 2.0 * sun]).collect(), 2)
}

#[test]
fn frequencies_and_ranges_are_exact() {
    let program = example("luminance.t");
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &day_and_night(), 0)));
    assert_eq!((names(&analysis), frequencies(&analysis)), (vec!["ll", "rr"], vec![0.9, 0.1]));
    assert_eq!(analysis.inputs()[0].distribution, Distribution::Uniform { low: -0.9, high: 2.0 });
    assert_eq!(analysis.paths[1].region, [(1.01, 2.0), (2.02, 4.0)]);
    assert_eq!(analysis.absence(&path("lr")).unwrap().reason, Absence::Impossible);
    assert_eq!(analysis.absence(&path("rl")).unwrap().reason, Absence::NotFound);
}

#[test]
fn draws_are_recorded_rows_without_replacement_and_apart_from_test_rows() {
    let (program, rows) = (example("luminance.t"), day_and_night());
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &rows, 0)));
    let plan = analysis.plan(Strategy::Optimal, 100).unwrap();
    let test = analysis.test_rows(&program, 5000, 0).unwrap();
    assert_close(&[fraction(&test, |row| row[0] < 0.0)], &[0.9], 1e-3);
    for (stratum, offered) in [(0, 720), (1, 80)] {
        let drawn = draw(&program, &analysis, &plan, stratum, 10_000, Design::SpaceFilling);
        assert_eq!((drawn.len(), distinct(&drawn).len()), (offered, offered));
        assert!(distinct(&drawn).is_subset(&distinct(&rows)) && distinct(&drawn).is_disjoint(&distinct(&test)));
    }
}

#[test]
fn what_a_path_cannot_supply_goes_to_the_others() {
    let program = example("luminance.t");
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &day_and_night(), 0)));
    let plan = analysis.plan(Strategy::Uniform, 500).unwrap();
    assert_eq!(samples(&plan), [400, 100]);
    assert_eq!(distinct(&draw(&program, &analysis, &plan, 1, 100, Design::Random)).len(), 100);
    assert_eq!(samples(&analysis.plan(Strategy::Uniform, 5000).unwrap()), [900, 100]);
}

#[test]
fn a_repeated_row_counts_each_time_but_is_drawn_once() {
    let (program, mut rows) = (example("luminance.t"), day_and_night());
    (0..9000).for_each(|_| rows.push(&[0.5, 0.5]));
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &rows, 0)));
    assert_eq!(frequencies(&analysis), [0.09, 0.91]);
    let drawn = draw(&program, &analysis, &analysis.plan(Strategy::Optimal, 20).unwrap(), 1, 10, Design::Random);
    assert_eq!((distinct(&drawn).len(), drawn.row(0)), (10, &[0.5, 0.5][..]));
    let test = analysis.test_rows(&program, 10_000, 0).unwrap();
    assert!(fraction(&test, |row| row[0] > 0.0 && row[0] != 0.5) > 0.0);
}

#[test]
fn a_table_offers_every_row_by_its_number() {
    let (program, mut rows) = (example("luminance.t"), day_and_night());
    rows.append(&day_and_night());
    let analysis = analyze_with(&program, &recorded(Workload::from_table(&program, &rows)));
    let mut numbers = analysis.draw_indices(&analysis.plan(Strategy::Optimal, 10).unwrap(), 1, 999, 0).unwrap();
    numbers.sort_unstable();
    assert_eq!(numbers, (900..1000).chain(1900..2000).collect::<Vec<_>>());
}

#[test]
fn constant_columns_and_missing_ranges_need_no_care() {
    let mut program = parse("fun (a, re ~ loguniform(1, 9), m in {0, 1, 2}) { return a * m / re; }");
    program.inputs[0].distribution = Distribution::Unknown;
    let rows = Rows::from_values(vec![3.0, 10.0, 0.0, 3.0, 1000.0, 1.0], 3);
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &rows, 0)));
    let distributions: Vec<_> = analysis.inputs().iter().map(|input| input.distribution.clone()).collect();
    let logarithmic = Distribution::LogUniform { low: 10.0, high: 1000.0 };
    assert_eq!(
        distributions,
        [Distribution::Uniform { low: 3.0, high: 3.0 }, logarithmic, Distribution::Choice(vec![0.0, 1.0])]
    );
    assert!(analysis.paths[0].complexity.is_some());
}

#[test]
fn a_workload_of_many_paths_is_pooled() {
    let program = example("thermostat.t");
    let rows = analyze(&program).test_rows(&program, 5000, 0).unwrap();
    let analysis = analyze_with(&program, &recorded(Workload::from_rows(&program, &rows, 0)));
    let plan = analysis.plan(Strategy::Optimal, 300).unwrap();
    let pool = plan.pool().unwrap();
    let (drawn, test) =
        (draw(&program, &analysis, &plan, pool, 5000, Design::Random), analysis.test_rows(&program, 5000, 0).unwrap());
    assert!(plan.samples() == 300 && drawn.len() > 1000);
    assert!(distinct(&drawn).is_disjoint(&distinct(&test)));
}

#[test]
fn bad_rows_are_named() {
    let program = parse("fun (x, y) { if (sqrt(x) < 1) { y = 0; } return y; }");
    let refusal = |values: Vec<f64>, width| {
        Workload::from_rows(&program, &Rows::from_values(values, width), 0).unwrap_err().to_string()
    };
    assert!(refusal(vec![1.0, 1.0, 1.0, f64::NAN], 2).contains("row 2: the input `y` is NaN"));
    assert!(refusal(vec![1.0, 1.0, -1.0, 0.0], 2).contains("`sqrt(x)` is NaN"));
    assert!(refusal(vec![1.0; 3], 3).contains("2 inputs: x, y"));
    assert!(refusal(vec![], 2).contains("no rows"));
}
