//! What becomes of a part that cannot be read.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Reader;
use super::object::Object;
use super::refusal::{Flow, Refusal, Stop};
use crate::builder::{Mark, Variable};
use turaco_core::graph::NodeId;

/// A point that the reading can go back to.
pub(super) struct Checkpoint {
    mark: Mark,
    valueless: NodeId,
    raises: usize,
    unread: usize,
}

/// Objects that hold one another are followed this deep.
const DEEPEST: usize = 12;

impl Reader<'_> {
    pub fn checkpoint(&self) -> Checkpoint {
        let (raises, unread) = (self.raises.len(), self.unread.len());
        Checkpoint { mark: self.builder.mark(), valueless: self.valueless, raises, unread }
    }

    pub fn rewind(&mut self, checkpoint: &Checkpoint) {
        self.builder.rewind(checkpoint.mark);
        self.valueless = checkpoint.valueless;
        self.raises.truncate(checkpoint.raises);
        self.unread.truncate(checkpoint.unread);
    }

    /// Gives a refusal as a value, with the reading put back to where it was.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Result<T, Rc<Refusal>>> {
        let checkpoint = self.checkpoint();
        match read(self) {
            Err(Stop::Refused(refusal)) => {
                self.rewind(&checkpoint);
                Ok(Err(refusal))
            }
            other => other.map(Ok),
        }
    }

    /// Stands in for the result of code that cannot be read and that has these objects at hand. If no probe gets here, the
    /// rows that do have no value instead, so that a branch outside the domain does not spoil the rest.
    pub fn give_up(&mut self, refusal: Rc<Refusal>, objects: &[Object]) -> Flow<Object> {
        let Some(live) = self.live else { return Err(Stop::Refused(refusal)) };
        if live.has_ranges && !self.is_probed() {
            self.is_partial = true;
            self.first_raise.get_or_insert(refusal);
            return self.lose();
        }
        self.is_partial |= !live.has_ranges;
        self.unread.push(refusal);
        Ok(self.unknown_of(objects))
    }

    pub fn unknown_of(&mut self, objects: &[Object]) -> Object {
        let mut leaves = BTreeSet::new();
        objects.iter().for_each(|object| self.gather(object, &mut leaves, DEEPEST));
        Object::Unknown(Rc::new(leaves.into_iter().collect()))
    }

    /// The nodes that an object holds and that depend on the inputs.
    fn gather(&mut self, object: &Object, leaves: &mut BTreeSet<NodeId>, depth: usize) {
        match object {
            Object::Number(number) => leaves.extend(number.node()),
            Object::Unknown(own) => leaves.extend(own.iter()),
            Object::Either(ways) => leaves.extend(ways.iter().map(|way| way.0)),
            _ => {}
        }
        if depth > 0 && self.builder.spend(1).is_ok() {
            self.parts(object).iter().for_each(|part| self.gather(part, leaves, depth - 1));
        }
    }

    /// The objects that it holds, as far as the reader keeps them.
    pub fn parts(&mut self, object: &Object) -> Vec<Object> {
        match object {
            _ if let Some(storage) = object.storage() => vec![self.content(storage)],
            Object::Tuple(tuple) => tuple.items.clone(),
            Object::Range(bounds) => bounds.iter().cloned().map(Object::from).collect(),
            Object::Slice(bounds) => bounds.to_vec(),
            Object::Method(method) => vec![method.0.clone(), method.1.clone()],
            Object::Either(ways) => ways.iter().map(|way| way.1.clone()).collect(),
            Object::Function(function) => {
                let defaults = function.defaults.iter().flatten().cloned();
                self.enclosed(&function.home).into_iter().chain(defaults).collect()
            }
            Object::Generator(generator) => [self.enclosed(&generator.home), vec![generator.first.clone()]].concat(),
            Object::Foreign(handle) => {
                let own = self.attributes.get(handle).into_iter().flat_map(|own| own.values().copied());
                own.collect::<Vec<_>>().into_iter().map(|variable| self.content(variable)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Refuses any later use of the lists, dicts and arrays in an object, which unread code may have changed.
    pub fn spoil(&mut self, object: &Object, refusal: &Rc<Refusal>) {
        for storage in self.storages(object) {
            self.hold(storage, Object::Unread(refusal.clone()));
            self.outdate_views(storage);
        }
    }

    /// Refuses any later use of the copies that stand for views of something that has changed.
    pub fn outdate_views(&mut self, storage: Variable) {
        let Some(mut pending) = self.views.get(&storage).cloned() else { return };
        let refusal = self.refusal("this changes an array or a dict while a view of it is in use", "work on a copy");
        while let Some(view) = pending.pop().filter(|_| self.builder.spend(1).is_ok()) {
            self.hold(view, Object::Unread(refusal.clone()));
            pending.extend(self.views.get(&view).into_iter().flatten());
        }
    }

    /// Where the lists, dicts and arrays in an object keep their contents.
    pub fn storages(&mut self, object: &Object) -> BTreeSet<Variable> {
        let (mut pending, mut seen) = (vec![object.clone()], BTreeSet::new());
        while let Some(object) = pending.pop() {
            let storage = object.storage();
            let is_container = storage.is_some() || matches!(object, Object::Tuple(_) | Object::Either(_));
            if is_container && storage.is_none_or(|storage| seen.insert(storage)) && self.builder.spend(1).is_ok() {
                pending.extend(self.parts(&object));
            }
        }
        seen
    }
}
