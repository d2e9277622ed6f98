//! Messages about names, which every language needs.

use turaco_core::{Error, Result, Source, Span, message, option};

/// Messages list at most this many names.
const LISTED: usize = 20;

/// Advice for an unknown name: the known one that it most resembles, or else `fallback`.
pub(super) fn suggest<'a>(unknown: &str, known: impl Iterator<Item = &'a str>, fallback: &str) -> String {
    // Comparing takes time in the product of the lengths, and nobody mistypes a name this long.
    let comparable = |name: &str| name.len() <= 64;
    let lowered = unknown.to_lowercase();
    let near = known
        .filter(|name| comparable(unknown) && comparable(name) && *name != unknown)
        .map(|name| (strsim::osa_distance(&lowered, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= unknown.len() / 3);
    near.min().map_or_else(|| fallback.to_owned(), |(_, name)| format!("did you mean `{name}`?"))
}

pub(super) fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(LISTED);
    let listed = names.take(LISTED).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}

/// The function called `wanted`, or the only one.
pub(super) fn choose_function<T>(source: &Source, mut functions: Vec<(&str, T)>, wanted: Option<&str>) -> Result<T> {
    let (file, known) = (&source.name, list(functions.iter().map(|(name, _)| *name)));
    let none = functions.is_empty();
    functions.retain(|(name, _)| wanted.is_none_or(|wanted| wanted == *name));
    let problem = match (functions.len(), wanted) {
        (1, _) => return Ok(functions.remove(0).1),
        (_, None) if none => return Err(Error::Source(format!("{file} defines no function"))),
        (_, Some(wanted)) if none => format!("{file} has no function named `{wanted}`, nor any other with a name"),
        (_, None) => {
            let cause = format!("{file} has several functions; choose one with ");
            return Err(Error::options(message![cause, option("function"), ": ", known]));
        }
        (0, Some(wanted)) => format!("{file} has no function named `{wanted}`; choose from {known}"),
        (count, Some(wanted)) => format!("{file} has {count} functions named `{wanted}`; rename all but one"),
    };
    Err(Error::options(problem))
}

/// For the call that closes a cycle.
pub(super) fn recursion(source: &Source, name: &str, call: Span) -> Error {
    let problem = format!("recursion is not allowed: `{name}` ends up calling itself");
    source.error(call, &problem, "calls are inlined, so write a loop with a constant count")
}
