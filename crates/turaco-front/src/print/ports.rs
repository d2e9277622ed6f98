//! Column names as Turaco's names, parameters and vectors.

use rustc_hash::FxHashSet;

use super::phrase::Phrase;
use turaco_core::program::{Distribution, Input};

/// Hands out names that are valid and distinct.
pub(super) struct Names {
    taken: FxHashSet<String>,
    temporaries: usize,
}

impl Names {
    pub fn new() -> Self {
        let reserved = ["fun", "if", "else", "return", "true", "false"];
        Self { taken: reserved.into_iter().map(str::to_owned).collect(), temporaries: 0 }
    }

    /// `wanted`, or as near to it as the language allows.
    pub fn claim(&mut self, wanted: &str) -> String {
        let is_letter = |character: char| character.is_ascii_alphabetic() || ('α'..='ω').contains(&character);
        let parts = wanted.split('.').map(|part| {
            let part = part.replace(']', "").replace(|other: char| !is_letter(other) && !other.is_ascii_digit(), "_");
            if part.starts_with(|first: char| !first.is_ascii_digit()) { part } else { format!("_{part}") }
        });
        let mut name = parts.collect::<Vec<_>>().join(".");
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn temporary(&mut self, prefix: char) -> String {
        loop {
            self.temporaries += 1;
            let name = format!("{prefix}{}", self.temporaries);
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }
}

/// `m[1][0]` as `m` and its indices.
pub(super) fn split(mut name: &str) -> (&str, Vec<usize>) {
    let mut indices = Vec::new();
    while let Some((stem, index)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('['))
        && let Ok(index) = index.parse()
    {
        indices.insert(0, index);
        name = stem;
    }
    (name, indices)
}

/// The declaration of each parameter, and the text that reads each column.
pub(super) fn parameters(inputs: &[Input], names: &mut Names) -> (Vec<String>, Vec<String>) {
    let (mut declarations, mut columns) = (Vec::new(), Vec::new());
    let brackets = |indices: &[usize]| indices.iter().map(|index| format!("[{index}]")).collect::<String>();
    for group in inputs.chunk_by(|a, b| split(&a.name).0 == split(&b.name).0) {
        let (stem, last) = split(&group[group.len() - 1].name);
        let lengths: Vec<usize> = last.iter().map(|index| index.saturating_add(1)).collect();
        let is_whole = lengths.iter().try_fold(1usize, |all, &length| all.checked_mul(length)) == Some(group.len());
        let fits = |input: &Input| {
            let indices = split(&input.name).1;
            let inside = indices.len() == last.len() && indices.iter().zip(&last).all(|(index, last)| index <= last);
            inside && input.distribution == group[0].distribution
        };
        if is_whole && group.iter().all(fits) {
            let name = names.claim(stem);
            declarations.push(format!("{name}{}{}", brackets(&lengths), range(&group[0].distribution)));
            columns.extend(group.iter().map(|input| format!("{name}{}", brackets(&split(&input.name).1))));
        } else {
            for input in group {
                columns.push(names.claim(&input.name));
                declarations.push(format!("{}{}", columns[columns.len() - 1], range(&input.distribution)));
            }
        }
    }
    (declarations, columns)
}

fn range(distribution: &Distribution) -> String {
    let list = |numbers: &[f64]| numbers.iter().map(|&x| Phrase::number(x).text).collect::<Vec<_>>().join(", ");
    match distribution {
        Distribution::Uniform { low, high } => format!(" in [{}]", list(&[*low, *high])),
        Distribution::LogUniform { low, high } => format!(" ~ loguniform({})", list(&[*low, *high])),
        Distribution::Normal { mean, deviation } => format!(" ~ normal({})", list(&[*mean, *deviation])),
        Distribution::Choice(values) => format!(" in {{{}}}", list(values)),
        Distribution::Unknown => String::new(),
    }
}

/// Scalars as nested vectors. Each comes with its indices, in rising order.
pub(super) fn vector(scalars: &[(Vec<usize>, String)], depth: usize) -> String {
    if scalars[0].0.len() <= depth {
        return scalars[0].1.clone();
    }
    let items = scalars.chunk_by(|a, b| a.0.get(depth) == b.0.get(depth)).map(|item| vector(item, depth + 1));
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
