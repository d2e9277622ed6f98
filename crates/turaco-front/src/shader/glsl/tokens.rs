//! GLSL text as preprocessed tokens, each with its place in the user's file.

use std::borrow::Cow;

use pp_rs::pp::Preprocessor;
use pp_rs::token::{Location, PreprocessorError, TokenValue};

use turaco_core::{Error, Result, Source, Span, limits};

#[derive(Clone)]
pub(super) struct Token<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// 1 for an opening bracket, and -1 for a closing one.
    pub fn nesting(&self) -> isize {
        match &*self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

fn place(location: Location) -> Span {
    Span { start: location.start, end: location.end }
}

/// Leaves out precision qualifiers, which change no meaning.
pub(super) fn preprocess(source: &Source) -> Result<Vec<Token<'_>>> {
    let (mut preprocessor, mut tokens) = (Preprocessor::new(&source.text), Vec::new());
    define(&mut preprocessor, "__VERSION__", "450");
    while let Some(token) = preprocessor.next() {
        let token = token.map_err(|(error, location)| refusal(source, &error, place(location)))?;
        let span = place(token.location);
        let text = match token.value {
            TokenValue::Ident(name) if matches!(&*name, "lowp" | "mediump" | "highp" | "precise") => continue,
            TokenValue::Ident(name) => name.into(),
            TokenValue::Integer(integer) => {
                format!("{}{}", integer.value, if integer.signed { "" } else { "u" }).into()
            }
            TokenValue::Float(float) => format!("{:e}", float.value.min(f32::MAX)).into(),
            TokenValue::Punct(_) => source.excerpt(span).into(),
            TokenValue::Version(version) => {
                if let Some(TokenValue::Integer(number)) = version.tokens.first().map(|token| &token.value) {
                    define(&mut preprocessor, "__VERSION__", &number.value.to_string());
                    if matches!(number.value, 100 | 300 | 310 | 320) {
                        define(&mut preprocessor, "GL_ES", "1");
                    }
                }
                continue;
            }
            TokenValue::Extension(_) | TokenValue::Pragma(_) => continue,
        };
        tokens.push(Token { text, span });
        if tokens.len() > limits::SHADER_TOKENS {
            let problem =
                format!("a shader may have at most {} tokens once its macros are expanded", limits::SHADER_TOKENS);
            return Err(source.error(span, &problem, "keep only the code that the function needs"));
        }
    }
    point_to_macro_uses(source, &mut tokens);
    Ok(tokens)
}

fn define(preprocessor: &mut Preprocessor, name: &str, number: &str) {
    preprocessor.add_define(name, number).expect("a number is a valid macro");
}

/// A token from a macro has the place of the definition. This gives it the gap in which the macro is used.
fn point_to_macro_uses(source: &Source, tokens: &mut [Token]) {
    let (mut reached, mut expanded) = (0, 0..0);
    for position in 0..=tokens.len() {
        let end = source.text.len() as u32;
        let span = tokens.get(position).map_or(Span { start: end, end }, |token| token.span);
        if span.start < reached {
            expanded.end = position + 1;
            continue;
        }
        let gap = source.excerpt(Span { start: reached, end: span.start });
        let start = span.start - gap.trim_start().len() as u32;
        let used = Span { start, end: start + gap.trim().len() as u32 };
        tokens[expanded].iter_mut().for_each(|token| token.span = used);
        (reached, expanded) = (span.end, position + 1..position + 1);
    }
}

fn refusal(source: &Source, error: &PreprocessorError, span: Span) -> Error {
    let (problem, advice) = match error {
        PreprocessorError::UnknownDirective => ("this directive is not supported".into(), "paste in any included file"),
        PreprocessorError::UnexpectedCharacter => ("unexpected character".into(), "remove it"),
        PreprocessorError::UnfinishedBlock => ("this `#if` is never closed".into(), "add `#endif`"),
        PreprocessorError::ErrorDirective => ("the shader stops itself here".into(), "define the macro that it needs"),
        other => (format!("the preprocessor fails here: {other:?}"), ""),
    };
    source.error(span, &problem, advice)
}
