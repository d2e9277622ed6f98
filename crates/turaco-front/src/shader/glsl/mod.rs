//! GLSL as people have it, rewritten as the Vulkan dialect that naga reads.
//!
//! Only the declarations that the function needs are passed on, so the rest of the file may use anything.

mod declarations;
mod file;
mod rewrite;
mod tokens;

use file::File;
use naga::front::glsl::{Frontend, Options};
use rewrite::{INITIALISER, Rewritten};

use super::{Places, RENAMED, Shader, ports};
use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Program, Result, Source};

pub(crate) fn read(source: &Source, function: Option<&str>) -> Result<Program> {
    crate::check_depth(source, b"")?;
    let declarations = declarations::split(source, &tokens::preprocess(source)?)?;
    let file = File::new(&declarations);
    let chosen = file.choose(source, function)?;
    let (needed, span) = (file.needed(source, chosen)?, declarations[chosen].name().span);
    let Rewritten { text, starts, entry } = Rewritten::new(&file, &needed, &declarations[chosen]);
    let places = Places(Some(starts));
    let module = Frontend::default().parse(&Options::from(naga::ShaderStage::Fragment), &text).map_err(|errors| {
        let first = errors.errors.first();
        let problem = first.map(|error| error.kind.to_string().replace(RENAMED, "")).unwrap_or_default();
        let is_swizzle = problem.starts_with("Can't lookup field");
        let advice = if is_swizzle { "to set part of a matrix's column, assign one component at a time" } else { "" };
        source.error(first.and_then(|error| places.find(error.meta)).unwrap_or(span), &problem, advice)
    })?;
    // A function's place is that of its first declaration, which may be a prototype.
    let function = module.functions.iter().find_map(|(handle, function)| {
        let start = module.functions.get_span(handle).to_range()?.start;
        entry.iter().any(|stretch| stretch.contains(&start)).then_some(function)
    });
    let passing = declarations[chosen].passing();
    let function = function.filter(|function| function.arguments.len() == passing.len());
    ports::import(&Shader {
        source,
        language: ShaderLanguage::Glsl,
        module: &module,
        places,
        function: function.ok_or_else(|| source.error(span, "this function's parameters could not be read", ""))?,
        span,
        passing,
        supplied: file.supplied(&needed),
        initialiser: module.functions.iter().map(|(_, it)| it).find(|it| it.name.as_deref() == Some(INITIALISER)),
    })
}
