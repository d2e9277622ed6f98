//! The running interpreter, which does all that does not depend on the inputs.
//!
//! A question is the name of a method of `turaco._host.Host` with its arguments, as JSON. Numbers, strings, tuples, lists,
//! dicts and arrays cross by value, and any other object by a handle.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::Num;
use ruff_python_ast::{Expr, Stmt};
use serde::{Deserialize, Serialize};

use super::arrays::Grid;
use super::calls::Definition;
use super::number::{Flavour, Kind, Number, Scalar};
use super::object::{Arguments, Object, Tuple};
use super::refusal::Flow;
use super::scope::{Frame, FrameKind};
use super::{Handle, Reader};
use turaco_core::{Error, Result, Source};

/// A question takes about as long as this many steps of reading.
const STEPS: usize = 100;

/// A Python interpreter in which a function is live.
pub trait Host: Sync {
    /// Answers one question. An error ends the reading.
    fn ask(&self, question: String) -> Result<String>;
}

/// By the question, its object and its name.
pub(super) type Answers = rustc_hash::FxHashMap<(&'static str, Handle, Box<str>), Object>;

/// An object on its way. A number says whether it is NumPy's, and a mutable object has the handle that its aliases share.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Datum {
    None,
    Bool(bool, bool),
    /// In hexadecimal.
    Int(String, bool),
    /// Its bits.
    Float(u64, bool),
    Text(String),
    Tuple(Vec<Self>, Option<Handle>),
    List(Vec<Self>, Handle),
    Dict(Vec<Self>, Handle),
    Array(Vec<Self>, Handle, Vec<usize>),
    /// A mutable object that was sent before, and has not changed since.
    Again(Handle),
    Range(Vec<Self>),
    Slice(Vec<Self>),
    Method(Vec<Self>),
    Library(String),
    Foreign(Handle),
    Raised(Vec<String>, String),
    Refused(String),
}

/// How an object of the interpreter is called.
#[derive(Clone)]
pub(super) struct Callee {
    /// In full, such as `numpy.sin`.
    name: Rc<str>,
    /// `modelled`, or one of the words that `Host.callee` gives.
    way: Rc<str>,
    detail: Object,
}

impl<'a> Reader<'a> {
    /// Whether no input can change it, and the interpreter can be given it.
    pub fn is_constant(&mut self, object: &Object) -> bool {
        self.is_constant_within(object, turaco_core::limits::VECTOR_NESTING)
    }

    fn is_constant_within(&mut self, object: &Object, depth: usize) -> bool {
        match object {
            Object::None | Object::Text(_) | Object::Library(_) => true,
            Object::Number(number) => number.node().is_none(),
            Object::Foreign(handle) => !self.attributes.contains_key(handle),
            Object::Array(array) => {
                let content = self.content(array.storage);
                let is_fixed = |at: &usize| matches!(content.items().get(*at), Some(Object::Number(number)) if number.node().is_none());
                array.mask.is_none() && array.offsets.iter().all(is_fixed)
            }
            Object::Tuple(_)
            | Object::List(_)
            | Object::Dict(_)
            | Object::Range(_)
            | Object::Slice(_)
            | Object::Method(_) => {
                let parts = self.parts(object);
                depth > 0
                    && self.builder.spend(parts.len() / 8).is_ok()
                    && parts.iter().all(|part| self.is_constant_within(part, depth - 1))
            }
            _ => false,
        }
    }

    /// A constant of the same type and shape.
    pub fn likeness(&mut self, object: &Object) -> Flow<Object> {
        self.replaced(object, &mut |number| match number.kind() {
            _ if number.node().is_none() => number.clone(),
            Kind::Bool => Number::bool(true).with(number.flavour),
            Kind::Int { .. } => Number::int(1).with(number.flavour),
            Kind::Float | Kind::IntOrFloat => Number::float(1.0).with(number.flavour),
        })
    }

