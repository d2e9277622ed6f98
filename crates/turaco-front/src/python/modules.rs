//! Imports, and the top level of a file that is not run.
//!
//! The reader follows the top level as it does any other code. What a statement that it cannot follow may have changed
//! is refused wherever it is used, so the rest of a script does not stand in the way of its functions.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Alias, Stmt, StmtImportFrom};
use rustc_hash::FxHashMap;

use super::object::{Arguments, Object};
use super::reach::{Reach, is_known, is_pure};
use super::refusal::{Flow, Place, Refusal, Stop};
use super::scope::{Frame, Mentions, bound_name};
use super::{Context, Reader, span};
use turaco_core::limits::UNROLLING_STEPS;

/// Steps for one statement of the top level: at most, and once all of them together have had their share.
const STATEMENT_STEPS: (usize, usize) = (UNROLLING_STEPS / 3, 2000);

impl<'a> Reader<'a> {
    pub fn import(&mut self, alias: &'a Alias) -> Flow<()> {
        let name = if alias.asname.is_some() { alias.name.as_str() } else { bound_name(alias) };
        if name != alias.name.as_str() {
            self.module(&alias.name, 0)?;
        }
        self.module(name, 0).and_then(|module| self.store(bound_name(alias), module))
    }

    pub fn import_from(&mut self, import: &'a StmtImportFrom) -> Flow<()> {
        let name = import.module.as_ref().map_or("", |name| name.as_str());
        let module = self.module(name, import.level)?;
        for alias in &import.names {
            let inner = format!("{name}.{}", alias.name);
            let found = match &module {
                _ if alias.name.as_str() == "*" => return self.import_all(&module),
                Object::Module(frame) if frame.global(&alias.name).is_none() => {
                    self.module(inner.trim_start_matches('.'), import.level)?
                }
                Object::Module(frame) if let Some(variable) = frame.global(&alias.name) => self.content(variable),
                Object::Foreign(_) => self.ask("part", &[module.clone(), alias.name.as_str().into()])?,
                _ => self.attribute(&module, &alias.name)?,
            };
            self.store(bound_name(alias), found)?;
        }
        Ok(())
    }

    fn import_all(&mut self, module: &Object) -> Flow<()> {
        let (frame, place) = (self.context.frame.clone(), self.place);
        match module {
            Object::Module(other) if self.units[other.unit].hidden_names.is_none() => {
                let listed =
                    other.global("__all__").map(|all| self.content(all)).map(|all| self.items(&all)).transpose()?;
                let is_public = |name: &str| {
                    listed.as_ref().map_or(!name.starts_with('_'), |all| all.iter().any(|own| own.text() == name))
                };
                if listed.is_none() {
                    self.units[other.unit]
                        .stars
                        .clone()
                        .iter()
                        .try_for_each(|star| self.import_all(&Object::library(star)))?;
                }
                for (name, variable) in other.globals().into_iter().filter(|(name, _)| is_public(name)) {
                    let value = self.content(variable);
                    self.define(&frame, &name, value)?;
                }
            }
            Object::Library(library) if is_known(library) => {
                self.units[frame.unit].stars.push(library.to_string());
                for (name, _) in frame.globals() {
                    // Not all of a library's names are known, but apart from SciPy's constants they are in lower case.
                    let is_doubtful = ["numpy", "scipy"].iter().any(|large| library.starts_with(large))
                        && name.len() > 2
                        && *name == *name.to_lowercase()
                        || &**library == "scipy.constants";
                    match self.modelled(&format!("{library}.{name}"))? {
                        Some(new) => self.define(&frame, &name, new)?,
                        None if is_doubtful
                            && frame
                                .global(&name)
                                .is_some_and(|old| matches!(self.content(old), Object::Number(_))) =>
                        {
                            self.unsettle(&frame, &name, place)?;
                        }
                        None => {}
                    }
                }
            }
            _ => {
                self.units[frame.unit].hidden_names =
                    Some(self.refusal("only a run could tell which names this import sets", super::RUN_IT));
                frame.globals().iter().try_for_each(|(name, _)| self.unsettle(&frame, name, place))?;
            }
        }
        Ok(())
    }

    fn module(&mut self, name: &str, level: u32) -> Flow<Object> {
        if self.live.is_some() {
            let importer = self.context.frame.foreign().map_or(Object::None, Object::Foreign);
            let may_run = self.is_probed().into();
            return self.ask("module", &[name.into(), (level as usize).into(), importer, may_run]);
        }
        let folder = self.units[self.context.frame.unit].folder.as_deref().filter(|_| level > 0 || !is_known(name));
        let Some(file) = folder.and_then(|folder| find(folder, name, level)) else {
            if self.context.handler.is_some() && !is_known(name) {
                return self.unsupported("an import that may fail");
            }
            return Ok(Object::library(&format!("{}{name}", ".".repeat(level as usize))));
        };
        if !self.files.contains_key(&file) {
            if self.sealed.is_some() {
                return self.unsupported("an import of a file from inside a function");
            }
            let unit = crate::read_file(&file).and_then(|source| self.add_unit(source, false))?;
            self.units[unit].folder = file.parent().map(Path::to_owned);
            self.files.insert(file.clone(), Frame::module(unit));
            let place = self.place;
            self.top_level(&self.files[&file].clone())?;
            self.place = place;
        }
        Ok(Object::Module(self.files[&file].clone()))
    }

