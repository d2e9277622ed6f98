//! The page of a comparison.

use maud::{Markup, html};

use super::chart::{COLOURS, error_curves};
use super::page::{self, ERROR_MEANING, PATHS, figure};
use super::{landscape, text};
use crate::compare::{Comparison, Curve, ERROR_FLOOR, Estimate, Experiment, Job};
use turaco_analysis::{Plan, Strategy};
use turaco_core::{Monitor, Result};

/// One self-contained HTML page. For one or two inputs it repeats one fit, to draw that model's error.
pub fn comparison_page(experiment: &Experiment, comparison: &Comparison, monitor: &dyn Monitor) -> Result<String> {
    let options = &comparison.options;
    let plans: Vec<Plan> = options.strategies.iter().map(|&strategy| experiment.analysis.shares(strategy)).collect();
    let listed = listed_strata(&plans[0]);
    let names: Vec<String> = listed.iter().map(|&index| plans[0].strata[index].reach.to_string()).collect();
    let facts = [
        ("Learner", options.learner.name().to_owned()),
        ("Budgets", options.budgets.len().to_string()),
        ("Trials of each", options.trials.to_string()),
        ("Test rows, the same for all", experiment.inputs.len().to_string()),
    ];
    let landscape = if landscape::drawn_inputs(experiment.analysis.inputs()).is_some() {
        let job = Job { strategy: options.strategies[0], budget: options.budgets[options.budgets.len() - 1], trial: 0 };
        let remark = format!("The error is that of {} at {} labels, in its first trial.", job.strategy, job.budget);
        landscape::section(&experiment.fit(job, monitor)?, &names, &remark)?
    } else {
        html! {}
    };
    let body = html! {
        (page::facts(&facts))
        @if !comparison.changes.is_empty() { (changes(comparison, &plans[0])) }
        h2 { "Paths" }
        (paths(experiment, &plans, &listed))
        (curves(comparison, &names))
        (landscape)
    };
    Ok(page::page(experiment.program, "Strategies compared on", &body))
}

/// The most frequent first, since they get the colours.
fn listed_strata(plan: &Plan) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..plan.strata.len()).collect();
    indices.sort_by(|&a, &b| plan.strata[b].frequency.total_cmp(&plan.strata[a].frequency));
    indices.truncate(PATHS);
    indices
}

fn changes(comparison: &Comparison, plan: &Plan) -> Markup {
    let header = html! { th { "Against" } th { "Measured" } th { "95% interval" } th { "By the bound" } };
    let rows = html! {
        @for (index, change) in comparison.changes.iter().enumerate() {
            tr {
                td { (page::swatch(index + 1)) (change.baseline) }
                td { b { (Estimate::percent(change.measured.value)) } }
                td { (change.measured.percent_interval()) }
                td { (change.predicted.map_or_else(|| "none".to_owned(), Estimate::percent)) }
            }
        }
    };
    html! {
        h2 { "Change in error from " (plan.strategy) }
        (page::table(&header, &rows))
        p {
            "The geometric mean over budgets and trials. Below zero, " (plan.strategy) " has less error. "
            "An interval that holds zero shows no difference."
            @if plan.strata.iter().any(|stratum| stratum.complexity.is_none()) {
                " Where a complexity is unbounded, the prediction uses the stand-in that the plan uses."
            }
        }
    }
}

fn paths(experiment: &Experiment, plans: &[Plan], listed: &[usize]) -> Markup {
    let strata = &plans[0].strata;
    let header = html! {
        th { "Path" } th { "Frequency" } th { "Complexity" }
        @for plan in plans {
            th { @if plan.strategy == Strategy::Adaptive { "First share," } @else { "Share," } br; (plan.strategy) }
        }
        th.words { "Conditions" }
    };
    let rows = html! {
        @for (line, &index) in listed.iter().enumerate() {
            @let name = strata[index].reach.to_string();
            tr {
                (page::path_cell(line, &name))
                td { (text::percent(strata[index].frequency)) }
                td { (page::complexity(strata[index].complexity)) }
                @for plan in plans { td { (text::percent(plan.strata[index].share)) } }
                (page::conditions_cell(experiment.program, &name))
            }
        }
    };
    html! {
        (page::table(&header, &rows))
        @if strata.len() > listed.len() { p { "These are the " (listed.len()) " most frequent of " (strata.len()) "." } }
    }
}

fn curves(comparison: &Comparison, names: &[String]) -> Markup {
    let (options, first) = (&comparison.options, comparison.options.strategies[0]);
    let names = &names[..names.len().min(COLOURS.len() - 1)];
    let by_path: Vec<Curve> = names.iter().map(|name| comparison.path_curve(first, name)).collect();
    let draw = |caption: &str, x_label: &str, curves: &[Curve], key: Markup| {
        let (chart, content) = error_curves(x_label, curves);
        figure(caption, &chart.draw(caption, &content), &key)
    };
    let header = html! { th { "Budget" } @for curve in &comparison.curves { th { (curve.name) } } };
    let rows = html! {
        @for (index, budget) in options.budgets.iter().enumerate() {
            tr { td { (budget) } @for curve in &comparison.curves { td { (text::number(curve.points[index].1.value)) } } }
        }
    };
    let flagged = comparison.results.iter().map(|outcome| outcome.flagged).max().unwrap_or(0);
    html! {
        h2 { "Error against labels" }
        p {
            (ERROR_MEANING) " Lines are geometric means over the trials, and bands their 95% intervals."
            @if comparison.results.iter().any(|outcome| outcome.error < ERROR_FLOOR) {
                " Errors below " (format!("{ERROR_FLOOR:e}")) " are rounding, and count as that."
            }
            @if comparison.results.iter().any(|outcome| outcome.labels < outcome.job.budget) {
                " Some fits used fewer labels than their budget."
            }
            @if flagged > 0 {
                " A model flagged up to " (text::count(flagged, "test row")) ", which scored as the mean would."
            }
        }
        div.figures {
            @let strategies = page::legend(comparison.curves.iter().map(|curve| curve.name.clone()));
            (draw("Overall", "budget", &comparison.curves, strategies))
            @if by_path.iter().any(|curve| !curve.points.is_empty()) {
                (draw(&format!("Each path, under {first}"), "labels on the path", &by_path, page::path_legend(names)))
            }
        }
        h3 { "Overall error" }
        (page::table(&header, &rows))
    }
}
