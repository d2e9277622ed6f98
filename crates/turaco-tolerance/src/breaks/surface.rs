//! A smooth surface through as many breaks as one will pass through.
//!
//! A surface is where a polynomial of the places is zero. Either one place is a polynomial of the others, or the
//! polynomial is a quadric, which can also close on itself. Each is grown from a few neighbouring breaks, so that those
//! of other borders do not disturb it.

use rand::RngExt;
use rayon::prelude::*;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId};
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;
use turaco_core::{Result, Rows};
use turaco_model::family::piecewise::{Axis, MARGIN, Warp};
use turaco_nn::linalg::{Matrix, add_gram, eigenvectors};

use super::locate::Breaks;
use crate::check::edges;
use crate::function::Function;
use crate::measure::quantile;
use crate::polynomial::{Design, Terms, evaluate, timing};
use crate::region::Region;
use crate::space::{Frame, Space, bisect, map_cells};

const SEEDS: usize = 4;
const GROWING_STEPS: usize = 10;
const HIGHEST_DEGREE: usize = 14;
const MOST_TERMS: usize = 130;
const BREAKS_PER_TERM: usize = 3;
/// A surface needs this many breaks for each axis, and this share of all.
const FEWEST_BREAKS: (usize, f64) = (6, 0.1);
/// In local coordinates: a break joins a growing surface within the first of it, and counts within the second.
const REACH: f64 = 0.05;
const NEAR: f64 = 4e-3;
/// It counts if it is at most this many times as far as the typical break.
const STRAYING: f64 = 200.0;
/// The degree rises no further once breaks are this near.
const NEAR_ENOUGH: f64 = 5e-5;
/// The band is this many times as wide as the breaks stray.
const BAND: f64 = 2.5;
/// More breaks tend to widen it by this factor.
const WIDENING: f64 = 4.0;
/// A line across a surface reaches up to this far to each side, in places, from a crossing found in this many steps.
const CROSSING: f64 = 0.12;
const BISECTIONS: usize = 12;

pub struct Surface {
    frame: Frame,
    /// The axis that is a function of the others, unless it is a quadric.
    along: Option<usize>,
    terms: Terms,
    coefficients: Vec<f64>,
    /// Within this of zero, the polynomial does not tell the side.
    band: f64,
    /// Which breaks lie on it.
    pub members: Vec<bool>,
}

/// Of those that pass through nearly the most breaks, the one that costs a row least. `price` is a flagged row's time.
pub fn fit(space: &Space, breaks: &Breaks, price: f64, random: &mut Generator) -> Option<Surface> {
    let (declared, count) = (space.frame(&space.bounds()), breaks.before.len());
    // A threshold on a product of powers, such as a Reynolds number, is a plane in logarithms.
    let logarithmic = declared
        .axes
        .iter()
        .map(|&axis| Axis { warp: if axis.low > 0.0 { Warp::Logarithm(0.0) } else { Warp::Linear }, ..axis });
    let frames = [Frame::new(logarithmic.collect()), declared];
    let frames = &frames[usize::from(frames[0].axes == frames[1].axes)..];
    let seeds: Vec<Option<usize>> = (0..SEEDS).map(|seed| (seed > 0).then(|| random.random_range(0..count))).collect();
    let forms = || (0..space.dimensions()).map(Some).chain((space.dimensions() > 1).then_some(None));
    let starts = frames.iter().flat_map(|frame| {
        forms().flat_map(|form| seeds.iter().map(move |&seed| (form, seed))).map(move |start| (frame, start))
    });
    let surfaces: Vec<Surface> = starts
        .collect::<Vec<_>>()
        .into_par_iter()
        .filter_map(|(frame, (form, seed))| grow(frame, breaks, form, neighbours(frame, breaks, form, seed)))
        .collect();

    let size = |surface: &Surface| surface.members.iter().filter(|&&member| member).count() as f64;
    let most = surfaces.iter().map(size).fold(0.0, f64::max);
    let least = (0.95 * most).max((FEWEST_BREAKS.0 * space.dimensions()) as f64).max(FEWEST_BREAKS.1 * count as f64);
    let time = |surface: &Surface| {
        let read = surface.frame.axes.iter().enumerate().filter(|(at, _)| surface.reads(*at));
        let warping: f64 = read.map(|(_, axis)| timing::warp(axis.warp)).sum();
        timing::OPERATION * (3 * surface.terms.count()) as f64 + warping + WIDENING * surface.band * price
    };
    surfaces.into_iter().filter(|surface| size(surface) >= least).min_by(|a, b| time(a).total_cmp(&time(b)))
}

