//! Tokens to a syntax tree: expressions.

use naga::{BinaryOperator, Scalar};
use turaco_core::{Result, Span};

use super::Parser;
use crate::shader::glsl::syntax::{Expression, Form};
use crate::shader::numbers::widen;
use crate::shader::text::Token;

fn operator(symbol: &str) -> Option<BinaryOperator> {
    Some(match symbol {
        "+" | "++" => BinaryOperator::Add,
        "-" | "--" => BinaryOperator::Subtract,
        "*" => BinaryOperator::Multiply,
        "/" => BinaryOperator::Divide,
        "%" => BinaryOperator::Modulo,
        "<" => BinaryOperator::Less,
        "<=" => BinaryOperator::LessEqual,
        ">" => BinaryOperator::Greater,
        ">=" => BinaryOperator::GreaterEqual,
        "==" => BinaryOperator::Equal,
        "!=" | "^^" => BinaryOperator::NotEqual,
        "&&" => BinaryOperator::LogicalAnd,
        "||" => BinaryOperator::LogicalOr,
        "&" => BinaryOperator::And,
        "|" => BinaryOperator::InclusiveOr,
        "^" => BinaryOperator::ExclusiveOr,
        "<<" => BinaryOperator::ShiftLeft,
        ">>" => BinaryOperator::ShiftRight,
        _ => return None,
    })
}

fn literal(token: &Token) -> Option<Form<'static>> {
    let (value, scalar) = match (token.integer(), &*token.text) {
        (Some(bits), text) if text.ends_with(['u', 'U']) => (bits.into(), Scalar::U32),
        (Some(bits), _) => ((bits as i32).into(), Scalar::I32),
        (_, "true" | "false") => (token.is("true").into(), Scalar::BOOL),
        (_, text) if token.is_name() || !text.contains(['.', 'e', 'E', 'f', 'F']) => return None,
        (_, text) if let Some(digits) = text.strip_suffix("lf").or(text.strip_suffix("LF")) => {
            (digits.parse().ok()?, Scalar::F64)
        }
        (_, text) => {
            (widen(text.strip_suffix(['f', 'F']).unwrap_or(text).parse::<f32>().ok()?.min(f32::MAX)), Scalar::F32)
        }
    };
    Some(Form::Literal(value, scalar))
}

impl<'a> Parser<'a> {
    fn since(&self, start: Span, form: Form<'a>) -> Expression<'a> {
        Expression { form, span: start.to(self.last) }
    }

    pub(super) fn bracketed(&mut self) -> Result<Expression<'a>> {
        self.expect("(")?;
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    /// An expression or none, and then `end`.
    pub(super) fn optional(&mut self, end: &str) -> Result<Option<Expression<'a>>> {
        let value = (self.peek() != end).then(|| self.expression()).transpose()?;
        self.expect(end).map(|()| value)
    }

    pub(super) fn initialiser(&mut self) -> Result<Expression<'a>> {
        let start = self.here();
        if !self.take("{") {
            return self.assignment();
        }
        let items = self.nested(|this| this.list("}", Self::initialiser))?;
        Ok(self.since(start, Form::List(items)))
    }

    pub(super) fn expression(&mut self) -> Result<Expression<'a>> {
        let (start, mut items) = (self.here(), vec![self.assignment()?]);
        while self.take(",") {
            items.push(self.assignment()?);
        }
        Ok(if items.len() == 1 { items.remove(0) } else { self.since(start, Form::Sequence(items)) })
    }

    pub(super) fn assignment(&mut self) -> Result<Expression<'a>> {
        self.nested(|this| {
            let (start, left) = (this.here(), this.chain(0)?);
            let form = if this.take("?") {
                let then = this.expression()?;
                this.expect(":")?;
                Form::Conditional(left.into(), then.into(), this.assignment()?.into())
            } else if let Some(sign) = this.take_if(|next| next.text.ends_with('=')) {
                Form::Assign(left.into(), operator(&sign.text[..sign.text.len() - 1]), this.assignment()?.into())
            } else {
                return Ok(left);
            };
            Ok(this.since(start, form))
        })
    }

    /// Takes the operators that bind at least as tightly as `least`.
    fn chain(&mut self, least: usize) -> Result<Expression<'a>> {
        let (start, first, mut rest) = (self.here(), self.prefixed()?, Vec::new());
        while let Some(symbol) = self.take_if(|next| next.level().is_some_and(|level| level >= least))
            && let Some((op, level)) = operator(&symbol.text).zip(symbol.level())
        {
            rest.push((op, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { self.since(start, Form::Chain(first.into(), rest)) })
    }

    fn prefixed(&mut self) -> Result<Expression<'a>> {
        let Some(symbol) = self.take_if(|next| matches!(&*next.text, "+" | "-" | "!" | "~" | "++" | "--")) else {
            let outer = self.depth;
            return self.postfixed().inspect(|_| self.depth = outer);
        };
        let target = self.nested(Self::prefixed)?.into();
        let form = match operator(&symbol.text).filter(|_| symbol.text.len() == 2) {
            Some(op) => Form::Step { target, op, gives_old: false },
            None => Form::Prefix(&symbol.text, target),
        };
        Ok(self.since(symbol.span, form))
    }

    fn postfixed(&mut self) -> Result<Expression<'a>> {
        let (start, mut whole) = (self.here(), self.primary()?);
        while let Some(symbol) = self.take_if(|next| matches!(&*next.text, "[" | "." | "++" | "--")) {
            self.deepen()?;
            let form = if let Some(op) = operator(&symbol.text) {
                Form::Step { target: whole.into(), op, gives_old: true }
            } else if symbol.is("[") {
                let index = self.expression()?;
                self.expect("]").map(|()| Form::Index(whole.into(), index.into()))?
            } else {
                match self.name()? {
                    name if name.is("length") && self.take("(") => {
                        self.expect(")").map(|()| Form::Length(whole.into()))?
                    }
                    name => Form::Member(whole.into(), &name.text),
                }
            };
            whole = self.since(start, form);
        }
        Ok(whole)
    }

    fn primary(&mut self) -> Result<Expression<'a>> {
        let start = self.here();
        let form = if self.peek() == "(" {
            self.bracketed()?.form
        } else if let Some(form) = self.rest.first().and_then(literal) {
            self.take_if(|_| true);
            form
        } else if self.after_type().is_some_and(|next| next.is("(")) {
            let (name, lengths) = (self.name()?, self.lengths()?);
            self.expect("(")?;
            self.take("void");
            Form::Call(name, lengths, self.list(")", Self::assignment)?)
        } else {
            Form::Name(&self.take_if(Token::is_name).ok_or_else(|| self.expected("a value"))?.text)
        };
        Ok(self.since(start, form))
    }
}
