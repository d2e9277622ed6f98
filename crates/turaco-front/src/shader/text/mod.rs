//! A shader's files as tokens, with directives obeyed. GLSL and WGSL share this.

mod condition;
mod directives;
mod files;
mod hidden;
mod macros;
mod tokens;

pub(super) use directives::Preprocessor;
pub(super) use files::Files;
pub(super) use hidden::Hidden;
pub(super) use tokens::{Token, closer, is_assigned, outermost};
