//! GLSL and WGSL functions. The two readers share the preprocessor, the arithmetic and the ports.

mod control;
mod glsl;
mod math;
mod numbers;
mod ports;
mod text;
mod wgsl;

use std::path::Path;

use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Program, Result, Source};

use crate::{ReadOptions, names};
pub(crate) use numbers::widen;
use text::{Files, Hidden, Preprocessor};

/// Features that are refused, with what to do about each.
const TEXTURES: (&str, &str) = ("textures", "read the texture in the caller, and pass its value as a parameter");
const DERIVATIVES: (&str, &str) = ("derivatives", "take the derivative in the caller, and pass it as a parameter");
const BITS: (&str, &str) =
    ("bit operations other than with a constant", "a surrogate cannot learn them; use arithmetic");
const BUFFERS: (&str, &str) =
    ("atomics and arrays without a fixed length", "pass the values that the function needs as parameters");

/// `path` is where the source was read from, if it was.
pub(super) fn read(
    source: &Source,
    path: Option<&Path>,
    language: ShaderLanguage,
    options: &ReadOptions,
) -> Result<Program> {
    let preprocessor = Preprocessor::new(Files::new(source, path, language, options)?)?;
    match language {
        ShaderLanguage::Glsl => glsl::read(preprocessor, options.function.as_deref()),
        ShaderLanguage::Wgsl => wgsl::read(preprocessor, options),
    }
}

fn unsupported(builder: &crate::builder::Builder, (feature, advice): (&str, &str)) -> turaco_core::Error {
    builder.error(&format!("{feature} are not supported"), advice)
}

/// A function that the user may choose.
struct Offer<'a, T> {
    label: &'a str,
    /// Whether it is in the program's own file.
    is_own: bool,
    is_entry: bool,
    function: T,
}

/// With no name, the one function of the program's own file. An entry point counts only where there is no other.
fn choose<T>(source: &Source, hidden: &Hidden, mut offers: Vec<Offer<T>>, wanted: Option<&str>) -> Result<T> {
    let stem = |label: &str| label.split('(').next().unwrap_or_default().to_owned();
    let rank = |offer: &Offer<T>| match wanted {
        Some(wanted) => (stem(offer.label) != stem(wanted), false),
        None => (offer.is_entry, !offer.is_own),
    };
    let best = offers.iter().map(rank).min();
    offers.retain(|offer| Some(rank(offer)) == best);
    offers.sort_by_key(|offer| !offer.is_own);
    let explained = match wanted {
        Some(wanted) if best.is_none_or(|best| best.0) => hidden.explain(source, &stem(wanted)),
        None if best.is_none() => hidden.first_function().and_then(|name| hidden.explain(source, name)),
        _ => None,
    };
    let offers = offers.into_iter().map(|offer| (offer.label, offer.function));
    explained.map_or_else(|| names::choose_function(source, offers.collect(), wanted), Err)
}