    /// Asks about an object's types. The answer must hold for both, where a number may be an integer or a float.
    pub fn by_types(
        &mut self,
        object: &Object,
        ask: &mut dyn FnMut(&mut Self, Object) -> Flow<Object>,
    ) -> Flow<Object> {
        let (answer, mut is_doubtful) = (self.likeness(object).and_then(|like| ask(self, like))?, false);
        let whole = self.replaced(object, &mut |number| {
            is_doubtful |= number.kind() == Kind::IntOrFloat;
            if number.kind() == Kind::IntOrFloat { Number::int(1).with(number.flavour) } else { number.clone() }
        })?;
        if is_doubtful && !self.likeness(&whole).and_then(|like| ask(self, like))?.is(&answer) {
            return self.doubtful_type();
        }
        Ok(answer)
    }

    /// A copy with other numbers.
    pub fn replaced(&mut self, object: &Object, replace: &mut dyn FnMut(&Number) -> Number) -> Flow<Object> {
        self.deeper_here(|this| match object {
            Object::Number(number) => Ok(replace(number).into()),
            Object::Tuple(tuple) => {
                let items = tuple.items.iter().map(|item| this.replaced(item, replace)).collect::<Flow<_>>()?;
                Ok(Object::Tuple(Rc::new(Tuple { items, class: tuple.class })))
            }
            Object::List(storage) | Object::Dict(storage) => {
                let content = this.content(*storage);
                let storage = this.replaced(&content, replace).map(|content| this.lasting(content))?;
                Ok(if matches!(object, Object::List(_)) { Object::List(storage) } else { Object::Dict(storage) })
            }
            Object::Array(_) => {
                let grid = this.grid(object)?;
                this.array(Grid { items: grid.items.iter().map(replace).collect(), ..grid })
            }
            Object::Function(_) => Ok(Object::library("turaco._host.some_function")),
            _ => Ok(object.clone()),
        })
    }

    fn send(&mut self, object: &Object) -> Flow<Datum> {
        let parts = |this: &mut Self, parts: &[Object]| {
            parts.iter().map(|part| this.deeper_here(|this| this.send(part))).collect::<Flow<Vec<_>>>()
        };
        Ok(match object {
            Object::None => Datum::None,
            Object::Number(Number { value, flavour }) => match (value, *flavour == Flavour::Numpy) {
                (Scalar::Bool(truth), is_numpy) => Datum::Bool(*truth, is_numpy),
                (Scalar::Int(whole), is_numpy) => Datum::Int(whole.to_str_radix(16), is_numpy),
                (Scalar::Float(value), is_numpy) => Datum::Float(value.to_bits(), is_numpy),
                (Scalar::Node(..), _) => return self.unsupported("this use of a number that depends on the inputs"),
            },
            Object::Text(text) => Datum::Text(text.to_string()),
            Object::Tuple(tuple) => Datum::Tuple(parts(self, &tuple.items)?, tuple.class),
            Object::List(storage) | Object::Dict(storage) if let Object::Tuple(content) = self.content(*storage) => {
                let items = parts(self, &content.items)?;
                if matches!(object, Object::List(_)) { Datum::List(items, 0) } else { Datum::Dict(items, 0) }
            }
            Object::Array(array) if array.mask.is_none() => {
                let items: Vec<Object> = self.grid(object)?.items.into_iter().map(Object::from).collect();
                Datum::Array(parts(self, &items)?, 0, array.shape.clone())
            }
            Object::Range(_) => {
                self.parts(object).iter().map(|bound| self.send(bound)).collect::<Flow<_>>().map(Datum::Range)?
            }
            Object::Slice(bounds) => Datum::Slice(parts(self, &bounds[..])?),
            Object::Method(method) => Datum::Method(parts(self, &[method.0.clone(), method.1.clone()])?),
            Object::Library(name) => Datum::Library(name.to_string()),
            Object::Foreign(handle) => Datum::Foreign(*handle),
            _ => return self.unsupported("this use of an object that depends on the inputs"),
        })
    }

