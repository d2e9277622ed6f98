//! Choices among many: an index that depends on the inputs, and `switch`.

use std::ops::Range;

use turaco_core::graph::{Logic, NodeId};
use turaco_core::{Result, Span};

use crate::builder::{Builder, Relation, Value, Walker};

/// A branch on whether `index` is `position`.
fn is_at(builder: &mut Builder, index: NodeId, position: usize) -> NodeId {
    let position = builder.number(position as f64);
    let condition = builder.compare(Relation::Equal, index, position);
    builder.site(condition)
}

/// One of two values of one type. Adds no branch.
pub(super) fn choose(builder: &mut Builder, condition: NodeId, then: &Value, otherwise: &Value) -> Result<Value> {
    builder.spend(1)?;
    builder.merge(condition, then, otherwise).ok_or_else(|| {
        let problem = format!("type mismatch: {} meets {}", builder.describe(then), builder.describe(otherwise));
        builder.error(&problem, "convert one to the other's type")
    })
}

/// An item by an index that may depend on the inputs. Out of range it has no value, which is an error only if a run
/// gets there: a loop's bound may be what keeps it in range.
pub(super) fn pick(builder: &mut Builder, whole: &Value, index: NodeId) -> Result<Value> {
    let (items, constant) = (whole.items(), builder.constant(index));
    if let Some(item) = constant.filter(|&index| index >= 0.0).and_then(|index| items.get(index as usize)) {
        return Ok(item.clone());
    }
    let undefined = builder.formula([index], |[index]| index * 0.0 / 0.0);
    let undefined = builder.broadcast([&items[0]], &mut |builder, [item]| {
        Ok(if builder.is_truth(item) { builder.truthy(undefined) } else { undefined })
    })?;
    items.iter().enumerate().try_fold(undefined, |others, (position, item)| {
        let condition = is_at(builder, index, position);
        choose(builder, condition, item, &others)
    })
}

/// `whole` with another value at `indices`.
pub(super) fn replace(builder: &mut Builder, whole: &Value, indices: &[NodeId], value: Value) -> Result<Value> {
    let Some((&index, inner)) = indices.split_first() else { return Ok(value) };
    let (mut items, constant) = (whole.items().to_vec(), builder.constant(index));
    for (position, item) in items.iter_mut().enumerate() {
        if constant.is_none_or(|index| index == position as f64) {
            let (condition, changed) = (is_at(builder, index, position), replace(builder, item, inner, value.clone())?);
            *item = choose(builder, condition, &changed, item)?;
        }
    }
    builder.vector(items)
}

/// A label of a `switch`, and the code up to the next one.
pub(super) struct Case<B> {
    /// Nothing for `default`.
    pub label: Option<f64>,
    pub body: B,
    pub falls_through: bool,
}

/// A chain of branches, one for each group of labels, with `default` last. `run` builds the bodies of some cases.
pub(super) fn switch<'a, W: Walker<'a>, T>(
    walker: &mut W,
    selector: NodeId,
    cases: &[Case<impl AsRef<[T]>>],
    span: Span,
    mut run: impl FnMut(&mut W, Range<usize>) -> Result<()>,
) -> Result<()> {
    let (mut open, mut default, mut start) = (Vec::new(), 0..0, 0);
    for group in cases.split_inclusive(|case| !(case.falls_through && case.body.as_ref().is_empty())) {
        let last = cases[start..].iter().position(|case| !case.falls_through);
        let onwards = start..last.map_or(cases.len(), |last| start + last + 1);
        start += group.len();
        let Some(labels) = group.iter().map(|case| case.label).collect::<Option<Vec<_>>>() else {
            default = onwards;
            continue;
        };
        let builder = walker.builder().at(span);
        builder.spend(onwards.len() / 8)?;
        let matches = labels.into_iter().fold(builder.truth(false), |any, label| {
            let label = builder.number(label);
            let equal = builder.compare(Relation::Equal, selector, label);
            builder.logic(Logic::Or, any, equal)
        });
        let branch = builder.fork(matches);
        run(walker, onwards)?;
        open.push(walker.builder().otherwise(branch));
    }
    run(walker, default)?;
    open.into_iter().rev().try_for_each(|branch| walker.builder().join(branch))
}
