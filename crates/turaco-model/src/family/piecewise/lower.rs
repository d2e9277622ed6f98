//! A piecewise polynomial in the routine form.
//!
//! Each choice between values has a step to itself. A compiler would otherwise move the arithmetic around it into the
//! branches, and then refuse to turn them into vector instructions.

use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Unary};

use super::axis::centred;
use super::directory::{Directory, Grid, UNRESOLVED, doubled};
use super::tables::{MARGIN, Piecewise};
use crate::family::Raw;
use crate::routine::{ArrayId, Builder, Precision, with};

pub(super) fn lower(
    piecewise: &Piecewise,
    builder: &mut Builder,
    features: &[NodeId],
    prefix: &str,
    gradient: bool,
) -> Vec<Raw> {
    let Piecewise { axes, basis, directory, coefficients, floors } = piecewise;
    let features = if gradient { builder.stored("f", features) } else { features.to_vec() };
    let formulas: Vec<NodeId> =
        axes.iter().zip(&features).map(|(axis, &x)| axis.scale().write(&mut builder.graph, x)).collect();
    let places = builder.stored("place", &formulas);
    let (cell, within) = match directory {
        Some(directory) => locate(directory, builder, &places, prefix),
        None => (None, places.clone()),
    };
    let locals: Vec<NodeId> = within.iter().map(|&place| centred(&mut builder.graph, place)).collect();
    let (recipe, blocks, lanes) = basis.recipe();
    let slots = recipe.write(&mut builder.graph, &locals);
    let [blocks, lanes] = [blocks, lanes].map(|own| own.iter().map(|&slot| slots[slot as usize]).collect::<Vec<_>>());

    // The factors, and then their derivatives by each place.
    let mut factors = vec![(builder.fill_small("block", &blocks), builder.fill_small("lane", &lanes))];
    for (axis, &place) in places.iter().enumerate().filter(|_| gradient) {
        let [blocks, lanes] = [&blocks, &lanes].map(|values| builder.slopes_by(values, place));
        factors.push((
            builder.fill_small(&format!("block_by{axis}"), &blocks),
            builder.fill_small(&format!("lane_by{axis}"), &lanes),
        ));
    }
    let (all, terms, mut values, mut slopes) = (coefficients.to_f64(), basis.terms(), Vec::new(), Vec::new());
    for output in 0..floors.len() {
        let own = all.chunks(terms).skip(output).step_by(floors.len()).flatten().copied().collect();
        let table = builder.table(format!("{prefix}_coefficients{output}"), own);
        let sums = factors.iter().enumerate().map(|(index, &(blocks, _))| {
            builder.product(&format!("sum{output}_{index}"), blocks, table, cell, basis.width())
        });
        let sums: Vec<ArrayId> = sums.collect();
        values.push(builder.dot(sums[0], factors[0].1));
        let by_feature = (1..factors.len()).map(|index| {
            let parts = (builder.dot(sums[index], factors[0].1), builder.dot(sums[0], factors[index].1));
            let (by_place, rate) =
                (builder.add(parts.0, parts.1), builder.slope_by(formulas[index - 1], features[index - 1]));
            builder.multiply(by_place, rate)
        });
        slopes.push(by_feature.collect());
    }

    let values = builder.stored("value", &values);
    let resolved = is_resolved(builder, &places, cell, values.iter().copied().zip(floors.iter().copied()));
    let unanswered = builder.number(builder.style.precision.unanswered());
    let values: Vec<NodeId> =
        values.iter().map(|&value| builder.graph.push(Node::Select(resolved, value, unanswered))).collect();
    builder
        .stored("answer", &values)
        .into_iter()
        .zip(slopes)
        .map(|(value, by_feature)| Raw { value, by_feature })
        .collect()
}