    fn receive(&mut self, datum: Datum) -> Flow<Object> {
        let flavour = |is_numpy| if is_numpy { Flavour::Numpy } else { Flavour::Python };
        let parts = |this: &mut Self, parts: Vec<Datum>| {
            parts.into_iter().map(|part| this.receive(part)).collect::<Flow<Vec<_>>>()
        };
        let (handle, object) = match datum {
            Datum::None => return Ok(Object::None),
            Datum::Bool(truth, is_numpy) => return Ok(Number::bool(truth).with(flavour(is_numpy)).into()),
            Datum::Int(digits, is_numpy) => {
                return Ok(Number::int(BigInt::from_str_radix(&digits, 16).map_err(misheard)?)
                    .with(flavour(is_numpy))
                    .into());
            }
            Datum::Float(bits, is_numpy) => {
                return Ok(Number::float(f64::from_bits(bits)).with(flavour(is_numpy)).into());
            }
            Datum::Text(text) => return Ok(text.as_str().into()),
            Datum::Tuple(items, class) => {
                return Ok(Object::Tuple(Rc::new(Tuple { items: parts(self, items)?, class })));
            }
            Datum::Range(bounds) => {
                return parts(self, bounds).and_then(|bounds| self.call_library("builtins.range", bounds));
            }
            Datum::Slice(bounds) => {
                return parts(self, bounds).and_then(|bounds| self.call_library("builtins.slice", bounds));
            }
            Datum::Method(both) => {
                return parts(self, both).map(|both| Object::method(both[0].clone(), both[1].clone()));
            }
            Datum::Library(name) => return Ok(Object::library(&name)),
            Datum::Foreign(handle) => return Ok(Object::Foreign(handle)),
            Datum::Again(handle) => {
                return Ok(self.received.get(&handle).ok_or_else(|| misheard("an unknown handle"))?.clone());
            }
            Datum::Raised(classes, message) => return self.throw_from_python(&classes.into(), &message),
            Datum::Refused(problem) => return self.refuse(problem, ""),
            Datum::List(items, handle) => (handle, parts(self, items).and_then(|items| self.list(items))?),
            Datum::Dict(pairs, handle) => {
                (handle, parts(self, pairs).map(|pairs| Object::Dict(self.lasting(Object::tuple(pairs))))?)
            }
            Datum::Array(items, handle, shape) => {
                let items = parts(self, items)?.iter().map(|item| self.scalar(item)).collect::<Flow<_>>()?;
                (handle, self.array(Grid { shape, items, mask: None })?)
            }
        };
        // It was there before any open branch, and both sides may find it.
        object.storage().into_iter().for_each(|storage| self.builder.backdate(storage));
        self.received.insert(handle, object.clone());
        Ok(object)
    }

    pub fn ask(&mut self, method: &str, arguments: &[Object]) -> Flow<Object> {
        let Some(live) = self.live else { return self.unsupported("this") };
        self.builder.spend(STEPS)?;
        let arguments = arguments.iter().map(|argument| self.send(argument)).collect::<Flow<Vec<_>>>()?;
        let question = serde_json::to_string(&(method, arguments)).map_err(misheard)?;
        let answer = live.host.ask(question)?;
        self.builder.spend(answer.len() / 64)?;
        self.receive(serde_json::from_str(&answer).map_err(misheard)?)
    }

    /// [`Self::ask`] about constants. `what` names the thing if that cannot be done.
    pub fn ask_about(&mut self, what: &str, method: &str, arguments: Vec<Object>) -> Flow<Object> {
        if self.live.is_none() || !arguments.iter().all(|argument| self.is_constant(argument)) {
            return self.unsupported(what);
        }
        self.ask(method, &arguments)
    }

    /// A question about an object and a name, whose answer holds until the interpreter next runs code.
    pub fn look_up(&mut self, method: &'static str, object: &Object, name: &str) -> Flow<Object> {
        let Object::Foreign(handle) = *object else { return self.ask(method, &[object.clone(), name.into()]) };
        let (key, is_fixed) =
            ((method, handle, Box::from(name)), matches!(method, "scope" | "items" | "ancestors" | "setter"));
        if let Some(known) = self.answers[usize::from(is_fixed)].get(&key) {
            return Ok(known.clone());
        }
        let answer = self.ask(method, &[object.clone(), name.into()])?;
        self.answers[usize::from(is_fixed)].insert(key, answer.clone());
        Ok(answer)
    }

