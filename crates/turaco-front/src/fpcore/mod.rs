//! FPCore, the format of FPBench.

mod lower;
mod operators;
mod precondition;
mod rounding;
mod syntax;

use syntax::{Datum, Kind, Properties};

use super::names;
use turaco_core::{Program, Result, Source};

/// `(FPCore identifier (arguments) properties body)`.
struct Core<'a> {
    identifier: Option<&'a str>,
    arguments: &'a [Datum<'a>],
    properties: Properties<'a>,
    body: &'a Datum<'a>,
}

impl<'a> Core<'a> {
    fn new(datum: &'a Datum<'a>) -> Option<Self> {
        let rest = datum.list()?.split_first().filter(|(keyword, _)| keyword.symbol() == Some("FPCore"))?.1;
        let identifier = rest.first()?.symbol();
        let (arguments, rest) = rest[usize::from(identifier.is_some())..].split_first()?;
        let (properties, [body]) = Properties::split(rest) else { return None };
        Some(Self { identifier, arguments: arguments.list()?, properties, body })
    }

    /// Its `:name` and its identifier.
    fn names(&self) -> impl Iterator<Item = &'a str> {
        let name = self.properties.get(":name").and_then(|name| match &name.kind {
            Kind::Text(text) => Some(text.as_str()),
            _ => name.symbol(),
        });
        name.into_iter().chain(self.identifier)
    }
}

pub(super) fn read(source: &Source, function: Option<&str>) -> Result<Program> {
    let data = syntax::parse(source)?;
    let cores = data.iter().map(|datum| {
        let advice = "write `(FPCore (x y) :name \"sum\" (+ x y))`, with one expression after the properties";
        Core::new(datum).ok_or_else(|| source.error(datum.span, "this is not an FPCore", advice))
    });
    let cores = cores.collect::<Result<Vec<_>>>()?;
    // A core without a name goes by its position.
    let positions: Vec<String> = (1..=cores.len()).map(|position| position.to_string()).collect();
    let named = cores.iter().zip(&positions).map(|(core, position)| {
        let name = core.names().find(|&name| Some(name) == function).or(core.names().next());
        (name.unwrap_or(position), core)
    });
    lower::Lowering::program(source, &cores, names::choose_function(source, named.collect(), function)?)
}
