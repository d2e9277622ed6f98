//! Tokens into functions and statements.

use rustc_hash::FxHashMap;

use super::lexer::{self, Token};
use super::syntax::{
    Definition, Expression, ExpressionKind, File, Name, Parameter, Range, RangeKind, Statement, StatementKind,
};
use turaco_core::{Error, Result, Source, Span, limits};

pub(super) struct Parser<'a> {
    pub source: &'a Source,
    tokens: Vec<(Token, Span)>,
    position: usize,
    depth: usize,
    loops: usize,
    /// The variables of the function being read.
    numbers: FxHashMap<&'a str, usize>,
    returned: Vec<Option<usize>>,
    pub calls: Vec<Span>,
    pub file: File<'a>,
}

pub(super) fn parse(source: &Source) -> Result<File<'_>> {
    let mut parser = Parser {
        source,
        tokens: lexer::tokens(source)?,
        position: 0,
        depth: 0,
        loops: 0,
        numbers: FxHashMap::default(),
        returned: Vec::new(),
        calls: Vec::new(),
        file: File { functions: Vec::new(), paper_form: false, has_infix: false },
    };
    while parser.file.functions.is_empty() || parser.peek() != Token::End {
        let function = parser.definition()?;
        parser.file.functions.push(function);
    }
    Ok(parser.file)
}

