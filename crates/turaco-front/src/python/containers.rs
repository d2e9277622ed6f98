//! Items of tuples, lists and dicts, and attributes.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Reader;
use super::number::{Flavour, Kind, Number};
use super::object::Object;
use super::refusal::{Flow, Stop};
use crate::builder::{Relation, Value};
use turaco_core::graph::{Logic, Node, NodeId, Unary};
use turaco_core::limits::PYTHON_ITEMS;

impl Reader<'_> {
    pub fn check_length(&self, length: usize) -> Flow<()> {
        if length > PYTHON_ITEMS {
            return self.refuse(format!("a sequence may hold at most {PYTHON_ITEMS} items"), "use a shorter one");
        }
        Ok(())
    }

    pub fn list(&mut self, items: Vec<Object>) -> Flow<Object> {
        self.check_length(items.len())?;
        Ok(Object::List(self.lasting(Object::tuple(items))))
    }

    /// A list or a tuple, as `model` is.
    pub fn like(&mut self, model: &Object, items: Vec<Object>) -> Flow<Object> {
        if matches!(model, Object::List(_)) {
            return self.list(items);
        }
        self.check_length(items.len())?;
        self.builder.spend(items.len() / 8)?;
        Ok(Object::tuple(items))
    }

    pub fn length(&mut self, object: &Object) -> Flow<Object> {
        self.each_way(object, &mut |this, object| match object {
            Object::Text(text) => Ok(text.chars().count().into()),
            Object::List(storage) | Object::Dict(storage) => {
                this.with_items(*storage, &mut |_, items| Ok(items.len().into()))
            }
            Object::Array(array) if let (Some(&rows), None) = (array.shape.first(), &array.mask) => Ok(rows.into()),
            Object::Tuple(tuple) => Ok(tuple.items.len().into()),
            Object::Range(_) => this.collect(object).and_then(|items| this.length(&items)),
            Object::Foreign(_) => this.call_method(object, "__len__", Vec::new()),
            Object::Unknown(_) | Object::Library(_) => this.unsupported("the length of this"),
            _ => this.throw_error("TypeError", &format!("this is of type `{}`, which has no length", object.kind())),
        })
    }

    pub fn item(&mut self, whole: &Object, key: &Object) -> Flow<Object> {
        self.each_way(whole, &mut |this, whole| {
            this.each_way(key, &mut |this, key| match whole {
                Object::Tuple(tuple) => this.pick(whole, &tuple.items, key),
                Object::List(storage) => this.with_items(*storage, &mut |this, items| this.pick(whole, items, key)),
                Object::Array(array) => this.array_item(array, key),
                Object::Unknown(_) => Ok(this.unknown_of(&[whole.clone(), key.clone()])),
                Object::Foreign(_) | Object::Text(_) if this.is_constant(whole) && this.is_constant(key) => this
                    .ask_about("a part of a string", "operate", vec!["__getitem__".into(), whole.clone(), key.clone()]),
                Object::Range(_) => this.collect(whole).and_then(|items| this.item(&items, key)),
                Object::Dict(_) | Object::Foreign(_) => this.call_method(whole, "__getitem__", vec![key.clone()]),
                Object::Number(number) if number.flavour != Flavour::Python => {
                    this.grid(whole).and_then(|grid| this.array(grid)).and_then(|array| this.item(&array, key))
                }
                Object::Number(_) | Object::None => this.iterate(whole, &mut |_, _| Ok(())).map(|()| Object::None),
                _ => this.unsupported("an item of this"),
            })
        })
    }

    fn pick(&mut self, whole: &Object, items: &[Object], key: &Object) -> Flow<Object> {
        if let Object::Slice(bounds) = key {
            let chosen = self.slice(bounds, items.len())?.into_iter().map(|at| items[at].clone()).collect();
            return self.like(whole, chosen);
        }
        let index = self.scalar(key)?;
        match self.position(&index, items.len())? {
            Ok(at) => Ok(items[at].clone()),
            Err(index) => self.table(items, index),
        }
    }

    /// The positions that a slice takes.
    pub fn slice(&mut self, bounds: &[Object; 3], length: usize) -> Flow<Vec<usize>> {
        let mut bound = |at: usize| {
            (!matches!(bounds[at], Object::None)).then(|| self.integer(&bounds[at], "a slice's bound")).transpose()
        };
        let (start, stop, step, length) = (bound(0)?, bound(1)?, bound(2)?.unwrap_or(1), length as i64);
        if step == 0 {
            return self.throw_error("ValueError", "a slice's step cannot be 0");
        }
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let place = |at: i64| if at < 0 { at + length } else { at }.clamp(low, high);
        let (first, end) = if step > 0 { (low, high) } else { (high, low) };
        let (first, end) = (start.map_or(first, place), stop.map_or(end, place));
        let all = std::iter::successors(Some(first), |at| at.checked_add(step));
        Ok(all.take_while(|at| (end - at).signum() == step.signum()).map(|at| at as usize).collect())
    }

    /// A position counted from the start, or else the node that computes it.
    pub fn position(&mut self, index: &Number, length: usize) -> Flow<Result<usize, NodeId>> {
        let size = length as f64;
        if index.node().is_none() || length == 0 {
            let at = self.integer(&index.clone().into(), "an index")?;
            return match usize::try_from(if at < 0 { at + length as i64 } else { at }) {
                Ok(at) if at < length => Ok(Ok(at)),
                _ => self.throw_error("IndexError", &format!("index {at} is out of range for {length} items")),
            };
        }
        let id = self.plain_node(index);
        self.refuse_unknown(id)?;
        if index.is_float() {
            let whole = self.builder.unary(Unary::Floor, id);
            let is_fraction = self.builder.compare(Relation::Less, whole, id);
            self.lose_where(is_fraction);
        }
        let index = self.number(id, Kind::Float, Flavour::Python);
        let is_negative = self.relate(Relation::Less, &index, &Number::int(0))?;
        let from_end = self.arithmetic(Operator::Add, &index, &Number::float(size))?;
        let index = self.either_number(is_negative, &from_end, &index)?;
        let (below, above) = (
            self.relate(Relation::Less, &index, &Number::int(0))?,
            self.relate(Relation::GreaterEqual, &index, &Number::float(size))?,
        );
        let is_outside = self.builder.logic(Logic::Or, below, above);
        self.throw_where(is_outside, "IndexError")?;
        Ok(Err(self.numeric(&index)))
    }

    /// The item at a computed position. A table of numbers, or of tuples of them, is one operation for each column.
    pub fn table(&mut self, items: &[Object], index: NodeId) -> Flow<Object> {
        self.builder.spend(items.len() / 8)?;
        let numbers: Option<Vec<&Number>> =
            items.iter().map(|item| if let Object::Number(x) = item { Some(x) } else { None }).collect();
        if let Some(numbers) = numbers {
            let kind = numbers.iter().fold(Kind::Bool, |kind, number| kind.or(number.kind()));
            let is_alike = numbers.iter().all(|number| number.flavour == numbers[0].flavour);
            let flavour = if is_alike { numbers[0].flavour } else { Flavour::Mixed };
            let entry = match numbers.iter().map(|number| number.constant()).collect::<Option<Vec<f64>>>() {
                Some(constants) => {
                    self.builder.add_node(Node::Lookup(turaco_core::graph::Table::new(constants), index))
                }
                None => {
                    let entries = numbers.iter().map(|number| self.plain_node(number).into()).collect();
                    self.builder.look_up(&Value::Vector(Rc::new(entries)), index)?.leaves()[0]
                }
            };
            let entry = if kind == Kind::Bool { self.builder.truthy(entry) } else { entry };
            return Ok(self.number(entry, kind, flavour).into());
        }
        let width = items[0].items().len();
        if items
            .iter()
            .all(|item| matches!(item, Object::Tuple(row) if row.items.len() == width && row.class.is_none()))
        {
            let column =
                |at: usize| self.table(&items.iter().map(|row| row.items()[at].clone()).collect::<Vec<_>>(), index);
            return (0..width).map(column).collect::<Flow<_>>().map(Object::tuple);
        }
        let ways = items.iter().enumerate().map(|(at, item)| (self.is_at(index, at), item.clone())).collect::<Vec<_>>();
        let is_outside = ways.iter().fold(self.builder.truth(true), |none, way| {
            let fails = self.builder.not(way.0);
            self.builder.logic(Logic::And, none, fails)
        });
        self.lose_where(is_outside);
        Ok(Object::Either(Rc::new(ways)))
    }

    pub fn is_at(&mut self, index: NodeId, position: usize) -> NodeId {
        let position = self.builder.number(position as f64);
        self.builder.compare(Relation::Equal, index, position)
    }

    pub fn set_item(&mut self, whole: &Object, key: &Object, value: &Object) -> Flow<()> {
        let mut set = |this: &mut Self, whole: &Object| match whole {
            Object::List(storage) => this.with_items(*storage, &mut |this, items| {
                let changed = this.with_item(items.to_vec(), key, value)?;
                this.write(*storage, Object::tuple(changed)).map(|()| Object::None)
            }),
            Object::Array(array) => this.set_array_item(array, key, value).map(|()| Object::None),
            Object::Dict(_) => this.call_method(whole, "__setitem__", vec![key.clone(), value.clone()]),
            Object::Tuple(_) | Object::Number(_) | Object::None => {
                this.throw_error("TypeError", &format!("this is of type `{}`, whose items cannot be set", whole.kind()))
            }
            _ => this.unsupported("setting an item of this"),
        };
        self.each_way(whole, &mut set).map(drop)
    }

    fn with_item(&mut self, mut items: Vec<Object>, key: &Object, value: &Object) -> Flow<Vec<Object>> {
        if let Object::Slice(bounds) = key {
            let (places, new) = (self.slice(bounds, items.len())?, self.items(value)?);
            if matches!(bounds[2], Object::None) {
                let start =
                    items.len() - self.slice(&[bounds[0].clone(), Object::None, Object::None], items.len())?.len();
                items.splice(start..start + places.len(), new);
            } else if places.len() == new.len() {
                places.into_iter().zip(new).for_each(|(at, item)| items[at] = item);
            } else {
                return self.throw_error("ValueError", "this slice and its new items differ in length");
            }
            return self.check_length(items.len()).map(|()| items);
        }
        let index = self.scalar(key)?;
        match self.position(&index, items.len())? {
            Ok(at) => items[at] = value.clone(),
            Err(index) => items.iter_mut().enumerate().for_each(|(at, item)| {
                let is_here = self.is_at(index, at);
                *item = self.merge(is_here, value, item);
            }),
        }
        Ok(items)
    }

    pub fn attribute(&mut self, owner: &Object, name: &str) -> Flow<Object> {
        self.each_way(owner, &mut |this, owner| match owner {
            Object::Library(module) => {
                let full = format!("{module}.{name}");
                Ok(this.modelled(&full)?.unwrap_or_else(|| Object::library(&full)))
            }
            Object::Module(frame) => match this.module_attribute(frame, name)? {
                Some(found) => Ok(found),
                None => this.refuse(format!("that module has no `{name}`"), ""),
            },
            Object::Unknown(_) => Ok(this.unknown_of(std::slice::from_ref(owner))),
            Object::Foreign(handle) if let Some(&own) = this.attributes.get(handle).and_then(|own| own.get(name)) => {
                let value = this.content(own);
                this.each_way(&value, &mut |this, value| match value {
                    Object::Library(missing) if missing.is_empty() => {
                        this.throw_error("AttributeError", &format!("`{name}` is not set"))
                    }
                    _ => Ok(value.clone()),
                })
            }
            Object::Foreign(_) if this.is_constant(owner) => this.look_up("attribute", owner, name),
            Object::Foreign(_) => this.member(owner, owner, name),
            Object::Tuple(tuple) if let Some(class) = tuple.class => this.member(owner, &Object::Foreign(class), name),
            _ => this.built_in_attribute(owner, name),
        })
    }

    /// An attribute of an object that holds numbers which depend on the inputs. Its property is read, and not run.
    fn member(&mut self, owner: &Object, source: &Object, name: &str) -> Flow<Object> {
        let found = self.look_up("member", source, name)?;
        match (found.items()[0].text(), &found.items()[1]) {
            ("field", position) => self.item(&Object::tuple(owner.items().to_vec()), position),
            ("method", function) => Ok(Object::method(function.clone(), owner.clone())),
            ("property", getter) => self.call(getter, vec![owner.clone()].into()),
            (_, value) => Ok(value.clone()),
        }
    }

    fn built_in_attribute(&mut self, owner: &Object, name: &str) -> Flow<Object> {
        let class = match owner {
            Object::Number(number) if number.flavour == Flavour::Python => "builtins.float".to_owned(),
            Object::Number(_) | Object::Array(_) => "numpy.ndarray".to_owned(),
            _ => format!("builtins.{}", owner.kind()),
        };
        if let Some(getter) = self.modelled(&format!("{class}.get_{name}"))? {
            return self.call(&getter, vec![owner.clone()].into());
        }
        if let Some(method) = self.modelled(&format!("{class}.{name}"))? {
            return Ok(Object::method(method, owner.clone()));
        }
        if self.live.is_none() {
            return self.unsupported(&format!("`{name}` of `{}`", owner.kind()));
        }
        let likeness = self.likeness(owner)?;
        match self.ask("attribute", &[likeness, name.into()])? {
            Object::Method(method) => Ok(Object::method(method.0.clone(), owner.clone())),
            value if self.is_constant(owner) => Ok(value),
            _ if ["dtype", "__class__", "__name__"].contains(&name) => {
                self.by_types(owner, &mut |this, likeness| this.ask("attribute", &[likeness, name.into()]))
            }
            _ => self.unsupported(&format!("`{name}` of `{}`", owner.kind())),
        }
    }

    /// The interpreter's object stays as it is. The reader keeps the new value, and finds it first.
    pub fn set_attribute(&mut self, owner: &Object, name: &str, value: Object) -> Flow<()> {
        let mut set = |this: &mut Self, owner: &Object| {
            if matches!(owner, Object::Number(_))
                || matches!(owner, Object::Array(_)) && !["shape", "dtype", "flat"].contains(&name)
            {
                return this
                    .throw_error("AttributeError", &format!("`{}` has no attribute `{name}` to set", owner.kind()));
            } else if let Object::Module(module) = owner {
                return this.define(module, name, value.clone()).map(|()| Object::None);
            } else if !matches!(owner, Object::Foreign(_)) {
                return this.unsupported("setting an attribute of this");
            }
            match this.look_up("setter", owner, name)? {
                Object::None => this.keep_attribute(owner, name, value.clone()).map(|()| Object::None),
                setter => this.call(&setter, vec![owner.clone(), value.clone()].into()),
            }
        };
        self.each_way(owner, &mut set).map(drop)
    }

    pub fn keep_attribute(&mut self, owner: &Object, name: &str, value: Object) -> Flow<()> {
        let Object::Foreign(handle) = *owner else {
            return Err(Stop::Refused(self.refusal("this has no attributes", "")));
        };
        let variable = match self.attributes.get(&handle).and_then(|own| own.get(name)) {
            Some(&variable) => variable,
            None => {
                // The other side of an open branch must find the old value, so the variable is older than any branch.
                let old = self.ask("stored", &[owner.clone(), name.into()])?;
                let variable = self.lasting(old);
                self.builder.backdate(variable);
                *self.attributes.entry(handle).or_default().entry(name.into()).or_insert(variable)
            }
        };
        self.write(variable, value)
    }
}
