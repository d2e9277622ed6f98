//! A function and all that it needs from other modules, as one text of plain WGSL.
//!
//! This serves Bevy's `#import` and WESL's `import` alike. A module is opened only when a name in it is needed, so the
//! rest may need files and macros that the user does not have.

mod conditions;
mod module;
mod search;

use std::collections::BTreeSet;
use std::rc::Rc;

use module::{Module, Path};
use rustc_hash::{FxHashMap, FxHashSet};
use search::{Search, declared_path};
use turaco_core::{Error, Result, Span, limits, message, option};

use crate::shader::text::{Preprocessor, Token, is_assigned};
use crate::shader::{Offer, choose};

/// Joins a name to the number of its module. WGSL takes it for a letter, and nobody writes it.
pub(super) const MARK: char = 'ǂ';

/// The number of a module's file, and a position among its items.
type ItemId = (usize, usize);

#[derive(Default)]
pub(super) struct Linked {
    pub text: String,
    /// Where each token starts in the text, with its place in the user's files.
    pub starts: Vec<(u32, Span)>,
    /// The chosen function's name in the text, and its place.
    pub entry: (String, Span),
    /// The names in the text of the variables that some function may change.
    pub changed: FxHashSet<String>,
}

struct Linker<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    modules: FxHashMap<usize, Rc<Module>>,
    /// The files that the user has listed and that declare an import path.
    listed: FxHashMap<String, usize>,
    search: Search,
    linked: Linked,
}

enum Target {
    Item(ItemId),
    /// A value that the user defines.
    Constant(Rc<str>),
    BuiltIn,
}

pub(super) fn link(preprocessor: &mut Preprocessor, function: Option<&str>) -> Result<Linked> {
    let (files, mut listed) = (&preprocessor.files, FxHashMap::default());
    let mut own = files.listed();
    own.retain(|&file| {
        let path = declared_path(&files.source.text[files.source.file(file).1]);
        listed.extend(path.map(|path| (path.to_owned(), file)));
        file == 0 || path.is_none()
    });
    let mut linker = Linker {
        preprocessor,
        modules: FxHashMap::default(),
        listed,
        search: Search::default(),
        linked: Linked { text: "enable f16;".to_owned(), ..Linked::default() },
    };
    let (module, source) = (linker.load(0, &own)?, &linker.preprocessor.files.source);
    let functions = module.items.iter().enumerate().filter(|(_, item)| item.is_function());
    let offers = functions.map(|(function, item)| Offer {
        label: &item.name().text,
        is_own: source.file_of(item.name().span) == 0,
        is_entry: item.is_entry,
        function,
    });
    let entry = (0, choose(source, &linker.preprocessor.hidden, offers.collect(), function)?);
    linker.linked.entry = (linker.spelled(entry), module.items[entry.1].name().span);

    let (mut needed, mut pending) = (BTreeSet::from([entry]), vec![entry]);
    while let Some(item) = pending.pop() {
        pending.extend(linker.write(item)?.into_iter().filter(|&used| needed.insert(used)));
    }
    linker.find_changes(&needed);
    Ok(linker.linked)
}

impl Linker<'_, '_> {
    fn load(&mut self, id: usize, files: &[usize]) -> Result<Rc<Module>> {
        if !self.modules.contains_key(&id) {
            let tokens = self.preprocessor.read(files)?;
            let tokens = conditions::resolve(self.preprocessor, &tokens)?;
            self.modules.insert(id, Module::new(&self.preprocessor.files.source, &tokens)?.into());
        }
        Ok(self.modules[&id].clone())
    }

    fn spelled(&self, (module, item): ItemId) -> String {
        format!("{}{MARK}{module}", self.modules[&module].items[item].name().text)
    }

    /// Follows imports, and imports of imports, to what a path means in a module.
    fn resolve(&mut self, mut from: usize, mut path: Path, span: Span) -> Result<Target> {
        for step in 0..limits::NESTING {
            let (module, source) = (self.modules[&from].clone(), &self.preprocessor.files.source);
            match (&path[..], module.by_name.get(&path[0]).map(Vec::as_slice), module.imports.get(&path[0])) {
                ([_], Some(&[item]), _) => return Ok(Target::Item((from, item))),
                ([name], Some(&[_, second, ..]), _) => {
                    return Err(source.error(
                        module.items[second].name().span,
                        &format!("`{name}` is declared twice"),
                        "remove one",
                    ));
                }
                ([_], _, None) if step == 0 => return Ok(Target::BuiltIn),
                ([name], _, None) => {
                    let missing =
                        || source.error(span, &format!("{} does not declare `{name}`", source.file(from).0), "");
                    return Err(self.preprocessor.hidden.explain(source, name).unwrap_or_else(missing));
                }
                (_, _, Some(whole)) => path = [&whole[..], &path[1..]].concat(),
                (_, _, None) => {}
            }
            let name = path.split_off(path.len() - 1);
            if matches!(&path[..], [only] if &**only == "constants") && self.find(from, &path)?.is_none() {
                return Ok(Target::Constant(name[0].clone()));
            }
            let Some(file) = self.find(from, &path)? else {
                let problem = format!("the module `{}` was not found, or two files claim to be it", path.join("::"));
                let shown = self.preprocessor.files.source.annotate(span, &problem, "");
                return Err(Error::options(message![
                    shown,
                    "\nname the folder of its package with ",
                    option("include")
                ]));
            };
            self.load(file, &[file])?;
            (from, path) = (file, name);
        }
        Err(self.preprocessor.files.source.error(span, "this name is imported in a circle", "declare it"))
    }