impl<'a> Parser<'a> {
    pub fn peek(&self) -> Token {
        self.tokens[self.position].0
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].1)
    }

    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    pub fn take(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, mark: char, advice: &str) -> Result<()> {
        if self.take(Token::Mark(mark)) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"), advice)) }
    }

    pub fn expected(&self, wanted: &str, advice: &str) -> Error {
        let found = match self.peek() {
            Token::End => "the program ends".to_owned(),
            _ => format!("found `{}`", self.source.excerpt(self.span())),
        };
        self.source.error(self.span(), &format!("expected {wanted}, but {found}"), advice)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(crate::too_deep(self.source, self.span()));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Items between commas, up to and including `closer`.
    pub fn list<T>(&mut self, closer: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(Token::Mark(closer)) {
            items.push(item(self)?);
            if !self.take(Token::Mark(',')) && self.peek() != Token::Mark(closer) {
                return Err(self.expected(&format!("`,` or `{closer}`"), "add a comma, an operator or the bracket"));
            }
        }
        Ok(items)
    }

    pub fn variable(&mut self, span: Span) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(self.source.excerpt(span)).or_insert(next)
    }

    fn name(&mut self) -> Result<Name> {
        if self.peek() != Token::Name {
            return Err(self.expected("a name", "a name starts with a letter"));
        }
        let span = self.advance();
        Ok(Name { variable: self.variable(span), span })
    }

    /// Takes a word that is a keyword only in this place.
    fn take_word(&mut self, word: &str) -> bool {
        self.source.excerpt(self.span()) == word && self.take(Token::Name)
    }

    fn definition(&mut self) -> Result<Definition<'a>> {
        let mut span = self.span();
        if !self.take(Token::Fun) {
            return Err(self.expected("`fun`", "a program looks like `fun (x) { return x * x; }`"));
        }
        let name = (self.peek() == Token::Name).then(|| {
            span = self.advance();
            self.source.excerpt(span)
        });
        self.expect('(', "list the inputs in brackets, as in `fun (x, y)`")?;
        let parameters = self.list(')', Self::parameter)?;
        let mut body = self.block()?;
        if self.peek() == Token::Return {
            self.file.paper_form = true;
            body.push(self.statement()?);
        }
        while self.take(Token::Mark(';')) {}
        let mut variables = vec![""; self.numbers.len()];
        self.numbers.drain().for_each(|(name, number)| variables[number] = name);
        let (returned, calls) = (std::mem::take(&mut self.returned), std::mem::take(&mut self.calls));
        Ok(Definition { name, span, parameters, variables, body, returned, calls })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (name, dimensions, start) = (self.name()?, self.indices()?, self.span());
        let (kind, closer) = if self.take_word("in") {
            if self.take(Token::Mark('{')) {
                (RangeKind::Choice, '}')
            } else {
                self.expect('[', "write a range as `in [0, 1]`, or a choice as `in {0, 1, 2}`")?;
                (RangeKind::Uniform, ']')
            }
        } else if self.take(Token::Mark('~')) {
            let kinds =
                [("uniform", RangeKind::Uniform), ("loguniform", RangeKind::LogUniform), ("normal", RangeKind::Normal)];
            let Some((_, kind)) = kinds.into_iter().find(|(word, _)| self.take_word(word)) else {
                return Err(self.expected("a distribution", "use `uniform`, `loguniform` or `normal`"));
            };
            self.expect('(', "give its two numbers in brackets, as in `normal(0, 1)`")?;
            (kind, ')')
        } else {
            return Ok(Parameter { name, dimensions, range: None });
        };
        let arguments = self.list(closer, Self::expression)?;
        Ok(Parameter { name, dimensions, range: Some(Range { kind, arguments, span: self.since(start) }) })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        let opener = self.span();
        self.expect('{', "put the statements between `{` and `}`")?;
        let mut statements = Vec::new();
        while !self.take(Token::Mark('}')) {
            match self.peek() {
                Token::End => return Err(self.source.error(opener, "this `{` is never closed", "add a `}`")),
                Token::Mark(';') => _ = self.advance(),
                _ => statements.push(self.nested(Self::statement)?),
            }
        }
        Ok(statements)
    }

    fn loop_body(&mut self) -> Result<Vec<Statement>> {
        self.loops += 1;
        let body = self.block();
        self.loops -= 1;
        body
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.span();
        let kind = match self.peek() {
            Token::If => self.branches()?,
            Token::Return => self.returning()?,
            Token::Name => match self.tokens[self.position + 1].0 {
                Token::Assign | Token::Update(_) | Token::Mark('[' | ',') => self.assignment()?,
                _ => self.worded_statement()?,
            },
            Token::Fun => return Err(self.expected("a statement", "close the function above with `}` first")),
            _ => return Err(self.expected("a statement", "such as `y = x + 1;`, `if (x > 0) { … }` or `return y;`")),
        };
        let is_block =
            matches!(kind, StatementKind::If { .. } | StatementKind::Iterate { .. } | StatementKind::Repeat { .. });
        Ok(Statement { kind, span: if is_block { start } else { self.since(start) } })
    }

    fn worded_statement(&mut self) -> Result<StatementKind> {
        let span = self.advance();
        Ok(match self.source.excerpt(span) {
            "skip" => StatementKind::Skip,
            "print" => StatementKind::Print(self.expression()?),
            "assume" => StatementKind::Assume(self.expression()?),
            word @ ("break" | "continue") if self.loops == 0 => {
                return Err(self.source.error(span, &format!("`{word}` is outside any loop"), "use `return`"));
            }
            "break" => StatementKind::Break,
            "continue" => StatementKind::Continue,
            "repeat" => StatementKind::Repeat { count: self.expression()?, body: self.loop_body()? },
            "iterate" => {
                let (counter, from, to) = (self.name()?, self.bound("from")?, self.bound("to")?);
                StatementKind::Iterate { counter, from, to, body: self.loop_body()? }
            }
            word @ ("for" | "while") => {
                let advice = "write `iterate i from 0 to 10 { … }` or `repeat (10) { … }`; both allow `break`";
                return Err(self.source.error(span, &format!("there is no `{word}` loop"), advice));
            }
            "elif" => return Err(self.source.error(span, "there is no `elif`", "write `else if`")),
            word @ ("let" | "var" | "const" | "float" | "double" | "int") => {
                return Err(self.source.error(span, "variables need no declaration", &format!("remove `{word}`")));
            }
            word => {
                let problem = format!("`{word}` does not start a statement");
                return Err(self.source.error(span, &problem, "assign to it with `=`, or put an operator before it"));
            }
        })
    }

    fn bound(&mut self, word: &str) -> Result<Expression> {
        if !self.take_word(word) {
            return Err(self.expected(&format!("`{word}`"), "write `iterate i from 0 to 10 { … }`"));
        }
        self.expression()
    }

    fn branches(&mut self) -> Result<StatementKind> {
        let mut arms = Vec::new();
        while self.take(Token::If) {
            self.expect('(', "put the condition in brackets")?;
            let condition = self.expression()?;
            self.expect(')', if self.peek() == Token::Assign { "compare with `==`" } else { "close the condition" })?;
            arms.push((condition, self.block()?));
            if !self.take(Token::Else) {
                return Ok(StatementKind::If { arms, otherwise: Vec::new() });
            }
        }
        Ok(StatementKind::If { arms, otherwise: self.block()? })
    }

    fn returning(&mut self) -> Result<StatementKind> {
        self.advance();
        let value = self.expressions()?;
        let items = match &value.kind {
            ExpressionKind::Vector(items) => items,
            _ => std::slice::from_ref(&value),
        };
        let variable = |item: &Expression| match item.kind {
            ExpressionKind::Variable(variable) => Some(variable),
            _ => None,
        };
        self.returned = items.iter().map(variable).collect();
        Ok(StatementKind::Return(value))
    }

    fn assignment(&mut self) -> Result<StatementKind> {
        let name = self.name()?;
        if self.peek() == Token::Mark(',') {
            let mut names = vec![name];
            while self.take(Token::Mark(',')) {
                names.push(self.name()?);
            }
            if !self.take(Token::Assign) {
                return Err(self.expected("`=`", "write `a, b = …`"));
            }
            return Ok(StatementKind::Unpack { names, value: self.expressions()? });
        }
        let indices = self.indices()?;
        let update = match self.peek() {
            Token::Assign => None,
            Token::Update(op) => Some(op),
            _ => return Ok(StatementKind::Zeros { name, dimensions: indices }),
        };
        self.advance();
        self.file.has_infix |= update.is_some();
        Ok(StatementKind::Assign { name, indices, update, value: self.expression()? })
    }
}