    fn callee(&mut self, handle: Handle) -> Flow<Callee> {
        if let Some(known) = self.callees.get(&handle) {
            return Ok(known.clone());
        }
        let answer = self.ask("callee", &[Object::Foreign(handle)])?;
        let [name, way, detail] = answer.items() else { return Err(misheard("a callee").into()) };
        let way =
            if self.modelled(name.text())?.is_some() && way.text() != "ignored" { "modelled" } else { way.text() };
        let callee = Callee { name: name.text().into(), way: way.into(), detail: detail.clone() };
        Ok(self.callees.entry(handle).or_insert(callee).clone())
    }

    /// The full name of a function or a class.
    pub fn library_name(&mut self, object: &Object) -> Flow<Option<Rc<str>>> {
        Ok(match object {
            Object::Library(name) => Some(name.clone()),
            Object::Foreign(handle) => Some(self.callee(*handle)?.name),
            _ => None,
        })
    }

    /// With constant arguments the interpreter makes the call. Otherwise it is read, and failing that its result is unknown.
    pub fn call_foreign(&mut self, function: &Object, arguments: Arguments) -> Flow<Object> {
        let Object::Foreign(handle) = *function else { return self.unsupported("this call") };
        let callee = self.callee(handle)?;
        if &*callee.way == "ignored" {
            return Ok(Object::None);
        }
        // Code that no row reaches must have no effect, and built-ins deal in lists whose identity matters.
        let is_runnable = &*callee.way != "outside"
            && !(self.has_set_globals && &*callee.way == "source")
            && self.is_probed()
            && self.is_constant(function)
            && arguments.all().all(|argument| self.is_constant(argument));
        let is_built_in = &*callee.way == "modelled" && callee.name.starts_with("builtins.");
        let mut refusal = None;
        for runs in [!is_built_in, is_built_in] {
            let tried = match runs {
                true if !is_runnable => continue,
                true => self.attempt(|this| this.run(function, &callee, &arguments))?,
                false => self.attempt(|this| this.read_call(function, &callee, arguments.clone()))?,
            };
            match tried {
                Ok(result) => return Ok(result),
                Err(own) => refusal = refusal.or(Some(own)),
            }
        }
        let (refusal, given): (_, Vec<Object>) =
            (refusal.expect("one way was tried"), arguments.after(function.clone()).all().cloned().collect());
        if self.is_in_library() {
            return Err(super::refusal::Stop::Refused(refusal));
        }
        self.give_up(refusal, &given)
    }

    fn run(&mut self, function: &Object, callee: &Callee, arguments: &Arguments) -> Flow<Object> {
        if &*callee.way != "modelled" {
            self.answers[0].clear();
        }
        self.ask_to_call("apply", function, arguments)
    }

    pub fn ask_to_call(&mut self, method: &str, function: &Object, arguments: &Arguments) -> Flow<Object> {
        let named =
            arguments.named.iter().map(|(name, value)| Object::tuple(vec![Object::Text(name.clone()), value.clone()]));
        self.ask(
            method,
            &[function.clone(), Object::tuple(arguments.positional.clone()), Object::tuple(named.collect())],
        )
    }

    fn read_call(&mut self, function: &Object, callee: &Callee, mut arguments: Arguments) -> Flow<Object> {
        let (name, detail) = (&callee.name, &callee.detail);
        match &*callee.way {
            "modelled" => self.call_named(name, arguments),
            "source" => self.live_function(function).and_then(|(function, _)| self.call(&function, arguments)),
            "wrapper" => self.call(detail, arguments),
            "partial" => {
                let mut named = self.keywords(&detail.items()[2])?;
                named.retain(|(name, _)| arguments.named.iter().all(|(given, _)| given != name));
                named.append(&mut arguments.named);
                self.call(
                    &detail.items()[0],
                    Arguments { positional: [detail.items()[1].items(), &arguments.positional].concat(), named },
                )
            }
            "class" => {
                let instance = self.ask("blank", std::slice::from_ref(function))?;
                self.call(detail, arguments.after(instance.clone())).map(|_| instance)
            }
            "record" => {
                let mut items = arguments.positional;
                for field in detail.items().iter().skip(items.len()).map(Object::items) {
                    let given =
                        arguments.named.iter().find(|(name, _)| **name == *field[0].text()).map(|(_, value)| value);
                    items.push(given.or(field.get(1)).cloned().map_or_else(|| self.unsupported("this call"), Ok)?);
                }
                let class = if let Object::Foreign(class) = *function { Some(class) } else { None };
                Ok(Object::Tuple(Rc::new(Tuple { items, class })))
            }
            "types" => self.ask_of_types(function, arguments),
            "arranges" => self.arrange(function, arguments),
            "outside" => self.refuse(format!("`{name}` depends on more than its arguments"), ""),
            _ => self.refuse(format!("`{name}` cannot be read{}", detail.text()), ""),
        }
    }

