//! From a declaration to a signature in standard types. A small program asks the compiler what each typedef, enum and
//! length stands for.

use std::fmt::Write;

use turaco_core::limits;
use turaco_core::program::{CParameter, CPassing, CSignature, CType};

use crate::declaration::{Declaration, Declared, Layer};

/// What a base type may be, where `T` is an arithmetic type. Each is spelled as a pointer to the base.
const FORMS: [(&str, Form); 3] = [("*", Form::Scalar), ("**", Form::Pointer), ("(*)[]", Form::Array)];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Scalar,
    Pointer,
    Array,
}

/// What the probe prints for a base that is `void`. Any other that cannot be served is lower.
const VOID: i64 = -1;

/// Marks the probe's line among whatever the user's constructors print.
const MARK: &str = "turaco-probe:";

const SERVED: &str = "a parameter is a number, or a pointer to one, or an array of numbers with a stated length";

/// Each base type that can be served, at the position that the probe prints for it.
fn bases() -> impl Iterator<Item = (CType, bool, (&'static str, Form))> {
    let qualified = CType::ALL.into_iter().flat_map(|(ty, _)| [(ty, false), (ty, true)]);
    qualified.flat_map(|(ty, is_const)| FORMS.map(|form| (ty, is_const, form)))
}

/// Refuses what the syntax alone rules out.
pub fn check(function: &Declaration) -> Result<(), String> {
    if !function.result.layers.is_empty() {
        return Err("it returns a pointer; wrap it in a function that writes to an array parameter".to_owned());
    }
    let is_parameter = |word: &str| !word.is_empty() && function.parameters.iter().any(|each| each.name == word);
    let varies =
        |length: &str| length.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(is_parameter);
    for Declared { name, base, layers, text } in &function.parameters {
        if base.is_empty() {
            return Err(format!("`{text}` has no type; {SERVED}"));
        }
        if name.is_empty() {
            return Err(format!("its parameter `{text}` has no name, and names are what the columns are called"));
        }
        for layer in layers {
            match layer {
                Layer::Array(Some(length)) if length != "*" && !varies(length) => {}
                Layer::Array(_) => {
                    return Err(format!(
                        "`{text}` has no fixed length; state it in the source, or give the whole prototype, with \
                         `{name}[3]` or the like, as the function"
                    ));
                }
                Layer::Function => return Err(format!("`{text}` is a function; {SERVED}")),
                Layer::Pointer => {}
            }
        }
    }
    Ok(())
}

/// A program that prints, for the result and each parameter, its base, the base's length and the stated lengths.
pub fn source(unit: &str, function: &Declaration) -> String {
    let qualifier = |is_const| if is_const { "const " } else { "" };
    let (mut codes, mut arrays) = (String::new(), String::new());
    for (code, (ty, is_const, (spelling, form))) in bases().enumerate() {
        let _ = write!(codes, "{}{ty} {spelling}: {code}, ", qualifier(is_const));
        if form == Form::Array {
            let _ = write!(arrays, "{}{ty} {spelling}: (turaco_base *)0, ", qualifier(is_const));
        }
    }
    let elements = bases().filter(|base| base.2.1 == Form::Array);
    let elements: String =
        elements.map(|(ty, is_const, _)| format!("{}{ty} (*)[]: sizeof({ty}), ", qualifier(is_const))).collect();
    let mut text = format!(
        "{unit}
int printf(const char *, ...);
#define turaco_print(value) printf(\" %ld\", (long)(value));
#define turaco_code(turaco_base) _Generic((turaco_base *)0, {codes}void *: {VOID}, default: {VOID} - 1)
#define turaco_length(turaco_base) \\
    sizeof(*_Generic((turaco_base *)0, {arrays}default: (char *)0)) / _Generic((turaco_base *)0, {elements}default: 1)
int main(void) {{
    printf(\"\\n{MARK}\");
"
    );
    for Declared { base, layers, .. } in [&function.result].into_iter().chain(&function.parameters) {
        let _ = writeln!(text, "    turaco_print(turaco_code({base})) turaco_print(turaco_length({base}))");
        for layer in layers {
            if let Layer::Array(Some(length)) = layer {
                let _ = writeln!(text, "    turaco_print({length})");
            }
        }
    }
    text + "    printf(\"\\n\");\n    return 0;\n}\n"
}

/// Reads what the program of [`source`] printed.
pub fn signature(function: &Declaration, printed: &str) -> Result<CSignature, String> {
    let line = printed.lines().find_map(|line| line.strip_prefix(MARK)).unwrap_or_default();
    let mut numbers = line.split_whitespace().map_while(|number| number.parse::<i64>().ok());
    let mut next = || numbers.next().ok_or("its file ends the program before `main`, so its types cannot be settled");
    let base = |code: i64| usize::try_from(code).ok().and_then(|code| bases().nth(code));

    let (code, _) = (next()?, next()?);
    let result = match base(code) {
        Some((ty, _, (_, Form::Scalar))) => Some(ty),
        None if code == VOID => None,
        _ => {
            return Err(format!(
                "it returns `{}`, which is not a real number; wrap it in a function that writes to an array parameter",
                function.result.text
            ));
        }
    };
    let mut parameters = Vec::new();
    for Declared { name, layers, text, .. } in &function.parameters {
        let refusal = || format!("`{text}` cannot be passed: {SERVED}; wrap the function in one that has only those");
        let ((ty, is_const, (_, form)), own_length) = (base(next()?).ok_or_else(refusal)?, next()?);
        // A pointer has no length.
        let mut lengths = Vec::new();
        for layer in layers {
            lengths.push(if matches!(layer, Layer::Pointer) { None } else { Some(next()?) });
        }
        lengths.extend((form != Form::Scalar).then_some((form == Form::Array).then_some(own_length)));
        let passing = match lengths[..] {
            [] => CPassing::Value,
            [_, ref inner @ ..] if inner.contains(&None) => return Err(refusal()),
            _ if is_const => CPassing::ConstPointer,
            _ => CPassing::Pointer,
        };
        if lengths == [None] {
            lengths.clear();
        }
        let shape = lengths.into_iter().map(|length| length.unwrap_or(1).max(0) as usize).collect();
        let parameter = CParameter { name: name.clone(), ty, passing, shape };
        if !(1..=limits::VECTOR_WIDTH).contains(&parameter.count()) {
            return Err(format!("`{text}` must hold from 1 to {} numbers", limits::VECTOR_WIDTH));
        }
        parameters.push(parameter);
    }
    let signature = CSignature { name: function.name.clone(), is_static: function.is_static, result, parameters };
    if signature.inputs().is_empty() {
        return Err("it has no inputs; a pointer or an array is an input only if it is `const`".to_owned());
    }
    if signature.outputs().is_empty() {
        return Err("it has no outputs: no result, and no pointer or array that is not `const`".to_owned());
    }
    Ok(signature)
}
