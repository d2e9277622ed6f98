//! Parts of values, and of the variables that can be assigned to.

use naga::Scalar;
use turaco_core::Result;
use turaco_core::graph::NodeId;

use super::lowering::{Lowering, Symbol};
use super::syntax::{Expression, Form};
use super::types::{Shape, Ty, Typed};
use crate::builder::{Value, Variable, Walker};
use crate::names;
use crate::shader::control::{choose, pick, replace};
use crate::shader::numbers::is_integer;

/// A part of a variable. Its indices are computed once, however often it is then read and written.
pub(super) struct Place {
    variable: Variable,
    indices: Vec<NodeId>,
    /// Several components of the vector at those indices.
    swizzle: Option<Vec<NodeId>>,
    pub ty: Ty,
}

/// An argument's value, and its place if a function may write to it.
pub(super) type Argument = (Typed, Option<Place>);

impl<'a> Lowering<'a> {
    pub fn variable(&mut self, name: &str) -> Result<Place> {
        match self.lookup(name)? {
            Some(Symbol::Variable(variable, ty)) => Ok(Place { variable, indices: Vec::new(), swizzle: None, ty }),
            _ => Err(self.unknown(name)),
        }
    }

    pub fn place(&mut self, target: &Expression<'a>) -> Result<Place> {
        self.descend(target.span, |this| {
            let mut place = match &target.form {
                Form::Name(name) => return this.variable(name),
                Form::Member(whole, _) | Form::Index(whole, _) => this.place(whole)?,
                _ => return Err(this.builder.error("this cannot be assigned to", "assign to a variable")),
            };
            let (mut positions, ty) = this.selection(&place.ty, target)?;
            if let Some(earlier) = place.swizzle.take() {
                let earlier = this.builder.vector_of(earlier)?;
                for position in &mut positions {
                    *position = pick(&mut this.builder, &earlier, *position)?.leaves()[0];
                }
            }
            let is_scalar = matches!(place.ty, Ty::Basic(_, Shape::Scalar));
            match positions[..] {
                [position] => place.indices.extend((!is_scalar).then_some(position)),
                _ if is_scalar => return Err(this.builder.error("this cannot be assigned to", "name the number once")),
                _ => place.swizzle = Some(positions),
            }
            Ok(Place { ty, ..place })
        })
    }

    /// The part of `whole` that a member or an index names.
    pub fn part(&mut self, whole: &Typed, access: &Expression<'a>) -> Result<Typed> {
        let (positions, ty) = self.selection(&whole.ty, access)?;
        Ok(Typed { value: self.gather(&whole.value, &positions)?, ty })
    }

    fn gather(&mut self, whole: &Value, positions: &[NodeId]) -> Result<Value> {
        let mut parts: Vec<_> =
            positions.iter().map(|&at| pick(&mut self.builder, whole, at)).collect::<Result<_>>()?;
        if parts.len() == 1 { Ok(parts.remove(0)) } else { self.builder.vector(parts) }
    }

    pub fn index(&mut self, index: &Expression<'a>) -> Result<(NodeId, Scalar)> {
        match self.evaluate(index)? {
            Typed { value: Value::Scalar(id), ty: Ty::Basic(scalar, _) } if is_integer(scalar) => Ok((id, scalar)),
            Typed { ty, .. } => Err(self.mismatch(index.span, &ty, "an integer")),
        }
    }

    /// The positions that a member or an index selects, and the type of the result.
    fn selection(&mut self, ty: &Ty, access: &Expression<'a>) -> Result<(Vec<NodeId>, Ty)> {
        let found = match (&access.form, ty) {
            (Form::Index(_, index), _) => {
                let (item, _) =
                    ty.items().ok_or_else(|| self.mismatch(access.span, ty, "an array, a vector or a matrix"))?;
                let (index, _) = self.index(index)?;
                self.builder.at(access.span);
                return Ok((vec![index], item));
            }
            (Form::Member(_, name), Ty::Struct(definition)) => {
                let members = &definition.members;
                members.iter().position(|(own, _)| own == name).map(|at| (vec![at], members[at].1.clone()))
            }
            (Form::Member(_, name), &Ty::Basic(scalar, Shape::Scalar | Shape::Vector(_))) if name.len() <= 4 => {
                let (length, shape) =
                    (ty.extent().0, if name.len() == 1 { Shape::Scalar } else { Shape::Vector(name.len()) });
                let spelled =
                    |letters: &&str| name.chars().map(|it| letters[..length].find(it)).collect::<Option<Vec<_>>>();
                ["xyzw", "rgba", "stpq"].iter().find_map(spelled).map(|positions| (positions, Ty::Basic(scalar, shape)))
            }
            _ => None,
        };
        self.builder.at(access.span);
        let Some((positions, part)) = found else {
            let name = if let Form::Member(_, name) = access.form { name } else { "" };
            let members = if let Ty::Struct(definition) = ty { &definition.members[..] } else { &[] };
            let advice = names::suggest(name, members.iter().map(|(own, _)| own.as_str()), "");
            let hidden = self.file.hidden.explain(self.file.source, name).filter(|_| !members.is_empty());
            return Err(
                hidden.unwrap_or_else(|| self.builder.error(&format!("a `{ty}` has no member `{name}`"), &advice))
            );
        };
        Ok((positions.into_iter().map(|position| self.builder.number(position as f64)).collect(), part))
    }

    fn whole(&self, place: &Place) -> Result<Value> {
        let unset = || self.builder.error("this has no value yet", "use a constant, or declare it earlier");
        self.builder.get(place.variable, "")?.ok_or_else(unset)
    }

    pub fn load(&mut self, place: &Place) -> Result<Typed> {
        let whole = self.whole(place)?;
        let mut value = place.indices.iter().try_fold(whole, |outer, &index| pick(&mut self.builder, &outer, index))?;
        if let Some(positions) = &place.swizzle {
            value = self.gather(&value, positions)?;
        }
        Ok(Typed { value, ty: place.ty.clone() })
    }

    /// The value must be of the place's type.
    pub fn store(&mut self, place: &Place, value: Value) -> Result<()> {
        let (old, builder) = (self.whole(place)?, &mut self.builder);
        let mut new = match &place.swizzle {
            None => replace(builder, &old, &place.indices, value)?,
            Some(positions) => {
                positions.iter().zip(value.items()).try_fold(old.clone(), |whole, (&position, item)| {
                    replace(builder, &whole, &[&place.indices[..], &[position]].concat(), item.clone())
                })?
            }
        };
        for guard in self.guards.iter_mut().rev().filter(|guard| place.variable < guard.first_own) {
            (new, guard.has_effect) = (choose(builder, guard.is_run, &new, &old)?, true);
        }
        builder.set(place.variable, new);
        Ok(())
    }
}
