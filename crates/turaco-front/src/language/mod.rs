//! The Turaco language, which takes both of the authors' forms too.

mod calls;
mod expression;
mod lexer;
mod lower;
mod parameters;
mod parser;
mod syntax;

use turaco_core::{Program, Result, Source};

pub(super) fn read(source: &Source, function: Option<&str>) -> Result<Program> {
    let file = parser::parse(source)?;
    let functions = calls::Functions::resolve(source, &file)?;
    lower::Lowering::program(source, &functions, functions.entry(source, function)?)
}
