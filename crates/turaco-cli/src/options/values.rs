//! Parsers for the values of options.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use turaco_analysis::Strategy;
use turaco_core::program::Bounds;

/// Splits `name=value`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it needs an `=` between a name and a value")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// Splits `y=0..1`.
pub fn bounds(text: &str) -> Result<(String, Bounds), String> {
    let (name, range) = assignment(text)?;
    Ok((name, range.parse().map_err(|error: turaco_core::Error| error.to_string())?))
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or(format!("`{text}` is not a finite number"))
}

/// The share of runs that an interval holds.
pub fn level(text: &str) -> Result<f64, String> {
    let level = text.trim().parse().ok().filter(|&level: &f64| 0.0 < level && level < 1.0);
    level.ok_or_else(|| "it must lie between 0 and 1, as 0.95 does".into())
}

/// A count of 1 or more.
pub fn positive_count(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&count| count > 0).ok_or_else(|| "it must be a whole number of 1 or more".into())
}

pub fn bytes(text: &str) -> Result<usize, String> {
    let size = parse_size::parse_size(text.trim()).ok().and_then(|size| size.try_into().ok());
    size.ok_or_else(|| "it must be a size, such as 500kB, 16MiB or a number of bytes".into())
}

pub fn strategy() -> impl TypedValueParser<Value = Strategy> {
    one_of(Strategy::ALL, Strategy::name)
}

/// Lists the choices in the help and in completions.
pub fn one_of<T>(choices: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + Send + Sync + FromStr<Err = turaco_core::Error> + 'static,
{
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice))).try_map(|name| name.parse())
}
