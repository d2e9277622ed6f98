//! A shader function with the signature of the one that was imported, so that it takes that one's place.

use super::names::is_identifier;
use super::printer::Printer;
use crate::options::Language;
use turaco_core::program::signature::{Access, Passing, Root, ScalarType, ShaderLanguage, Signature, Step, Type};
use turaco_core::{Error, Problem, Result};

/// The original's signature, if `language` can spell it. Another language's shader would lack its structs and globals.
pub(crate) fn signature_for(program: &Problem, language: Language) -> Option<&Signature> {
    let signature = program.signature.as_ref().filter(|_| [Language::Glsl, Language::Wgsl].contains(&language))?;
    (is_native(signature, language) || borrowed_names(signature).is_empty()).then_some(signature)
}

pub(super) fn is_native(signature: &Signature, language: Language) -> bool {
    language == if signature.language == ShaderLanguage::Glsl { Language::Glsl } else { Language::Wgsl }
}

/// The structs and global variables that the function takes from the shader around it.
pub(super) fn borrowed_names(signature: &Signature) -> Vec<&str> {
    let globals = signature.inputs.iter().filter_map(|access| match &access.root {
        Root::Global(name) => Some(name.as_str()),
        Root::Parameter(_) => None,
    });
    let mut names: Vec<&str> = globals.collect();
    let mut pending: Vec<&Type> =
        signature.parameters.iter().map(|parameter| &parameter.ty).chain(&signature.result).collect();
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Scalar(_) | Type::Vector(..) | Type::Matrix { .. } => {}
            Type::Array(element, _) => pending.push(element),
            Type::Struct { name, members } => {
                names.push(name);
                pending.extend(members.iter().map(|(_, member)| member));
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// A signature comes from a model's file, and its names become code.
pub(super) fn check_signature(signature: &Signature, program: &Problem) -> Result<()> {
    let members = signature.inputs.iter().flat_map(|access| &access.steps).filter_map(|step| match step {
        Step::Member(name) => Some(name.as_str()),
        Step::Index(_) => None,
    });
    let parameters = signature.parameters.iter().map(|parameter| parameter.name.as_str());
    let named =
        parameters.chain(members).chain(borrowed_names(signature)).chain([signature.name.as_str()]).all(is_identifier);
    let rooted =
        |access: &Access| !matches!(access.root, Root::Parameter(index) if index >= signature.parameters.len());
    let written = signature.parameters.iter().filter(|parameter| parameter.passing != Passing::In);
    let outputs = written
        .map(|parameter| &parameter.ty)
        .chain(&signature.result)
        .try_fold(0, |sum: usize, ty| sum.checked_add(size(ty)?));
    let fits = signature.inputs.len() == program.inputs.len() && outputs == Some(program.outputs.len());
    if named && fits && signature.inputs.iter().all(rooted) {
        return Ok(());
    }
    Err(Error::Model("the model is corrupt: its shader signature does not match its program".to_owned()))
}

/// The count of scalars in a type. Nothing if it has an empty part, or more than can be counted.
fn size(ty: &Type) -> Option<usize> {
    let size = match ty {
        Type::Scalar(_) => Some(1),
        Type::Vector(_, count) => Some(*count),
        Type::Matrix { columns, rows } => columns.checked_mul(*rows),
        Type::Array(element, count) => size(element)?.checked_mul(*count),
        Type::Struct { members, .. } => members.iter().try_fold(0, |sum: usize, (_, ty)| sum.checked_add(size(ty)?)),
    };
    size.filter(|&size| size > 0)
}

pub(super) fn print_drop_in(printer: &mut Printer, signature: &Signature, outputs: usize, name: &str, core: &str) {
    let (dialect, glsl) = (printer.dialect, printer.language == Language::Glsl);
    let native = is_native(signature, printer.language);
    // A name that is free in one language may be a keyword of the other.
    let names = signature.parameters.iter().enumerate();
    let names: Vec<String> =
        names.map(|(index, parameter)| if native { parameter.name.clone() } else { format!("p{index}") }).collect();
    let place = |index: usize| match signature.parameters[index].passing {
        Passing::In => names[index].clone(),
        Passing::Out | Passing::InOut => printer.fill(dialect.written, &[&names[index]]),
    };
    let places: Vec<String> = (0..names.len()).map(place).collect();
    let taken = [borrowed_names(signature), names.iter().map(String::as_str).collect()].concat();
    let [x, y] = ["x", "y"].map(|stem| {
        let mut candidates = (0..).map(|count| format!("{}_{stem}{count}", printer.prefix));
        candidates.find(|name| !taken.contains(&name.as_str())).expect("the candidates have no end")
    });

    let declared = signature.parameters.iter().zip(&names).map(|(parameter, name)| {
        let ty = type_name(&parameter.ty, glsl);
        match (glsl, parameter.passing) {
            (true, Passing::In) => format!("{ty} {name}"),
            (true, Passing::Out) => format!("out {ty} {name}"),
            (true, Passing::InOut) => format!("inout {ty} {name}"),
            (false, Passing::In) => format!("{name}: {ty}"),
            (false, Passing::Out | Passing::InOut) => format!("{name}: ptr<function, {ty}>"),
        }
    });
    let declared = declared.collect::<Vec<_>>().join(", ");
    printer.line(&match (glsl, signature.result.as_ref().map(|ty| type_name(ty, glsl))) {
        (true, result) => format!("{} {name}({declared}) {{", result.as_deref().unwrap_or("void")),
        (false, Some(result)) => format!("fn {name}({declared}) -> {result} {{"),
        (false, None) => format!("fn {name}({declared}) {{"),
    });

    printer.say(dialect.array, &[&x, &signature.inputs.len()]);
    for (index, access) in signature.inputs.iter().enumerate() {
        let root = match &access.root {
            Root::Parameter(parameter) => &places[*parameter],
            Root::Global(name) => name,
        };
        let mut value = access.steps.iter().fold(root.clone(), |value, step| format!("{value}{step}"));
        if access.scalar != ScalarType::Float {
            value = format!("{}({value})", scalar_name(ScalarType::Float, glsl));
        }
        printer.line(&format!("{x}[{index}] = {value};"));
    }
    printer.say(dialect.array, &[&y, &outputs]);
    printer.line(&format!("{core}({x}, {});", printer.fill(dialect.lent, &[&y])));
    let mut scalars = (0..).map(|index| format!("{y}[{index}]"));
    let result = signature.result.as_ref().map(|ty| construct(ty, glsl, &mut scalars));
    for (parameter, place) in
        signature.parameters.iter().zip(&places).filter(|(parameter, _)| parameter.passing != Passing::In)
    {
        printer.line(&format!("{place} = {};", construct(&parameter.ty, glsl, &mut scalars)));
    }
    if let Some(result) = result {
        printer.say(dialect.leave, &[&result]);
    }
    printer.close();
}

/// A value of the type, made of the next scalars. One that is not a float is the nearest to the surrogate's number.
fn construct(ty: &Type, glsl: bool, scalars: &mut dyn Iterator<Item = String>) -> String {
    let Type::Scalar(scalar) = ty else {
        let parts: Vec<String> = ty.parts().iter().map(|(_, part)| construct(part, glsl, scalars)).collect();
        return format!("{}({})", type_name(ty, glsl), parts.join(", "));
    };
    let (value, name) = (scalars.next().unwrap_or_default(), scalar_name(*scalar, glsl));
    match scalar {
        ScalarType::Float => value,
        ScalarType::Int => format!("{name}(round({value}))"),
        ScalarType::Uint => format!("{name}(max(round({value}), 0.0))"),
        ScalarType::Bool => format!("0.5 < {value}"),
    }
}

fn scalar_name(scalar: ScalarType, glsl: bool) -> &'static str {
    let names = match scalar {
        ScalarType::Float => ["f32", "float"],
        ScalarType::Int => ["i32", "int"],
        ScalarType::Uint => ["u32", "uint"],
        ScalarType::Bool => ["bool", "bool"],
    };
    names[usize::from(glsl)]
}

fn type_name(ty: &Type, glsl: bool) -> String {
    match (ty, glsl) {
        (Type::Scalar(scalar), _) => scalar_name(*scalar, glsl).to_owned(),
        (Type::Vector(ScalarType::Float, count), true) => format!("vec{count}"),
        (Type::Vector(scalar, count), true) => format!("{}vec{count}", &scalar_name(*scalar, glsl)[..1]),
        (Type::Vector(scalar, count), false) => format!("vec{count}<{}>", scalar_name(*scalar, glsl)),
        (Type::Matrix { columns, rows }, true) if columns == rows => format!("mat{columns}"),
        (Type::Matrix { columns, rows }, true) => format!("mat{columns}x{rows}"),
        (Type::Matrix { columns, rows }, false) => format!("mat{columns}x{rows}<f32>"),
        (Type::Array(element, count), true) => {
            // The outermost length comes first.
            let element = type_name(element, glsl);
            let (base, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
            format!("{base}[{count}]{inner}")
        }
        (Type::Array(element, count), false) => format!("array<{}, {count}>", type_name(element, glsl)),
        (Type::Struct { name, .. }, _) => name.clone(),
    }
}