    fn find(&mut self, from: usize, module: &[Rc<str>]) -> Result<Option<usize>> {
        let request = module.join("::");
        match self.listed.get(&request) {
            _ if request.is_empty() => Ok(None),
            Some(&file) => Ok(Some(file)),
            None => self.preprocessor.files.find(from, &request, |files| self.search.find(files, from, module)),
        }
    }

    fn push(&mut self, text: &str, place: &Token) {
        self.linked.text.extend(place.is_spaced.then_some(' '));
        self.linked.starts.push((self.linked.text.len() as u32, place.span));
        self.linked.text += text;
    }

    fn push_value(&mut self, name: &str, place: &Token) -> Result<()> {
        let Preprocessor { files, macros, .. } = self.preprocessor;
        let Some(body) = macros.body(name) else {
            let shown = files.source.annotate(place.span, &format!("`{name}` has no value"), "");
            return Err(Error::options(message![shown, "\ngive it one with ", option("define")]));
        };
        let text: String =
            body.iter().flat_map(|token| [if token.is_spaced { " " } else { "" }, &token.text]).collect();
        macros.spend(&files.source, place.span, text.len(), self.linked.starts.len())?;
        self.push(text.trim_start(), place);
        Ok(())
    }

    /// Adds an item to the text, and returns those that it uses.
    fn write(&mut self, id: ItemId) -> Result<Vec<ItemId>> {
        let (module, mut used) = (self.modules[&id.0].clone(), Vec::new());
        let item = &module.items[id.1];
        let (mut references, mut at) = (item.references().into_iter().peekable(), 0);
        self.linked.text += "\n";
        while let rest @ [token, ..] = &item.tokens[at..] {
            let place = |length: usize| Token { span: token.span.to(rest[length - 1].span), ..token.clone() };
            at += match (references.next_if(|(_, range)| range.start == at), rest) {
                (Some((path, range)), _) => {
                    let place = place(range.len());
                    match self.resolve(id.0, path, place.span)? {
                        Target::Item(other) => {
                            used.push(other);
                            self.push(&self.spelled(other), &place);
                        }
                        Target::Constant(name) => self.push_value(&name, &place)?,
                        Target::BuiltIn => self.push(&token.text, token),
                    }
                    range.len()
                }
                (_, [_, opener, name, _, ..]) if token.is("#") && opener.is("{") => {
                    self.push_value(&name.text, &place(4)).map(|()| 4)?
                }
                (_, [_, name, ..]) if token.is("#") => self.push_value(&name.text, &place(2)).map(|()| 2)?,
                _ => {
                    self.push(&if at == item.name { self.spelled(id) } else { token.text.to_string() }, token);
                    1
                }
            };
        }
        Ok(used)
    }

    /// Looks through every function of the open modules for changes to the private variables that are needed.
    fn find_changes(&mut self, needed: &BTreeSet<ItemId>) {
        let variables = needed.iter().map(|&(module, item)| &self.modules[&module].items[item]);
        let private = variables.filter(|item| item.tokens[0].is("var") && item.tokens[2].is("private"));
        let names: FxHashSet<Rc<str>> = private.map(|item| item.name().text.clone()).collect();
        for (from, module) in self.modules.clone().into_iter().filter(|_| !names.is_empty()) {
            for item in module.items.iter().filter(|item| item.is_function()) {
                for (path, range) in item.references() {
                    let (tokens, before) = (&item.tokens, &item.tokens[..range.start]);
                    let is_lent = matches!(before, [.., earlier, sign] if sign.is("&") && matches!(&*earlier.text, "(" | "," | "="));
                    let is_known =
                        path.last().is_some_and(|last| names.contains(last) || module.imports.contains_key(last));
                    if is_known
                        && (is_lent || is_assigned(tokens, range.end - 1))
                        && let Ok(Target::Item(variable)) = self.resolve(from, path, Span::default())
                    {
                        self.linked.changed.insert(self.spelled(variable));
                    }
                }
            }
        }
    }
}
