//! From a file and the name or the prototype of a function to a worker that calls it.

use std::path::Path;
use std::process::Command;

use turaco_core::program::CSignature;
use turaco_core::{Error, Monitor, Result};

use crate::compiler::Compiler;
use crate::declaration::{self, Declaration};
use crate::worker::{self, Launch};
use crate::{Kind, NativeOptions, call, probe};

/// What the user's own `main` is called, so that a worker can have one.
const MAIN: &str = "turaco_main";

/// The file that the preprocessor and the compiler name for a prototype that was given as text.
const PROTOTYPE: &str = "the prototype";

/// A prototype for a library may use these headers' types.
const HEADERS: &str = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";

pub fn build(
    path: &Path,
    options: &NativeOptions,
    compiler: &Compiler,
    monitor: &dyn Monitor,
) -> Result<(CSignature, Launch)> {
    let (shown, is_library) = (path.display().to_string(), Kind::of(path) == Some(Kind::Library));
    let absolute = path.canonicalize().map_err(Error::file(path))?;
    let chosen = options.function.as_deref().map(|text| text.trim().trim_end_matches(';'));
    let prototype = chosen.filter(|text| text.contains('('));
    if is_library && prototype.is_none() {
        return Err(Error::Source(format!(
            "a library does not tell a function's parameters, so give its whole prototype as the function, such as \
             'double {}(double a, double b)'",
            chosen.unwrap_or("f")
        )));
    }
    let mut unit = defines(&options.defines)?;
    unit += &if is_library { HEADERS.to_owned() } else { include(&absolute)? };
    let declared = match prototype {
        Some(prototype) => format!("{unit}#line 1 \"{PROTOTYPE}\"\n{prototype};\n"),
        None => unit.clone(),
    };

    let functions = declaration::functions(&compiler.preprocess(&declared, &shown, monitor)?);
    let function = match prototype {
        Some(text) => from_prototype(functions, text),
        None => choose(functions, chosen, &absolute).map_err(|problem| format!("{shown} {problem}")),
    };
    // Text that does not compile may have misled the parser, so the compiler's complaint comes first.
    let function = function.and_then(|function| probe::check(&function).map_err(refusal(&function)).map(|()| function));
    let function = function.or_else(|problem| {
        compiler.build(&[("check.c", &format!("{declared}int main(void) {{ return 0; }}\n"))], &shown, monitor)?;
        Err(Error::Source(problem))
    })?;

    let probe = compiler.build(&[("probe.c", &probe::source(&declared, &function))], &shown, monitor)?;
    let printed = compiler.run(Command::new(probe), &shown, monitor)?;
    let signature = probe::signature(&function, &printed).map_err(refusal(&function)).map_err(Error::Source)?;

    let call = call::source(&unit, &signature, is_library);
    let executable = compiler.build(&[("worker.c", worker::SOURCE), ("call.c", &call)], &shown, monitor)?;
    let arguments = if is_library { vec![absolute.into(), signature.name.clone().into()] } else { Vec::new() };
    let outputs = signature.outputs().len();
    Ok((signature, Launch { executable, arguments, outputs }))
}

fn refusal(function: &Declaration) -> impl Fn(String) -> String + use<> {
    let name = function.name.clone();
    move |problem| format!("`{name}` cannot be served: {problem}")
}

/// As lines of the user's unit and not as flags, which would also reach the worker's own source.
fn defines(defines: &[String]) -> Result<String> {
    let line = |define: &String| match define.split_once('=').unwrap_or((define, "1")) {
        (name, value) if name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') => {
            (!define.contains(['\n', '\r'])).then(|| format!("#define {name} {value}\n"))
        }
        _ => None,
    };
    let refusal = |define| Error::Source(format!("{define:?} does not define a macro; write NAME or NAME=VALUE"));
    defines.iter().map(|define| line(define).ok_or_else(|| refusal(define))).collect()
}

/// The file becomes part of our unit, which can then call its static functions.
fn include(path: &Path) -> Result<String> {
    match path.to_str().filter(|path| !path.contains(['"', '\n', '\r'])) {
        Some(path) => Ok(format!("#define main {MAIN}\n#include \"{path}\"\n#undef main\n")),
        None => {
            Err(Error::Source(format!("C cannot include {path:?}; move it to a path of plain text with no quotes")))
        }
    }
}

fn from_prototype(functions: Vec<Declaration>, text: &str) -> std::result::Result<Declaration, String> {
    let (mut given, others): (Vec<_>, Vec<_>) = functions.into_iter().partition(|function| function.file == PROTOTYPE);
    match given.pop() {
        Some(function) if given.is_empty() => {
            let is_static = others.iter().any(|other| other.name == function.name && other.is_static);
            Ok(Declaration { is_static, ..function })
        }
        _ => Err(format!("`{text}` is not the prototype of one function, such as 'double f(double a, double b)'")),
    }
}

/// With no name, the file's one function. Static ones count only if it has no other.
fn choose(functions: Vec<Declaration>, name: Option<&str>, file: &Path) -> std::result::Result<Declaration, String> {
    let is_static = |name: &str| functions.iter().any(|function| function.name == name && function.is_static);
    let defined = || functions.iter().filter(|function| function.is_definition && function.name != MAIN);
    // The preprocessor escapes some letters of a path, but seldom those of the file's own name.
    let is_own = |function: &&Declaration| Path::new(&function.file).file_name() == file.file_name();
    let own: Vec<&str> = defined().filter(is_own).map(|function| &*function.name).collect();
    let public: Vec<&str> = own.iter().copied().filter(|name| !is_static(name)).collect();
    let listed = own.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let name = match (name, &public[..], &own[..]) {
        (Some(name), ..) if defined().any(|function| function.name == name) => name,
        (None, &[name], _) | (None, _, &[name]) => name,
        (.., []) => return Err("defines no function to fit".to_owned()),
        (Some(name), ..) => return Err(format!("does not define `{name}`; it has {listed}")),
        (None, ..) => return Err(format!("has several functions, so name one of {listed}")),
    };
    let (name, is_static) = (name.to_owned(), is_static(name));
    let function = functions.into_iter().find(|function| function.is_definition && function.name == name);
    Ok(Declaration { is_static, ..function.expect("the name is that of a definition") })
}
