//! The state of a GLSL function while it is lowered: names, types and declarations.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use turaco_core::graph::NodeId;
use turaco_core::program::signature::{Passing, ShaderLanguage};
use turaco_core::{Error, Program, Result};

use super::declarations::{Declaration, Kind};
use super::file::File;
use super::parser::Parser;
use super::syntax::{Declarator, Expression, Form, Lengths, Statement, TypeName, Variables};
use super::types::{Struct, Ty, Typed};
use crate::builder::{Builder, Scope, Value, Variable, Walker};
use crate::names;
use crate::shader::numbers::Numbers;
use crate::shader::ports::{self, Ports};
use crate::shader::{BUFFERS, TEXTURES, unsupported};

#[derive(Clone)]
pub(super) enum Symbol {
    Variable(Variable, Ty),
    Type(Ty),
    /// A global whose declaration cannot be read, which matters only if it is used. Holds the declaration's number.
    Unreadable(usize),
}

/// A definition or a prototype.
pub(super) struct Function<'a> {
    pub declaration: usize,
    pub parameters: Vec<(&'a str, Ty, Passing)>,
    pub result: Ty,
    /// Parsed at the first call, so that an overload that is never called may use anything.
    pub body: OnceCell<Statement<'a>>,
    pub is_running: Cell<bool>,
}

/// One inlined call, or the file's own level.
#[derive(Default)]
pub(super) struct Frame<'a> {
    /// The number of the declaration that is being run. It decides which overloads are visible.
    pub declaration: usize,
    names: FxHashMap<&'a str, Symbol>,
    /// Each name bound, with what it hid.
    hidden: Vec<(&'a str, Option<Symbol>)>,
    pub exit: Option<(Scope, Variable, Ty)>,
    pub break_to: Option<Scope>,
    pub continue_to: Option<Scope>,
}

/// The right side of a `&&` or `||`, which changes older variables only where it is not skipped.
pub(super) struct Guard {
    pub first_own: Variable,
    pub is_run: NodeId,
    pub has_effect: bool,
}

pub(super) struct Lowering<'a> {
    pub builder: Builder<'a>,
    pub numbers: Numbers,
    pub file: &'a File<'a>,
    pub frame: Frame<'a>,
    pub guards: Vec<Guard>,
    /// By the numbers of their declarations.
    pub functions: FxHashMap<usize, Rc<Function<'a>>>,
    globals: FxHashMap<&'a str, Symbol>,
    /// Why each unreadable declaration is so.
    errors: FxHashMap<usize, Error>,
}

impl<'a> Walker<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> Frame<'a> {
    pub fn new(declaration: usize) -> Self {
        Self { declaration, ..Self::default() }
    }

    pub fn bind(&mut self, name: &'a str, symbol: Symbol) {
        let old = self.names.insert(name, symbol);
        self.hidden.push((name, old));
    }
}

impl<'a> Lowering<'a> {
    pub fn program(file: &'a File<'a>, entry: usize) -> Result<Program> {
        let (frame, guards, functions, globals, errors) = Default::default();
        let (builder, numbers) = (Builder::for_import(file.source), Numbers::new(ShaderLanguage::Glsl));
        let mut this = Self { builder, numbers, file, frame, guards, functions, globals, errors };
        let (declaration, needed) = (&file.declarations[entry], file.needed_data(entry).collect::<Vec<_>>());
        let mut ports = Ports::new(ShaderLanguage::Glsl, &declaration.name().text);
        // Parameters come first among the inputs, and their types may need structs and constants.
        let mut variables = Vec::new();
        for &(index, declaration) in &needed {
            match this.declare_global(index, declaration) {
                Ok(declared) => variables.extend(declared.into_iter().map(|it| (index, it))),
                Err(error) => {
                    this.globals.extend(declaration.names().map(|name| (&*name.text, Symbol::Unreadable(index))));
                    this.errors.insert(index, error);
                }
            }
        }
        let (function, span) = (this.function(entry)?, declaration.name().span);
        let mut parameters = Vec::new();
        for (name, ty, passing) in &function.parameters {
            if *ty == Ty::Opaque {
                return Err(unsupported(this.builder.at(span), TEXTURES));
            }
            let ty = ty.to_signature(this.builder.at(span), true)?;
            parameters.push(ports.parameter(&mut this.builder, name, ty, *passing)?.0);
        }
        let changed = file.changed();
        for (index, (declarator, variable, ty)) in variables {
            let (kind, Declarator { name, value, .. }) = (file.declarations[index].kind, &declarator);
            let place = if declarator.span.end == 0 { span } else { declarator.span };
            let is_set_here = kind == Kind::Constant || (kind == Kind::Data && !changed.contains(name));
            this.frame = Frame::new(index);
            let value = match value.as_ref().filter(|_| is_set_here) {
                Some(value) => this.initial(value, &ty)?,
                None if ty == Ty::Opaque => this.zero(&ty)?,
                None => {
                    let ty = ty.to_signature(this.builder.at(place), false)?;
                    ports.supplied(&mut this.builder, name, &ty)?
                }
            };
            ports.set_global(&mut this.builder, name, variable, value);
        }
        let result = this.inline(&function, &parameters, span)?;
        let ty = (result.ty != Ty::Void).then(|| result.ty.to_signature(this.builder.at(span), true)).transpose()?;
        let returned = declaration.tokens.rsplit(|token| token.is("return")).next().and_then(|rest| match rest {
            [name, end, ..] if name.is_name() && end.is(";") && !matches!(&*name.text, "true" | "false") => {
                Some(&*name.text)
            }
            _ => None,
        });
        let returned = returned.filter(|name| !this.globals.contains_key(name));
        this.builder.at(span);
        ports.finish(this.builder, &this.numbers, ty.map(|ty| (ty, result.value)), returned)
    }

