//! Operators, comparisons and truth, on objects of any kind.

use ruff_python_ast::{CmpOp, Operator, UnaryOp};

use super::Reader;
use super::number::{Flavour, Kind, Number};
use super::object::Object;
use super::refusal::Flow;
use crate::builder::Relation;
use turaco_core::graph::{Logic, NodeId};

/// Whether NumPy's rules apply.
fn is_array(object: &Object) -> bool {
    match object {
        Object::Either(ways) => ways.iter().any(|way| is_array(&way.1)),
        _ => matches!(object, Object::Array(_)),
    }
}

fn is_elementwise(a: &Object, b: &Object) -> bool {
    let pairs = |a: &Object, b: &Object| matches!((a, b), (Object::Number(x), Object::List(_) | Object::Tuple(_)) if x.flavour == Flavour::Numpy && x.is_float());
    let is_other =
        |object: &Object| matches!(object, Object::None | Object::Text(_) | Object::Foreign(_) | Object::Unknown(_));
    (is_array(a) || is_array(b) || pairs(a, b) || pairs(b, a)) && !is_other(a) && !is_other(b)
}

impl Reader<'_> {
    /// The one number that an object is. An unknown object becomes a call of `unknown`.
    pub fn scalar(&mut self, object: &Object) -> Flow<Number> {
        let is_mixed = matches!(object, Object::Either(ways) if ways.iter().any(|way| matches!(&way.1, Object::Number(x) if !x.is_bool())));
        let number = self.each_way(object, &mut |this, object| match object {
            Object::Number(x) if is_mixed && x.is_bool() => {
                Ok(this.quietly(|this| this.as_int(x))?.with(x.flavour).into())
            }
            Object::Number(_) => Ok(object.clone()),
            Object::Unknown(leaves) => {
                let count = this.unknowns.len();
                let name = this.unknowns.iter().position(|known| known.is(object)).unwrap_or(count);
                this.unknowns.extend((name == count).then(|| object.clone()));
                let leaves = leaves.iter().map(|&id| {
                    let kind = if this.builder.is_truth(id) { Kind::Bool } else { Kind::Float };
                    this.plain_node(&this.number(id, kind, Flavour::Python)).into()
                });
                let leaves: Vec<_> = leaves.collect();
                let call = this.builder.unknown_named(name as f64, &leaves)?.leaves()[0];
                Ok(this.number(call, Kind::Float, Flavour::Python).into())
            }
            Object::Array(array) if array.offsets.len() == 1 && array.mask.is_none() => {
                Ok(this.grid(object)?.items.remove(0).into())
            }
            Object::Foreign(_) if this.is_constant(object) => {
                this.ask("call", &[Object::library("builtins.float"), object.clone()])
            }
            Object::Library(name) => this.unsupported(&format!("`{name}`")),
            // Python may have an operation for it, so no handler must take this for its own `TypeError`.
            Object::Dict(_) | Object::Text(_) if this.context.handler.is_some() => {
                this.unsupported(&format!("this use of `{}`", object.kind()))
            }
            _ => this.throw_error("TypeError", &format!("expected a number, but this is of type `{}`", object.kind())),
        })?;
        if let Object::Number(number) = number { Ok(number) } else { self.unsupported("this as a number") }
    }

    fn on_pairs(
        &mut self,
        a: &Object,
        b: &Object,
        read: &mut dyn FnMut(&mut Self, &Object, &Object) -> Flow<Object>,
    ) -> Flow<Object> {
        self.each_way(a, &mut |this, a| this.each_way(b, &mut |this, b| read(this, a, b)))
    }

    pub fn operate_on(&mut self, op: UnaryOp, operand: &Object) -> Flow<Object> {
        let name = match op {
            UnaryOp::USub => "__neg__",
            UnaryOp::UAdd => "__pos__",
            _ => "__invert__",
        };
        if is_array(operand) {
            return self.elementwise(std::slice::from_ref(operand), &mut |this, x| this.sign_operation(op, &x[0]));
        }
        self.each_way(operand, &mut |this, operand| match operand {
            Object::Foreign(_) => this.call_method(operand, name, Vec::new()),
            _ => this.scalar(operand).and_then(|x| this.sign_operation(op, &x)).map(Object::from),
        })
    }

    pub fn operate(&mut self, op: Operator, a: &Object, b: &Object) -> Flow<Object> {
        match (a, b) {
            (Object::Number(a), Object::Number(b)) => return self.arithmetic(op, a, b).map(Object::from),
            _ if !is_elementwise(a, b) => {}
            _ if op == Operator::MatMult => return self.call_library("numpy.dot", vec![a.clone(), b.clone()]),
            _ => return self.elementwise(&[a.clone(), b.clone()], &mut |this, x| this.arithmetic(op, &x[0], &x[1])),
        }
        self.on_pairs(a, b, &mut |this, a, b| match (a, op, b) {
            (Object::Text(a), Operator::Add, Object::Text(b)) => {
                this.check_length(a.len() + b.len()).map(|()| format!("{a}{b}").as_str().into())
            }
            (Object::Text(_), ..) if this.live.is_none() || !this.is_constant(b) => Ok(this.text_of(&Object::Unbound)),
            (Object::Tuple(_), Operator::Add, Object::Tuple(_)) | (Object::List(_), Operator::Add, Object::List(_)) => {
                let (first, second) = (this.collect(a)?, this.collect(b)?);
                this.on_pairs(&first, &second, &mut |this, first, second| {
                    this.like(a, [first.items(), second.items()].concat())
                })
            }
            (items @ (Object::Tuple(_) | Object::List(_)), Operator::Mult, count @ Object::Number(_))
            | (count @ Object::Number(_), Operator::Mult, items @ (Object::Tuple(_) | Object::List(_))) => {
                let (count, once) = (this.integer(count, "a count")?.max(0) as usize, this.items(items)?);
                let length = count.saturating_mul(once.len());
                this.check_length(length)?;
                this.like(items, once.into_iter().cycle().take(length).collect())
            }
            (Object::Foreign(_) | Object::Text(_), ..) | (.., Object::Foreign(_)) => {
                this.special_method(a, [op.dunder(), op.reflected_dunder()], b)
            }
            (Object::Unknown(_), _, Object::Array(_)) | (Object::Array(_), _, Object::Unknown(_)) => {
                Ok(this.unknown_of(&[a.clone(), b.clone()]))
            }
            _ => {
                let (a, b) = (this.scalar(a)?, this.scalar(b)?);
                this.arithmetic(op, &a, &b).map(Object::from)
            }
        })
    }

    /// A list or an array changes in place.
    pub fn operate_in_place(&mut self, op: Operator, old: &Object, operand: &Object) -> Flow<Object> {
        self.each_way(old, &mut |this, old| match old {
            Object::List(_) if op == Operator::Add => {
                this.call_method(old, "extend", vec![operand.clone()]).map(|_| old.clone())
            }
            Object::List(storage) => {
                let new = this.operate(op, old, operand).and_then(|new| this.collect(&new))?;
                this.write(*storage, new).map(|()| old.clone())
            }
            Object::Array(array) if array.mask.is_none() => {
                let new = this.operate(op, old, operand)?;
                let [was_float, is_float] =
                    [this.grid(old)?, this.grid(&new)?].map(|grid| grid.items.iter().any(Number::is_float));
                if is_float && !was_float {
                    return this
                        .refuse("NumPy does not store floats in an array of integers", "make an array of floats");
                }
                this.set_item(old, &Object::library("builtins.Ellipsis"), &new).map(|()| old.clone())
            }
            _ => this.operate(op, old, operand),
        })
    }

    /// An operator on an object of the interpreter. `names` are its method and the reflected one.
    fn special_method(&mut self, a: &Object, names: [&str; 2], b: &Object) -> Flow<Object> {
        if self.is_constant(a) && self.is_constant(b) {
            return self.ask("operate", &[names[0].into(), a.clone(), b.clone()]);
        }
        let (owner, name, other) = if matches!(a, Object::Foreign(_)) { (a, names[0], b) } else { (b, names[1], a) };
        self.call_method(owner, name, vec![other.clone()])
    }

    pub fn compare(&mut self, op: CmpOp, a: &Object, b: &Object) -> Flow<Object> {
        let (relation, names) = match op {
            CmpOp::Lt => (Relation::Less, ["__lt__", "__gt__"]),
            CmpOp::LtE => (Relation::LessEqual, ["__le__", "__ge__"]),
            CmpOp::Gt => (Relation::Greater, ["__gt__", "__lt__"]),
            CmpOp::GtE => (Relation::GreaterEqual, ["__ge__", "__le__"]),
            CmpOp::Eq => (Relation::Equal, ["__eq__"; 2]),
            CmpOp::NotEq => (Relation::NotEqual, ["__ne__"; 2]),
            CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn => {
                let holds =
                    if matches!(op, CmpOp::Is | CmpOp::IsNot) { self.is_same(a, b)? } else { self.contains(b, a)? };
                let holds = if matches!(op, CmpOp::Is | CmpOp::In) { holds } else { self.builder.not(holds) };
                return Ok(self.boolean(holds).into());
            }
        };
        let relate = |this: &mut Self, a: &Number, b: &Number| {
            this.relate(relation, a, b).map(|holds| this.boolean(holds).with(a.flavour.max(b.flavour)))
        };
        if is_elementwise(a, b) {
            return self.elementwise(&[a.clone(), b.clone()], &mut |this, x| relate(this, &x[0], &x[1]));
        }
        let is_order = !matches!(op, CmpOp::Eq | CmpOp::NotEq);
        self.on_pairs(a, b, &mut |this, a, b| {
            let equal = match (a, b) {
                (Object::Number(_) | Object::Unknown(_), Object::Number(_) | Object::Unknown(_)) => {
                    let (a, b) = (this.scalar(a)?, this.scalar(b)?);
                    return relate(this, &a, &b).map(Object::from);
                }
                (Object::Foreign(_), _) | (_, Object::Foreign(_)) => return this.special_method(a, names, b),
                (Object::Unknown(_) | Object::Library(_), _) | (_, Object::Unknown(_) | Object::Library(_))
                    if !a.is(b) =>
                {
                    return this.unsupported("this comparison");
                }
                (Object::Tuple(_), Object::Tuple(_)) | (Object::List(_), Object::List(_)) => {
                    let (a, b) = (this.items(a)?, this.items(b)?);
                    return this.compare_items(op, &a, &b);
                }
                (Object::Text(a), Object::Text(b)) => {
                    return this.compare(op, &(a.cmp(b) as usize).wrapping_add(1).into(), &1usize.into());
                }
                _ if is_order => {
                    return this.throw_error("TypeError", &format!("`{}` and `{}` have no order", a.kind(), b.kind()));
                }
                (Object::Dict(_), Object::Dict(_)) | (Object::Range(_), Object::Range(_)) => {
                    return this.unsupported("this comparison");
                }
                _ => a.is(b),
            };
            Ok((equal == (op == CmpOp::Eq)).into())
        })
    }

    /// The first items that differ decide.
    fn compare_items(&mut self, op: CmpOp, a: &[Object], b: &[Object]) -> Flow<Object> {
        let by_length = self.compare(op, &a.len().into(), &b.len().into())?;
        a.iter().zip(b).try_rfold(by_length, |later, (a, b)| {
            let (equal, own) = (self.equals(a, b)?, self.compare(op, a, b)?);
            Ok(self.merge(equal, &later, &own))
        })
    }

    pub fn equals(&mut self, a: &Object, b: &Object) -> Flow<NodeId> {
        let equal = self.deeper_here(|this| this.compare(CmpOp::Eq, a, b))?;
        self.truth(&equal)
    }

    pub fn is_same(&mut self, a: &Object, b: &Object) -> Flow<NodeId> {
        let same = self.on_pairs(a, b, &mut |this, a, b| match (a, b) {
            (Object::Number(x), Object::Number(y)) if x.is_bool() && y.is_bool() && x.flavour == y.flavour => {
                this.compare(CmpOp::Eq, a, b)
            }
            (Object::Unknown(_), _) | (_, Object::Unknown(_)) => {
                this.refuse("this tests a value that could not be read", "")
            }
            (Object::Library(name), _) | (_, Object::Library(name)) if !name.starts_with("builtins.") => {
                this.unsupported(&format!("`{name}`"))
            }
            (Object::Library(name), other @ Object::Foreign(_))
            | (other @ Object::Foreign(_), Object::Library(name)) => {
                Ok((this.library_name(other)?.as_ref() == Some(name)).into())
            }
            _ => Ok(a.is(b).into()),
        })?;
        self.truth(&same)
    }

    fn contains(&mut self, container: &Object, item: &Object) -> Flow<NodeId> {
        let start = self.builder.here();
        let found = self.on_pairs(container, item, &mut |this, container, item| match (container, item) {
            (Object::Text(whole), Object::Text(part)) => Ok(whole.contains(&**part).into()),
            (Object::Foreign(_), _) if this.is_constant(item) => {
                this.special_method(container, ["__contains__"; 2], item)
            }
            (Object::Iterator(_), _) => this.unsupported("a search in an iterator"),
            _ => {
                let mut any = this.builder.truth(false);
                this.iterate(container, &mut |this, other| {
                    let (here, equal) = (this.builder.here(), this.equals(item, &other)?);
                    let is_found = if here == start { equal } else { this.builder.logic(Logic::And, here, equal) };
                    any = this.builder.logic(Logic::Or, any, is_found);
                    Ok(())
                })?;
                Ok(this.boolean(any).into())
            }
        })?;
        self.truth(&found)
    }

    pub fn truth(&mut self, object: &Object) -> Flow<NodeId> {
        let number = match object {
            Object::Number(number) => return self.is_true(number),
            _ => self.each_way(object, &mut |this, object| match object {
                Object::None => Ok(false.into()),
                Object::Function(_) | Object::Method(_) | Object::Iterator(_) | Object::Module(_) => Ok(true.into()),
                Object::Text(_) | Object::Tuple(_) | Object::List(_) | Object::Dict(_) | Object::Range(_) => {
                    this.length(object).and_then(|length| this.compare(CmpOp::Gt, &length, &0usize.into()))
                }
                Object::Foreign(_) => this.ask("call", &[Object::library("builtins.bool"), object.clone()]),
                _ => {
                    this.scalar(object).and_then(|number| this.is_true(&number)).map(|holds| this.boolean(holds).into())
                }
            })?,
        };
        self.truth(&number)
    }

    /// A whole number that must be the same for every row. If the probes agree on one, it is that, and any other row has no
    /// value. `role` names it in messages.
    pub fn integer(&mut self, object: &Object, role: &str) -> Flow<i64> {
        let number = self.scalar(object)?;
        let value = match number.node() {
            None => number.constant(),
            Some(id) => {
                let seen: Vec<f64> = self.probed(id).collect();
                seen.first().copied().filter(|first| seen.iter().all(|other| other == first))
            }
        };
        let Some(value) = value else {
            return self
                .refuse(format!("{role} must be a constant, but this depends on the inputs"), "use a fixed number");
        };
        if value.fract() != 0.0 {
            return self.throw_error("TypeError", &format!("{role} must be a whole number, but this is {value}"));
        }
        if number.node().is_some() {
            let differs = self.quietly(|this| this.relate(Relation::NotEqual, &number, &Number::float(value)))?;
            self.lose_where(differs);
            self.is_partial = true;
        }
        Ok(value as i64)
    }
}