fn is_resolved(
    builder: &mut Builder,
    places: &[NodeId],
    cell: Option<ArrayId>,
    floors: impl Iterator<Item = (NodeId, f64)>,
) -> NodeId {
    let cell = cell.map(|cell| builder.elements(cell)[0]);
    let graph = &mut builder.graph;
    let [low, high, unresolved] = [-MARGIN, 1.0 + MARGIN, UNRESOLVED as f64].map(|value| graph.number(value));
    let pairs = places.iter().flat_map(|&place| [(low, place), (place, high)]);
    let mut tests: Vec<NodeId> = pairs.map(|(a, b)| graph.push(Node::Compare(Comparison::LessEqual, a, b))).collect();
    tests.extend(cell.map(|cell| graph.push(Node::Compare(Comparison::Less, unresolved, cell))));
    for (value, floor) in floors.filter(|&(_, floor)| floor > 0.0) {
        let [below, above] = [-floor, floor].map(|value| graph.number(value));
        let [below, above] =
            [(value, below), (above, value)].map(|(a, b)| graph.push(Node::Compare(Comparison::LessEqual, a, b)));
        tests.push(graph.push(Node::Logic(Logic::Or, below, above)));
    }
    tests.into_iter().reduce(|all, test| graph.push(Node::Logic(Logic::And, all, test))).expect("there is an axis")
}

/// The array that holds the row's cell, and the row's place within that cell on each axis.
fn locate(
    directory: &Directory,
    builder: &mut Builder,
    places: &[NodeId],
    prefix: &str,
) -> (Option<ArrayId>, Vec<NodeId>) {
    let below_one = if builder.style.precision == Precision::F32 { 1f32.next_down().into() } else { 1f64.next_down() };
    let [zero, below_one] = [0.0, below_one].map(|value| builder.number(value));
    let clamp = |&place: &NodeId| {
        let is_above = builder.graph.push(Node::Compare(Comparison::Less, zero, place));
        let raised = builder.graph.push(Node::Select(is_above, place, zero));
        let is_below = builder.graph.push(Node::Compare(Comparison::Less, raised, below_one));
        builder.graph.push(Node::Select(is_below, raised, below_one))
    };
    let clamped: Vec<NodeId> = places.iter().map(clamp).collect();
    let clamped = builder.stored("clamped", &clamped);
    // These names do not start as a network's do, so nothing takes them for weights to train.
    let name = |part: &str| format!("{part}_of_{prefix}");
    let entries = builder.table(name("entries"), directory.entries.iter().map(|&entry| entry.into()).collect());

    let (root, mut index) = (directory.root(), zero);
    for (&place, &[_, halvings]) in clamped.iter().zip(&root.halvings).filter(|(_, [_, halvings])| *halvings > 0) {
        let count = builder.number(doubled(halvings));
        index = with_digit(builder, index, place, count);
    }
    let first = builder.number(root.first as f64);
    let index = builder.add(first, index);
    let index = builder.fill_small("index", &[index]);
    let cell = builder.lookup("cell", entries, index, 1);
    if directory.grids.len() > 1 {
        let row = |grid: &Grid| [grid.first as f64].into_iter().chain(grid.halvings.concat().into_iter().map(doubled));
        let grids = builder.table(name("grids"), directory.grids.iter().flat_map(row).collect());
        builder.repeat(cell, directory.depth(), |builder| descend(builder, cell, [grids, entries], &clamped));
    }

    let counts = builder.table(name("counts"), directory.levels.iter().map(|&level| doubled(level)).collect());
    let counts = builder.lookup("count", counts, cell, places.len());
    let within = builder.elements(counts).into_iter().zip(places).zip(clamped).map(|((count, &place), clamped)| {
        let (own, whole) = (builder.multiply(place, count), builder.multiply(clamped, count));
        let whole = builder.graph.unary(Unary::Floor, whole);
        builder.graph.binary(Binary::Sub, own, whole)
    });
    (Some(cell), within.collect())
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
        let scaled = builder.multiply(place, boxes);
        let whole = builder.graph.unary(Unary::Floor, scaled);
        let within = builder.graph.binary(Binary::Sub, scaled, whole);
        index = with_digit(builder, index, within, count);
    }
    let index = builder.add(grid[0], index);
    let index = builder.fill_small("inner_index", &[index]);
    builder.lookup("inner_entry", entries, index, 1)
}

/// `index * count + floor(place * count)`
fn with_digit(builder: &mut Builder, index: NodeId, place: NodeId, count: NodeId) -> NodeId {
    let scaled = builder.multiply(place, count);
    let digit = builder.graph.unary(Unary::Floor, scaled);
    if builder.graph.constant(index) == Some(0.0) {
        return digit;
    }
    let shifted = builder.multiply(index, count);
    builder.add(shifted, digit)
}
