//! FPCore text as nested lists.

use logos::Logos;

use turaco_core::{Result, Source, Span, limits};

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r";[^\n\r]*", allow_greedy = true))]
enum Token {
    #[token("(", |_| ')')]
    #[token("[", |_| ']')]
    Open(char),
    #[regex(r"[)\]]")]
    Close,
    #[regex(r#""([^"\\]|\\[\s\S])*""#)]
    Text,
    #[regex(r#"[^\s()\[\]";]+"#)]
    Atom,
}

pub(super) struct Datum<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
}

pub(super) enum Kind<'a> {
    Number(f64),
    Symbol(&'a str),
    Text(String),
    List(Vec<Datum<'a>>),
}

impl<'a> Datum<'a> {
    pub fn symbol(&self) -> Option<&'a str> {
        if let Kind::Symbol(symbol) = self.kind { Some(symbol) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }
}

/// Pairs such as `:name "x"`.
#[derive(Clone, Copy)]
pub(super) struct Properties<'a>(&'a [Datum<'a>]);

impl<'a> Properties<'a> {
    /// The properties that `items` start with, and the items after them.
    pub fn split(items: &'a [Datum<'a>]) -> (Self, &'a [Datum<'a>]) {
        let is_property = |pair: &&[Datum]| pair[0].symbol().is_some_and(|key| key.starts_with(':'));
        let (properties, rest) = items.split_at(2 * items.chunks_exact(2).take_while(is_property).count());
        (Self(properties), rest)
    }

    pub fn get(self, key: &str) -> Option<&'a Datum<'a>> {
        self.0.chunks_exact(2).find(|pair| pair[0].symbol() == Some(key)).map(|pair| &pair[1])
    }
}

pub(super) fn parse(source: &Source) -> Result<Vec<Datum<'_>>> {
    let (mut items, mut open) = (Vec::new(), Vec::new());
    for (token, range) in Token::lexer(&source.text).spanned() {
        let (text, mut span) = (&source.text[range.clone()], Span::from(range));
        let kind = match token {
            Ok(Token::Open(_)) if open.len() == limits::NESTING => return Err(crate::too_deep(source, span)),
            Ok(Token::Open(closer)) => {
                open.push((closer, span, std::mem::take(&mut items)));
                continue;
            }
            Ok(Token::Close) => {
                let Some((_, start, outer)) = open.pop().filter(|(closer, ..)| text.starts_with(*closer)) else {
                    return Err(source.error(span, &format!("this `{text}` closes nothing"), "match the brackets"));
                };
                span = start.to(span);
                Kind::List(std::mem::replace(&mut items, outer))
            }
            Ok(Token::Text) => Kind::Text(text[1..text.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\")),
            Ok(Token::Atom) => number(text).map_or(Kind::Symbol(text), Kind::Number),
            Err(()) => return Err(source.error(span, "this string never ends", "close it with `\"`")),
        };
        items.push(Datum { kind, span });
    }
    match open.pop() {
        Some((closer, span, _)) => {
            Err(source.error(span, "this bracket is never closed", &format!("add a `{closer}`")))
        }
        None => Ok(items),
    }
}

/// A decimal, a rational such as `3/8`, or a hexadecimal such as `0x1.8p-3`.
fn number(text: &str) -> Option<f64> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).to_lowercase();
    let size = if let Some(hexadecimal) = digits.strip_prefix("0x") {
        let (mantissa, exponent) = hexadecimal.split_once('p').unwrap_or((hexadecimal, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut figures = whole.chars().chain(fraction.chars());
        let value = figures.try_fold(0.0, |value, figure| Some(16.0 * value + f64::from(figure.to_digit(16)?)))?;
        libm::scalbn(value, exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32))
    } else if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    } else if let Some((numerator, denominator)) = digits.split_once('/') {
        numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?
    } else {
        digits.parse().ok()?
    };
    Some(if text.starts_with('-') { -size } else { size })
}