    /// Binds a declaration's names. Returns its variables that have no value yet, since that may depend on the inputs.
    fn declare_global(
        &mut self,
        index: usize,
        declaration: &'a Declaration,
    ) -> Result<Vec<(Declarator<'a>, Variable, Ty)>> {
        let Variables { ty, declarators } = Parser::new(self.file.source, &declaration.tokens).variables()?;
        if let Some(name) = declaration.names().find(|name| self.globals.contains_key(&*name.text)) {
            return Err(self.builder.at(name.span).error(&format!("`{}` is declared twice", name.text), "remove one"));
        }
        self.frame = Frame::new(index);
        let base = self.rehearse(|this| this.base_type(&ty))?;
        self.globals.extend(self.frame.names.drain());
        let mut unset = Vec::new();
        for declarator in declarators {
            let (ty, variable) =
                (self.rehearse(|this| this.declared_type(&base, &declarator))?, self.builder.declare(1));
            let known = declarator.value.as_ref().filter(|_| declaration.kind == Kind::Constant);
            let known = known.and_then(|value| self.rehearse(|this| this.initial(value, &ty)).ok());
            self.globals.insert(declarator.name, Symbol::Variable(variable, ty.clone()));
            match known {
                Some(value) => self.builder.set(variable, value),
                None => unset.push((declarator, variable, ty)),
            }
        }
        Ok(unset)
    }

    pub fn lookup(&mut self, name: &str) -> Result<Option<Symbol>> {
        match self.frame.names.get(name).or_else(|| self.globals.get(name)) {
            // An error cannot be copied, and the first to ask for it may only have been trying.
            Some(Symbol::Unreadable(index)) => Err(match self.errors.remove(index) {
                Some(error) => {
                    self.errors.insert(*index, Error::Source(error.to_string()));
                    error
                }
                None => self.unknown(name),
            }),
            symbol => Ok(symbol.cloned()),
        }
    }

    pub fn unknown(&self, name: &str) -> Error {
        self.file.hidden.explain(self.file.source, name).unwrap_or_else(|| {
            let known = self.frame.names.keys().copied().chain(self.file.names());
            let advice = names::suggest(name, known, "add the file that declares it, or define it as a macro");
            self.builder.error(&format!("unknown name `{name}`"), &advice)
        })
    }

