//! WGSL, which is linked here, parsed and checked by naga, and then lowered from naga's form.

mod actions;
mod expressions;
mod link;
mod lowering;
mod ports;
mod statements;

use link::{Linked, MARK};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, Function, Handle, Module, Statement};
use rustc_hash::FxHashSet;
use turaco_core::{Program, Result, Source, Span};

use super::text::Preprocessor;
use crate::{ReadOptions, check_depth};

/// A function that naga has read, with what naga's form does not tell.
struct Shader<'a> {
    source: &'a Source,
    module: &'a Module,
    linked: &'a Linked,
    function: &'a Function,
    span: Span,
    /// The global variables and overrides that are inputs, if they are read.
    supplied: FxHashSet<&'a Option<String>>,
}

/// An `override` with a default is a constant, unless it is among those that vary.
pub(super) fn read(mut preprocessor: Preprocessor, options: &ReadOptions) -> Result<Program> {
    let linked = &link::link(&mut preprocessor, options.function.as_deref())?;
    let (source, (entry, span)) = (&preprocessor.files.source, &linked.entry);
    check_depth(source, b"")?;
    check_depth(&Source::new(&source.name, &linked.text), b"")?;
    let module = &parse(&preprocessor, linked)?;
    let function = module.functions.iter().map(|(_, function)| function).find(|it| it.name.as_ref() == Some(entry));
    let function = function.ok_or_else(|| source.error(*span, "this function could not be read", ""))?;

    let written: FxHashSet<_> = module.functions.iter().flat_map(|(_, function)| written_globals(function)).collect();
    let globals = module.global_variables.iter().filter(|(handle, global)| {
        let is_changed = written.contains(handle) || global.name.as_ref().is_some_and(|it| linked.changed.contains(it));
        global.space != AddressSpace::Private || is_changed
    });
    let varies = |name: &str| options.varying.iter().any(|other| other == name);
    let overrides = module.overrides.iter().filter(|(_, it)| it.init.is_none() || varies(user_name(&it.name)));
    let supplied = globals.map(|(_, global)| &global.name).chain(overrides.map(|(_, it)| &it.name)).collect();
    ports::import(&Shader { source, module, linked, function, span: *span, supplied })
}

fn parse(Preprocessor { files, hidden, .. }: &Preprocessor, linked: &Linked) -> Result<Module> {
    let refusal = |span: naga::Span, problem: &str, advice: &str| {
        let span = linked.place(span).unwrap_or(linked.entry.1);
        files.source.error(span, &unmarked(problem), &unmarked(advice))
    };
    let module = naga::front::wgsl::parse_str(&linked.text).map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or_default();
        let unknown =
            linked.place(span).filter(|_| label.starts_with("unknown") || label.starts_with("invalid accessor"));
        let explained = unknown.and_then(|span| hidden.explain(&files.source, files.source.excerpt(span)));
        explained.unwrap_or_else(|| refusal(span, error.message(), label))
    })?;
    // Bindings are the pipeline's business, and linking has left them out.
    let mut validator = Validator::new(ValidationFlags::EXPRESSIONS | ValidationFlags::BLOCKS, Capabilities::all());
    validator.validate(&module).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let span = error.spans().last().map(|(span, _)| *span).unwrap_or_default();
        refusal(span, &causes.last().map(ToString::to_string).unwrap_or_default(), "")
    })?;
    Ok(module)
}

impl Linked {
    /// Where the user's files have a stretch of the linked text.
    fn place(&self, span: naga::Span) -> Option<Span> {
        let (span, starts) = (Span::from(span.to_range()?), &self.starts);
        let token = |offset: u32| Some(starts[starts.partition_point(|&(start, _)| start <= offset).checked_sub(1)?].1);
        Some(token(span.start)?.to(token(span.end.saturating_sub(1))?))
    }
}

/// A name as the user wrote it.
fn user_name(name: &Option<String>) -> &str {
    name.as_deref().and_then(|name| name.split(MARK).next()).unwrap_or_default()
}

/// A message with the names as the user wrote them.
fn unmarked(message: &str) -> String {
    let mut pieces = message.split(MARK);
    pieces.next().into_iter().chain(pieces.map(|rest| rest.trim_start_matches(char::is_numeric))).collect()
}

/// Every statement of a function, at any depth.
fn statements(function: &Function) -> impl Iterator<Item = &Statement> {
    let mut pending: Vec<&Statement> = function.body.iter().rev().collect();
    std::iter::from_fn(move || {
        let statement = pending.pop()?;
        let blocks = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            _ => Vec::new(),
        };
        pending.extend(blocks.into_iter().flat_map(|block| block.iter()).rev());
        Some(statement)
    })
}

/// The global variables that a function stores to, or lends to another.
fn written_globals(function: &Function) -> impl Iterator<Item = Handle<naga::GlobalVariable>> {
    let pointers = statements(function).flat_map(|statement| match statement {
        Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
        Statement::Call { arguments, .. } => arguments,
        _ => &[],
    });
    pointers.copied().filter_map(|mut pointer| {
        loop {
            match function.expressions[pointer] {
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => pointer = base,
                Expression::GlobalVariable(global) => return Some(global),
                _ => return None,
            }
        }
    })
}
