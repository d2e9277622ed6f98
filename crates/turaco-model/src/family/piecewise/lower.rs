//! A piecewise polynomial in the routine form.
//!
//! Each choice between values has a step to itself. A compiler would otherwise move the arithmetic around it into the
//! branches, and then refuse to turn them into vector instructions.

use std::cell::RefCell;

use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Unary};

use super::basis::join;
use super::directory::{Directory, Grid, doubled};
use super::tables::{Cells, MARGIN, Piecewise};
use crate::family::Raw;
use crate::routine::{ArrayId, Builder, Precision, with};

pub(super) fn lower(
    piecewise: &Piecewise,
    builder: &mut Builder,
    features: &[NodeId],
    prefix: &str,
    gradient: bool,
) -> Vec<Raw> {
    let Piecewise { axes, basis, cells, floors, .. } = piecewise;
    let features = if gradient { builder.stored("f", features) } else { features.to_vec() };
    let formulas: Vec<NodeId> =
        axes.iter().zip(&features).map(|(axis, &x)| axis.scale().write(&mut builder.graph, x)).collect();
    let places = builder.stored("place", &formulas);
    let (cell, locals) = locate(cells, builder, &places, prefix);
    let locals = builder.fill_small("local", &locals);
    let locals = builder.elements(locals);
    let mut variables = locals.clone();
    variables.resize(axes.len() + basis.splits.len(), locals[0]);
    basis.variables(&mut variables, |x| builder.multiply(x, x));
    let (own, splits) = variables.split_at(axes.len());

    // The sum of each lane and, along each axis that it depends on, its derivative.
    let powers = builder.stored("power", own);
    let table = builder.table(format!("{prefix}_coefficients_"), coefficients(piecewise, builder.style.precision));
    let table = cell.map_or(table, |cell| builder.lookup("own", table, cell, piecewise.cell_size()));
    let sum = horner(piecewise, builder, table, &powers);
    let is_used = |&axis: &usize| gradient && basis.blocks.iter().any(|block| block[axis] > 0);
    let used: Vec<usize> = (0..axes.len()).filter(is_used).collect();
    let sloped = used.iter().map(|&axis| (format!("sum_by{axis}"), builder.slope_by(sum, powers[axis])));
    let sums: Vec<(String, NodeId)> = [("sum".to_owned(), sum)].into_iter().chain(sloped).collect();
    let sums = builder.map(piecewise.units(), &sums);
    let joined = |builder: &mut Builder, sums: ArrayId| -> Vec<NodeId> {
        let mut units = builder.elements(sums);
        let outputs = units.chunks_mut(basis.lanes()).take(floors.len());
        outputs.map(|lanes| join(lanes, |a, split, b| multiply_add(builder, a, splits[split], b))).collect()
    };
    let values = joined(builder, sums[0]);

    let mut slopes = vec![Vec::new(); floors.len()];
    for axis in (0..axes.len()).filter(|_| gradient) {
        let mut by_local = builder.slopes_by(&values, locals[axis]);
        if let Some(at) = used.iter().position(|&used| used == axis) {
            let rate = builder.slope_by(own[axis], locals[axis]);
            for (slope, by_power) in by_local.iter_mut().zip(joined(builder, sums[1 + at])) {
                *slope = multiply_add(builder, by_power, rate, *slope);
            }
        }
        let count = builder.number(if let Cells::Even(halvings) = cells { doubled(halvings[axis]) } else { 1.0 });
        let rate = builder.slope_by(formulas[axis], features[axis]);
        let rate = builder.multiply(rate, count);
        slopes.iter_mut().zip(by_local).for_each(|(slopes, slope)| slopes.push(builder.multiply(slope, rate)));
    }

    let values = builder.stored("value", &values);
    let resolved = is_resolved(builder, &places, values.iter().copied().zip(floors.iter().copied()));
    let unanswered = builder.number(builder.style.precision.unanswered());
    let values: Vec<NodeId> =
        values.iter().map(|&value| builder.graph.push(Node::Select(resolved, value, unanswered))).collect();
    let answers = builder.stored("answer", &values).into_iter();
    answers.zip(slopes).map(|(value, by_feature)| Raw { value, by_feature }).collect()
}

