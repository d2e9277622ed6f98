//! Tokens to a syntax tree: declarations and statements.

mod expressions;

use turaco_core::program::signature::Passing;
use turaco_core::{Error, Result, Source, Span, limits};

use super::syntax::{Action, Declarator, Header, Lengths, Loop, Statement, TypeName, Variables};
use crate::shader::text::{Token, closer};

pub(super) struct Parser<'a> {
    source: &'a Source,
    rest: &'a [Token],
    /// The place of the last token that was taken.
    last: Span,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Token]) -> Self {
        Self { source, rest: tokens, last: tokens.first().map(|first| first.span).unwrap_or_default(), depth: 0 }
    }

    fn peek(&self) -> &'a str {
        self.rest.first().map_or("", |next| &next.text)
    }

    fn here(&self) -> Span {
        self.rest.first().map_or(self.last, |next| next.span)
    }

    fn take_if(&mut self, test: impl FnOnce(&Token) -> bool) -> Option<&'a Token> {
        let token = self.rest.first().filter(|next| test(next))?;
        (self.rest, self.last) = (&self.rest[1..], token.span);
        Some(token)
    }

    fn take(&mut self, text: &str) -> bool {
        self.take_if(|next| next.is(text)).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let found = if self.rest.is_empty() { "nothing".to_owned() } else { format!("`{}`", self.peek()) };
        self.source.error(self.here(), &format!("expected {what}, but found {found}"), "")
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Result<&'a Token> {
        self.take_if(Token::is_name).ok_or_else(|| self.expected("a name"))
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::NESTING { Err(crate::too_deep(self.source, self.here())) } else { Ok(()) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.depth;
        let result = self.deepen().and_then(|()| parse(self));
        self.depth = outer;
        result
    }

    /// Items between commas, and the closing bracket.
    fn list<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(closer) {
            items.push(item(self)?);
            if self.peek() != closer && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{closer}`")));
            }
        }
        Ok(items)
    }

    /// The token after the first name and any square brackets.
    fn after_type(&self) -> Option<&'a Token> {
        let mut position = self.rest.first().filter(|first| first.is_name()).map(|_| 1)?;
        while self.rest.get(position)?.is("[") {
            position = closer(self.rest, position)? + 1;
        }
        self.rest.get(position)
    }

    fn lengths(&mut self) -> Result<Lengths<'a>> {
        let mut lengths = Vec::new();
        while self.take("[") {
            lengths.push((self.peek() != "]").then(|| self.assignment()).transpose()?);
            self.expect("]")?;
        }
        Ok(lengths)
    }

    fn type_name(&mut self) -> Result<TypeName<'a>> {
        self.take("const");
        let (mut name, mut members) = (self.name()?, None);
        if name.is("struct") {
            name = self.take_if(Token::is_name).unwrap_or(name);
            self.expect("{")?;
            while !self.take("}") {
                members.get_or_insert_with(Vec::new).push(self.nested(Self::variables)?);
            }
        }
        Ok(TypeName { name, members, lengths: self.lengths()? })
    }

    pub fn variables(&mut self) -> Result<Variables<'a>> {
        let ty = self.type_name()?;
        let declarators = self.list(";", |this| {
            let (name, lengths) = (this.name()?, this.lengths()?);
            let value = this.take("=").then(|| this.initialiser()).transpose()?;
            Ok(Declarator { name: &name.text, span: name.span, lengths, value })
        })?;
        Ok(Variables { ty, declarators })
    }

    pub fn header(&mut self) -> Result<Header<'a>> {
        let result = self.type_name()?;
        self.name()?;
        self.expect("(")?;
        self.take("void");
        let parameters = self.list(")", |this| {
            let (mut reads, mut writes) = (false, false);
            while let Some(word) = this.take_if(|next| matches!(&*next.text, "const" | "in" | "out" | "inout")) {
                (reads, writes) = (reads || word.text.starts_with("in"), writes || word.text.ends_with("out"));
            }
            let passing = if !writes {
                Passing::In
            } else if reads {
                Passing::InOut
            } else {
                Passing::Out
            };
            let (ty, name) = (this.type_name()?, this.take_if(Token::is_name).map_or("", |name| &name.text));
            Ok((passing, ty, Declarator { name, span: this.last, lengths: this.lengths()?, value: None }))
        })?;
        Ok(Header { result, parameters })
    }

    pub fn statement(&mut self) -> Result<Statement<'a>> {
        let start = self.here();
        let action = self.nested(Self::action)?;
        Ok(Statement { action, span: start.to(self.last) })
    }

    /// Up to one of `ends`, which is left.
    fn statements(&mut self, ends: &[&str]) -> Result<Vec<Statement<'a>>> {
        std::iter::from_fn(|| (!ends.contains(&self.peek())).then(|| self.statement())).collect()
    }

    fn action(&mut self) -> Result<Action<'a>> {
        let keywords =
            ["{", ";", "if", "switch", "for", "while", "do", "break", "continue", "discard", "return", "precision"];
        let Some(keyword) = self.take_if(|next| keywords.contains(&&*next.text)) else {
            if self.peek() == "struct" || self.after_type().is_some_and(Token::is_name) {
                return self.variables().map(Action::Declare);
            }
            return self.expression().and_then(|value| self.expect(";").map(|()| Action::Evaluate(value)));
        };
        let action = match &*keyword.text {
            "{" => return self.statements(&["}"]).and_then(|all| self.expect("}").map(|()| Action::Block(all))),
            ";" => return Ok(Action::Block(Vec::new())),
            "if" => return self.branches(),
            "switch" => return self.switch(),
            "for" => {
                self.expect("(")?;
                let (start, test, step) = (Some(self.statement()?), self.optional(";")?, self.optional(")")?);
                return Ok(Action::Loop(Loop { start, test, step, body: self.statement()?, tests_last: false }.into()));
            }
            "while" => {
                let (test, body) = (Some(self.bracketed()?), self.statement()?);
                return Ok(Action::Loop(Loop { start: None, test, step: None, body, tests_last: false }.into()));
            }
            "return" => return self.optional(";").map(Action::Return),
            "do" => {
                let body = self.statement()?;
                self.expect("while")?;
                Action::Loop(
                    Loop { start: None, test: Some(self.bracketed()?), step: None, body, tests_last: true }.into(),
                )
            }
            "break" => Action::Break,
            "continue" => Action::Continue,
            "discard" => Action::Discard,
            _ => self.name().map(|_| Action::Block(Vec::new()))?,
        };
        self.expect(";").map(|()| action)
    }

    fn branches(&mut self) -> Result<Action<'a>> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.bracketed()?, self.statement()?));
            if !self.take("else") {
                return Ok(Action::If(arms, None));
            }
            if !self.take("if") {
                return Ok(Action::If(arms, Some(self.statement()?.into())));
            }
        }
    }

    fn switch(&mut self) -> Result<Action<'a>> {
        let (selector, mut cases) = (self.bracketed()?, Vec::new());
        self.expect("{")?;
        while !self.take("}") {
            let label =
                (!self.take("default")).then(|| self.expect("case").and_then(|()| self.expression())).transpose()?;
            self.expect(":")?;
            cases.push((label, self.statements(&["case", "default", "}"])?));
        }
        Ok(Action::Switch(selector, cases))
    }
}
