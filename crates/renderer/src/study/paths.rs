//! Tables 1 and 3: each path's complexity, and its frequency and share in each data set.

use anyhow::Result;
use turaco_analysis::{Analysis, AnalysisOptions, Strategy};
use turaco_workflow::report::text;

use super::data::{Data, Method};
use super::markdown::{row, table};
use crate::recording::{ALL, DATA_SETS};

pub struct PaperPath {
    pub name: &'static str,
    pub time: &'static str,
    pub kind: &'static str,
    /// As the paper's Table 1 prints it.
    complexity: u32,
}

const fn path(name: &'static str, time: &'static str, kind: &'static str, complexity: u32) -> PaperPath {
    PaperPath { name, time, kind, complexity }
}

pub const PATHS: [PaperPath; 9] = [
    path("lrrllr", "twilight", "water", 6210),
    path("lrrlrl", "twilight", "smoke", 5899),
    path("lrrlrr", "twilight", "solids", 6369),
    path("lrrrlr", "night", "water", 6650),
    path("lrrrrl", "night", "smoke", 6328),
    path("lrrrrr", "night", "solids", 6814),
    path("rrrllr", "day", "water", 6459),
    path("rrrlrl", "day", "smoke", 6142),
    path("rrrlrr", "day", "solids", 6621),
];

pub fn section(data: &Data) -> Result<String> {
    let header = row("", PATHS.iter().map(|path| format!("`{}` {} {}", path.name, path.time, path.kind)));
    let mut complexities = vec![row("In the paper", PATHS.iter().map(|path| path.complexity.to_string()))];
    for (name, options) in [
        ("Published rules, β = 1", Method::Paper.analysis()),
        ("Sound rules, β = 1", AnalysisOptions { beta: Some(1.0), ..Default::default() }),
        ("About each path's region", Method::Default.analysis()),
    ] {
        let show = |complexity: Option<f64>| complexity.map_or_else(|| "unbounded".to_owned(), text::number);
        complexities.push(row(name, cells(&data.analyse(ALL, options)?, |complexity, _, _| show(complexity))));
    }
    let mut shares = Vec::new();
    for set in DATA_SETS {
        let analysis = data.analyse(set, Method::Paper.analysis())?;
        let percent = |share: f64| format!("{:.*}%", if share < 0.01 { 2 } else { 1 }, 100.0 * share);
        shares.push(row(format!("{}, frequency", set.name), cells(&analysis, |_, frequency, _| percent(frequency))));
        shares.push(row(format!("{}, optimal", set.name), cells(&analysis, |_, _, share| percent(share))));
    }
    Ok(format!(
        "## Table 1: complexities\n\n{}\n## Table 3: frequencies and optimal shares\n\n{}",
        table(&header, complexities),
        table(&header, shares)
    ))
}

/// For each of the paper's paths that occurs, a cell made from its complexity, frequency and optimal share.
fn cells(analysis: &Analysis, show: impl Fn(Option<f64>, f64, f64) -> String) -> [String; 9] {
    let strata = analysis.shares(Strategy::Optimal).strata;
    PATHS.map(|path| {
        let stratum = strata.iter().find(|stratum| stratum.reach.to_string() == path.name);
        stratum.map(|stratum| show(stratum.complexity, stratum.frequency, stratum.share)).unwrap_or_default()
    })
}
