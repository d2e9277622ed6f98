//! GLSL of any version. Only the declarations that the function needs are parsed, so the rest may use anything.

mod builtins;
mod calls;
mod declarations;
mod expressions;
mod file;
mod lowering;
mod parser;
mod places;
mod statements;
mod syntax;
mod types;

use file::File;
use lowering::Lowering;
use turaco_core::{Program, Result};

use super::text::Preprocessor;

pub(super) fn read(mut preprocessor: Preprocessor, function: Option<&str>) -> Result<Program> {
    let mut tokens = preprocessor.read(&preprocessor.files.listed())?;
    // These change no meaning where every number has 32 bits.
    tokens.retain(|token| !matches!(&*token.text, "lowp" | "mediump" | "highp" | "precise"));
    let source = &preprocessor.files.source;
    let declarations = declarations::split(source, &tokens)?;
    let file = File::new(source, &declarations, &preprocessor.hidden);
    Lowering::program(&file, file.choose(function)?)
}