    /// Drops the names that `build` declares.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (count, first) = (self.frame.hidden.len(), self.builder.declare(0));
        let result = build(self)?;
        for (name, old) in self.frame.hidden.drain(count..).rev() {
            match old {
                Some(symbol) => self.frame.names.insert(name, symbol),
                None => self.frame.names.remove(name),
            };
        }
        self.builder.release(first);
        Ok(result)
    }

    /// A `switch` that jumps past a declaration leaves out its initialiser.
    pub fn declare(&mut self, variables: &Variables<'a>, initialises: bool) -> Result<()> {
        let base = self.base_type(&variables.ty)?;
        for declarator in &variables.declarators {
            let ty = self.declared_type(&base, declarator)?;
            let value = match declarator.value.as_ref().filter(|_| initialises) {
                Some(value) => self.initial(value, &ty)?,
                None => self.zero(&ty)?,
            };
            let variable = self.builder.declare(1);
            self.builder.set(variable, value);
            self.frame.bind(declarator.name, Symbol::Variable(variable, ty));
        }
        Ok(())
    }

    pub fn zero(&mut self, ty: &Ty) -> Result<Value> {
        let ty = ty.to_signature(&self.builder, false)?;
        ports::zero(&mut self.builder, &ty)
    }

    fn initial(&mut self, value: &Expression<'a>, ty: &Ty) -> Result<Value> {
        let Form::List(items) = &value.form else { return self.evaluate_as(value, ty) };
        let parts = ty.parts();
        self.builder.at(value.span).check_arity(&ty.to_string(), parts.len().max(1), items.len())?;
        if parts.is_empty() {
            return self.initial(&items[0], ty);
        }
        let items = items.iter().zip(&parts).map(|(item, part)| self.initial(item, part)).collect::<Result<_>>()?;
        self.builder.vector(items)
    }

    pub fn named_type(&mut self, name: &str) -> Result<Option<Ty>> {
        Ok(match self.lookup(name)? {
            Some(Symbol::Type(ty)) => Some(ty),
            Some(_) => None,
            None => Ty::built_in(name),
        })
    }

    /// The type before the declarators, with the lengths that follow it. Binds the name of a struct that it defines.
    pub fn base_type<'t>(&mut self, written: &'t TypeName<'a>) -> Result<(Ty, &'t Lengths<'a>)> {
        let TypeName { name, members, lengths } = written;
        self.builder.at(name.span);
        let Some(groups) = members else {
            return Ok((self.named_type(&name.text)?.ok_or_else(|| self.unknown(&name.text))?, lengths));
        };
        let mut members = Vec::new();
        for group in groups {
            let base = self.base_type(&group.ty)?;
            for declarator in &group.declarators {
                members.push((declarator.name.to_owned(), self.declared_type(&base, declarator)?));
            }
        }
        if members.is_empty() {
            return Err(self.builder.error("this struct has no members", "give it one"));
        }
        let ty = self.checked(Ty::Struct(Struct { name: name.text.to_string(), members }.into()))?;
        self.frame.bind(&name.text, Symbol::Type(ty.clone()));
        Ok((ty, lengths))
    }

    /// `float[2] a[3]` is three arrays of two.
    pub fn declared_type(&mut self, (base, inner): &(Ty, &Lengths<'a>), declarator: &Declarator<'a>) -> Result<Ty> {
        let lengths: Vec<_> = declarator.lengths.iter().chain(*inner).collect();
        let is_open = lengths.iter().any(|length| length.is_none());
        let implied = declarator.value.as_ref().filter(|_| is_open).map(|value| self.implied_lengths(value));
        self.builder.at(declarator.span);
        self.array_type(base, &lengths, &implied.transpose()?.unwrap_or_default())
    }

    pub fn array_type(&mut self, item: &Ty, lengths: &[&Option<Expression<'a>>], implied: &[usize]) -> Result<Ty> {
        lengths.iter().enumerate().try_rfold(item.clone(), |item, (level, length)| {
            let length = match length {
                Some(length) => self.integer(length, "an array's length")?,
                None => *implied.get(level).ok_or_else(|| unsupported(&self.builder, BUFFERS))? as i64,
            };
            if length < 1 {
                return Err(self.builder.error(&format!("an array's length is {length}"), "make it 1 or more"));
            }
            self.checked(Ty::Array(item.into(), length as usize))
        })
    }

    fn implied_lengths(&mut self, value: &Expression<'a>) -> Result<Vec<usize>> {
        let Form::List(items) = &value.form else {
            return self.rehearse(|this| this.evaluate(value)).map(|value| lengths_of(&value));
        };
        let inner = items.first().map(|first| self.implied_lengths(first)).transpose()?;
        Ok([vec![items.len()], inner.unwrap_or_default()].concat())
    }

    fn checked(&mut self, ty: Ty) -> Result<Ty> {
        let (width, depth) = ty.extent();
        self.builder.check_extent(width, depth)?;
        self.builder.spend(width / 4).map(|()| ty)
    }
}

/// The lengths of an array and of those in it.
pub(super) fn lengths_of(value: &Typed) -> Vec<usize> {
    std::iter::successors(value.ty.items(), |(item, _)| item.items()).map(|(_, length)| length).collect()
}