    /// A function that looks only at the types and shapes of its arguments, such as `isinstance`.
    pub fn ask_of_types(&mut self, function: &Object, mut arguments: Arguments) -> Flow<Object> {
        let Some(first) = arguments.positional.first().cloned() else { return self.unsupported("this call") };
        self.each_way(&first, &mut |this, first| {
            this.by_types(first, &mut |this, likeness| {
                arguments.positional[0] = likeness;
                this.ask_to_call("apply", function, &arguments)
            })
        })
    }

    /// A function of NumPy that only moves the numbers of its first argument about. It is run on their positions.
    fn arrange(&mut self, function: &Object, mut arguments: Arguments) -> Flow<Object> {
        let (mut numbers, Some(first)) = (Vec::new(), arguments.positional.first().cloned()) else {
            return self.unsupported("this call");
        };
        arguments.positional[0] = self.replaced(&first, &mut |number| {
            numbers.push(number.clone().with(Flavour::Numpy));
            Number::int(numbers.len() - 1).with(Flavour::Numpy)
        })?;
        let kind = numbers.iter().fold(Kind::Bool, |kind, number| kind.beside(number.kind()));
        let numbers = numbers.iter().map(|number| self.promote(number, kind)).collect::<Flow<Vec<_>>>()?;
        let arranged = self.ask_to_call("arrange", function, &arguments)?;
        let at = |position: &Number| numbers.get(position.constant()? as usize).cloned();
        let [positions, is_view] = arranged.items() else { return Err(misheard("an arrangement").into()) };
        let result = self.replaced(positions, &mut |position| at(position).unwrap_or(Number::float(f64::NAN)))?;
        match &first {
            Object::Array(source) if is_view.is(&true.into()) => {
                self.grid(&result).and_then(|grid| self.frozen(grid, source))
            }
            _ => Ok(result),
        }
    }

    /// A function of the interpreter, from its source.
    pub fn live_function(&mut self, function: &Object) -> Flow<(Object, Definition<'a>)> {
        let Object::Foreign(handle) = *function else { return self.unsupported("this call") };
        if let Some(known) = self.live_functions.get(&handle) {
            return Ok(known.clone());
        }
        let answer = self.ask("source", std::slice::from_ref(function))?;
        let [file, text, defaults] = answer.items() else { return Err(misheard("a source").into()) };
        let source = Source::new(file.text(), text.text());
        let unit = match self.units.iter().position(|unit| *unit.source == source) {
            Some(unit) => unit,
            None => self.add_unit(source, false)?,
        };
        let definition = only_definition(self.units[unit].body).ok_or_else(|| misheard("a definition"))?;
        let default = |name: &str| {
            defaults.items().iter().find(|pair| pair.items()[0].text() == name).map(|pair| pair.items()[1].clone())
        };
        let defaults = definition.named_parameters().map(|parameter| default(parameter.name())).collect();
        let home = Rc::new(Frame { unit, kind: FrameKind::Foreign(handle) });
        let read = (self.function_of(definition, home, defaults), definition);
        Ok(self.live_functions.entry(handle).or_insert(read).clone())
    }
}

/// The `def` or `lambda` that is the whole of a text from the interpreter.
pub(super) fn only_definition(body: &[Stmt]) -> Option<Definition<'_>> {
    match body {
        [Stmt::FunctionDef(def)] => Some(Definition::of(def)),
        [Stmt::Expr(bare)] if let Expr::Lambda(lambda) = &*bare.value => Some(Definition::of_lambda("lambda", lambda)),
        _ => None,
    }
}

fn misheard(cause: impl std::fmt::Display) -> Error {
    Error::Source(format!("the interpreter's answer was not understood: {cause}"))
}
