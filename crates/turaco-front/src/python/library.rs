//! The parts of Python's built-ins, `math`, NumPy and SciPy that can be read.
//!
//! Most are modelled in Python, in `library/`, and are read like any other code. Those files call the few routines here
//! as the module `_reader`.

use std::rc::Rc;

use ruff_python_ast::{Expr, Stmt};

use super::exceptions::built_in;
use super::number::{Flavour, Kind, Number};
use super::object::{Arguments, Object};
use super::refusal::Flow;
use super::scope::{Frame, bound_name};
use super::{Context, Reader};
use crate::builder::{Function, Value};
use turaco_core::Source;
use turaco_core::graph::{Binary, Node, Unary};

/// The last one holds every other package, as a class.
const MODELS: [(&str, &str); 5] = [
    ("builtins", include_str!("library/built_ins.py")),
    ("math", include_str!("library/mathematics.py")),
    ("numpy", include_str!("library/arrays.py")),
    ("scipy", include_str!("library/science.py")),
    ("", include_str!("library/others.py")),
];

const BUILT_INS: [&str; 16] = [
    "Ellipsis",
    "bool",
    "float",
    "getattr",
    "int",
    "isinstance",
    "iter",
    "len",
    "list",
    "object.__setattr__",
    "range",
    "setattr",
    "slice",
    "str",
    "super",
    "tuple",
];

/// A function of numbers that the builder has, by its name in a module.
pub(super) fn function(module: &str, name: &str) -> Option<Function> {
    match (module, name) {
        ("math" | "scipy.special", "gamma") => Some(Function::Gamma),
        ("math" | "numpy", "radians") | ("numpy", "deg2rad") => Some(Function::Radians),
        ("math" | "numpy", "degrees") | ("numpy", "rad2deg") => Some(Function::Degrees),
        ("numpy", "sign") => Some(Function::Sign),
        ("numpy", "fix") => Some(Function::Trunc),
        ("scipy.special", "expit") => Some(Function::Logistic),
        ("scipy.special", "gammaln") => Some(Function::Lgamma),
        ("scipy.special", "erf" | "erfc" | "cbrt" | "exp2" | "expm1" | "log1p") => Function::from_c(name),
        ("numpy", _) if name.starts_with("arc") => Function::from_c(&name.replacen("arc", "a", 1)),
        // After `from math import *`, the built-in `round` must still be found.
        ("math" | "numpy", _) if name != "round" => Function::from_c(name),
        _ => None,
    }
}

/// Whether a statement gives this name its value.
fn defines(statement: &Stmt, name: &str) -> bool {
    match statement {
        Stmt::FunctionDef(def) => def.name.as_str() == name,
        Stmt::Assign(assign) => assign.targets.iter().filter_map(Expr::as_name_expr).any(|target| target.id == name),
        Stmt::Import(import) => import.names.iter().any(|alias| bound_name(alias) == name),
        _ => false,
    }
}

impl<'a> Reader<'a> {
    pub fn is_in_library(&self) -> bool {
        self.units[self.context.frame.unit].is_library
    }

    /// What a full name such as `numpy.linalg.norm` stands for, if it can be read.
    pub fn modelled(&mut self, full: &str) -> Flow<Option<Object>> {
        if let Some(known) = self.models.get(full) {
            return Ok(known.clone());
        }
        let plain = full.strip_prefix("jax.").filter(|rest| rest.contains('.')).unwrap_or(full);
        let Some((package, rest)) = plain.split_once('.') else { return Ok(None) };
        let file = MODELS.iter().position(|model| model.0 == package).unwrap_or(MODELS.len() - 1);
        let (module, name) = plain.rsplit_once('.').unwrap_or_default();
        let is_built_in = package == "builtins" && (BUILT_INS.contains(&rest) || !built_in(rest).is_empty());
        let found = if package == "_reader" || is_built_in {
            Some(Object::library(plain))
        } else {
            let frame = self.model_file(file)?;
            let modelled = self.model(&frame, if MODELS[file].0.is_empty() { plain } else { rest })?;
            modelled.or_else(|| function(module, name).map(|_| Object::library(plain)))
        };
        Ok(self.models.entry(full.into()).or_insert(found).clone())
    }

