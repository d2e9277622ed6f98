//! Which columns of a table are a choice between words.

use std::collections::BTreeMap;

use turaco_core::limits::CHOICE_WORDS;
use turaco_core::names::{list, quote};
use turaco_core::{Error, Monitor, Result, message, option, option_entry};
use unicode_normalization::UnicodeNormalization;

use crate::block::Text;
use crate::number;
use crate::sheet::Sheet;

/// So few words may be a choice even if none repeats.
const FEW_WORDS: usize = 4;

/// Whether a column, given as its place in each sheet, holds words that have no codes yet. It may not hold numbers too.
pub(crate) fn is_choice<'a>(places: impl Iterator<Item = (&'a Sheet, usize)> + Clone, is_input: bool) -> Result<bool> {
    let places = places.filter(|(sheet, column)| !sheet.selection.holds_words(*column));
    let texts = || places.clone().flat_map(|(sheet, column)| sheet.texts_of(column).map(move |text| (sheet, text)));
    let Some((name, fault)) =
        texts().find_map(|(sheet, text)| Some((&sheet.selection.names[text.column], sheet.fault(text)?)))
    else {
        return Ok(false);
    };
    if !is_input || texts().any(|(_, text)| number::is_ambiguous(&text.text)) {
        return Err(fault);
    }
    if places.clone().any(|(sheet, column)| sheet.rows.column(column).any(|value| !value.is_nan())) {
        let (words, ignore) = (option_entry("domain", name, "{a,b,c}"), option("ignore"));
        let advice = message!["other rows have numbers there, so correct it, list the column's words as in ", words];
        return Err(fault.advise(advice.then(message![", or leave the column out with ", ignore])));
    }
    Ok(true)
}

/// The distinct words of a column, in order. Words that seldom repeat are names, dates or numbers with units.
pub(crate) fn words_of_column(name: &str, cells: &[&Text], monitor: &dyn Monitor) -> Result<Vec<String>> {
    let mut counts = BTreeMap::<&String, usize>::new();
    cells.iter().for_each(|cell| *counts.entry(&cell.text).or_default() += 1);
    let column = quote(name);
    if counts.len() > CHOICE_WORDS.min(FEW_WORDS.max(cells.len() / 2)) {
        let (count, rows, first) = (counts.len(), cells.len(), quote(&cells[0].text));
        let cause = format!(
            "column {column} has {count} different texts in {rows} rows, such as {first}: they are not numbers, and are \
             too many for a choice"
        );
        let advice = message!["leave it out with ", option("ignore"), ", or write plain numbers there"];
        return Err(Error::Data(cause).advise(advice));
    }
    // `Water` and `water` are one thing, but `Co` and `CO` are two.
    let mut spellings = BTreeMap::new();
    if let Some((first, second)) = counts.keys().find_map(|&word| Some((spellings.insert(plain(word), word)?, word))) {
        let cause = format!("column {column} has both {} and {}", quote(first), quote(second));
        let words = option_entry("domain", name, "{a,b,c}");
        return Err(
            Error::Data(cause).advise(message!["spell them alike or, if they differ, list its words as in ", words])
        );
    }
    let lone: Vec<&String> = counts.iter().filter(|(_, count)| **count == 1).map(|(word, _)| *word).collect();
    let lone = if lone.is_empty() { String::new() } else { format!("; only one row has {}", list(lone)) };
    monitor.note(&format!("{column} is a choice between {}{lone}", list(counts.keys().copied())));
    Ok(counts.into_keys().cloned().collect())
}

/// A word without what differs between two typings of it.
fn plain(word: &str) -> String {
    let letters = word.trim_end_matches('.').nfkc().filter(|letter| !letter.is_whitespace() && !letter.is_control());
    letters.flat_map(char::to_lowercase).collect()
}