/// A cell with no polynomial, or with one that the precision cannot hold, gets the constant that means no answer.
fn coefficients(piecewise: &Piecewise, precision: Precision) -> Vec<f64> {
    let mut table = piecewise.coefficients.clone();
    for cell in table.chunks_mut(piecewise.cell_size()) {
        if !cell.iter().all(|&coefficient| precision.round(coefficient).is_finite()) {
            cell.fill(0.0);
            let constants = cell[piecewise.cell_size() - piecewise.units()..].iter_mut();
            constants.step_by(piecewise.basis.lanes()).for_each(|constant| *constant = precision.unanswered());
        }
    }
    table
}

/// The formula of one unit.
fn horner(piecewise: &Piecewise, builder: &mut Builder, table: ArrayId, powers: &[NodeId]) -> NodeId {
    let horner = piecewise.basis.horner(powers.len()).expect("the basis was checked");
    let (builder, mut offsets) = (RefCell::new(builder), (0..).step_by(piecewise.units()));
    let next = || builder.borrow_mut().by_unit(table, offsets.next().unwrap_or_default());
    horner.run(
        &mut powers.to_vec(),
        |axis| powers[axis],
        next,
        |a, x, b| multiply_add(&mut builder.borrow_mut(), a, x, b),
    )
}

fn multiply_add(builder: &mut Builder, a: NodeId, x: NodeId, b: NodeId) -> NodeId {
    let product = builder.multiply(a, x);
    builder.add(product, b)
}

fn is_resolved(builder: &mut Builder, places: &[NodeId], floors: impl Iterator<Item = (NodeId, f64)>) -> NodeId {
    let graph = &mut builder.graph;
    let [low, high] = [-MARGIN, 1.0 + MARGIN].map(|value| graph.number(value));
    let pairs = places.iter().flat_map(|&place| [(low, place), (place, high)]);
    let mut tests: Vec<NodeId> = pairs.map(|(a, b)| graph.push(Node::Compare(Comparison::LessEqual, a, b))).collect();
    for (value, floor) in floors.filter(|&(_, floor)| floor > 0.0) {
        let [below, above] = [-floor, floor].map(|value| graph.number(value));
        let [below, above] =
            [(value, below), (above, value)].map(|(a, b)| graph.push(Node::Compare(Comparison::LessEqual, a, b)));
        tests.push(graph.push(Node::Logic(Logic::Or, below, above)));
    }
    tests.into_iter().reduce(|all, test| graph.push(Node::Logic(Logic::And, all, test))).expect("there is an axis")
}

/// The array that holds the row's cell, unless there is only one, and the row's coordinates within that cell.
fn locate(cells: &Cells, builder: &mut Builder, places: &[NodeId], prefix: &str) -> (Option<ArrayId>, Vec<NodeId>) {
    let below_one = if builder.style.precision == Precision::F32 { 1f32.next_down().into() } else { 1f64.next_down() };
    let [zero, half, below_one] = [0.0, 0.5, below_one].map(|value| builder.number(value));
    let clamp = |&place: &NodeId| {
        let is_above = builder.graph.push(Node::Compare(Comparison::Less, zero, place));
        let raised = builder.graph.push(Node::Select(is_above, place, zero));
        let is_below = builder.graph.push(Node::Compare(Comparison::Less, raised, below_one));
        builder.graph.push(Node::Select(is_below, raised, below_one))
    };
    let clamped: Vec<NodeId> = places.iter().map(clamp).collect();
    let clamped = builder.stored("clamped", &clamped);
    let (mut index, mut locals) = (zero, Vec::new());
    for ((&place, &clamped), halvings) in places.iter().zip(&clamped).zip(cells.halvings()) {
        let (count, mut centre) = (builder.number(doubled(halvings)), half);
        if halvings > 0 {
            let digit = digit(builder, clamped, count);
            (index, centre) = (with_digit(builder, index, count, digit), builder.add(digit, half));
        }
        let scaled = builder.multiply(place, count);
        locals.push(builder.graph.binary(Binary::Sub, scaled, centre));
    }
    match cells {
        Cells::Even(_) => ((!cells.is_whole()).then(|| builder.fill_small("cell", &[index])), locals),
        Cells::Uneven(directory) => {
            let (cell, centre) = look_up(directory, builder, index, &clamped, prefix);
            let local = |(&place, centre)| builder.graph.binary(Binary::Sub, place, centre);
            (Some(cell), places.iter().zip(centre).map(local).collect())
        }
    }
}

