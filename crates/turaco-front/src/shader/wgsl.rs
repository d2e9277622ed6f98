//! WGSL, which naga reads as it is.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, Module};
use rustc_hash::FxHashSet;

use super::{Places, Shader, ports, user_name, written_globals};
use crate::{check_depth, check_tokens, names};
use turaco_core::program::signature::{Passing, ShaderLanguage};
use turaco_core::{Program, Result, Source, limits};

/// An `override` with a default is a constant, unless it is in `varying`.
pub(crate) fn read(source: &Source, function: Option<&str>, varying: &[&str]) -> Result<Program> {
    check_tokens(source, limits::SHADER_TOKENS)?;
    check_depth(source, b"")?;
    let (module, places) = (parse(source)?, Places(None));
    let helpers = module.functions.iter().map(|(handle, function)| (function, module.functions.get_span(handle)));
    let entries = module.entry_points.iter().filter(|_| function.is_some() || module.functions.is_empty());
    let entries = entries.map(|entry| (&entry.function, entry.function.body.span_iter().next().map(|first| *first.1)));
    let functions = helpers.chain(entries.map(|(function, span)| (function, span.unwrap_or_default())));
    let functions = functions.map(|(function, span)| (user_name(&function.name), (function, span)));
    let (function, span) = names::choose_function(source, functions.collect(), function)?;

    let all = module.functions.iter().map(|(_, function)| function);
    let written: FxHashSet<_> =
        all.chain(module.entry_points.iter().map(|it| &it.function)).flat_map(written_globals).collect();
    let globals = module.global_variables.iter();
    let globals = globals.filter(|(handle, global)| global.space != AddressSpace::Private || written.contains(handle));
    let overrides = module.overrides.iter().map(|(_, constant)| constant);
    let overrides =
        overrides.filter(|constant| constant.init.is_none() || varying.contains(&user_name(&constant.name)));
    let supplied = globals.map(|(_, global)| &global.name).chain(overrides.map(|constant| &constant.name));
    let passing = function.arguments.iter().map(|argument| match module.types[argument.ty].inner.pointer_space() {
        Some(_) => Passing::InOut,
        None => Passing::In,
    });
    let span = places.find(span).unwrap_or_default();
    ports::import(&Shader {
        source,
        language: ShaderLanguage::Wgsl,
        module: &module,
        span: turaco_core::Span {
            end: span.start + source.excerpt(span).find(['(', '\n']).unwrap_or(0) as u32,
            ..span
        },
        places,
        function,
        passing: passing.collect(),
        supplied: supplied.map(|name| user_name(name).to_owned()).collect(),
        initialiser: None,
    })
}

fn parse(source: &Source) -> Result<Module> {
    let place = |span: naga::Span| Places(None).find(span).unwrap_or_default();
    let module = naga::front::wgsl::parse_str(&source.text).map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or_default();
        source.error(place(span), error.message(), label)
    })?;
    // Bindings are the pipeline's business, and a file of shared functions may leave them out.
    let mut validator = Validator::new(ValidationFlags::EXPRESSIONS | ValidationFlags::BLOCKS, Capabilities::all());
    validator.validate(&module).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let span = error.spans().last().map(|(span, _)| place(*span)).unwrap_or_default();
        source.error(span, &causes.last().map(ToString::to_string).unwrap_or_default(), "")
    })?;
    Ok(module)
}
