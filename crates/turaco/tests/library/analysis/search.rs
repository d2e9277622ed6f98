//! Rare and impossible paths.

use std::f64::consts::{PI, TAU};

use turaco_analysis::{Absence, Analysis, AnalysisOptions, Design, Strategy};
use turaco_core::graph::{Comparison, Node, NodeId};
use turaco_core::program::Distribution;
use turaco_core::{Program, Rows};

use super::*;

fn branching(inputs: &str, conditions: &[&str]) -> Program {
    let branches: String = conditions.iter().map(|condition| format!("if ({condition}) {{ out += 1; }}\n")).collect();
    parse(&format!("fun ({inputs}) {{ out = 0;\n{branches} return out; }}"))
}

fn absent(analysis: &Analysis) -> Vec<(&str, Absence)> {
    analysis.absent.iter().map(|absent| (absent.start.as_str(), absent.reason)).collect()
}

/// Checks the weight of the path on which `condition` holds, and draws from it.
#[track_caller]
fn rare(inputs: &str, condition: &str, probability: f64, tolerance: f64) -> Rows {
    let program = branching(inputs, &[condition]);
    for seed in 1..4 {
        let analysis = analyze_with(&program, &AnalysisOptions { seed, ..Default::default() });
        assert_eq!(names(&analysis), ["l", "r"], "{condition}");
        let ratio = analysis.paths[0].frequency / probability;
        assert!(ratio < tolerance && ratio > 1.0 / tolerance, "{condition}: off by a factor of {ratio}");
    }
    let analysis = analyze(&program);
    let plan = analysis.plan(Strategy::Optimal, 100).unwrap();
    assert_eq!(samples(&plan).len(), 2);
    let rows = draw(&program, &analysis, &plan, 0, 500, Design::Random);
    assert_eq!(distinct(&rows).len(), 500);
    rows
}

#[test]
fn a_sliver_is_found_weighed_and_sampled() {
    let rows = rare("x, y", "0.5 < x && x < 0.500000001", 5e-10, 1.001);
    assert_uniform(rows.column(0).map(|x| (x - 0.5) / 1e-9));
    assert_uniform(rows.column(1).map(|y| (y + 1.0) / 2.0));
}

#[test]
fn a_disc_of_probability_1e_minus_8() {
    let squared = 4e-8 / PI;
    let rows = rare("x, y", &format!("(x - 0.3) ^ 2 + (y + 0.2) * (y + 0.2) < {squared}"), 1e-8, 1.05);
    assert_uniform(rows.iter().map(|row| ((row[0] - 0.3).powi(2) + (row[1] + 0.2).powi(2)) / squared));
    assert_uniform(rows.iter().map(|row| (row[1] + 0.2).atan2(row[0] - 0.3) / TAU + 0.5));
}

#[test]
fn separate_islands_get_rows_by_their_probability() {
    let inputs = "x ~ loguniform(1, 1e4)";
    let rows = rare(inputs, "(x > 10 && x < 10.000001) || (x > 1000 && x < 1000.0003)", 4e-7 / 1e4f64.ln(), 1.05);
    assert_close(&[fraction(&rows, |row| row[0] < 100.0)], &[0.25], 0.06);
}

#[test]
fn regions_that_boxes_fit_badly() {
    let rows = rare("x, y", "x - y < 1e-8 && y - x < 1e-8", 1e-8, 2.0);
    assert_uniform(rows.column(0).take(100).map(|x| (x + 1.0) / 2.0));
    rare("x, y", "x * x + y * y > 0.25 && x * x + y * y < 0.25000004", PI * 1e-8, 2.0);
    rare("v[6] in [0, 1]", "v[0] + v[1] + v[2] + v[3] + v[4] + v[5] > 5.9", 1e-6 / 720.0, 2.0);
    rare("v[5]", "dot(v, v) < 0.001", 8.0 * PI * PI / 15.0 * 0.001f64.powf(2.5) / 32.0, 2.0);
    rare("x, y", "sin(3 * x) * cos(y) > 0.9999999", TAU * 1e-7 / 3.0 / 4.0, 2.0);
}

#[test]
fn a_disc_written_out_as_a_polynomial() {
    rare("x, y", &format!("x * x - 0.6 * x + y * y + 0.4 * y + 0.13 < {}", 4e-8 / PI), 1e-8, 1.2);
}

#[test]
fn the_tail_of_a_normal_input() {
    // The tails past 4.5 and past 5 deviations, where the domain ends.
    let rows = rare("t ~ normal(300, 20)", "t > 390", 3.397673e-6 - 2.866516e-7, 1.001);
    assert!(fraction(&rows, |row| row[0] < 395.0) > 0.7);
}

#[test]
fn branches_inside_a_rare_path_are_followed() {
    let text = "fun (x in [0, 1], y in [0, 1]) {
        z = 0;
        if (x < 1e-7) { if (y < 1e-5) { z = 1; } else if (y < 0.25) { z = 2; } }
        return z;
    }";
    let analysis = analyze(&parse(text));
    assert_eq!(names(&analysis), ["ll", "lrl", "lrr", "r"]);
    let ratios: Vec<f64> =
        frequencies(&analysis).iter().zip([1e-12, 2.5e-8, 7.5e-8, 1.0]).map(|(a, b)| a / b).collect();
    assert_close(&ratios, &[1.0; 4], 0.02);
}

