//! NumPy's arrays: views, indexing and broadcasting. Its functions are in `library/numpy.py`.

use std::rc::Rc;

use super::Reader;
use super::number::{Flavour, Kind, Number};
use super::object::{Array, Object};
use super::refusal::Flow;
use crate::builder::Function;
use turaco_core::graph::NodeId;

/// The numbers that an array holds at one moment, in rows.
#[derive(Clone)]
pub(super) struct Grid {
    pub shape: Vec<usize>,
    pub items: Vec<Number>,
    pub mask: Option<Rc<[NodeId]>>,
}

/// For each element of `target`, its position in an array of `shape` that is broadcast to that.
fn spread(shape: &[usize], target: &[usize]) -> Vec<usize> {
    let padded = std::iter::repeat_n(1, target.len() - shape.len()).chain(shape.iter().copied());
    padded.zip(target).fold(vec![0], |outer, (own, &length)| {
        outer.iter().flat_map(|start| (0..length).map(move |at| start * own + at.min(own.saturating_sub(1)))).collect()
    })
}

/// The shape that both are broadcast to.
fn common(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let length = |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let lengths = (0..a.len().max(b.len())).rev().map(|back| match (length(a, back), length(b, back)) {
        (1, other) | (other, 1) => Some(other),
        (a, b) => (a == b).then_some(a),
    });
    lengths.collect()
}

impl Array {
    /// The elements at these positions along an axis, which the new axes `lengths` replace.
    fn taking(&self, axis: usize, positions: &[usize], lengths: &[usize]) -> Self {
        let inner: usize = self.shape[axis + 1..].iter().product();
        let blocks = self.offsets.chunks((self.shape[axis] * inner).max(1));
        let offsets = blocks.flat_map(|block| positions.iter().flat_map(move |at| &block[at * inner..][..inner]));
        self.view(offsets.copied().collect(), [&self.shape[..axis], lengths, &self.shape[axis + 1..]].concat())
    }

    pub fn view(&self, offsets: Vec<usize>, shape: Vec<usize>) -> Self {
        Self { offsets, shape, mask: self.mask.clone(), ..*self }
    }
}

/// What an index makes of an array.
enum Selection {
    View(Array),
    /// By an array of constants. Reading it makes a copy.
    Gathered(Array),
    /// Each view with the index that chooses it: all have the same shape.
    Computed(NodeId, Vec<Self>),
}

