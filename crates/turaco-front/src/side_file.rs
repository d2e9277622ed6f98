//! The authors' `PROGRAM.yaml`, which holds ranges and settings for the program beside it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use turaco_core::program::{Path, Presets};
use turaco_core::{Error, Monitor, Program, Result, Source};

#[derive(Default, Deserialize)]
struct SideFile {
    domains: Option<BTreeMap<String, [Number; 2]>>,
    beta: Option<Number>,
    illegal_paths: Option<Vec<String>>,
    distribution: Option<BTreeMap<String, Number>>,
}

/// The authors' reader takes a number in quotes too.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Written")]
struct Number(f64);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Written {
    Bare(f64),
    Quoted(String),
}

impl TryFrom<Written> for Number {
    type Error = String;

    fn try_from(written: Written) -> std::result::Result<Self, String> {
        match written {
            Written::Bare(value) => Ok(Self(value)),
            Written::Quoted(text) => text.trim().parse().map(Self).map_err(|_| format!("`{text}` is not a number")),
        }
    }
}

const KEYS: [&str; 5] = ["program", "domains", "beta", "illegal_paths", "distribution"];

pub(super) fn apply(program: &mut Program, yaml: &Source, monitor: &dyn Monitor) -> Result<()> {
    let refuse = |problem: String| Error::Source(format!("{}: {problem}", yaml.name));
    let unreadable = |error: serde_saphyr::Error| refuse(error.to_string());
    let keys: Option<BTreeMap<String, IgnoredAny>> = serde_saphyr::from_str(&yaml.text).map_err(unreadable)?;
    let file = serde_saphyr::from_str::<Option<SideFile>>(&yaml.text).map_err(unreadable)?.unwrap_or_default();
    if let Some(unknown) = keys.iter().flat_map(BTreeMap::keys).find(|key| !KEYS.contains(&key.as_str())) {
        return Err(refuse(format!("unknown key `{unknown}`; the keys are {}", KEYS.join(", "))));
    }
    monitor.note(&format!("using the ranges and settings in {}", yaml.name));
    for (name, [Number(low), Number(high)]) in file.domains.unwrap_or_default() {
        // The authors' own files name inputs that their programs no longer have.
        if program.input_columns(&name).is_err() {
            monitor.note(&format!("{} gives a range for `{name}`, which is not an input", yaml.name));
        } else {
            program.set_range(&name, low, high).map_err(|error| refuse(error.to_string()))?;
        }
    }
    let beta = file.beta.map(|Number(beta)| beta);
    if let Some(beta) = beta.filter(|beta| !(beta.is_finite() && *beta > 0.0)) {
        return Err(refuse(format!("beta must be above 0, but is {beta}")));
    }
    let path = |text: &str| Path::parse(text).ok_or_else(|| refuse(format!("`{text}` is not a path of `l` and `r`")));
    let illegal_paths = file.illegal_paths.iter().flatten().map(|text| path(text)).collect::<Result<_>>()?;
    let weights = file.distribution.iter().flatten().map(|(text, &Number(weight))| {
        if !(weight.is_finite() && weight >= 0.0) {
            return Err(refuse(format!("the weight of path `{text}` must be 0 or more, but is {weight}")));
        }
        Ok((path(text)?, weight))
    });
    program.presets = Presets { beta, illegal_paths, frequencies: weights.collect::<Result<_>>()? };
    Ok(())
}