    fn model_file(&mut self, file: usize) -> Flow<Rc<Frame>> {
        if !self.model_files.contains_key(&file) {
            let unit = self.add_unit(Source::new(MODELS[file].0, MODELS[file].1), true)?;
            self.model_files.insert(file, Frame::module(unit));
        }
        Ok(self.model_files[&file].clone())
    }

    /// Runs the one statement of a library's file that defines a name. In `a.b`, `a` stands for the class `_a`.
    pub fn model(&mut self, frame: &Rc<Frame>, path: &str) -> Flow<Option<Object>> {
        let (mut body, mut parts) = (self.units[frame.unit].body, path.split('.'));
        let name = parts.next_back().unwrap_or_default();
        for part in parts {
            let mut classes = body.iter().filter_map(Stmt::as_class_def_stmt);
            body = classes.find(|class| class.name.strip_prefix('_') == Some(part)).map_or(&[], |class| &class.body);
        }
        let Some(statement) = body.iter().find(|statement| defines(statement, name)) else { return Ok(None) };
        let found = self.within(Context::of(frame.clone()), |this| match statement {
            Stmt::FunctionDef(def) => this.decorated(def),
            Stmt::Assign(assign) => this.evaluate(&assign.value),
            _ => Ok(Object::library(name)),
        });
        found.map(Some)
    }

    pub fn call_library(&mut self, name: &str, arguments: Vec<Object>) -> Flow<Object> {
        self.call_named(name, arguments.into())
    }

    pub fn call_named(&mut self, full: &str, mut arguments: Arguments) -> Flow<Object> {
        if full.starts_with("numpy.") && arguments.named.iter().any(|(name, _)| &**name == "out") {
            let target = arguments.named.extract_if(.., |(name, _)| ["out", "where"].contains(&&**name)).collect();
            let positional = vec![self.call_named(full, arguments)?];
            return self
                .modelled("numpy._store")?
                .map_or(Ok(Object::None), |store| self.call(&store, Arguments { positional, named: target }));
        }
        let name = match self.modelled(full)? {
            Some(Object::Library(name)) => name,
            Some(model) => return self.call(&model, arguments),
            None => return self.call_unmodelled(full, &arguments),
        };
        if !arguments.named.is_empty() {
            return self.unsupported(&format!("`{full}` with a keyword argument"));
        }
        let (given, plain) = (&arguments.positional[..], name.trim_start_matches("_reader."));
        match plain.rsplit_once('.') {
            Some((module, last)) if let Some(function) = function(module, last) => {
                if module != "math" {
                    if let Some(at) = given.iter().position(
                        |x| matches!(x, Object::Either(ways) if ways.iter().all(|way| way.1.storage().is_none())),
                    ) {
                        return self.each_way(&given[at], &mut |this, way| {
                            this.call_library(
                                full,
                                [&given[..at], std::slice::from_ref(way), &given[at + 1..]].concat(),
                            )
                        });
                    }
                    return self.elementwise(given, &mut |this, numbers| match numbers.iter().all(Number::is_bool) {
                        true => {
                            this.refuse("NumPy computes this of a boolean in half precision", "convert it with `float`")
                        }
                        false => this.function(function, plain, numbers),
                    });
                }
                let numbers =
                    given.iter().map(|x| Ok(self.scalar(x)?.with(Flavour::Python))).collect::<Flow<Vec<_>>>()?;
                self.mathematics(function, plain, &numbers).map(Object::from)
            }
            _ if let Some(name) = plain.strip_prefix("builtins.") => self.built_in(name, given),
            _ => self.routine(plain, given),
        }
    }

    pub fn function(&mut self, function: Function, name: &str, numbers: &[Number]) -> Flow<Number> {
        let flavour = numbers.iter().map(|number| number.flavour).max().unwrap_or(Flavour::Python);
        match (function, numbers) {
            (Function::Unary(op), [x]) => return Ok(self.apply(op, x)),
            (Function::Binary(op), [a, b]) => return Ok(self.combine(op, a, b)),
            _ => {}
        }
        let (sites, values) = (
            self.builder.program().sites.len(),
            numbers.iter().map(|x| self.numeric(x).into()).collect::<Vec<Value>>(),
        );
        let Ok(result) = self.builder.call(function, name, &values) else {
            return self.unsupported(&format!("`{name}` with {} arguments", numbers.len()));
        };
        let (result, branches) = (result.leaves()[0], self.builder.program().sites[sites..].to_vec());
        if self.live.is_some() && self.is_unknown(result) && (!branches.is_empty() || function == Function::Erfc) {
            let operands: Vec<Object> = numbers.iter().cloned().map(Object::from).collect();
            self.builder.program_mut().sites.truncate(sites);
            let unknown = self.unknown_of(&operands);
            return self.scalar(&unknown);
        }
        Ok(self.number(result, Kind::Float, flavour))
    }

