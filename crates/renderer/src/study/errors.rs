//! Table 2 and Figure 17: the error of each strategy on each data set, and the default learner's beside them.

use anyhow::Result;
use turaco_analysis::Strategy;
use turaco_core::file;
use turaco_workflow::compare::{Comparison, Curve, Estimate, Outcome};
use turaco_workflow::report;
use turaco_workflow::report::text::{count, number};

use super::data::{Data, Method};
use super::markdown::{change, estimate, row, table};
use super::{CONTRASTS, Study};
use crate::recording::DataSet;

type Measure = fn(&Outcome) -> f64;

const SCALED: Measure = |outcome| outcome.error;
const UNSCALED: Measure = |outcome| outcome.unscaled_error;

/// One comparison for each data set.
type Results = Vec<(DataSet, Comparison)>;

pub fn section(study: &Study, data: &Data) -> Result<String> {
    let (settings, mut methods) = (study.settings, Vec::<(Method, Results)>::new());
    for method in Method::chosen(settings) {
        let compare = |&set: &DataSet| {
            let analysis = data.analyse(set, method.analysis())?;
            let experiment = data.experiment(set, method, &analysis)?;
            Ok((set, study.compare(&format!("{}/{}", set.name, method.name()), &experiment)?))
        };
        methods.push((method, settings.data_sets.iter().map(compare).collect::<Result<_>>()?));
    }
    let mut text = String::new();
    if let [(Method::Paper, paper), rest @ ..] = &methods[..] {
        text += &format!(
            "## Table 2: change in error\n\nGeometric means with 95% intervals, over {} at each budget of {:?}. \
             The paper's learner takes {} steps at a rate of {}.\n\n\
             ### Mean absolute error, as in the paper\n\n{}\n### In units of each output's deviation\n\n{}\n\
             ### As the bound predicts\n\n{}\n",
            count(settings.trials, "trial"),
            paper[0].1.options.budgets,
            settings.training.steps.unwrap_or_default(),
            settings.training.learning_rate.unwrap_or_default(),
            contrasts(paper, UNSCALED),
            contrasts(paper, SCALED),
            predictions(paper),
        );
        if let [(_, default)] = rest {
            text += &format!(
                "## The default learner\n\nError in units of each output's deviation at the largest budget, and how \
                 many times less it is than that of the paper's method. A test row outside the recorded ranges is \
                 flagged, and scores as the mean would.\n\n{}\n",
                default_learner(paper, default)
            );
        }
    }
    if !methods.is_empty() {
        let panels =
            settings.data_sets.iter().enumerate().map(|(index, set)| (set.name.to_owned(), curves(&methods, index)));
        file::write_bytes(
            &settings.folder.join("figure17.svg"),
            report::figure(&panels.collect::<Vec<_>>(), 3).as_bytes(),
        )?;
        text += "## Figure 17\n\n![Error against labels on each data set](figure17.svg)\n";
    }
    Ok(text)
}

fn curves(methods: &[(Method, Results)], data_set: usize) -> Vec<Curve> {
    let of_method = |(method, results): &(Method, Results)| {
        let Comparison { options, curves, .. } = &results[data_set].1;
        let label =
            |(&strategy, curve): (&Strategy, &Curve)| Curve { name: method.label(strategy).into(), ..curve.clone() };
        options.strategies.iter().zip(curves).map(label).collect::<Vec<_>>()
    };
    methods.iter().flat_map(of_method).collect()
}

/// A row for each data set, and one for them all together.
fn rows(results: &Results, cells: impl Fn(&[(DataSet, Comparison)]) -> Vec<String>) -> Vec<Vec<String>> {
    let each = results.chunks(1).map(|one| row(one[0].0.name, cells(one)));
    each.chain([row("**mean**", cells(results))]).collect()
}

fn contrasts(results: &Results, measure: Measure) -> String {
    let cells = |results: &[(DataSet, Comparison)]| {
        let errors =
            |strategy| results.iter().flat_map(|result| result.1.errors(strategy, measure)).collect::<Vec<_>>();
        CONTRASTS.map(|(strategy, baseline)| change(Estimate::of_ratios(&errors(strategy), &errors(baseline)))).to_vec()
    };
    let header = row("", CONTRASTS.map(|(strategy, baseline)| format!("{strategy} against {baseline}")));
    table(&header, rows(results, cells))
}

fn predictions(results: &Results) -> String {
    let changes = &results[0].1.changes;
    let cells = |results: &[(DataSet, Comparison)]| {
        let ratios = |index: usize| results.iter().filter_map(|result| result.1.changes[index].predicted).collect();
        (0..changes.len()).map(|index| Estimate::percent(Estimate::of_cells(&[ratios(index)]).value)).collect()
    };
    let header = row("", changes.iter().map(|change| format!("{} against {}", change.strategy, change.baseline)));
    table(&header, rows(results, cells))
}

fn default_learner(paper: &Results, default: &Results) -> String {
    let last = |comparison: &Comparison, measure: Measure| {
        comparison.errors(comparison.options.strategies[0], measure).split_off(comparison.options.budgets.len() - 1)
    };
    let lines = paper.iter().zip(default).map(|((set, paper), (_, default))| {
        let errors = [paper, default].map(|comparison| number(Estimate::of_cells(&last(comparison, SCALED)).value));
        let gains =
            [SCALED, UNSCALED].map(|measure| Estimate::of_ratios(&last(paper, measure), &last(default, measure)));
        let flagged = default.results.iter().map(|outcome| outcome.flagged).max().unwrap_or_default();
        row(set.name, errors.into_iter().chain(gains.map(|gain| estimate(gain, number))).chain([flagged.to_string()]))
    });
    let header = ["", "Paper's method", "Default learner", "Times less", "Times less, unscaled", "Test rows flagged"];
    table(&header, lines)
}
