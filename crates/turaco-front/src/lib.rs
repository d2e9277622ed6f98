//! Source text in, a [`Program`] out.
//!
//! ```
//! let program = turaco_front::parse("fun (x in [0, 4]) { return min(x, 1) * 2; }")?;
//! let evaluation = program.run(&turaco_core::Rows::from_values(vec![0.25], 1))?;
//! assert_eq!(evaluation.outputs.row(0), [0.5]);
//! assert_eq!(evaluation.paths.get(0).unwrap().as_str(), "l");
//! # Ok::<(), turaco_core::Error>(())
//! ```

#![deny(missing_docs)]

mod builder;
mod fpcore;
mod language;
mod names;
mod print;
mod python;
mod shader;
mod side_file;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use print::{print_expression, print_path, print_program};
pub use python::{Host, Live, Reading};

use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Error, Monitor, Program, Result, Source, Span, limits};

/// Parsers recurse as deep as the limits allow, which is more than a caller's thread may have room for.
const STACK_BYTES: usize = 256 << 20;

/// The languages that a program can be read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Turaco's own.
    Turaco,
    /// The OpenGL Shading Language.
    Glsl,
    /// The WebGPU Shading Language.
    Wgsl,
    /// The format of FPBench.
    Fpcore,
    /// Plain Python functions.
    Python,
}

impl Language {
    /// By the file's extension. Any that is not another language's means Turaco.
    pub fn of(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "glsl" | "frag" | "vert" | "comp" | "fs" | "vs" | "fsh" | "vsh" => Self::Glsl,
            "js" if name.ends_with(".glsl.js") => Self::Glsl,
            "wgsl" | "wesl" => Self::Wgsl,
            "fpcore" => Self::Fpcore,
            "py" => Self::Python,
            _ => Self::Turaco,
        }
    }
}

/// How to read a program. Only shaders take `with`, `include` and `define`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// May be left out where the file has only one.
    pub function: Option<String>,
    /// Python parameters and WGSL overrides that are inputs even if they have defaults.
    pub varying: Vec<String>,
    /// Further files of the same shader, which are read first and in this order.
    pub with: Vec<PathBuf>,
    /// Folders in which to look for included files and imported modules.
    pub include: Vec<PathBuf>,
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub define: Vec<String>,
}

impl ReadOptions {
    /// The options that only choose a function.
    pub fn function(name: Option<&str>) -> Self {
        Self { function: name.map(str::to_owned), ..Self::default() }
    }
}

/// Reads a program from a file, and the authors' `FILE.yaml` if it lies beside it. `function` may be left out where
/// the file has only one.
pub fn load(path: &Path, function: Option<&str>, monitor: &dyn Monitor) -> Result<Program> {
    load_with(path, &ReadOptions::function(function), monitor)
}

