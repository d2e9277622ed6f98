//! Allocation, pooling, and the rows drawn for each stratum.

use turaco_analysis::{Design, Strategy};

use super::*;

/// `count` independent even branches.
fn branches(count: usize) -> Program {
    parse(&format!("fun (v[{count}]) {{ y = 0; iterate i from 0 to {count} {{ y += abs(v[i]); }} return y; }}"))
}

#[test]
fn each_strategy_has_its_own_split() {
    let analysis = analyze_with(&example("luminance.t"), &by_hand(&[("ll", 27.0), ("rl", 1.0), ("rr", 8.0)]));
    let split = |strategy, budget| samples(&analysis.plan(strategy, budget).unwrap());
    assert_eq!(split(Strategy::Frequency, 360), [270, 10, 80]);
    assert_eq!(split(Strategy::Uniform, 360), [120, 120, 120]);
    assert_eq!(split(Strategy::Flat, 140), [90, 10, 40]);
    assert_eq!(split(Strategy::Adaptive, 140), split(Strategy::Optimal, 140));
    assert!(analysis.plan(Strategy::Optimal, 0).is_err());
}

#[test]
fn every_budget_is_spent_exactly_and_every_path_is_served() {
    for program in ["lighting.t", "option.t", "pipe.t", "thermostat.t"].map(example).into_iter().chain([branches(6)]) {
        let analysis = analyze(&program);
        for (strategy, budget) in
            Strategy::ALL.iter().flat_map(|&strategy| (1..80).chain([1000]).map(move |n| (strategy, n)))
        {
            let plan = analysis.plan(strategy, budget).unwrap();
            assert_eq!(plan.samples(), budget);
            assert!(samples(&plan).iter().all(|&count| count > 0));
            assert_close(
                &[shares(&plan).iter().sum(), plan.strata.iter().map(|s| s.frequency).sum()],
                &[1.0; 2],
                1e-12,
            );
            assert!(analysis.paths.iter().all(|info| plan.stratum_of(&info.path).is_some()));
            if analysis.paths.len() <= budget.min(12) && analysis.unlisted == 0.0 {
                assert_eq!(plan.pool(), None);
            }
        }
    }
}

#[test]
fn many_starved_paths_are_pooled_until_the_budget_can_feed_them() {
    let analysis = analyze(&branches(6));
    let plan = analysis.plan(Strategy::Optimal, 100).unwrap();
    assert_eq!((samples(&plan), plan.pooled.len()), (vec![100], 64));
    assert_eq!(samples(&analysis.plan(Strategy::Uniform, 640).unwrap()), [10; 64]);
}

#[test]
fn two_to_the_eighty_paths_share_one_pool() {
    let program = branches(80);
    let analysis = analyze(&program);
    let plan = analysis.plan(Strategy::Optimal, 500).unwrap();
    assert_eq!((samples(&plan), analysis.unlisted), (vec![500], 1.0));
    assert_eq!(plan.stratum_of(&path(&"lr".repeat(40))), Some(0));
    assert_uniform(draw(&program, &analysis, &plan, 0, 500, Design::SpaceFilling).column(79).map(|x| (x + 1.0) / 2.0));
}

#[test]
fn a_common_path_keeps_its_stratum_beside_the_pool() {
    let program = example("thermostat.t");
    let analysis = analyze(&program);
    let plan = analysis.plan(Strategy::Optimal, 300).unwrap();
    let always_on = plan.stratum_of(&path(&"l".repeat(80))).unwrap();
    assert_ne!(Some(always_on), plan.pool());
    let paths = program.route(&analysis.test_rows(&program, 20_000, 0).unwrap());
    for (index, stratum) in plan.strata.iter().enumerate() {
        let served = (0..20_000).filter(|&row| plan.stratum_of(paths.get(row).unwrap()) == Some(index)).count();
        assert_close(&[served as f64 / 20_000.0], &[stratum.frequency], 0.015);
        assert_eq!(draw(&program, &analysis, &plan, index, 200, Design::Random).len(), 200);
    }
}

#[test]
fn a_pool_of_rare_paths_is_drawn_by_their_weights() {
    let text =
        "fun (x in [0, 1]) { if (x < 1e-9) { y = 0; } else if (x > 0.999999997) { y = 1; } else { y = x; } return y; }";
    let program = parse(text);
    let analysis = analyze(&program);
    let plan = analysis.plan(Strategy::Optimal, 2).unwrap();
    assert_eq!(samples(&plan), [1, 1]);
    assert_close(
        &[fraction(&draw(&program, &analysis, &plan, 1, 400, Design::Random), |row| row[0] < 0.5)],
        &[0.25],
        0.01,
    );
}