/// From an index in the first grid to the array that holds the cell, and the cell's centre.
fn look_up(
    directory: &Directory,
    builder: &mut Builder,
    index: NodeId,
    places: &[NodeId],
    prefix: &str,
) -> (ArrayId, Vec<NodeId>) {
    // These names do not start as a network's do, so nothing takes them for weights to train.
    let name = |part: &str| format!("{part}_of_{prefix}");
    let entries = builder.table(name("entries"), directory.entries.iter().map(|&entry| entry.into()).collect());
    let first = builder.number(directory.root().first as f64);
    let index = builder.add(first, index);
    let index = builder.fill_small("index", &[index]);
    let cell = builder.lookup("cell", entries, index, 1);
    if directory.grids.len() > 1 {
        let row = |grid: &Grid| [grid.first as f64].into_iter().chain(grid.halvings.concat().into_iter().map(doubled));
        let grids = builder.table(name("grids"), directory.grids.iter().flat_map(row).collect());
        builder.repeat(cell, directory.depth(), |builder| descend(builder, cell, [grids, entries], places));
    }
    let centres = builder.table(name("centres"), directory.centres.clone());
    let centre = builder.lookup("centre", centres, cell, places.len());
    (cell, builder.elements(centre))
}

/// From an entry that names a grid to the row's entry in that grid. Any other entry is taken to name the first grid.
fn descend(builder: &mut Builder, entry: ArrayId, [grids, entries]: [ArrayId; 2], places: &[NodeId]) -> ArrayId {
    let (entry, zero) = (builder.elements(entry)[0], builder.number(0.0));
    let (is_grid, own) = (
        builder.graph.push(Node::Compare(Comparison::Less, entry, zero)),
        with(&mut builder.graph, -1.0, Binary::Sub, entry),
    );
    let row = builder.graph.push(Node::Select(is_grid, own, zero));
    let row = builder.fill("row", &[row]);
    let grid = builder.lookup("grid", grids, row, 1 + 2 * places.len());
    let (grid, mut index) = (builder.elements(grid), zero);
    for (&place, &[boxes, count]) in places.iter().zip(grid[1..].as_chunks().0) {
        let (scaled, whole) = (builder.multiply(place, boxes), digit(builder, place, boxes));
        let within = builder.graph.binary(Binary::Sub, scaled, whole);
        let digit = digit(builder, within, count);
        index = with_digit(builder, index, count, digit);
    }
    let index = builder.add(grid[0], index);
    let index = builder.fill_small("inner_index", &[index]);
    builder.lookup("inner_entry", entries, index, 1)
}

/// Which of `count` even parts a place is in.
fn digit(builder: &mut Builder, place: NodeId, count: NodeId) -> NodeId {
    let scaled = builder.multiply(place, count);
    builder.graph.unary(Unary::Floor, scaled)
}

fn with_digit(builder: &mut Builder, index: NodeId, count: NodeId, digit: NodeId) -> NodeId {
    if builder.graph.constant(index) == Some(0.0) { digit } else { multiply_add(builder, index, count, digit) }
}