/// [`load`] with more options.
pub fn load_with(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Program> {
    let mut program = read_at(&read_file(path)?, Some(path), Language::of(path), options)?;
    let beside = side_file(path);
    if beside.exists() {
        side_file::apply(&mut program, &read_file(&beside)?, monitor)?;
    }
    Ok(program)
}

/// Where [`load`] looks for a program's side file.
pub fn side_file(program: &Path) -> PathBuf {
    program.with_added_extension("yaml")
}

/// Reads a program in the Turaco language.
pub fn parse(text: &str) -> Result<Program> {
    read(&Source::new("program", text.trim_start_matches('\u{feff}')), Language::Turaco, None)
}

/// Reads a function of any language from text.
pub fn read(source: &Source, language: Language, function: Option<&str>) -> Result<Program> {
    read_with(source, language, &ReadOptions::function(function))
}

/// [`read`] with more options. The source of a program that was loaded holds all its files and macros, and needs none.
pub fn read_with(source: &Source, language: Language, options: &ReadOptions) -> Result<Program> {
    read_at(source, None, language, options)
}

fn read_at(source: &Source, path: Option<&Path>, language: Language, options: &ReadOptions) -> Result<Program> {
    let ReadOptions { function, varying, with, include, define } = options;
    let (function, varying) = (function.as_deref(), varying.iter().map(String::as_str).collect::<Vec<_>>());
    on_large_stack(source, || match language {
        Language::Glsl => shader::read(source, path, ShaderLanguage::Glsl, options),
        Language::Wgsl => shader::read(source, path, ShaderLanguage::Wgsl, options),
        _ if with.len() + include.len() + define.len() > 0 => Err(Error::options(format!(
            "{} is neither C nor a shader, so it takes no macros, folders to include from or further files",
            source.name
        ))),
        Language::Turaco => language::read(source, function),
        Language::Fpcore => fpcore::read(source, function),
        Language::Python => python::read(source, path, function, &varying),
    })
}

/// Reads a function of a running Python interpreter. `source` is its own text, or empty if it has none.
pub fn read_live(source: &Source, live: &Live) -> Result<Reading> {
    on_large_stack(source, || python::read_live(source, live))
}

fn on_large_stack<T: Send>(source: &Source, read: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    check_size(&source.name, source.text.len())?;
    check_tokens(source, limits::SOURCE_TOKENS)?;
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read);
        let reader = reader.map_err(Error::file(Path::new(&source.name)))?;
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn read_file(path: &Path) -> Result<Source> {
    let file = std::fs::File::open(path).map_err(Error::file(path))?;
    let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut bytes = Vec::new();
    decoder.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::file(path))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    check_size(&name, bytes.len())?;
    if bytes.contains(&0) {
        return Err(Error::Source(format!(
            "{name} is a binary file, not a program's source; a model is for `predict`, `eval` and `export`"
        )));
    }
    // Only comments hold text in a legacy encoding, so losing its accents loses nothing.
    Ok(Source::new(name, String::from_utf8_lossy(&bytes)))
}

fn check_size(name: &str, bytes: usize) -> Result<()> {
    if bytes > limits::SOURCE_BYTES {
        return Err(Error::Source(format!("{name} is too large: the limit is {} MiB", limits::SOURCE_BYTES >> 20)));
    }
    Ok(())
}

/// Counts in one way for every language, before any parser has spent memory.
fn check_tokens(source: &Source, limit: usize) -> Result<()> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let starts_token = |pair: &&[u8]| !pair[1].is_ascii_whitespace() && !pair.iter().all(|&byte| is_word(byte));
    if source.text.as_bytes().windows(2).filter(starts_token).count() >= limit {
        let name = &source.name;
        return Err(Error::Source(format!("{name} is too large: the limit is {limit} words and symbols")));
    }
    Ok(())
}

/// Refuses text that another project's parser would turn into a tree too deep for the stack. `ends` are the bytes that
/// end a statement outside brackets.
fn check_depth(source: &Source, ends: &[u8]) -> Result<()> {
    // The length of the expression so far, and what it was at each open bracket.
    let (mut length, mut outer) = (0, Vec::new());
    for (position, byte) in source.text.bytes().enumerate() {
        length += usize::from(!byte.is_ascii_whitespace());
        match byte {
            b'(' | b'[' | b'{' => outer.push(length),
            b')' | b']' | b'}' => length = outer.pop().unwrap_or(length),
            _ if byte == b',' || byte == b';' || (outer.is_empty() && ends.contains(&byte)) => {
                length = outer.last().copied().unwrap_or(0);
            }
            _ => {}
        }
        let span = Span::from(position..position + 1);
        if outer.len() > limits::NESTING {
            return Err(too_deep(source, span));
        }
        if length > limits::EXPRESSION_BYTES {
            let problem = format!("an expression may be at most {} bytes long", limits::EXPRESSION_BYTES);
            return Err(source.error(span, &problem, "keep parts of it in variables"));
        }
    }
    Ok(())
}

fn too_deep(source: &Source, span: Span) -> Error {
    let problem = format!("brackets and blocks may nest at most {} deep", limits::NESTING);
    source.error(span, &problem, "keep inner parts in variables")
}
