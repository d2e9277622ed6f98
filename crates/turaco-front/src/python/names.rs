//! Reading and setting names.

use std::rc::Rc;

use super::Reader;
use super::object::Object;
use super::refusal::{Flow, Stop};
use super::scope::{Frame, FrameKind, Namespace};
use crate::names;

impl Reader<'_> {
    /// A frame whose variables have no values yet. The builder's stack holds those that end with it.
    pub fn new_frame(&mut self, namespace: &Rc<Namespace>, parent: &Rc<Frame>) -> Rc<Frame> {
        let declare =
            |&is_enclosed: &bool| if is_enclosed { self.lasting(Object::Unbound) } else { self.builder.declare(1) };
        let (variables, namespace) = (namespace.is_enclosed.iter().map(declare).collect(), namespace.clone());
        let kind = FrameKind::Local { namespace, variables, parent: parent.clone() };
        Rc::new(Frame { unit: parent.unit, kind })
    }

    /// The values that a closure over this frame can read, apart from functions.
    pub fn enclosed(&mut self, frame: &Rc<Frame>) -> Vec<Object> {
        self.captured(frame).into_iter().filter(|object| !matches!(object, Object::Function(_))).collect()
    }

    pub fn captured(&mut self, mut frame: &Rc<Frame>) -> Vec<Object> {
        let mut objects = Vec::new();
        while let FrameKind::Local { variables, parent, .. } = &frame.kind {
            let lasting = variables.iter().filter(|variable| variable.is_lasting());
            objects.extend(lasting.map(|&variable| self.content(variable)));
            frame = parent;
        }
        objects
    }

    pub fn load(&mut self, name: &str) -> Flow<Object> {
        let frame = self.context.frame.clone();
        let object = match frame.find(name) {
            Ok(variable) => self.content(variable),
            Err(outer) => self.global(outer, name)?,
        };
        let unset =
            |this: &mut Self| this.throw_error("UnboundLocalError", &format!("`{name}` is read before it is set"));
        match &object {
            Object::Unbound => unset(self),
            Object::Either(ways) if ways.iter().any(|way| matches!(way.1, Object::Unbound)) => {
                self.each_way(&object, &mut |_, way| Ok(way.clone()))
            }
            _ => Ok(object),
        }
    }

    pub fn global(&mut self, frame: &Rc<Frame>, name: &str) -> Flow<Object> {
        if let FrameKind::Foreign(function) = frame.kind {
            let scope = self.look_up("scope", &Object::Foreign(function), name)?;
            let is_set = matches!(scope, Object::Foreign(handle) if self.attributes.get(&handle).is_some_and(|own| own.contains_key(name)));
            return if is_set { self.attribute(&scope, name) } else { self.look_up("name", &scope, name) };
        }
        if let Some(found) = self.module_attribute(frame, name)? {
            return Ok(found);
        }
        if let Some(refusal) = self.units[frame.unit].hidden_names.clone() {
            return Err(Stop::Refused(refusal));
        }
        let stars = self.units[frame.unit].stars.clone();
        for module in stars.iter().rev().map(String::as_str).chain(["builtins"]) {
            if let Some(found) = self.modelled(&format!("{module}.{name}"))? {
                return Ok(found);
            }
        }
        let mut known: Vec<Box<str>> = frame.globals().into_iter().map(|(name, _)| name).collect();
        if let FrameKind::Local { namespace, .. } = &self.context.frame.kind {
            known.extend(namespace.positions.keys().cloned());
        }
        let advice = names::suggest(name, known.iter().map(AsRef::as_ref), "define or import it");
        self.refuse(format!("unknown or unsupported name `{name}`"), &advice)
    }

    pub fn store(&mut self, name: &str, object: Object) -> Flow<()> {
        let frame = self.context.frame.clone();
        match frame.find(name) {
            Ok(variable) => self.write(variable, object),
            Err(outer) if let FrameKind::Foreign(function) = outer.kind => {
                let scope = self.look_up("scope", &Object::Foreign(function), name)?;
                self.has_set_globals = true;
                self.keep_attribute(&scope, name, object)
            }
            Err(module) => self.define(module, name, object),
        }
    }

    /// Sets a module's name.
    pub fn define(&mut self, module: &Frame, name: &str, object: Object) -> Flow<()> {
        match (module.global(name), &module.kind) {
            (Some(variable), _) => return self.write(variable, object),
            (None, FrameKind::Module(names)) => _ = names.borrow_mut().insert(name.into(), self.lasting(object)),
            _ => {}
        }
        Ok(())
    }
}
