//! Objects where the sides of a branch meet, and code that runs once for each thing that an object may be.

use std::rc::Rc;

use super::Reader;
use super::object::{Object, Tuple};
use super::refusal::{Flow, Stop};
use crate::builder::{Held, Variable, Walker};
use turaco_core::graph::{Logic, Node, NodeId};

/// Making a tuple counts as this many steps, so that the limit on steps bounds memory too.
pub(super) const TUPLE_STEPS: usize = 8;

/// How far back the conditions that lead here are searched.
const RECENT_CONDITIONS: usize = 64;

impl Reader<'_> {
    pub fn hold(&mut self, variable: Variable, object: Object) {
        self.builder.hold(variable, Held::new(object));
    }

    /// A variable that outlives its function, for the content of a mutable object or for a closure.
    pub fn lasting(&mut self, object: Object) -> Variable {
        // It is never freed. The next step that counts refuses a program that has grown too large.
        _ = self.builder.spend(object.items().len() / 2);
        self.builder.declare_lasting(Held::new(object))
    }

    /// Changes what a mutable object holds.
    pub fn write(&mut self, storage: Variable, content: Object) -> Flow<()> {
        if self.sealed.is_some_and(|last| storage.is_lasting() && storage <= last) {
            return self.refuse("this changes the module's own data, so the next call would differ", "work on a copy");
        }
        if self.cached.contains(&storage) {
            return self.refuse("this changes what a cache keeps, so a later call would differ", "work on a copy");
        }
        self.builder.spend(content.items().len() / 32)?;
        self.outdate_views(storage);
        self.hold(storage, content);
        Ok(())
    }

    pub fn content(&mut self, variable: Variable) -> Object {
        self.builder.held(variable).map_or(Object::Unbound, |held| self.settle(&held))
    }

    /// Objects are merged only when they are read, since most never are.
    fn settle(&mut self, held: &Held) -> Object {
        if let Some(object) = held.get::<Object>() {
            return object.clone();
        }
        let Some((condition, span, sides)) = held.sides() else { return Object::Unbound };
        let [then, otherwise] = sides.map(|side| side.map_or(Object::Unbound, |side| self.settle(side)));
        let outer = self.builder.span();
        self.builder.at(span);
        let merged = self.merge(condition, &then, &otherwise);
        self.builder.at(outer);
        held.settle(merged.clone());
        merged
    }

    /// `then` where the condition holds, and elsewhere `otherwise`.
    pub fn merge(&mut self, condition: NodeId, then: &Object, otherwise: &Object) -> Object {
        if let Some(holds) = self.builder.decided(condition) {
            return if holds { then } else { otherwise }.clone();
        }
        if self.builder.is_exhausted() {
            return Object::Unbound;
        }
        if let Some(merged) = self.merge_alike(condition, then, otherwise) {
            return merged;
        }
        let (always, never) = (self.builder.truth(true), self.builder.truth(false));
        let ways = |object: &Object| match object {
            Object::Either(ways) => ways.to_vec(),
            _ => vec![(always, object.clone())],
        };
        let (mut rest, mut merged) = (ways(otherwise), Vec::new());
        for (guard, way) in ways(then) {
            let mut twins = rest.iter().enumerate();
            let twin = twins.find_map(|(at, other)| Some((at, self.merge_alike(condition, &way, &other.1)?)));
            let (other_guard, way) = twin.map_or((never, way), |(at, both)| (rest.remove(at).0, both));
            merged.push((self.builder.select(condition, guard, other_guard), way));
        }
        merged.extend(rest.into_iter().map(|(guard, way)| (self.builder.select(condition, never, guard), way)));
        // The next step that counts refuses a program that has grown too large.
        _ = self.builder.spend(merged.len() * merged.len() / 16);
        Object::Either(Rc::new(merged))
    }

    fn merge_alike(&mut self, condition: NodeId, then: &Object, otherwise: &Object) -> Option<Object> {
        match (then, otherwise) {
            _ if then.is(otherwise) => Some(then.clone()),
            (Object::Number(a), Object::Number(b)) if a.is_bool() == b.is_bool() => {
                self.either_number(condition, a, b).ok().map(Object::from)
            }
            (Object::Tuple(a), Object::Tuple(b)) if a.items.len() == b.items.len() && a.class == b.class => {
                self.builder.spend(TUPLE_STEPS + a.items.len() / 8).ok()?;
                let items = a.items.iter().zip(&b.items).map(|(a, b)| self.merge(condition, a, b)).collect();
                Some(Object::Tuple(Rc::new(Tuple { items, class: a.class })))
            }
            (Object::Unread(_), Object::Unread(_)) => Some(then.clone()),
            _ => None,
        }
    }

    /// Nothing if no run gets through.
    pub fn lively<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        if !self.builder.is_live() {
            return Ok(None);
        }
        match read(self) {
            Err(Stop::Left) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn check_live(&self) -> Flow<()> {
        if self.builder.is_live() { Ok(()) } else { Err(Stop::Left) }
    }

    /// Reads each side that some input may take. It adds a letter to the path.
    pub fn branch(&mut self, condition: NodeId, mut side: impl FnMut(&mut Self, bool) -> Flow<Object>) -> Flow<Object> {
        if let Some(holds) = self.builder.decided(condition) {
            return side(self, holds);
        }
        let (branch, span) = (self.builder.fork(condition), self.builder.span());
        let then = self.lively(|this| side(this, true))?;
        let branch = self.builder.otherwise(branch);
        let otherwise = self.lively(|this| side(this, false))?;
        self.builder.join(branch)?;
        self.builder.at(span);
        match (then, otherwise) {
            (Some(then), Some(otherwise)) => Ok(self.merge(condition, &then, &otherwise)),
            (then, otherwise) => then.or(otherwise).ok_or(Stop::Left),
        }
    }

    /// A branch with one side.
    pub fn when(&mut self, condition: NodeId, mut then: impl FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let side = |this: &mut Self, holds| if holds { then(this) } else { Ok(()) }.map(|()| Object::None);
        self.branch(condition, side).map(drop)
    }

    /// Reads code that runs only where a condition holds, and adds no letter for that.
    pub fn guarded<T>(&mut self, condition: NodeId, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        match self.builder.decided(condition) {
            Some(true) => return read(self).map(Some),
            Some(false) => return Ok(None),
            None => {}
        }
        let guard = self.builder.guard(condition);
        let result = self.lively(read)?;
        self.builder.unguard(guard)?;
        Ok(result)
    }

    /// Reads code whose branches add no letters.
    pub fn quietly<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.aside(|this| Ok(read(this)))?
    }

    /// Uses an object, once for each thing that it may be.
    pub fn each_way(
        &mut self,
        object: &Object,
        read: &mut dyn FnMut(&mut Self, &Object) -> Flow<Object>,
    ) -> Flow<Object> {
        let ways = match object {
            Object::Unread(refusal) => return Err(Stop::Refused(refusal.clone())),
            Object::Unbound => return self.throw_error("UnboundLocalError", "this is read before it is set"),
            Object::Either(ways) => ways,
            _ => return read(self, object),
        };
        let (known, mut results) = (self.known_conditions(), Vec::new());
        for (guard, way) in ways.iter() {
            let fails = self.builder.not(*guard);
            if known.contains(guard) {
                return self.each_way(way, read);
            } else if !known.contains(&fails) {
                results.extend(self.guarded(*guard, |this| this.each_way(way, read))?.map(|result| (*guard, result)));
            }
        }
        let Some((_, last)) = results.pop() else {
            self.builder.cut_off();
            return Err(Stop::Left);
        };
        Ok(results.iter().rfold(last, |later, (guard, result)| self.merge(*guard, result, &later)))
    }

    /// The same for the content of a list, a dict or an array.
    pub fn with_items(
        &mut self,
        storage: Variable,
        read: &mut dyn FnMut(&mut Self, &[Object]) -> Flow<Object>,
    ) -> Flow<Object> {
        let content = self.content(storage);
        self.each_way(&content, &mut |this, content| read(this, content.items()))
    }

    /// Some of the conditions that hold here.
    fn known_conditions(&mut self) -> Vec<NodeId> {
        let (mut known, mut next) = (vec![self.builder.here()], 0);
        while next < known.len().min(RECENT_CONDITIONS) {
            if let Node::Logic(Logic::And, a, b) = self.builder.node(known[next]) {
                known.extend([b, a]);
            }
            next += 1;
        }
        known
    }
}