/// In local coordinates: the two ends of each break's bracket, and its middle.
fn middles(frame: &Frame, breaks: &Breaks) -> ([Rows; 2], Rows) {
    let [before, after] =
        [&breaks.before, &breaks.after].map(|points| map_cells(&frame.places(points), |_, place| 2.0 * place - 1.0));
    let middles = before.values().iter().zip(after.values()).map(|(a, &b)| a.midpoint(b));
    let middles = Rows::from_values(middles.collect(), before.width());
    ([before, after], middles)
}

/// Enough of the breaks nearest to a seed to start a surface from. With no seed, all.
fn neighbours(frame: &Frame, breaks: &Breaks, along: Option<usize>, seed: Option<usize>) -> Vec<usize> {
    let (locals, axes) = (middles(frame, breaks).1, frame.axes.len());
    let mut members: Vec<usize> = (0..locals.len()).collect();
    if let Some(seed) = seed {
        let distance =
            |at: &usize| locals.row(*at).iter().zip(locals.row(seed)).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        members.arrange_by(|a, b| distance(a).total_cmp(&distance(b)));
        members.truncate(if along.is_some() { 4 * axes } else { (axes + 1) * (axes + 2) });
    }
    members
}

fn grow(frame: &Frame, breaks: &Breaks, along: Option<usize>, mut members: Vec<usize>) -> Option<Surface> {
    let ([before, after], locals) = middles(frame, breaks);
    let mut best = None;
    for _ in 0..GROWING_STEPS {
        let (terms, coefficients) = through(&locals.select(members.iter().copied()), along)?;
        let distances = distances(&terms, &coefficients, &locals);
        let reach = (10.0 * quantile(members.iter().map(|&at| distances[at]), 0.5)).clamp(NEAR_ENOUGH, REACH);
        let next: Vec<usize> = (0..locals.len()).filter(|&at| distances[at] <= reach).collect();
        let is_settled = std::mem::replace(&mut members, next) == members;
        best = Some((terms, coefficients, distances));
        if is_settled {
            break;
        }
    }
    let (terms, coefficients, distances) = best?;
    // A break that strays too far to be fitted may still be this border's, and then the band must hold it.
    let near = (STRAYING * quantile(members.iter().map(|&at| distances[at]), 0.5)).clamp(NEAR_ENOUGH, NEAR);
    let members: Vec<usize> = (0..locals.len()).filter(|&at| distances[at] <= near).collect();
    let strays =
        [before, after].map(|ends| self::distances(&terms, &coefficients, &ends.select(members.iter().copied())));
    // A kink's bracket is far wider than the error of its middle.
    let typical = quantile(strays.concat().into_iter(), 0.5) / 4.0;
    let band = BAND * members.iter().map(|&at| distances[at]).fold(typical, f64::max) + 4.0 * MARGIN;
    let members = distances.iter().map(|&distance| distance <= 2.0 * band).collect();
    Some(Surface { frame: frame.clone(), along, terms, coefficients, band, members })
}

/// The polynomial of the lowest degree whose zeros are near enough to the points, or else of the highest they allow.
fn through(locals: &Rows, along: Option<usize>) -> Option<(Terms, Vec<f64>)> {
    let free: Vec<bool> = (0..locals.width()).map(|axis| Some(axis) != along).collect();
    let Some(along) = along else {
        let terms = Some(Terms::up_to(2, &free)).filter(|terms| terms.count() <= MOST_TERMS.min(locals.len() / 2))?;
        let mut gram = Matrix::zeros(terms.count(), terms.count());
        add_gram(gram.as_mut(), terms.matrix(locals).as_ref());
        return Some((terms, eigenvectors(gram.as_ref())?.col_as_slice(0).to_vec()));
    };
    let (mut best, heights) = (None, locals.select_columns(&[along]));
    for degree in 0..=HIGHEST_DEGREE {
        let terms = Terms::up_to(degree, &free);
        if terms.count() > MOST_TERMS.min(locals.len() / BREAKS_PER_TERM) || (degree > 0 && terms.count() == 1) {
            break;
        }
        let (coefficients, residuals) = Design::new(&terms, locals, true)?.solve(&heights);
        best = Some((terms, coefficients));
        if quantile(residuals.col_as_slice(0).iter().map(|residual| residual.abs()), 0.9) <= NEAR_ENOUGH {
            break;
        }
    }
    let (terms, coefficients) = best?;
    let height: Vec<u8> = free.iter().map(|&free| u8::from(!free)).collect();
    let whole = Terms::new(terms.degrees.iter().cloned().chain([height]));
    let of = |degrees| terms.degrees.iter().position(|own| own == degrees).map_or(1.0, |term| -coefficients[(term, 0)]);
    let coefficients = whole.degrees.iter().map(of).collect();
    Some((whole, coefficients))
}

