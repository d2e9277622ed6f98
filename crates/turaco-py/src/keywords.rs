//! Python's keywords, parsed by the declarations of the command's options, so that the two cannot differ.

use std::error::Error as _;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Args, Command};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};
use turaco_cli::options::{CompareArgs, FitArgs, PlanArgs};
use turaco_core::Error;

use crate::convert::exception;

fn command<A: Args>() -> Command {
    let mut command = A::augment_args(Command::new("turaco").no_binary_name(true).disable_help_flag(true));
    command.build();
    command
}

fn keyword(option: &Arg) -> String {
    option.get_long().unwrap_or_default().replace('-', "_")
}

/// The name, the help and the default of each keyword that a kind of call takes.
#[pyfunction]
pub fn keywords(kind: &str) -> PyResult<Vec<(String, String, Vec<String>)>> {
    let command = match kind {
        "plan" => command::<PlanArgs>(),
        "fit" => command::<FitArgs>(),
        "compare" => command::<CompareArgs>(),
        _ => return Err(PyValueError::new_err(kind.to_owned())),
    };
    let describe = |option: &Arg| {
        let defaults = option.get_default_values().iter().map(|value| value.to_string_lossy().into_owned());
        (keyword(option), option.get_help().map(ToString::to_string).unwrap_or_default(), defaults.collect())
    };
    Ok(command.get_arguments().map(describe).collect())
}

/// A keyword that is None counts as absent.
pub fn parse<A: Args>(keywords: &Bound<'_, PyDict>) -> PyResult<A> {
    let (command, mut words) = (command::<A>(), Vec::new());
    for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        let (name, option) =
            (name.to_string(), command.get_arguments().find(|option| keyword(option) == name.to_string()));
        let option = option.ok_or_else(|| exception(Error::options(format!("there is no option `{name}`"))))?;
        let mut word = OsString::from(format!("--{}", name.replace('_', "-")));
        if matches!(option.get_action(), ArgAction::Append) && option.get_value_delimiter().is_none() {
            let repeats: Vec<String> = value.extract()?;
            words.extend(repeats.iter().map(|each| format!("{}={each}", word.display()).into()));
            continue;
        }
        if option.get_action().takes_values() {
            word.push("=");
            word.push(text(&value, option.get_value_delimiter().is_some())?);
        } else if !value.is_truthy()? {
            continue;
        }
        words.push(word);
    }
    let parsed = command.try_get_matches_from(words).and_then(|matches| A::from_arg_matches(&matches));
    parsed.map_err(|error| exception(Error::options(refusal(&error, keywords))))
}

/// A value as the command line has it.
fn text(value: &Bound<'_, PyAny>, is_list: bool) -> PyResult<OsString> {
    if let Ok(path) = value.extract::<PathBuf>() {
        return Ok(path.into());
    }
    let items = match (value.cast::<PyMapping>(), value.try_iter()) {
        (Ok(mapping), _) if is_list => {
            let pairs: Vec<(Bound<'_, PyString>, Bound<'_, PyAny>)> = mapping.items()?.extract()?;
            pairs.iter().map(|(name, value)| format!("{name}={value}")).collect()
        }
        (_, Ok(items)) if is_list => items.map(|item| Ok(item?.to_string())).collect::<PyResult<Vec<_>>>()?,
        _ => vec![value.to_string()],
    };
    Ok(items.join(",").into())
}

/// clap's complaint, in terms of the keyword and the value that were given.
fn refusal(error: &clap::Error, keywords: &Bound<'_, PyDict>) -> String {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let name = flag.trim_start_matches('-').split(' ').next().unwrap_or_default().replace('-', "_");
    let cause = match (error.get(ContextKind::ValidValue), error.source()) {
        (Some(ContextValue::Strings(choices)), _) if !choices.is_empty() => {
            format!("it is one of {}", choices.join(", "))
        }
        (_, Some(cause)) => cause.to_string(),
        _ => error.kind().to_string(),
    };
    match keywords.get_item(&name) {
        Ok(Some(value)) => format!("{name} cannot be {value:?}: {cause}"),
        _ => format!("{name}: {cause}"),
    }
}
