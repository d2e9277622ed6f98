//! The parts that every page has. All text goes through the templates, which escape it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{COLOURS, colour, shortened};
use super::text;
use turaco_core::program::{Path, Paths, Reach, Site};
use turaco_core::{Program, Span};

/// A page needs nothing from elsewhere and runs no script, and tells the browser to hold it to that.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// How much of a long program a page shows.
const CONDITIONS: usize = 12;
const CONDITION_LETTERS: usize = 80;
const CONDITION_OPERATIONS: u64 = 30;
const SOURCE_LETTERS: usize = 20_000;
pub(super) const PATHS: usize = 30;

pub(super) fn page(program: &Program, title: &str, body: &Markup) -> String {
    let title = format!("{title} {}", program.source.name);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                @if !program.source.text.is_empty() {
                    h2 { "The program" }
                    pre tabindex="0" { (shortened(&program.source.text, SOURCE_LETTERS)) }
                }
            }
        }
    };
    page.into_string()
}

pub(super) const ERROR_MEANING: &str =
    "Error is the mean absolute error, in units of each output's standard deviation, averaged over the outputs.";

/// At most `most` of the outputs, spread evenly: the first few of a time series say little of the rest.
pub(super) fn shown(outputs: usize, most: usize) -> Vec<usize> {
    let count = outputs.min(most);
    (0..count).map(|index| (2 * index + 1) * outputs / (2 * count)).collect()
}

pub(super) fn shown_remark(outputs: usize, most: usize) -> Markup {
    html! { @if outputs > most { " These are " (most) " of the " (outputs) " outputs, evenly spaced." } }
}

/// Headline figures, each under its name.
pub(super) fn facts(facts: &[(&str, String)]) -> Markup {
    html! { dl { @for (name, value) in facts { div { dt { (name) } dd { (value) } } } } }
}

/// A wide table scrolls by itself, and leaves the page as wide as the screen.
pub(super) fn table(header: &Markup, rows: &Markup) -> Markup {
    html! { div.scroll tabindex="0" { table { thead { tr { (header) } } tbody { (rows) } } } }
}

pub(super) fn figure(caption: &str, chart: &Markup, key: &Markup) -> Markup {
    html! { figure { figcaption { (caption) } (chart) div.legend { (key) } } }
}

pub(super) fn swatch(index: usize) -> Markup {
    html! { span.swatch style=(format!("background:{}", colour(index))) {} }
}

pub(super) fn legend(names: impl IntoIterator<Item = String>) -> Markup {
    html! { @for (index, name) in names.into_iter().enumerate() { span { (swatch(index)) (name) } } }
}

/// The first cell of a path's row. Its colour is the same in every chart of the page.
pub(super) fn path_cell(index: usize, path: &str) -> Markup {
    html! { td { (swatch(index)) code { (text::path(path)) } } }
}

/// For each row, the index of its path's colour on a page that lists `names`.
pub(super) fn path_colours(paths: &Paths, names: &[String]) -> Vec<Option<usize>> {
    let find = |name: &str| names.iter().take(COLOURS.len()).position(|other| other == name);
    let pool = find(&Reach::Rest.to_string()).unwrap_or(COLOURS.len());
    let distinct: Vec<usize> = paths.distinct.iter().map(|path| find(path.as_str()).unwrap_or(pool)).collect();
    paths.of_row.iter().map(|path| path.map(|path| distinct[path as usize])).collect()
}

pub(super) fn path_legend(names: &[String]) -> Markup {
    if names.len() < 2 {
        return html! {};
    }
    let named = names.iter().take(COLOURS.len() - 1).map(|name| text::path(name));
    legend(named.chain((names.len() >= COLOURS.len()).then(|| "others".to_owned())))
}

pub(super) fn complexity(complexity: Option<f64>) -> String {
    complexity.map_or_else(|| "unbounded".to_owned(), text::number)
}

/// What an input must satisfy to take a path. Any other name stands for the paths that share a network.
pub(super) fn conditions_cell(program: &Program, path: &str) -> Markup {
    let Some(decisions) = Path::parse(path).and_then(|path| program.decide(&path)) else {
        return html! { td.words { "the paths that share a network" } };
    };
    let mut turns: Vec<(Site, bool)> = Vec::new();
    let mut met = rustc_hash::FxHashSet::default();
    for (site, holds) in decisions.turns.iter().map(|&(site, holds)| (program.sites[site], holds)) {
        if program.graph.constant(site.condition).is_none() && met.insert(site.condition) {
            turns.push((site, holds));
        }
    }
    html! {
        td.words {
            @for (site, holds) in turns.iter().take(CONDITIONS) {
                @let condition = condition(program, site);
                code.condition title=(format!("line {}", program.source.line(site.span))) {
                    @if *holds { (condition) } @else { "not (" (condition) ")" }
                }
                " "
            }
            @if turns.len() > CONDITIONS { "and " (turns.len() - CONDITIONS) " more" }
            @if turns.is_empty() { "always" }
        }
    }
}

/// In the user's own words, unless the test is hidden in a call such as `abs(x)`.
fn condition(program: &Program, site: &Site) -> String {
    let written = program.source.excerpt(site.span);
    if written.contains(['<', '>', '=']) && written.len() <= CONDITION_LETTERS && !written.contains('\n') {
        return written.to_owned();
    }
    // A learnt border has no place in the source, and its formula would fill the page.
    if site.span == Span::default() && program.graph.cone_cost(&[site.condition]) > CONDITION_OPERATIONS {
        return "a learnt border".to_owned();
    }
    turaco_front::print_expression(program, &program.graph, site.condition)
}