#[test]
fn impossible_paths_are_proved_so() {
    let cases: [(&str, &[&str], &str); 8] = [
        ("x", &["x * x < 0"], "l"),
        ("x", &["x < 0", "x < 0.1"], "lr"),
        ("x, y", &["x < y", "y - x < 0"], "ll"),
        ("x, y, z", &["x < y", "y < z", "z < x"], "lll"),
        ("x, y", &["x + y > 1", "2 * x + 2 * y < 1.9"], "ll"),
        ("x", &["x * x - 2 * x + 1.01 < 0"], "l"),
        ("x in [0, 9]", &["sin(x) + cos(x) > 1.42"], "l"),
        ("m in {0, 1, 2}", &["m == 0", "m == 1", "m == 2"], "rrr"),
    ];
    for (inputs, conditions, start) in cases {
        let analysis = analyze(&branching(inputs, conditions));
        assert!(absent(&analysis).contains(&(start, Absence::Impossible)), "{conditions:?}: {:?}", analysis.absent);
    }
}

#[test]
fn every_turn_of_the_examples_is_settled() {
    let counts = [
        ("daylight", 3),
        ("lighting", 12),
        ("luminance", 3),
        ("option", 6),
        ("pendulum", 2),
        ("pipe", 3),
        ("transistor", 3),
        ("shader", 12),
    ];
    for (name, count) in counts {
        let analysis = analyze(&example(&format!("{name}.t")));
        assert_eq!((analysis.paths.len(), analysis.unseen), (count, 0.0), "{name}");
        assert!(analysis.absent.iter().all(|absent| absent.reason == Absence::Impossible), "{name}");
    }
}

#[test]
fn what_cannot_be_proved_is_only_not_found() {
    let analysis = analyze(&branching("x, y", &["sin(x + y) ^ 2 + cos(y + x) ^ 2 > 1.000000001"]));
    assert_eq!(absent(&analysis), [("l", Absence::NotFound)]);
    assert!(analysis.unseen > 0.0 && analysis.unseen < 2e-5);
    assert_eq!(analysis.plan(Strategy::Optimal, 10).unwrap().stratum_of(&path("l")), None);
}

#[test]
fn an_equality_is_a_tie_unless_its_sides_take_separate_values() {
    assert_eq!(absent(&analyze(&branching("x", &["x == 0.5"]))), [("l", Absence::Tie)]);
    assert_eq!(
        absent(&analyze(&branching("x, y", &["x < y", "x > y"]))),
        [("ll", Absence::Impossible), ("rr", Absence::Tie)]
    );
    let analysis =
        analyze(&branching("m in {0, 1, 2, 5}, x in [0, 4], c in [3, 3]", &["m == 1 && floor(x) == 2 && c == 3"]));
    assert_close(&frequencies(&analysis), &[0.0625, 0.9375], 1e-4);
    assert_eq!(analysis.paths[0].region[0], (1.0, 1.0));
}

#[test]
fn a_condition_without_a_value_is_a_domain_error() {
    assert_refused(&branching("x", &["sqrt(x) < 0.5"]), &Default::default(), "`sqrt(x)` is NaN");
    assert_eq!(names(&analyze(&branching("x", &["x > 0 && sqrt(x) < 0.5"]))), ["l", "r"]);
}

#[test]
fn an_input_without_a_range_asks_for_one() {
    let mut program = branching("x", &["x < 0"]);
    program.inputs[0].distribution = Distribution::Unknown;
    assert_refused(&program, &Default::default(), r#"`domain={"x": "LOW..HIGH"}`"#);
}

#[test]
fn a_constraint_filters_frequencies_and_rows() {
    let constrained = |limit: f64| {
        let mut program = branching("x in [0, 1], y in [0, 1]", &["x < y / 3"]);
        let graph = &mut program.graph;
        let [x, y]: [NodeId; 2] = [0, 1].map(|column| graph.push(Node::Input(column)));
        let (sum, limit) = (graph.binary(turaco_core::graph::Binary::Add, x, y), graph.number(limit));
        program.constraint = Some(graph.push(Node::Compare(Comparison::Less, sum, limit)));
        program
    };
    for limit in [1.0, 1e-5] {
        let (program, is_allowed) = (constrained(limit), |row: &[f64]| row[0] + row[1] < limit);
        let analysis = analyze(&program);
        assert_close(&frequencies(&analysis), &[0.25, 0.75], 2e-3);
        let plan = analysis.plan(Strategy::Optimal, 10).unwrap();
        assert_eq!(fraction(&draw(&program, &analysis, &plan, 1, 300, Design::SpaceFilling), is_allowed), 1.0);
        assert_eq!(fraction(&analysis.test_rows(&program, 300, 0).unwrap(), is_allowed), 1.0);
    }
    assert_refused(&constrained(-1.0), &Default::default(), "no input within the ranges meets");
}

#[test]
fn rows_are_still_drawn_where_boxes_tell_nothing() {
    // The logistic map stretches any box over the whole interval.
    let text = "fun (x in [0, 1]) { repeat (40) { x = 4 * x * (1 - x); } if (x < 1e-6) { x = 1; } return x; }";
    let program = parse(text);
    let analysis = analyze(&program);
    let ratio = analysis.paths[0].frequency / (2e-3 / PI);
    assert!(ratio > 0.5 && ratio < 2.0, "{ratio}");
    let plan = analysis.plan(Strategy::Optimal, 10).unwrap();
    assert!(distinct(&draw(&program, &analysis, &plan, 0, 600, Design::Random)).len() > 550);
}

#[test]
fn a_seed_fixes_the_result_at_any_thread_count() {
    let program = branching("x, y", &["x - y < 1e-6 && y - x < 1e-6", "x > 0.3"]);
    let run = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let analysis = analyze(&program);
            let plan = analysis.plan(Strategy::Optimal, 50).unwrap();
            (draw(&program, &analysis, &plan, 0, 20, Design::SpaceFilling), plan)
        })
    };
    assert_eq!(run(1), run(3));
}