    /// A name of a file or of a library's model.
    pub fn module_attribute(&mut self, module: &Rc<Frame>, name: &str) -> Flow<Option<Object>> {
        match module.global(name).map(|variable| self.content(variable)) {
            Some(Object::Unread(cause)) => {
                let source = self.units[cause.place.unit].source;
                let file =
                    if cause.place.unit == self.place.unit { String::new() } else { format!(" of {}", source.name) };
                let line = source.line(cause.place.span);
                self.refuse(
                    format!("only a run could tell what `{name}` is, because of line {line}{file}{}", cause.detail()),
                    super::RUN_IT,
                )
            }
            None if self.units[module.unit].is_library => {
                let found = self.model(module, name)?;
                found.iter().try_for_each(|found| self.define(module, name, found.clone()))?;
                Ok(found)
            }
            None if name == "__name__" => Ok(Some(self.units[module.unit].source.name.trim_end_matches(".py").into())),
            None | Some(Object::Unbound) => Ok(None),
            found => Ok(found),
        }
    }

    pub fn top_level(&mut self, module: &Rc<Frame>) -> Flow<()> {
        let (body, mut definers) = (self.units[module.unit].body, FxHashMap::<&str, Vec<&Stmt>>::default());
        for statement in body {
            let mut mentions = Mentions::default();
            mentions.visit_stmt(statement);
            mentions.stored.iter().for_each(|name| definers.entry(name).or_default().push(statement));
            let (checkpoint, allowance) =
                (self.checkpoint(), self.top_level_steps.clamp(STATEMENT_STEPS.1, STATEMENT_STEPS.0));
            self.builder.allow(allowance);
            let outcome = self.within(Context::of(module.clone()), |this| this.block(std::slice::from_ref(statement)));
            self.top_level_steps =
                self.top_level_steps.saturating_sub(allowance.saturating_sub(self.builder.allowance()));
            self.builder.allow(UNROLLING_STEPS);
            if let Err(stop) = outcome {
                self.rewind(&checkpoint);
                let place = Place { unit: module.unit, span: span(statement) };
                let cause = match stop {
                    Stop::Refused(cause)
                        if cause.place.unit == place.unit && cause.place.span.start >= place.span.start =>
                    {
                        cause
                    }
                    _ => Rc::new(Refusal { place, problem: String::new(), advice: String::new() }),
                };
                self.spoil_reach(module, statement, &definers, place)?;
                mentions.stored.iter().try_for_each(|name| self.define(module, name, Object::Unread(cause.clone())))?;
            }
            self.first_raise = None;
        }
        // Whoever imports the file may call a function that sets a global, before the one that is read.
        for statement in body {
            let mut reach = Reach::default();
            reach.visit_stmt(statement);
            reach
                .globals
                .iter()
                .try_for_each(|name| self.unsettle(module, name, Place { unit: module.unit, span: span(statement) }))?;
        }
        Ok(())
    }

    pub fn changed_at(&self, place: Place) -> Rc<Refusal> {
        Rc::new(Refusal {
            place,
            problem: "only a run could tell what a list holds after this".into(),
            advice: super::RUN_IT.into(),
        })
    }

    pub fn unsettle(&mut self, module: &Frame, name: &str, place: Place) -> Flow<()> {
        self.define(
            module,
            name,
            Object::Unread(Rc::new(Refusal { place, problem: String::new(), advice: String::new() })),
        )
    }

    /// A call of a library's function that has no model. At the top level its result may never be needed.
    pub fn call_unmodelled(&mut self, name: &str, arguments: &Arguments) -> Flow<Object> {
        let refused = self.unsupported::<Object>(&format!("`{}`", name.trim_start_matches("builtins.")));
        let (Err(Stop::Refused(refusal)), None, None) = (&refused, self.sealed, self.live) else { return refused };
        if self.context.handler.is_some() || arguments.all().any(|argument| matches!(argument, Object::Function(_))) {
            return refused;
        }
        if !is_pure(name, arguments.positional.len(), arguments.named.iter().map(|(keyword, _)| &**keyword)) {
            let changed = self.changed_at(self.place);
            arguments.all().for_each(|argument| self.spoil(argument, &changed));
            // These lead to more than the reader holds of them, which only the whole statement's reach tells.
            if arguments.all().any(|given| matches!(given, Object::Module(_) | Object::Method(_) | Object::Unread(_))) {
                return refused;
            }
        }
        Ok(Object::Unread(refusal.clone()))
    }
}

/// The file of a module that a file in `folder` imports. An absolute name starts outside that file's package.
fn find(folder: &Path, name: &str, level: u32) -> Option<PathBuf> {
    let root = match level {
        0 => folder.ancestors().find(|folder| !folder.join("__init__.py").exists())?,
        _ => folder.ancestors().nth(level as usize - 1)?,
    };
    let path = root.join(name.replace('.', "/"));
    [path.join("__init__.py"), path.with_extension("py")]
        .into_iter()
        .take(if name.is_empty() { 1 } else { 2 })
        .find(|file| file.is_file())
}