fn levels(terms: &Terms, coefficients: &[f64], locals: &Rows) -> Vec<f64> {
    evaluate(terms, &Matrix::from_fn(terms.count(), 1, |term, _| coefficients[term]), locals).into_values()
}

fn distances(terms: &Terms, coefficients: &[f64], locals: &Rows) -> Vec<f64> {
    levels(terms, coefficients, locals).into_iter().map(f64::abs).collect()
}

impl Surface {
    /// The same kind of surface, through the breaks on many short lines across this one. Where a border pokes through
    /// its band, a sliver is answered from the wrong side. That is likeliest on the faces, which most lines are on.
    pub fn refined(
        self,
        function: &mut Function,
        domain: &Region,
        breaks: &mut Breaks,
        (lines, random): (usize, &mut Generator),
    ) -> Result<Self> {
        let mut starts = self.frame.places(&edges(&self.frame, 4 * lines, random));
        let (mut ends, mut axes) = (starts.clone(), Vec::new());
        for row in 0..starts.len() {
            axes.push(self.along.unwrap_or_else(|| random.random_range(0..starts.width())));
            let end = f64::from(random.random::<bool>());
            ends.row_mut(row)[axes[row]] = end;
            starts.row_mut(row)[axes[row]] = if self.along.is_some() { 1.0 - end } else { random.random() };
        }
        let is_below = |places: &Rows| -> Vec<bool> {
            let levels = levels(&self.terms, &self.coefficients, &map_cells(places, |_, place| 2.0 * place - 1.0));
            levels.into_iter().map(|level| level < 0.0).collect()
        };
        let (first, second) = (is_below(&starts), is_below(&ends));
        let crossing: Vec<usize> = (0..starts.len()).filter(|&row| first[row] != second[row]).take(lines).collect();
        let [mut starts, mut ends] = [starts, ends].map(|places| places.select(crossing.iter().copied()));
        bisect(&mut starts, &mut ends, BISECTIONS, |places| {
            is_below(places).into_iter().zip(&crossing).map(|(is_below, &row)| is_below == first[row]).collect()
        });
        let line = |(place, &row): (&[f64], &usize)| {
            [-1.0, 1.0].map(|side| {
                let (mut end, axis) = (place.to_vec(), axes[row]);
                end[axis] = (end[axis] + side * CROSSING * random.random_range(0.5..1.0)).clamp(0.0, 1.0);
                end
            })
        };
        breaks.add(function, domain, &self.frame, starts.iter().zip(&crossing).map(line).collect())?;

        let levels = distances(&self.terms, &self.coefficients, &middles(&self.frame, breaks).1);
        let near = (0..levels.len()).filter(|&at| levels[at] <= (10.0 * self.band).min(REACH)).collect();
        let size = |members: &[bool]| members.iter().filter(|&&member| member).count();
        let grown = grow(&self.frame, breaks, self.along, near).filter(|own| size(&own.members) >= size(&self.members));
        let members = levels.iter().map(|&level| level <= 2.0 * self.band).collect();
        Ok(grown.unwrap_or(Self { members, ..self }))
    }

    fn reads(&self, axis: usize) -> bool {
        self.terms.degrees.iter().any(|degrees| degrees[axis] > 0)
    }

    /// A truth value for each side.
    pub fn write(&self, space: &Space, graph: &mut Graph) -> [NodeId; 2] {
        let local = |(coordinate, axis): (&crate::space::Coordinate, &Axis)| {
            let x = coordinate.write(graph);
            let place = axis.scale().write(graph, x);
            let (doubled, one) = (graph.binary(Binary::Add, place, place), graph.number(1.0));
            graph.binary(Binary::Sub, doubled, one)
        };
        let locals: Vec<NodeId> = space.coordinates.iter().zip(&self.frame.axes).map(local).collect();
        let level = self.terms.write(graph, &locals, &self.coefficients);
        let [below, above] = [-self.band, self.band].map(|edge| graph.number(edge));
        [(level, below), (above, level)].map(|(a, b)| graph.push(Node::Compare(Comparison::Less, a, b)))
    }
}
