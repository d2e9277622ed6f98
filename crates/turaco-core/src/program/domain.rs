//! Inputs by name, and ranges that the user sets in place of the source's.

use super::range::Flaw;
use super::signature::ScalarType;
use super::{Bounds, Distribution, Input, Problem, words_of};
use crate::names::{list, match_columns, quote};
use crate::{Error, Result};

/// The columns among `names` that a name stands for. `side` is what they are, for the message.
fn columns_named(name: &str, names: &[String], side: &str) -> Result<Vec<usize>> {
    let name = name.trim();
    let is_part = |column: &usize| names[*column].strip_prefix(name).is_some_and(|rest| rest.starts_with(['[', '.']));
    let parts: Vec<usize> = (0..names.len()).filter(is_part).collect();
    if !parts.is_empty() && !names.iter().any(|own| own == name) {
        return Ok(parts);
    }
    let found = match_columns(&[name.to_owned()], 1, names).map(|found| found.into_iter().flatten().collect());
    found.map_err(|_| Error::options(format!("there is no {side} `{name}`; the {side}s are {}", list(names))))
}

impl Problem {
    /// The columns that a name stands for: one, or each element of a vector.
    pub fn input_columns(&self, name: &str) -> Result<Vec<usize>> {
        columns_named(name, &self.input_names(), "input")
    }

    /// Keeps a learnt model's predictions of an output, or of each element of a vector, within a range.
    pub fn set_bounds(&mut self, name: &str, bounds: Bounds) -> Result<()> {
        let columns = columns_named(name, &self.output_names(), "output")?;
        columns.into_iter().for_each(|column| self.outputs[column].bounds = bounds);
        Ok(())
    }

    /// Reads the input or output `name` from the column `heading`, in any table that has such a column.
    pub fn set_alias(&mut self, heading: &str, name: &str) -> Result<()> {
        let names = self.column_names();
        let [column] = columns_named(name, &names, "column")?[..] else {
            return Err(Error::options(format!("{} is one column, and `{name}` is several", quote(heading))));
        };
        self.aliases.retain(|(old, name)| old != heading && *name != names[column]);
        self.aliases.push((heading.to_owned(), names[column].clone()));
        Ok(())
    }

    /// One input row from named values, with a value for each element of a vector.
    pub fn input_row(&self, values: &[(String, Vec<f64>)]) -> Result<Vec<f64>> {
        let mut row = vec![None; self.inputs.len()];
        for (name, values) in values {
            let columns = self.input_columns(name)?;
            if columns.len() != values.len() {
                let (needed, given) = (columns.len(), values.len());
                let noun = if needed == 1 { "value" } else { "values" };
                return Err(Error::options(format!("`{name}` takes {needed} {noun}, but was given {given}")));
            }
            for (&column, &value) in columns.iter().zip(values) {
                if row[column].replace(value).is_some() {
                    return Err(Error::options(format!("`{}` is given twice", self.inputs[column].name)));
                }
            }
        }
        let missing = self.inputs.iter().zip(&row).filter(|(_, value)| value.is_none());
        let missing: Vec<&str> = missing.map(|(input, _)| input.name.as_str()).collect();
        let row: Option<Vec<f64>> = row.into_iter().collect();
        row.ok_or_else(|| Error::options(format!("no value is given for {}", missing.join(", "))))
    }

    /// Sets an input's range. A logarithmic input stays so if the range is positive, and a choice stays a choice.
    /// A shader's integer takes the whole numbers in the range.
    pub fn set_range(&mut self, name: &str, low: f64, high: f64) -> Result<()> {
        let uniform = Distribution::uniform(low, high).map_err(|flaw| refuse(name, &flaw))?;
        for column in self.input_columns(name)? {
            let access = self.signature.as_ref().and_then(|signature| signature.inputs.get(column));
            let is_whole = access.is_some_and(|access| access.scalar != ScalarType::Float);
            let Input { distribution, words, .. } = &mut self.inputs[column];
            words.clear();
            let inside = |value: &f64| (low..=high).contains(value);
            *distribution = match &*distribution {
                _ if is_whole => Distribution::integers(low, high).map_err(|flaw| refuse(name, &flaw))?,
                Distribution::LogUniform { .. } if 0.0 < low && low < high => Distribution::LogUniform { low, high },
                Distribution::Choice(values) if values.contains(&low) && values.contains(&high) => {
                    Distribution::Choice(values.iter().copied().filter(inside).collect())
                }
                _ => uniform.clone(),
            };
        }
        Ok(())
    }

    /// Sets an input's distribution from `0..1`, one number, `loguniform(1, 10)`, `normal(0, 1)`, `{0, 1, 2}` or
    /// `{water, ethanol}`.
    pub fn set_domain(&mut self, name: &str, text: &str) -> Result<()> {
        let text = text.trim();
        // Code takes a word by its index, so a slip of the pen among numbers must not make words of them.
        let takes_codes = self.has_prior() || self.c_signature.is_some();
        let is_plain = |words: &Vec<String>| !takes_codes || words.iter().all(|word| word.parse::<f64>().is_err());
        if let Some(words) = words_of(text).filter(is_plain) {
            let columns = self.input_columns(name)?;
            return columns.into_iter().try_for_each(|column| self.inputs[column].set_words(words.clone()));
        }
        let numbers = |list: &str, separator: &str| -> Option<Vec<f64>> {
            list.split(separator)
                .map(|number| number.trim().parse().ok().filter(|value: &f64| value.is_finite()))
                .collect()
        };
        let within = |open: &str, close: char| numbers(text.strip_prefix(open)?.strip_suffix(close)?, ",");
        let pair = |open: &str| within(open, ')').and_then(|values| <[f64; 2]>::try_from(values).ok());
        let range = numbers(text, "..").filter(|_| !text.contains("...")).or_else(|| within("[", ']'));
        let distribution = if let Some(&[low, high] | &[low @ high]) = range.as_deref() {
            return self.set_range(name, low, high);
        } else if let Some([low, high]) = pair("uniform(") {
            Distribution::uniform(low, high)
        } else if let Some([low, high]) = pair("loguniform(") {
            Distribution::log_uniform(low, high)
        } else if let Some([mean, deviation]) = pair("normal(") {
            Distribution::normal(mean, deviation)
        } else if let Some(values) = within("{", '}') {
            Distribution::choice(values)
        } else {
            return Err(Error::options(format!(
                "`{text}` is no domain for `{name}`; write LOW..HIGH, one number, {{0, 1, 2}}, {{water, ethanol}}, \
                 uniform(LOW, HIGH), loguniform(LOW, HIGH) with 0 < LOW <= HIGH, or normal(MEAN, DEVIATION) with \
                 DEVIATION > 0"
            )));
        };
        let distribution = distribution.map_err(|flaw| refuse(name, &flaw))?;
        for column in self.input_columns(name)? {
            self.inputs[column] = Input::new(&self.inputs[column].name, distribution.clone());
        }
        Ok(())
    }
}

fn refuse(name: &str, flaw: &Flaw) -> Error {
    Error::options(format!("the domain of `{name}`: {}; {}", flaw.problem, flaw.advice))
}
