//! Tokens into expressions, by precedence climbing.

use super::lexer::Token;
use super::parser::Parser;
use super::syntax::{Expression, ExpressionKind, Infix};
use turaco_core::graph::{Binary, Logic};
use turaco_core::{Result, Span};

/// The operator and how tightly it binds. `^` is read with its operands, since it binds tighter than a sign.
fn infix(token: Token) -> Option<(Infix, u8)> {
    Some(match token {
        Token::Or => (Infix::Logic(Logic::Or), 1),
        Token::And => (Infix::Logic(Logic::And), 2),
        Token::Relation(relation) => (Infix::Relation(relation), 3),
        Token::Operator(op @ (Binary::Add | Binary::Sub)) => (Infix::Arithmetic(op), 4),
        Token::Operator(op @ (Binary::Mul | Binary::Div)) => (Infix::Arithmetic(op), 5),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| {
            let first = parser.chain(0)?;
            if !parser.take(Token::Mark('?')) {
                return Ok(first);
            }
            let (start, then) = (first.span, parser.expression()?);
            parser.expect(':', "write `condition ? a : b`")?;
            let parts = Box::new([first, then, parser.expression()?]);
            Ok(parser.spanning(start, ExpressionKind::Conditional(parts)))
        })
    }

    /// One expression, or several between commas as a vector.
    pub fn expressions(&mut self) -> Result<Expression> {
        let (start, mut items) = (self.span(), vec![self.expression()?]);
        while self.take(Token::Mark(',')) {
            items.push(self.expression()?);
        }
        Ok(if items.len() == 1 { items.remove(0) } else { self.spanning(start, ExpressionKind::Vector(items)) })
    }

    /// Any number of `[index]`.
    pub fn indices(&mut self) -> Result<Vec<Expression>> {
        let mut indices = Vec::new();
        while self.take(Token::Mark('[')) {
            indices.push(self.expression()?);
            self.expect(']', "give each index its own brackets, as in `m[0][1]`")?;
        }
        Ok(indices)
    }

    fn spanning(&self, start: Span, kind: ExpressionKind) -> Expression {
        Expression { kind, span: self.since(start) }
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn chain(&mut self, floor: u8) -> Result<Expression> {
        let (first, mut rest) = (self.signed()?, Vec::new());
        while let Some((operator, strength)) = infix(self.peek()).filter(|&(_, strength)| strength > floor) {
            let span = self.advance();
            if matches!((rest.last(), operator), (Some((Infix::Relation(_), _)), Infix::Relation(_))) {
                return Err(self.source.error(span, "comparisons do not chain", "write `a < b && b < c`"));
            }
            if operator == Infix::Arithmetic(Binary::Mul) && self.peek() == Token::Operator(Binary::Mul) {
                return Err(self.source.error(span.to(self.span()), "`**` is not an operator", "write a power as `^`"));
            }
            self.file.has_infix |= matches!(operator, Infix::Arithmetic(_));
            rest.push((operator, self.chain(strength)?));
        }
        Ok(if rest.is_empty() { first } else { self.spanning(first.span, ExpressionKind::Chain(first.into(), rest)) })
    }

    fn signed(&mut self) -> Result<Expression> {
        let (prefix, start) = (self.peek(), self.span());
        if !matches!(prefix, Token::Operator(Binary::Add | Binary::Sub) | Token::Mark('!')) {
            return self.power();
        }
        self.advance();
        let operand = self.nested(Self::signed)?;
        let kind = match (prefix, &operand.kind) {
            (Token::Mark(_), _) => ExpressionKind::Not(operand.into()),
            (Token::Operator(Binary::Sub), ExpressionKind::Number(number)) => ExpressionKind::Number(-number),
            (Token::Operator(Binary::Sub), _) => ExpressionKind::Negate(operand.into()),
            _ => operand.kind,
        };
        Ok(self.spanning(start, kind))
    }

    fn power(&mut self) -> Result<Expression> {
        let (start, mut base, indices) = (self.span(), self.atom()?, self.indices()?);
        if !indices.is_empty() {
            base = self.spanning(start, ExpressionKind::Index(base.into(), indices));
        }
        if !self.take(Token::Operator(Binary::Pow)) {
            return Ok(base);
        }
        self.file.has_infix = true;
        let exponent = (Infix::Arithmetic(Binary::Pow), self.nested(Self::signed)?);
        Ok(self.spanning(start, ExpressionKind::Chain(base.into(), vec![exponent])))
    }

    fn atom(&mut self) -> Result<Expression> {
        let (token, start) = (self.peek(), self.span());
        if !matches!(token, Token::Number | Token::Name | Token::Mark('(' | '[')) {
            return Err(self.expected("a value", "put a number, a name or a bracket here"));
        }
        self.advance();
        let kind = match token {
            Token::Number => match self.source.excerpt(start).parse::<f64>() {
                Ok(number) if number.is_finite() => ExpressionKind::Number(number),
                _ => return Err(self.source.error(start, "this number is too large", "the largest is about 1.8e308")),
            },
            Token::Name if self.take(Token::Mark('(')) => {
                self.calls.push(start);
                ExpressionKind::Call(start, self.list(')', Self::expression)?)
            }
            Token::Name => ExpressionKind::Variable(self.variable(start)),
            _ => {
                let round = token == Token::Mark('(');
                let mut items = self.list(if round { ')' } else { ']' }, Self::expression)?;
                match items.len() {
                    0 => return Err(self.source.error(self.since(start), "these brackets are empty", "add a value")),
                    1 if round => items.remove(0).kind,
                    _ => ExpressionKind::Vector(items),
                }
            }
        };
        Ok(self.spanning(start, kind))
    }
}
