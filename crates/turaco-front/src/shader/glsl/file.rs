//! Which declarations of a GLSL file a function needs, and which of its variables other code sets.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use turaco_core::{Result, Source};

use super::declarations::{Declaration, Kind};
use crate::shader::text::{Hidden, is_assigned};

pub(super) struct File<'a> {
    pub source: &'a Source,
    pub declarations: &'a [Declaration],
    pub hidden: &'a Hidden,
    by_name: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> File<'a> {
    pub fn new(source: &'a Source, declarations: &'a [Declaration], hidden: &'a Hidden) -> Self {
        let mut by_name = FxHashMap::<&str, Vec<usize>>::default();
        for (index, declaration) in declarations.iter().enumerate() {
            declaration.names().for_each(|name| by_name.entry(&name.text).or_default().push(index));
        }
        Self { source, declarations, hidden, by_name }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.by_name.keys().copied()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = (usize, &'a Declaration)> + use<'_, 'a> {
        self.by_name.get(name).into_iter().flatten().map(|&index| (index, &self.declarations[index]))
    }

    fn functions(&self) -> impl Iterator<Item = (usize, &'a Declaration)> {
        self.declarations.iter().enumerate().filter(|(_, declaration)| declaration.kind == Kind::Function)
    }

    /// An overloaded function goes by its name and its parameters' types.
    pub fn choose(&self, wanted: Option<&str>) -> Result<usize> {
        let wanted = wanted.map(|wanted| wanted.replace(' ', ""));
        let labels = self.functions().map(|(index, function)| {
            let (name, label) = (&function.name().text, function.label());
            let is_overloaded = self.named(name).filter(|(_, other)| other.kind == Kind::Function).nth(1).is_some();
            (if is_overloaded || wanted.as_ref() == Some(&label) { label } else { name.to_string() }, index)
        });
        let labels: Vec<_> = labels.collect();
        let offered = labels.iter().map(|(label, index)| crate::shader::Offer {
            label,
            is_own: self.source.file_of(self.declarations[*index].name().span) == 0,
            is_entry: label == "main",
            function: *index,
        });
        crate::shader::choose(self.source, self.hidden, offered.collect(), wanted.as_deref())
    }

    /// The variables and structs that `entry` may use, in the file's order.
    pub fn needed_data(&self, entry: usize) -> impl Iterator<Item = (usize, &'a Declaration)> {
        let (mut needed, mut pending, mut seen) = (BTreeSet::from([entry]), vec![entry], FxHashSet::default());
        while let Some(index) = pending.pop() {
            let Declaration { tokens, names, .. } = &self.declarations[index];
            for (position, token) in tokens.iter().enumerate() {
                let is_call = tokens.get(position + 1).is_some_and(|next| next.is("("));
                let is_member = position > 0 && tokens[position - 1].is(".");
                let is_own_name = is_call && names.first() == Some(&position);
                if token.is_name() && !is_member && !is_own_name && seen.insert((&token.text, is_call)) {
                    let meant = self.named(&token.text).filter(|(_, other)| is_call || other.is_data());
                    pending.extend(meant.map(|(other, _)| other).filter(|&other| needed.insert(other)));
                }
            }
        }
        needed.into_iter().map(|index| (index, &self.declarations[index])).filter(|(_, it)| it.is_data())
    }

    /// The names that some function may change: those that it assigns to, and any beside a call with `out` parameters.
    pub fn changed(&self) -> FxHashSet<&'a str> {
        let writers = self.functions().filter(|(_, function)| function.written().next().is_some());
        let writers: FxHashSet<&str> = writers.map(|(_, function)| &*function.name().text).chain(["modf"]).collect();
        let bodies = self.functions().map(|(_, function)| function.header_and_body().1);
        let names = bodies.flat_map(|body| body.split(|token| token.is(";"))).flat_map(|statement| {
            let lends = statement.iter().any(|token| writers.contains(&*token.text));
            // A name after a dot is a member, and one after a type is a new variable.
            let is_use = move |at: usize| {
                let before = at.checked_sub(1).map(|before| &statement[before]);
                before.is_none_or(|it| matches!(&*it.text, "else" | "do" | "return") || !(it.is(".") || it.is_name()))
            };
            let is_changed =
                move |&at: &usize| statement[at].is_name() && is_use(at) && (lends || is_assigned(statement, at));
            (0..statement.len()).filter(is_changed).map(move |at| &*statement[at].text)
        });
        names.collect()
    }
}
