//! Inputs that are a choice between words.

use super::{Distribution, Input};
use crate::limits::CHOICE_WORDS;
use crate::names::{quote, split_list, unquote};
use crate::{Error, Result};

/// What a row holds for a word that its input does not have. It lies outside every choice of words.
pub const UNSEEN_WORD: f64 = -1.0;

impl Input {
    /// Makes it a choice between these words, whose codes count from 0 in this order.
    pub fn set_words(&mut self, words: Vec<String>) -> Result<()> {
        let refuse = |cause: String| Err(Error::options(format!("the domain of `{}` {cause}", self.name)));
        if !(1..=CHOICE_WORDS).contains(&words.len()) {
            return refuse(format!("may have from 1 to {CHOICE_WORDS} words, not {}", words.len()));
        }
        if words.iter().any(|word| word.is_empty() || word.trim() != word) {
            return refuse("has a word that is empty, or starts or ends with a space".into());
        }
        if let Some(twice) = (1..words.len()).find(|&at| words[..at].contains(&words[at])) {
            return refuse(format!("has {} twice", quote(&words[twice])));
        }
        self.distribution = Distribution::Choice((0..words.len()).map(|code| code as f64).collect());
        self.words = words;
        Ok(())
    }

    /// The word that a row's value stands for, if it stands for one.
    pub fn word(&self, code: f64) -> Option<&str> {
        self.words.get(code as usize).filter(|_| code >= 0.0 && code.fract() == 0.0).map(String::as_str)
    }
}

/// The words of a domain such as `{water, ethanol}`. Nothing for any other domain, such as a choice of numbers.
pub fn words_of(domain: &str) -> Option<Vec<String>> {
    let items = split_list(domain.trim().strip_prefix('{')?.strip_suffix('}')?);
    let has_word = items.iter().any(|item| !item.is_empty() && item.parse::<f64>().is_err());
    has_word.then(|| items.into_iter().map(unquote).collect())
}
