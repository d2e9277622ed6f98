//! Turaco text as tokens.

use logos::Logos;

use crate::builder::Relation;
use turaco_core::graph::Binary;
use turaco_core::{Result, Source, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
// The authors' hints, such as `sqrt{>=4}(x)`, state bounds that our analysis works out for itself.
#[logos(skip r"\{\s*>=[-+0-9.eE,\s]+\}")]
pub(super) enum Token {
    /// A dot may join the parts of a name, so that the fields of an imported struct keep theirs.
    #[regex(r"[\p{L}_][\p{L}0-9_]*(\.[\p{L}_][\p{L}0-9_]*)*")]
    Name,
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")]
    Number,
    #[token("fun")]
    Fun,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("return")]
    Return,
    #[token("+", |_| Binary::Add)]
    #[token("-", |_| Binary::Sub)]
    #[token("*", |_| Binary::Mul)]
    #[token("/", |_| Binary::Div)]
    #[token("^", |_| Binary::Pow)]
    Operator(Binary),
    #[token("=")]
    #[token(":=")]
    Assign,
    #[token("+=", |_| Binary::Add)]
    #[token("-=", |_| Binary::Sub)]
    #[token("*=", |_| Binary::Mul)]
    #[token("/=", |_| Binary::Div)]
    #[token("^=", |_| Binary::Pow)]
    Update(Binary),
    #[token("<", |_| Relation::Less)]
    #[token("<=", |_| Relation::LessEqual)]
    #[token(">", |_| Relation::Greater)]
    #[token(">=", |_| Relation::GreaterEqual)]
    #[token("==", |_| Relation::Equal)]
    #[token("!=", |_| Relation::NotEqual)]
    Relation(Relation),
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[regex(r"[()\[\]{},;~!?:]", |lexer| char::from(lexer.slice().as_bytes()[0]))]
    Mark(char),
    #[token("//")]
    LineComment,
    #[token("%")]
    Percent,
    #[token("###")]
    #[token("/*")]
    BlockComment,
    End,
}

/// Every token with its place, and then [`Token::End`].
pub(super) fn tokens(source: &Source) -> Result<Vec<(Token, Span)>> {
    let (mut lexer, mut tokens) = (Token::lexer(&source.text), Vec::<(Token, Span)>::new());
    while let Some(token) = lexer.next() {
        let (span, rest) = (Span::from(lexer.span()), lexer.remainder());
        match token {
            Ok(Token::Percent) if !may_start_comment(source, tokens.last(), span) => {
                let advice = "for a remainder write `a - b * floor(a / b)`, and for a comment write `//`";
                return Err(source.error(span, "`%` is not an operator, and cannot start a comment here", advice));
            }
            Ok(Token::LineComment | Token::Percent) => lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len())),
            Ok(Token::BlockComment) => {
                let closer = if lexer.slice() == "###" { "###" } else { "*/" };
                let unclosed = || source.error(span, "this comment never ends", &format!("close it with `{closer}`"));
                lexer.bump(rest.find(closer).ok_or_else(unclosed)? + closer.len());
            }
            Ok(token) => tokens.push((token, span)),
            Err(()) => {
                let character = lexer.slice().chars().next().unwrap_or_default();
                return Err(source.error(span, &format!("unexpected character {character:?}"), advice_for(character)));
            }
        }
    }
    let end = tokens.last().map_or(0, |(_, span)| span.end);
    tokens.push((Token::End, Span { start: end, end }));
    Ok(tokens)
}

fn may_start_comment(source: &Source, previous: Option<&(Token, Span)>, percent: Span) -> bool {
    previous.is_none_or(|&(token, span)| {
        let between = source.excerpt(Span { start: span.end, end: percent.start });
        matches!(token, Token::Mark(';' | '{' | '}')) || between.contains(['\n', '\r'])
    })
}

fn advice_for(character: char) -> &'static str {
    match character {
        '#' => "start a comment with `//`",
        '&' => "write `&&` for \"and\"",
        '|' => "write `||` for \"or\"",
        '−' | '–' | '—' => "write a minus sign as `-`",
        '×' | '·' => "write a product with `*`",
        '≤' | '≥' | '≠' => "write `<=`, `>=` or `!=`",
        '.' => "take a component with an index, as in `v[0]`",
        _ => "remove it",
    }
}
