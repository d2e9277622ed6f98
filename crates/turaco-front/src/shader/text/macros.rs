//! Macros, which expand as in C.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use turaco_core::{Result, Source, Span, limits};

use super::files::DEFINITIONS;
use super::tokens::{Token, closer};

/// Tokens that may be read on the way to the limit of [`limits::SHADER_TOKENS`]. Many are skipped or replaced.
const STEPS: usize = 8 * limits::SHADER_TOKENS;

struct Macro {
    span: Span,
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

#[derive(Default)]
pub(crate) struct Macros {
    defined: FxHashMap<Rc<str>, Rc<Macro>>,
    /// The macros whose text is being read. They do not expand again.
    active: FxHashSet<Rc<str>>,
    steps: usize,
}

enum Pending {
    /// With whether it was met inside its own macro, after which it never expands.
    Token(Token, bool),
    EndOf(Rc<str>),
}

impl Macros {
    pub fn body(&self, name: &str) -> Option<&[Token]> {
        self.defined.get(name).map(|found| &found.body[..])
    }

    pub fn predefine(&mut self, name: &str, value: u32) {
        let body = vec![Token::new(&value.to_string(), Span::default())];
        self.defined.insert(name.into(), Rc::new(Macro { span: Span::default(), parameters: None, body }));
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    /// `rest` is the line after the macro's name.
    pub fn define(&mut self, source: &Source, name: &Token, rest: &[Token]) -> Result<()> {
        let (parameters, body) = match rest.first().filter(|next| next.is("(") && !next.is_spaced) {
            None => (None, rest),
            Some(opener) => {
                let end =
                    closer(rest, 0).ok_or_else(|| source.error(opener.span, "this bracket is never closed", ""))?;
                (
                    Some(rest[1..end].iter().filter(|it| !it.is(",")).map(|it| it.text.clone()).collect()),
                    &rest[end + 1..],
                )
            }
        };
        let new = Macro { span: name.span, parameters, body: body.to_vec() };
        let is_users = |it: &Macro| source.file(source.file_of(it.span)).0 == DEFINITIONS;
        let differs = |old: &Macro| !old.body.iter().map(|it| &it.text).eq(body.iter().map(|it| &it.text));
        if self.defined.get(&name.text).is_some_and(|old| is_users(old) && !is_users(&new) && differs(old)) {
            let problem = format!("this replaces the value that was given for `{}`", name.text);
            return Err(source.error(name.span, &problem, "put it inside `#ifndef`, or give no value"));
        }
        self.defined.insert(name.text.clone(), Rc::new(new));
        Ok(())
    }

    /// Counts tokens that are read. `kept` is the number that there are in the end, so far.
    pub fn spend(&mut self, source: &Source, span: Span, steps: usize, kept: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > STEPS || kept > limits::SHADER_TOKENS {
            let problem =
                format!("a shader may have at most {} tokens once its macros are expanded", limits::SHADER_TOKENS);
            return Err(source.error(span, &problem, "keep only the code that the function needs"));
        }
        Ok(())
    }

    /// A token from a macro's text gets the place where the macro is used.
    pub fn expand(&mut self, source: &Source, tokens: Vec<Token>) -> Result<Vec<Token>> {
        let tokens = tokens.into_iter().map(|token| (token, false)).collect();
        Ok(self.rescan(source, tokens, 0)?.into_iter().map(|(token, _)| token).collect())
    }

    fn rescan(&mut self, source: &Source, tokens: Vec<(Token, bool)>, depth: usize) -> Result<Vec<(Token, bool)>> {
        let mut pending: Vec<_> =
            tokens.into_iter().rev().map(|(token, is_spent)| Pending::Token(token, is_spent)).collect();
        let mut done = Vec::new();
        while let Some((name, is_spent)) = self.next(&mut pending) {
            self.spend(source, name.span, 1, done.len())?;
            if depth > limits::NESTING {
                return Err(crate::too_deep(source, name.span));
            }
            let found = self.defined.get(&name.text).filter(|_| !is_spent).cloned();
            let opens = |pending: &[Pending]| {
                let next = pending.iter().rev().find(|next| matches!(next, Pending::Token(..)));
                matches!(next, Some(Pending::Token(token, _)) if token.is("("))
            };
            let Some(found) = found.filter(|found| found.parameters.is_none() || opens(&pending)) else {
                let line = name.is("__LINE__").then(|| Token::new(&source.line(name.span).to_string(), name.span));
                done.push((line.unwrap_or(name), is_spent));
                continue;
            };
            let (arguments, span) = match &found.parameters {
                Some(parameters) => self.arguments(source, &name, parameters.len(), &mut pending)?,
                None => (Vec::new(), name.span),
            };
            let text = self.substitute(source, &found, &arguments, span, depth)?;
            pending.push(Pending::EndOf(name.text.clone()));
            pending.extend(text.into_iter().rev().map(|(token, is_spent)| Pending::Token(token, is_spent)));
            self.active.insert(name.text);
        }
        Ok(done)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<(Token, bool)> {
        loop {
            match pending.pop()? {
                Pending::EndOf(name) => _ = self.active.remove(&name),
                Pending::Token(token, is_spent) => {
                    let is_spent = is_spent || self.active.contains(&token.text);
                    return Some((token, is_spent));
                }
            }
        }
    }

    /// Takes the brackets after a macro's name. Also gives the place of the whole use.
    fn arguments(
        &mut self,
        source: &Source,
        name: &Token,
        count: usize,
        pending: &mut Vec<Pending>,
    ) -> Result<(Vec<Argument>, Span)> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next(pending);
        while let Some((token, is_spent)) = self.next(pending) {
            self.spend(source, name.span, 1, 0)?;
            depth += isize::from(token.is("(")) - isize::from(token.is(")"));
            if depth > 0 || (depth == 0 && !token.is(",")) {
                argument.push((token, is_spent));
                continue;
            }
            arguments.extend((count > 0 || !argument.is_empty()).then(|| std::mem::take(&mut argument)));
            match depth {
                0 => {}
                _ if arguments.len() == count => return Ok((arguments, name.span.to(token.span))),
                _ => {
                    let problem = format!("`{}` takes {count} arguments, but is given {}", name.text, arguments.len());
                    return Err(source.error(name.span, &problem, &format!("pass {count}")));
                }
            }
        }
        Err(source.error(name.span, "this macro's bracket is never closed", "add a `)`"))
    }

    fn substitute(
        &mut self,
        source: &Source,
        found: &Macro,
        arguments: &[Argument],
        span: Span,
        depth: usize,
    ) -> Result<Argument> {
        let (mut text, mut expanded) = (Argument::new(), vec![None; arguments.len()]);
        let is_paste = |position: usize| found.body.get(position).is_some_and(|token| token.is("##"));
        // Where the operand to the left of a `##` starts. It may be empty.
        let mut left = 0;
        for (position, token) in found.body.iter().enumerate().filter(|(position, _)| !is_paste(*position)) {
            let is_joined = is_paste(position.wrapping_sub(1));
            let mut part = match found.parameters.iter().flatten().position(|name| *name == token.text) {
                None => vec![(Token { span, ..token.clone() }, false)],
                Some(index) if is_joined || is_paste(position + 1) => arguments[index].clone(),
                Some(index) => match &expanded[index] {
                    Some(known) => Argument::clone(known),
                    None => expanded[index].insert(self.rescan(source, arguments[index].clone(), depth + 1)?).clone(),
                },
            };
            if !is_joined {
                left = text.len();
            } else if let ([.., last], [first, ..]) = (&mut text[left..], &part[..]) {
                *last = (Token::new(&format!("{}{}", last.0.text, first.0.text), span), false);
                self.spend(source, span, last.0.text.len(), 0)?;
                part.remove(0);
            }
            self.spend(source, span, 1 + part.len(), text.len())?;
            text.extend(part);
        }
        Ok(text)
    }
}

/// Tokens, each with whether it may no longer expand.
type Argument = Vec<(Token, bool)>;