impl Reader<'_> {
    /// Python's `numpy.array`, as far as it takes numbers.
    pub fn grid(&mut self, object: &Object) -> Flow<Grid> {
        match object {
            Object::Array(array) => self.read_array(array),
            Object::Number(_) | Object::Unknown(_) => {
                Ok(Grid { shape: Vec::new(), items: vec![self.scalar(object)?.with(Flavour::Numpy)], mask: None })
            }
            Object::Tuple(_) | Object::List(_) | Object::Range(_) => {
                let rows = self
                    .items(object)?
                    .iter()
                    .map(|row| self.deeper_here(|this| this.grid(row)))
                    .collect::<Flow<Vec<_>>>()?;
                let inner = rows.first().map_or(Vec::new(), |row| row.shape.clone());
                if rows.iter().any(|row| row.shape != inner || row.mask.is_some()) {
                    return self.throw_error("ValueError", "the rows of this array differ in length");
                }
                let (shape, items): (_, Vec<_>) =
                    ([&[rows.len()], &inner[..]].concat(), rows.into_iter().flat_map(|row| row.items).collect());
                self.check_length(items.len())?;
                let kind = items.iter().fold(Kind::Bool, |kind, item| kind.beside(item.kind()));
                let items = items.iter().map(|item| self.promote(item, kind)).collect::<Flow<_>>()?;
                Ok(Grid { shape, items, mask: None })
            }
            Object::Either(_) | Object::Unread(_) | Object::Unbound => {
                let mut forms = Vec::new();
                let items = self.each_way(object, &mut |this, way| {
                    let grid = this.grid(way)?;
                    forms.push((grid.shape, grid.mask));
                    Ok(Object::tuple(grid.items.into_iter().map(Object::from).collect()))
                })?;
                if forms.iter().any(|form| *form != forms[0]) {
                    return self.refuse("the shape of this array depends on the inputs", "give it one shape");
                }
                let (shape, mask) = forms.remove(0);
                Ok(Grid {
                    shape,
                    items: items.items().iter().map(|item| self.scalar(item)).collect::<Flow<_>>()?,
                    mask,
                })
            }
            Object::Foreign(_) if self.is_constant(object) => {
                self.look_up("floats", object, "").and_then(|array| self.grid(&array))
            }
            Object::None | Object::Function(_) => self.scalar(object).and_then(|number| self.grid(&number.into())),
            _ => self.unsupported(&format!("`{}` as an array", object.kind())),
        }
    }

    fn read_array(&mut self, array: &Array) -> Flow<Grid> {
        let content = self.content(array.storage);
        let content = self.each_way(&content, &mut |_, content| Ok(content.clone()))?;
        self.builder.spend(array.offsets.len() / 8)?;
        let items = array.offsets.iter().map(|&at| self.scalar(&content.items()[at])).collect::<Flow<_>>()?;
        Ok(Grid { shape: array.shape.clone(), items, mask: array.mask.clone() })
    }

    /// As an element of the array that it and its neighbours make, which has that kind.
    pub fn promote(&mut self, number: &Number, kind: Kind) -> Flow<Number> {
        if number.kind() == kind && number.is_float() {
            Ok(number.clone().with(Flavour::Numpy))
        } else {
            self.cast(number, kind)
        }
    }

    /// As an element of an array of that kind.
    pub fn cast(&mut self, number: &Number, kind: Kind) -> Flow<Number> {
        let cast = match kind {
            Kind::Float => self.as_float(number),
            Kind::IntOrFloat if number.is_float() && number.constant().is_none_or(|x| x.fract() != 0.0) => {
                return self.doubtful_type();
            }
            Kind::IntOrFloat => {
                let id = self.plain_node(number);
                self.number(id, kind, Flavour::Numpy)
            }
            Kind::Bool => self.is_true(number).map(|holds| self.boolean(holds))?,
            Kind::Int { .. } if number.is_float() => {
                self.function(Function::Trunc, "int", std::slice::from_ref(number)).and_then(|x| self.as_int(&x))?
            }
            Kind::Int { .. } => self.as_int(number)?,
        };
        Ok(cast.with(Flavour::Numpy))
    }

    pub fn array(&mut self, Grid { shape, items, mask }: Grid) -> Flow<Object> {
        let offsets = (0..items.len()).collect();
        let storage = self.lasting(Object::tuple(items.into_iter().map(Object::from).collect()));
        Ok(Object::Array(Rc::new(Array { storage, offsets, shape, mask, is_writable: true })))
    }

    /// A number, if it has no axes.
    fn array_or_number(&mut self, mut grid: Grid) -> Flow<Object> {
        if grid.shape.is_empty() && grid.mask.is_none() { Ok(grid.items.remove(0).into()) } else { self.array(grid) }
    }

    /// A copy that stands for a view, and so must not be changed, nor be used once its source has been.
    pub fn frozen(&mut self, grid: Grid, source: &Array) -> Flow<Object> {
        let mut copy = self.array_or_number(grid)?;
        if let Object::Array(array) = &mut copy {
            Rc::get_mut(array).into_iter().for_each(|array| array.is_writable = false);
            self.views.entry(source.storage).or_default().push(array.storage);
        }
        Ok(copy)
    }

    /// Applies a function to the matching numbers of some arrays.
    pub fn elementwise(
        &mut self,
        operands: &[Object],
        function: &mut dyn FnMut(&mut Self, &[Number]) -> Flow<Number>,
    ) -> Flow<Object> {
        let grids = operands.iter().map(|operand| self.grid(operand)).collect::<Flow<Vec<_>>>()?;
        let Some(shape) = grids.iter().try_fold(Vec::new(), |shape, grid| common(&shape, &grid.shape)) else {
            return self.throw_error("ValueError", "these arrays have shapes that cannot be broadcast together");
        };
        let (mask, count) = (
            grids.iter().find_map(|grid| grid.mask.clone()),
            shape.iter().fold(1usize, |all, &length| all.saturating_mul(length)),
        );
        if mask.is_some()
            && grids.iter().any(|grid| grid.mask != mask && (grid.mask.is_some() || !grid.shape.is_empty()))
        {
            return self.masked();
        }
        self.check_length(count)?;
        let places: Vec<_> = grids.iter().map(|grid| spread(&grid.shape, &shape)).collect();
        let items = (0..count).map(|at| {
            let numbers: Vec<Number> =
                grids.iter().zip(&places).map(|(grid, places)| grid.items[places[at]].clone()).collect();
            self.builder.spend(1)?;
            Ok(function(self, &numbers)?.with(Flavour::Numpy))
        });
        let items = items.collect::<Flow<_>>()?;
        self.array_or_number(Grid { shape, items, mask })
    }

    pub fn masked<T>(&self) -> Flow<T> {
        self.refuse("the length of this array depends on the inputs", "use `numpy.where`")
    }

    pub fn array_item(&mut self, array: &Array, key: &Object) -> Flow<Object> {
        let keeps_array =
            matches!(key, Object::Library(_)) || key.items().iter().any(|part| matches!(part, Object::Library(_)));
        match self.select(array, key)? {
            Selection::View(view) if keeps_array || !view.shape.is_empty() => Ok(Object::Array(Rc::new(view))),
            computed @ Selection::Computed(..) => {
                self.read_selection(&computed).and_then(|grid| self.frozen(grid, array))
            }
            selection => self.read_selection(&selection).and_then(|grid| self.array_or_number(grid)),
        }
    }

    fn read_selection(&mut self, selection: &Selection) -> Flow<Grid> {
        let (index, choices) = match selection {
            Selection::View(view) | Selection::Gathered(view) => return self.read_array(view),
            Selection::Computed(index, choices) => (*index, choices),
        };
        let grids = choices.iter().map(|choice| self.read_selection(choice)).collect::<Flow<Vec<_>>>()?;
        let items = (0..grids[0].items.len()).map(|at| {
            let column: Vec<Object> = grids.iter().map(|grid| grid.items[at].clone().into()).collect();
            self.table(&column, index).and_then(|entry| self.scalar(&entry))
        });
        Ok(Grid { items: items.collect::<Flow<_>>()?, ..grids[0].clone() })
    }

    fn select(&mut self, array: &Array, key: &Object) -> Flow<Selection> {
        if array.mask.is_some() {
            return self.masked();
        }
        let is_mask = |this: &mut Self, key: &Object| match key {
            Object::Number(number) => Ok(number.is_bool()),
            Object::Array(_) | Object::List(_) => {
                this.grid(key).map(|grid| grid.items.first().is_some_and(Number::is_bool))
            }
            _ => Ok(false),
        };
        if is_mask(self, key)? {
            let mask = self.grid(key)?;
            if mask.shape != array.shape || mask.mask.is_some() {
                return self.unsupported("a mask of another shape than its array");
            }
            let holds = mask.items.iter().map(|item| self.is_true(item)).collect::<Flow<Rc<[NodeId]>>>()?;
            let Some(kept) = holds.iter().map(|&id| self.builder.decided(id)).collect::<Option<Vec<bool>>>() else {
                return Ok(Selection::Gathered(Array {
                    mask: Some(holds),
                    ..array.view(array.offsets.clone(), array.shape.clone())
                }));
            };
            let offsets: Vec<usize> =
                array.offsets.iter().zip(kept).filter_map(|(&at, is_kept)| is_kept.then_some(at)).collect();
            return Ok(Selection::Gathered(array.view(offsets.clone(), vec![offsets.len()])));
        }
        let parts = if let Object::Tuple(tuple) = key { &tuple.items[..] } else { std::slice::from_ref(key) };
        let mut checked = Vec::new();
        for part in parts {
            checked.push(match part {
                _ if is_mask(self, part)? => return self.unsupported("a mask for some axes"),
                Object::Array(index) if index.shape.is_empty() => self.scalar(part)?.into(),
                Object::Either(_) | Object::Unknown(_) => self.scalar(part)?.into(),
                _ => part.clone(),
            });
        }
        self.select_from(array, 0, &checked)
    }

    fn select_from(&mut self, array: &Array, axis: usize, parts: &[Object]) -> Flow<Selection> {
        self.builder.spend(1 + array.offsets.len() / 64)?;
        let Some((part, rest)) = parts.split_first() else {
            return Ok(Selection::View(array.view(array.offsets.clone(), array.shape.clone())));
        };
        let (length, with_axis) =
            (array.shape.get(axis).copied(), |at: usize| [&array.shape[..at], &[1], &array.shape[at..]].concat());
        match (part, length) {
            (Object::None, _) => self.select_from(&array.view(array.offsets.clone(), with_axis(axis)), axis + 1, rest),
            (Object::Library(name), _) if &**name == "builtins.Ellipsis" => {
                let later = rest.iter().filter(|part| !matches!(part, Object::None)).count();
                self.select_from(array, array.shape.len().saturating_sub(later).max(axis), rest)
            }
            (_, None) => self.throw_error("IndexError", "this array has fewer axes than indices"),
            (Object::Slice(bounds), Some(length)) => {
                let positions = self.slice(bounds, length)?;
                self.select_from(&array.taking(axis, &positions, &[positions.len()]), axis + 1, rest)
            }
            (Object::Number(index), Some(length)) => match self.position(index, length)? {
                Ok(at) => self.select_from(&array.taking(axis, &[at], &[]), axis, rest),
                Err(index) => {
                    let choices = (0..length).map(|at| self.select_from(&array.taking(axis, &[at], &[]), axis, rest));
                    Ok(Selection::Computed(index, choices.collect::<Flow<_>>()?))
                }
            },
            (_, Some(length)) if rest.iter().all(|part| matches!(part, Object::Slice(_))) => {
                let indices = self.grid(part)?;
                let positions =
                    indices.items.iter().map(|index| self.position(index, length)).collect::<Flow<Vec<_>>>()?;
                let gather = |this: &mut Self, positions: &[usize]| match this.select_from(
                    &array.taking(axis, positions, &indices.shape),
                    axis + indices.shape.len(),
                    rest,
                )? {
                    Selection::View(view) => Ok(Selection::Gathered(view)),
                    other => Ok(other),
                };
                match positions[..] {
                    [Err(index)] => {
                        Ok(Selection::Computed(index, (0..length).map(|at| gather(self, &[at])).collect::<Flow<_>>()?))
                    }
                    _ if let Ok(positions) = positions.iter().copied().collect::<Result<Vec<_>, _>>() => {
                        gather(self, &positions)
                    }
                    _ => self.unsupported("an array of indices that depend on the inputs"),
                }
            }
            _ => self.unsupported("this index"),
        }
    }

    pub fn set_array_item(&mut self, array: &Array, key: &Object, value: &Object) -> Flow<()> {
        if !array.is_writable {
            return self.unsupported("a change through this view of an array");
        }
        let (selection, value, always) = (self.select(array, key)?, self.grid(value)?, self.builder.truth(true));
        let mut items = self.content(array.storage).items().to_vec();
        self.read_array(&array.view(Vec::new(), Vec::new()))?;
        self.fill(&selection, &value, always, &mut items)?;
        self.write(array.storage, Object::tuple(items))
    }

    fn fill(&mut self, selection: &Selection, value: &Grid, condition: NodeId, items: &mut [Object]) -> Flow<()> {
        let view = match selection {
            Selection::View(view) | Selection::Gathered(view) => view,
            Selection::Computed(index, choices) => {
                return choices.iter().enumerate().try_for_each(|(at, choice)| {
                    let is_chosen = self.is_at(*index, at);
                    let both = self.builder.logic(turaco_core::graph::Logic::And, condition, is_chosen);
                    self.fill(choice, value, both, items)
                });
            }
        };
        if view.mask != value.mask && (value.mask.is_some() || value.items.len() != 1) {
            return self.masked();
        }
        let shape = &value.shape[value.shape.iter().take_while(|&&length| length == 1).count()..];
        if common(shape, &view.shape).as_ref() != Some(&view.shape) {
            return self.throw_error("ValueError", "this value cannot be broadcast to the shape of its target");
        }
        for (at, (&offset, from)) in view.offsets.iter().zip(spread(shape, &view.shape)).enumerate() {
            let old = self.scalar(&items[offset])?;
            let new = &value.items[from];
            let new = if new.is(&old) { old.clone() } else { self.cast(new, old.kind())? };
            let condition = view.mask.as_ref().map_or(condition, |mask| self.builder.site(mask[at]));
            items[offset] = self.either_number(condition, &new, &old)?.into();
        }
        Ok(())
    }
}
