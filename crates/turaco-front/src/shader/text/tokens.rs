//! Words, numbers and symbols, each with its place in the user's files.

use std::ops::Range;
use std::rc::Rc;

use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Result, Source, Span};

/// The longer ones come first.
const SYMBOLS: [&str; 24] = [
    "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "##", "::", "->",
];
/// A longer run of members and indices after a name is taken to be assigned to.
const LONGEST_ACCESS: usize = 256;

#[derive(Clone)]
pub(crate) struct Token {
    pub text: Rc<str>,
    pub span: Span,
    pub starts_line: bool,
    /// Whether white space or a comment comes before it.
    pub is_spaced: bool,
}

impl Token {
    pub fn new(text: &str, span: Span) -> Self {
        Self { text: text.into(), span, starts_line: false, is_spaced: true }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }

    /// 1 for an opening bracket, and -1 for a closing one.
    pub fn nesting(&self) -> isize {
        match &*self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }

    /// The text between a string's quotes.
    pub fn quoted(&self) -> Option<&str> {
        self.text.strip_prefix('"')?.strip_suffix('"')
    }

    /// The value of a decimal, octal or hexadecimal integer of GLSL.
    pub fn integer(&self) -> Option<u32> {
        let digits = self.text.strip_suffix(['u', 'U']).unwrap_or(&self.text);
        match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
        }
    }
}

/// The positions of the tokens that no bracket holds, with the outermost brackets themselves.
pub(crate) fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&position| {
        let before = depth;
        depth += tokens[position].nesting();
        before.min(depth) <= 0
    })
}

/// The position of the bracket that closes the one at `opener`.
pub(crate) fn closer(tokens: &[Token], opener: usize) -> Option<usize> {
    outermost(tokens.get(opener..)?).nth(1).map(|length| opener + length)
}

/// Whether the name at `position`, or a part of it, is assigned to or stepped.
pub(crate) fn is_assigned(tokens: &[Token], position: usize) -> bool {
    let is_step = |token: &Token| token.is("++") || token.is("--");
    let assigns = |token: &Token| token.text.ends_with('=') && !matches!(&*token.text, "==" | "!=" | "<=" | ">=");
    let rest = &tokens[position + 1..];
    let selects = |&at: &usize| matches!(&*rest[at].text, "." | "[" | "]") || (at > 0 && rest[at - 1].is("."));
    let after = outermost(&rest[..rest.len().min(LONGEST_ACCESS)]).find(|at| !selects(at));
    after.map_or(rest.len() > LONGEST_ACCESS, |after| is_step(&rest[after]) || assigns(&rest[after]))
        || (position > 0 && is_step(&tokens[position - 1]))
}

/// A character that the language lacks is a token too, so that it matters only in code that is used.
pub(super) fn lex(source: &Source, range: Range<usize>, language: ShaderLanguage) -> Result<Vec<Token>> {
    let (text, is_glsl) = (&source.text[..range.end], language == ShaderLanguage::Glsl);
    let (mut tokens, mut position, mut starts_line, mut is_spaced) = (Vec::new(), range.start, true, true);
    while let Some(first) = text[position..].chars().next() {
        let rest = &text[position..];
        let gap = match first {
            '\\' if is_glsl && rest[1..].starts_with(['\r', '\n']) => 2 + usize::from(rest[1..].starts_with("\r\n")),
            '/' if rest.starts_with("//") => line_length(rest, is_glsl),
            '/' if rest.starts_with("/*") => comment_length(rest, !is_glsl).ok_or_else(|| {
                source.error(Span::from(position..position + 2), "this comment never ends", "close it with `*/`")
            })?,
            _ if first.is_whitespace() => first.len_utf8(),
            _ => 0,
        };
        let length = if gap > 0 { gap } else { token_length(rest, first) };
        if gap == 0 {
            tokens.push(Token {
                text: rest[..length].into(),
                span: Span::from(position..position + length),
                starts_line,
                is_spaced,
            });
        }
        (starts_line, is_spaced) = (gap > 0 && (starts_line || first == '\n' || first == '\r'), gap > 0);
        position += length;
    }
    Ok(tokens)
}

fn line_length(text: &str, continues: bool) -> usize {
    let is_continued = |end: usize| continues && (text[..end].ends_with('\\') || text[..=end].ends_with("\\\r\n"));
    text.match_indices(['\r', '\n']).map(|(end, _)| end).find(|&end| !is_continued(end)).unwrap_or(text.len())
}

fn comment_length(text: &str, nests: bool) -> Option<usize> {
    let (mut depth, mut position) = (1, 2);
    while depth > 0 {
        let step = match text.as_bytes().get(position..position + 2)? {
            b"*/" => -1,
            b"/*" if nests => 1,
            _ => 0,
        };
        (depth, position) = (depth + step, position + 1 + usize::from(step != 0));
    }
    Some(position)
}

fn token_length(text: &str, first: char) -> usize {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    if text.strip_prefix('.').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit()) {
        let exponent = if text.starts_with("0x") || text.starts_with("0X") { ['p', 'P'] } else { ['e', 'E'] };
        let goes_on = |&(at, letter): &(usize, char)| {
            is_word(letter) || letter == '.' || (matches!(letter, '+' | '-') && text[..at].ends_with(exponent))
        };
        return text.char_indices().find(|next| !goes_on(next)).map_or(text.len(), |(end, _)| end);
    }
    match first {
        _ if is_word(first) => text.find(|letter| !is_word(letter)).unwrap_or(text.len()),
        '"' => text[1..].find(['"', '\n']).filter(|&end| text[1 + end..].starts_with('"')).map_or(1, |end| end + 2),
        _ => SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)).map_or(first.len_utf8(), |symbol| symbol.len()),
    }
}
