//! GLSL and WGSL functions, through naga's intermediate form.

mod actions;
mod expressions;
pub(super) mod glsl;
mod lowering;
mod math;
mod ports;
mod statements;
pub(super) mod wgsl;

use naga::{Expression, Function, Handle, Module, Statement};
use rustc_hash::FxHashSet;

use turaco_core::program::signature::{Passing, ShaderLanguage};
use turaco_core::{Source, Span};

/// Features that are refused, with what to do about each.
const TEXTURES: (&str, &str) = ("textures", "read the texture in the caller, and pass its value as a parameter");
const DERIVATIVES: (&str, &str) = ("derivatives", "take the derivative in the caller, and pass it as a parameter");

/// Goes on the end of a GLSL name that naga would mistake. No user's name ends like this: GLSL reserves double
/// underscores.
const RENAMED: &str = "__";

/// A function that naga has read, with what naga's form does not tell.
struct Shader<'a> {
    source: &'a Source,
    language: ShaderLanguage,
    module: &'a Module,
    places: Places,
    function: &'a Function,
    span: Span,
    /// For each parameter. An `InOut` one in WGSL may turn out to be only written.
    passing: Vec<Passing>,
    /// The global variables and overrides that are inputs, if they are read.
    supplied: FxHashSet<String>,
    /// Gives the other global variables their values.
    initialiser: Option<&'a Function>,
}

/// Where naga read rewritten text: the start of each token in it, and that token's place in the user's file.
struct Places(Option<Vec<(u32, Span)>>);

impl Places {
    fn find(&self, span: naga::Span) -> Option<Span> {
        let span = Span::from(span.to_range()?);
        let Some(tokens) = &self.0 else { return Some(span) };
        let token = |offset: u32| Some(tokens[tokens.partition_point(|&(start, _)| start <= offset).checked_sub(1)?].1);
        Some(token(span.start)?.to(token(span.end.saturating_sub(1))?))
    }
}

/// A name as the user wrote it.
fn user_name(name: &Option<String>) -> &str {
    name.as_deref().map_or("", |name| name.strip_suffix(RENAMED).unwrap_or(name))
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