#[test]
fn rows_follow_each_kind_of_distribution_within_their_path() {
    let text =
        "fun (x in [0, 1], y in [0, 1], re ~ loguniform(1, 1e6), t ~ normal(5, 2), m in {1, 2, 7}, c in [4, 4]) {
        if (x < y && m != 2) { z = re; } else { z = t * c; }
        return z;
    }";
    let program = parse(text);
    let analysis = analyze(&program);
    assert_close(&frequencies(&analysis), &[1.0 / 3.0, 2.0 / 3.0], 2e-3);
    let plan = analysis.plan(Strategy::Optimal, 10).unwrap();
    for design in [Design::Random, Design::SpaceFilling] {
        let rows = draw(&program, &analysis, &plan, 0, 4000, design);
        assert_uniform(rows.column(1).map(|y| y * y));
        assert_uniform(rows.iter().map(|row| row[0] / row[1]));
        assert_uniform(rows.column(2).map(|re| re.log10() / 6.0));
        assert_close(
            &[fraction(&rows, |row| row[3] < 7.0), fraction(&rows, |row| row[4] == 7.0)],
            &[0.8413, 0.5],
            0.025,
        );
    }
}

#[test]
fn a_space_filling_design_leaves_no_gap() {
    let program = parse("fun (x, y) { if (x > 0) { y = 0; } return y; }");
    let analysis = analyze(&program);
    let rows = draw(&program, &analysis, &analysis.plan(Strategy::Flat, 2).unwrap(), 0, 64, Design::SpaceFilling);
    let squares = rows.iter().flat_map(|row| [(8.0 * row[0]).floor(), (4.0 * row[1]).floor()]);
    assert_eq!(distinct(&Rows::from_values(squares.collect(), 2)).len(), 64);
}

#[test]
fn a_path_left_out_by_hand_is_untrained_and_never_pooled() {
    let program = example("luminance.t");
    let analysis = analyze_with(&program, &by_hand(&[("ll", 1.0), ("rl", 3.0)]));
    let plan = analysis.plan(Strategy::Optimal, 20).unwrap();
    assert_eq!((plan.strata.len(), &plan.untrained), (2, &vec![path("rr")]));
    assert_close(&[plan.strata[0].difficulty - plan.strata[0].complexity.unwrap()], &[200f64.ln()], 1e-12);
    assert_eq!(analysis.plan(Strategy::Optimal, 1).unwrap().untrained, [path("ll"), path("rr")]);
    let rows = analysis.test_rows(&program, 1000, 0).unwrap();
    assert_close(&[fraction(&rows, |row| row[0] < 0.0), fraction(&rows, |row| row[0] < 0.1)], &[0.25, 1.0], 0.002);
}

#[test]
fn wrong_frequencies_are_refused() {
    let cases: [(&[(&str, f64)], &str); 6] = [
        (&[("lr", 1.0)], "cannot occur"),
        (&[("l", 1.0)], "needs more letters"),
        (&[("lll", 1.0)], "more letters than"),
        (&[("ll", -1.0)], "at least 0"),
        (&[("ll", 1.0), ("ll", 2.0)], "more than once"),
        (&[("ll", 0.0)], "no weight"),
    ];
    for (weights, cause) in cases {
        assert_refused(&example("luminance.t"), &by_hand(weights), cause);
    }
}

#[test]
fn presets_apply_unless_overridden() {
    let mut program = example("luminance.t");
    program.presets.beta = Some(1.0);
    program.presets.illegal_paths = vec![path("rl")];
    let analysis = analyze(&program);
    assert_eq!((names(&analysis), analysis.paths[1].complexity), (vec!["ll", "rr"], Some(9.0)));
    assert_close(&frequencies(&analysis), &[0.5 / 0.95, 0.45 / 0.95], 1e-4);
    let plan = analysis.plan(Strategy::Optimal, 1).unwrap();
    assert_eq!(plan.stratum_of(&path("rl")), None);
    for rows in
        [draw(&program, &analysis, &plan, 0, 500, Design::Random), analysis.test_rows(&program, 500, 0).unwrap()]
    {
        assert_eq!(fraction(&rows, |row| (0.0..0.1).contains(&row[0])), 0.0);
    }
    program.presets.frequencies = by_hand(&[("ll", 3.0), ("lr", 5.0), ("rl", 9.0), ("rr", 1.0)]).frequencies;
    assert_close(&frequencies(&analyze(&program)), &[0.75, 0.25], 1e-12);
    assert_eq!(frequencies(&analyze_with(&program, &by_hand(&[("rl", 1.0)]))), [0.0, 1.0, 0.0]);
    assert_eq!(analyze_with(&program, &at_beta(2.0)).paths[1].complexity, Some(100.0));
}