    /// `math` raises where NumPy gives NaN or an infinity, and rounds to an `int`.
    fn mathematics(&mut self, function: Function, name: &str, numbers: &[Number]) -> Flow<Number> {
        let rounds = matches!(function, Function::Unary(Unary::Floor) | Function::Ceil | Function::Trunc);
        if let (true, [x]) = (rounds, numbers) {
            let whole = if x.is_float() { self.function(function, name, numbers)? } else { x.clone() };
            return self.as_int(&whole);
        }
        let result = self.function(function, name, numbers)?;
        if numbers.iter().all(|x| x.constant().is_none_or(f64::is_finite)) {
            self.may_throw(Flavour::Python, &result, "ValueError", |this| {
                let id = this.numeric(&result);
                Ok(match (function, this.builder.program().graph.folded(id)) {
                    (Function::Unary(_) | Function::Binary(_), node @ (Node::Unary(..) | Node::Binary(..))) => {
                        this.is_outside(node)
                    }
                    _ => this.is_nan(id),
                })
            })?;
            let grows = [Unary::Exp, Unary::Sinh, Unary::Cosh].map(Function::Unary).contains(&function)
                || [Function::Binary(Binary::Pow), Function::Exp2, Function::Expm1, Function::Gamma]
                    .contains(&function);
            let class = if grows { "OverflowError" } else { "ValueError" };
            self.may_throw(Flavour::Python, &result, class, |this| this.is_infinite(&result))?;
        }
        Ok(result)
    }

    fn built_in(&mut self, name: &str, given: &[Object]) -> Flow<Object> {
        Ok(match (name, given) {
            ("len", [sequence]) => self.length(sequence)?,
            ("bool", [object]) => self.truth(object).map(|holds| self.boolean(holds))?.into(),
            ("float", [Object::Text(text)]) if let Ok(value) = text.trim().parse() => Number::float(value).into(),
            ("float", [x]) if !matches!(x, Object::Text(_)) => self.scalar(x).map(|x| self.as_float(&x))?.into(),
            ("int", [x]) if !matches!(x, Object::Text(_)) => self.call_library("math.trunc", vec![x.clone()])?,
            ("str", [object]) if self.live.is_none() || !self.is_constant(object) => self.text_of(object),
            ("tuple", []) => Object::tuple(Vec::new()),
            ("tuple", [sequence]) => self.collect(sequence)?,
            ("list", []) => self.list(Vec::new())?,
            ("list", [sequence]) => self.collect(sequence).map(|items| Object::List(self.lasting(items)))?,
            ("iter", [iterator @ Object::Iterator(_)]) => iterator.clone(),
            ("iter", [sequence]) => Object::Iterator(self.lasting(sequence.clone())),
            ("slice", [stop]) => Object::Slice(Rc::new([Object::None, stop.clone(), Object::None])),
            ("slice", [start, stop, step @ ..]) => {
                Object::Slice(Rc::new([start, stop, step.first().unwrap_or(&Object::None)].map(Clone::clone)))
            }
            ("range", [stop]) => self.range(&0usize.into(), stop, &1usize.into())?,
            ("range", [start, stop]) => self.range(start, stop, &1usize.into())?,
            ("range", [start, stop, step]) => self.range(start, stop, step)?,
            ("getattr", [owner, Object::Text(name)]) => self.attribute(owner, name)?,
            ("setattr", [owner, Object::Text(name), value]) => {
                self.set_attribute(owner, name, value.clone()).map(|()| Object::None)?
            }
            ("object.__setattr__", [owner, Object::Text(name), value]) => {
                self.keep_attribute(owner, name, value.clone()).map(|()| Object::None)?
            }
            _ if !built_in(name).is_empty() => {
                Object::Unread(self.refusal("an exception as a value cannot be read", ""))
            }
            ("super", []) => self.parent()?,
            ("super", [_, _]) => self.ask("call", &[&[Object::library("builtins.super")], given].concat())?,
            ("isinstance", [_, _]) if self.live.is_some() => {
                self.ask_of_types(&Object::library("builtins.isinstance"), given.to_vec().into())?
            }
            ("isinstance", [object, classes]) => self.each_way(object, &mut |this, object| match object {
                Object::Number(_) => {
                    this.by_types(object, &mut |this, like| this.is_instance(&like, classes).map(Object::from))
                }
                _ => this.is_instance(object, classes).map(Object::from),
            })?,
            _ => return self.unsupported(&format!("`{name}` with these arguments")),
        })
    }

