//! The columns that a reader of any format is asked for, and where it finds them in a header.

use rustc_hash::FxHashMap;
use turaco_core::Problem;
use turaco_core::names::{count_matches, match_columns};
use turaco_core::program::UNSEEN_WORD;
use unicode_normalization::UnicodeNormalization;

use crate::number::{self, Mark};

/// What to do about a cell that is empty, `NaN`, `n/a` or infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    /// It is an error.
    Refuse,
    /// An empty cell reads as NaN. A row with nothing in it is skipped.
    Keep,
    /// As `Keep`, but a row of empty cells counts, as it must where rows answer other rows in order.
    KeepEmptyRows,
    /// As `Keep`, and text where a number belongs is no error either: it reads as NaN, and its block lists it.
    KeepText,
}

/// The columns to read, in the order in which rows will hold them.
#[derive(Clone, Debug)]
pub struct Columns {
    /// In the order of the rows that are read.
    pub names: Vec<String>,
    /// Names after this many may be absent, and then read as NaN.
    pub required: usize,
    /// What a cell with no finite number means.
    pub gaps: Gaps,
    /// Columns that hold words, each with those that it knows. A word reads as its index.
    pub words: Vec<(String, Vec<String>)>,
    /// Headings, each with the name that it stands for.
    pub aliases: Vec<(String, String)>,
    /// If it is set, every other column with a heading is read too, apart from these. They follow `names`, in the
    /// table's order, and all columns then go by their headings.
    pub all_but: Option<Vec<String>>,
}

impl Columns {
    /// Numbers, which must all be there.
    pub fn new(names: &[String], gaps: Gaps) -> Self {
        let (words, aliases) = Default::default();
        Self { names: names.to_vec(), required: names.len(), gaps, words, aliases, all_but: None }
    }

    /// Some of a problem's columns, with its words and aliases.
    pub fn of(problem: &Problem, names: &[String], gaps: Gaps) -> Self {
        let choices = problem.inputs.iter().filter(|input| !input.words.is_empty() && names.contains(&input.name));
        let words = choices.map(|input| (input.name.clone(), input.words.clone())).collect();
        Self { words, aliases: problem.aliases.clone(), ..Self::new(names, gaps) }
    }

    /// The position of each name in a header.
    pub fn find(&self, header: &[String]) -> Result<Vec<Option<usize>>, String> {
        match_columns(&self.names, self.required, &self.rename(header)?)
    }

    /// How many of the required names a header holds.
    pub(crate) fn count_in(&self, header: &[String]) -> usize {
        count_matches(&self.names[..self.required], self.rename(header).as_deref().unwrap_or(header))
    }

    /// The header with each alias replaced by its name. A column that had that name before loses it.
    fn rename(&self, header: &[String]) -> Result<Vec<String>, String> {
        let (headings, names): (Vec<String>, Vec<&String>) =
            self.aliases.iter().map(|(heading, name)| (heading.clone(), name)).unzip();
        let found = match_columns(&headings, 0, header)?;
        let found: Vec<(usize, &String)> =
            found.into_iter().zip(names).filter_map(|(at, name)| Some((at?, name))).collect();
        let rename = |(at, heading): (usize, &String)| match found.iter().find(|(own, _)| *own == at) {
            Some((_, name)) => (*name).clone(),
            None if found.iter().any(|(_, name)| heading.trim() == *name) => String::new(),
            None => heading.clone(),
        };
        Ok(header.iter().enumerate().map(rename).collect())
    }

    pub(crate) fn select(&self, header: &[String]) -> Result<Selection, String> {
        let renamed = self.rename(header)?;
        let (mut names, mut found) = (self.names.clone(), match_columns(&self.names, self.required, &renamed)?);
        if let Some(ignored) = &self.all_but {
            let mut is_free: Vec<bool> = renamed.iter().map(|heading| is_named(heading)).collect();
            match_columns(ignored, 0, &renamed)?.iter().chain(&found).flatten().for_each(|&at| is_free[at] = false);
            found.extend((0..header.len()).filter(|&at| is_free[at]).map(Some));
            let own = |(slot, at): (usize, &Option<usize>)| {
                at.map_or_else(|| names[slot].clone(), |at| tidy(&renamed[at], at))
            };
            names = found.iter().enumerate().map(own).collect();
        }
        let (mut slots, mut codes) = (vec![None; header.len()], vec![FxHashMap::default(); names.len()]);
        found.iter().enumerate().for_each(|(slot, at)| at.iter().for_each(|&at| slots[at] = Some(slot)));
        let choices: Vec<String> = self.words.iter().map(|(name, _)| name.clone()).collect();
        for (slot, (_, words)) in match_columns(&choices, 0, &names)?.into_iter().zip(&self.words) {
            slot.iter().for_each(|&slot| codes[slot] = codes_of(words));
        }
        Ok(Selection { names, header: header.to_vec(), slots, codes, keeps_text: self.gaps == Gaps::KeepText })
    }
}

/// pandas gives its index no heading, or one of these.
fn is_named(heading: &str) -> bool {
    !heading.trim().is_empty() && !heading.starts_with("Unnamed: ") && !heading.starts_with("__index_level_")
}

/// A heading as a name: on one line, and without NumPy's `#` or the apostrophe that guards against a formula.
fn tidy(heading: &str, position: usize) -> String {
    let heading = unguard(heading.trim());
    let heading = heading.strip_prefix("# ").filter(|_| position == 0).unwrap_or(heading);
    let words = heading.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Text without the apostrophe that keeps a spreadsheet from running it.
pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(text)
}

/// Unicode has two ways to write `é`, which look the same and mean the same.
fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

fn codes_of(words: &[String]) -> FxHashMap<String, f64> {
    words.iter().enumerate().map(|(code, word)| (composed(word), code as f64)).collect()
}

/// Where one table has the wanted columns, and how their cells are read.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    /// Of the rows that are read.
    pub(crate) names: Vec<String>,
    /// The table's own headings, and for each of them where in the row its values go.
    pub(crate) header: Vec<String>,
    pub(crate) slots: Vec<Option<usize>>,
    /// For each place in the row. It is empty for a number.
    codes: Vec<FxHashMap<String, f64>>,
    keeps_text: bool,
}

impl Selection {
    pub(crate) fn holds_words(&self, slot: usize) -> bool {
        !self.codes[slot].is_empty()
    }

    /// A cell's value, with its text if that is neither a number nor a known word.
    pub(crate) fn read(&self, slot: usize, cell: &[u8], mark: Option<Mark>) -> Result<(f64, Option<String>), String> {
        let text = || composed(unguard(String::from_utf8_lossy(cell).trim()));
        if self.holds_words(slot) {
            let word = text();
            return Ok(match self.codes[slot].get(&word) {
                Some(&code) => (code, None),
                None if number::is_gap(&word) => (f64::NAN, None),
                None => (UNSEEN_WORD, Some(word)),
            });
        }
        match number::parse(cell, mark) {
            Ok(value) if !value.is_nan() => Ok((value, None)),
            _ if self.keeps_text => Ok((f64::NAN, Some(text()).filter(|text| !number::is_gap(text)))),
            other => other.map(|gap| (gap, None)),
        }
    }

    /// As `read`, for a format that stores numbers. A word such as `304` may be stored as one.
    pub(crate) fn read_number(&self, slot: usize, value: f64) -> f64 {
        if !self.holds_words(slot) || value.is_nan() {
            return value;
        }
        self.codes[slot].get(&value.to_string()).copied().unwrap_or(UNSEEN_WORD)
    }
}
