//! WESL's `@if`, `@elif` and `@else`, and WGSL's own attributes, none of which changes a value.

use turaco_core::{Result, limits};

use crate::shader::text::{Preprocessor, Token, closer, outermost};

/// What stands side by side in some tokens.
#[derive(Clone, Copy, PartialEq)]
enum Siblings {
    Declarations,
    Statements,
    /// Parameters, or a struct's members.
    List,
}

/// The only attributes that are kept, which mark an entry point.
pub(super) const STAGES: [&str; 3] = ["vertex", "fragment", "compute"];

/// The tokens whose conditions hold, without attributes.
pub(super) fn resolve(preprocessor: &mut Preprocessor, tokens: &[Token]) -> Result<Vec<Token>> {
    let mut kept = Vec::new();
    keep(preprocessor, tokens, Siblings::Declarations, 0, &mut kept).map(|()| kept)
}

fn keep(
    preprocessor: &mut Preprocessor,
    mut rest: &[Token],
    siblings: Siblings,
    depth: usize,
    kept: &mut Vec<Token>,
) -> Result<()> {
    // The last `@if`, and whether it or an `@elif` has held.
    let mut chain = None;
    while let [first, ..] = rest {
        let source = &preprocessor.files.source;
        if depth > limits::NESTING {
            return Err(crate::too_deep(source, first.span));
        }
        if first.nesting() > 0 {
            let end =
                closer(rest, 0).ok_or_else(|| source.error(first.span, "this bracket is never closed", "close it"))?;
            let is_struct = kept.len() > 1 && kept[kept.len() - 2].is("struct");
            kept.push(first.clone());
            let inner = if is_struct || !first.is("{") { Siblings::List } else { Siblings::Statements };
            keep(preprocessor, &rest[1..end], inner, depth + 1, kept)?;
            kept.push(rest[end].clone());
            rest = &rest[end + 1..];
            continue;
        }
        let Some(attribute) = rest.split_off(..attribute_length(rest)).filter(|tokens| !tokens.is_empty()) else {
            kept.extend(rest.split_off_first().cloned());
            continue;
        };
        let (name, span) = (&*attribute[1].text, first.span.to(attribute[attribute.len() - 1].span));
        let (test, is_settled) = match (name, chain) {
            ("if", _) => (span, false),
            ("elif", Some((test, is_settled))) => (if is_settled { test } else { span }, is_settled),
            ("else", Some(chain)) => chain,
            ("elif" | "else", None) => {
                return Err(source.error(span, &format!("this `@{name}` has no `@if`"), "remove it"));
            }
            _ => {
                kept.extend(STAGES.contains(&name).then(|| Token::new(name, span)));
                continue;
            }
        };
        let holds = !is_settled && (name == "else" || preprocessor.holds(&attribute[2..], span)?);
        chain = Some((test, is_settled || holds));
        let node = match rest.split_off(..node_length(rest, siblings)).unwrap_or_default() {
            [opener, inner @ .., _] if opener.is("{") && siblings == Siblings::Declarations => inner,
            node => node,
        };
        if holds {
            keep(preprocessor, node, siblings, depth + 1, kept)?;
        } else {
            preprocessor.hidden.note(node, test);
        }
    }
    Ok(())
}

/// 0 unless the tokens start with an attribute.
fn attribute_length(tokens: &[Token]) -> usize {
    match tokens {
        [mark, _, opener, ..] if mark.is("@") && opener.is("(") => closer(tokens, 2).map_or(2, |end| end + 1),
        [mark, _, ..] if mark.is("@") => 2,
        _ => 0,
    }
}

/// The length of the first declaration, statement or item of a list.
fn node_length(tokens: &[Token], siblings: Siblings) -> usize {
    let start =
        std::iter::successors(Some(0), |&at| Some(at + attribute_length(&tokens[at..])).filter(|&next| next > at));
    let (start, mut angles) = (start.last().unwrap_or(0), 0);
    let keyword = tokens.get(start).map_or("", |first| &first.text);
    let is_block = ["{", "fn", "struct", "if", "for", "while", "loop", "switch", "case", "default", "continuing"]
        .contains(&keyword);
    let ends = |&at: &usize| match siblings {
        Siblings::List => {
            angles += tokens[at].text.matches('<').count() as isize - tokens[at].text.matches('>').count() as isize;
            angles <= 0 && tokens[at].is(",")
        }
        _ if is_block => tokens[at].is("}") && !tokens.get(at + 1).is_some_and(|next| next.is("else")),
        _ => tokens[at].is(";"),
    };
    outermost(tokens).find(ends).map_or(tokens.len(), |last| last + 1)
}