    /// For Python's own types, with no interpreter to ask.
    fn is_instance(&self, object: &Object, classes: &Object) -> Flow<bool> {
        let is_plain = !matches!(object, Object::Library(_))
            && !matches!(object, Object::Number(x) if x.flavour != Flavour::Python && !x.is_float());
        match classes {
            Object::Tuple(any) => {
                any.items.iter().try_fold(false, |is, class| Ok(is || self.is_instance(object, class)?))
            }
            Object::Library(name)
                if is_plain && let Some(("builtins", class) | ("numpy", class @ "ndarray")) = name.split_once('.') =>
            {
                Ok(class == object.kind() || (class, object.kind()) == ("int", "bool"))
            }
            _ => self.unsupported("this test of a type"),
        }
    }

    fn range(&mut self, start: &Object, stop: &Object, step: &Object) -> Flow<Object> {
        let mut bound = |bound: &Object| match self.scalar(bound)? {
            whole if !whole.is_float() => self.as_int(&whole),
            _ => self.integer(bound, "a `range`").map(Number::int),
        };
        match (bound(start)?, bound(stop)?, self.integer(step, "a `range`'s step")?) {
            (_, _, 0) => self.throw_error("ValueError", "the step of a `range` cannot be 0"),
            (start, stop, step) => Ok(Object::Range(Rc::new([start, stop, Number::int(step)]))),
        }
    }

    /// The functions of `_reader`.
    fn routine(&mut self, name: &str, given: &[Object]) -> Flow<Object> {
        Ok(match (name, given) {
            ("unsupported", [what]) => return self.unsupported(what.text()),
            ("quietly", [function, rest @ ..]) => self.quietly(|this| this.call(function, rest.to_vec().into()))?,
            ("each_way", [function, object, rest @ ..]) => self.each_way(object, &mut |this, way| {
                this.call(function, Arguments::from(rest.to_vec()).after(way.clone()))
            })?,
            ("kind", [unread @ Object::Unread(_)]) => unread.kind().into(),
            ("kind", [object]) => self.each_way(object, &mut |_, object| Ok(object.kind().into()))?,
            ("name", [object]) => self.library_name(object)?.map_or(object.clone(), Object::Text),
            ("is_constant", [object]) => self.is_constant(object).into(),
            ("plain", [x]) => self.scalar(x)?.with(Flavour::Python).into(),
            ("isnan", [x]) => {
                let id = self.scalar(x).map(|x| self.plain_node(&x))?;
                self.refuse_unknown(id)?;
                // Where NaN is not expected, a row that has it gets no value.
                let is_nan = if self.live.is_none() || self.may_be_nan(id) {
                    self.is_nan(id)
                } else {
                    self.builder.truth(false)
                };
                let differs = self.builder.compare(crate::builder::Relation::NotEqual, id, id);
                let is_nan = self.builder.logic(turaco_core::graph::Logic::Or, is_nan, differs);
                self.boolean(is_nan).into()
            }
            ("is_met_nan", [x]) => {
                let id = self.scalar(x).map(|x| self.plain_node(&x))?;
                let is_nan = if self.may_be_nan(id) { self.is_nan(id) } else { self.builder.truth(false) };
                self.boolean(is_nan).into()
            }
            ("is_numpy", [x]) => (self.scalar(x)?.flavour == Flavour::Numpy).into(),
            ("element_kind", [object]) => match self.grid(object)?.items.first() {
                Some(first) if first.kind() == Kind::IntOrFloat => "int or float".into(),
                first => first.map_or("float", Number::kind_name).into(),
            },
            ("spoil", [Object::Iterator(storage)]) => self.spoil_iterator(*storage).map(|()| Object::None)?,
            ("unmasked", [object, fill]) => {
                let (mut grid, fill) = (self.grid(object)?, fill.clone());
                for (item, &counts) in grid.items.iter_mut().zip(grid.mask.take().iter().flat_map(|mask| mask.iter())) {
                    let fill = self.scalar(&fill).and_then(|fill| self.cast(&fill, item.kind()))?;
                    *item = self.either_number(counts, item, &fill)?;
                }
                self.array(grid)?
            }
            ("view", [copy, Object::Array(source)]) => self.grid(copy).and_then(|grid| self.frozen(grid, source))?,
            ("view", [copy @ Object::List(view), Object::Dict(source)]) => {
                self.views.entry(*source).or_default().push(*view);
                copy.clone()
            }
            ("cached", [object]) => {
                let storages = self.storages(object);
                self.cached.extend(storages);
                object.clone()
            }
            ("need_sorted", [table]) => {
                for pair in self.grid(table)?.items.windows(2) {
                    let falls = self.relate(crate::builder::Relation::Less, &pair[1], &pair[0])?;
                    match self.builder.decided(falls) {
                        Some(true) => return self.refuse("this table is not sorted", "put it in rising order"),
                        Some(false) => {}
                        None => self.lose_where(falls),
                    }
                }
                Object::None
            }
            ("isinf", [x]) => {
                self.scalar(x).and_then(|x| self.is_infinite(&x)).map(|holds| self.boolean(holds))?.into()
            }
            ("new_dict", []) => Object::Dict(self.lasting(Object::tuple(Vec::new()))),
            ("content", [container]) if let Some(storage) = container.storage() => self.content(storage),
            ("refill", [container, items]) if let Some(storage) = container.storage() => {
                let items = self.collect(items)?;
                self.write(storage, items).map(|()| Object::None)?
            }
            ("array", [object, kind]) => {
                let mut grid = self.grid(object)?;
                let kinds = [
                    ("bool", Kind::Bool),
                    ("int", Kind::WHOLE),
                    ("float", Kind::Float),
                    ("int or float", Kind::IntOrFloat),
                ];
                if let Some(&(_, kind)) = kinds.iter().find(|own| own.0 == kind.text()) {
                    grid.items = grid.items.iter().map(|item| self.cast(item, kind)).collect::<Flow<_>>()?;
                }
                self.array(grid)?
            }
            ("shape", [object]) => {
                let grid = self.grid(object)?;
                if grid.mask.is_some() {
                    return self.masked();
                } else {
                    Object::tuple(grid.shape.into_iter().map(Object::from).collect())
                }
            }
            ("reshaped", [Object::Array(array), shape]) => {
                let lengths = shape
                    .items()
                    .iter()
                    .map(|length| Ok(self.integer(length, "a length")? as usize))
                    .collect::<Flow<Vec<_>>>()?;
                if lengths.iter().try_fold(1usize, |all, &length| all.checked_mul(length)) != Some(array.offsets.len())
                {
                    return self.throw_error("ValueError", "this array does not have the size of that shape");
                }
                if array.mask.is_some() {
                    return self.masked();
                }
                let view = Object::Array(Rc::new(array.view(array.offsets.clone(), lengths)));
                // NumPy may copy what does not lie in one piece.
                if array.offsets.windows(2).all(|pair| pair[1] == pair[0] + 1) {
                    view
                } else {
                    self.grid(&view).and_then(|grid| self.frozen(grid, array))?
                }
            }
            ("reshaped", [object, shape]) => {
                let copy = self.grid(object).and_then(|grid| self.array(grid))?;
                self.routine(name, &[copy, shape.clone()])?
            }
            ("elementwise", [function, operands @ ..]) => self.elementwise(operands, &mut |this, numbers| {
                let result =
                    this.call(function, numbers.iter().cloned().map(Object::from).collect::<Vec<_>>().into())?;
                this.scalar(&result)
            })?,
            _ => return self.unsupported(&format!("`{name}` with these arguments")),
        })
    }
}
