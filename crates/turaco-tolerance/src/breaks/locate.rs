//! Finds jumps and kinks on lines through the domain.
//!
//! Each step keeps the half of a line that has the largest fourth difference. Where the function is smooth, that falls
//! sixteenfold. At a kink it only halves, and at a jump it stays.

use rand::RngExt;
use turaco_core::random::Generator;
use turaco_core::{Result, Rows};

use crate::function::{Function, points_of};
use crate::measure::{Measure, greatest, miss, quantile};
use crate::region::Region;
use crate::space::Frame;

/// Lines that show whether there is any break. If so, more follow in batches, until there are enough points.
const FIRST_LINES: usize = 64;
const MOST_LINES: usize = 1536;
const POINTS_PER_AXIS: usize = 80;
/// The sides of a break are searched for others, this many times over.
const GENERATIONS: usize = 3;
const MOST_HALVINGS: usize = 30;
/// In tolerances: a line is dropped once its difference is below the first, and a break matters if it is above the
/// second for a spacing of a thirty-second of the line or less.
const FAINT: f64 = 1e-3;
const MATTERS: f64 = 3.0;
/// A difference that falls by less than this at each halving is a break's. A jump in the curvature gives 4.
const SLOW_FALL: f64 = 5.5;
/// The halvings over which that is judged.
const EVIDENCE: usize = 4;
/// Rounding noise in a fourth difference, as a share of the values.
const ROUNDING: f64 = 1e-14;
/// A break this near an end of its line is the end's own singularity, or the break that the line starts from.
const CLEARANCE: f64 = 1e-3;

/// Pairs of points that are close together, with a break between them.
pub struct Breaks {
    pub before: Rows,
    pub after: Rows,
}

#[derive(Clone)]
struct Line {
    /// As places.
    ends: [Vec<f64>; 2],
    generation: usize,
    /// The part that is kept, from 0 to 1, and the values at five even steps along it.
    window: (f64, f64),
    values: Rows,
    /// The largest difference at each halving, in tolerances.
    differences: Vec<f64>,
}

pub fn breaks(function: &mut Function, domain: &Region, random: &mut Generator) -> Result<Breaks> {
    let (space, axes) = (function.space, function.space.dimensions());
    let (frame, mut breaks) =
        (space.frame(&space.bounds()), Breaks { before: Rows::new(axes), after: Rows::new(axes) });
    let mut tried = 0;
    while tried == 0 || (tried < MOST_LINES && (tried / 32..POINTS_PER_AXIS * axes).contains(&breaks.before.len())) {
        let count = tried.clamp(FIRST_LINES, 4 * FIRST_LINES);
        let lines = (0..count).map(|_| Line::new(chord(function, domain, &frame, random), 0)).collect();
        breaks.search(function, domain, &frame, lines)?;
        tried += count;
    }
    Ok(breaks)
}

impl Breaks {
    /// Adds the sharpest break of each line. `ends` are pairs of places in `frame`.
    pub fn add(
        &mut self,
        function: &mut Function,
        domain: &Region,
        frame: &Frame,
        ends: Vec<[Vec<f64>; 2]>,
    ) -> Result<()> {
        self.search(function, domain, frame, ends.into_iter().map(|ends| Line::new(ends, GENERATIONS)).collect())
    }

    fn search(&mut self, function: &mut Function, domain: &Region, frame: &Frame, mut lines: Vec<Line>) -> Result<()> {
        while !lines.is_empty() {
            lines = halve(function, domain, frame, lines, self)?;
        }
        Ok(())
    }
}

/// How far the function strays from a smooth one at a typical point, in tolerances. A solver that stops early is rough.
pub fn roughness(function: &mut Function, domain: &Region) -> Result<f64> {
    const SPACING: f64 = 1e-4;
    let (space, frame) = (function.space, function.space.frame(&function.space.bounds()));
    let starts = frame.places(&points_of(domain.witnesses.iter().take(FIRST_LINES), space.dimensions()));
    let toward_middle = |start: &[f64], step: u8| between(start, &vec![0.5; start.len()], SPACING * f64::from(step));
    let places = starts.iter().flat_map(|start| (0..5).flat_map(move |step| toward_middle(start, step)));
    let points = frame.points(&Rows::from_values(places.collect(), starts.width()));
    let inside = domain.contains(space, &points);
    let kept = (0..points.len()).filter(|row| inside[row / 5 * 5..][..5].iter().all(|&inside| inside));
    let values = function.values(&points.select(kept))?;
    let differences = (0..values.len()).step_by(5).map(|first| fourth_difference(function.measures, &values, first));
    // The weights of a fourth difference make noise this many times as large.
    Ok(quantile(differences, 0.5) / 70f64.sqrt())
}

/// Through two witnesses and, unless a precondition may be in the way, on to the faces of the box.
fn chord(function: &Function, domain: &Region, frame: &Frame, random: &mut Generator) -> [Vec<f64>; 2] {
    let [from, mut to] = [(); 2].map(|()| {
        let point = &domain.witnesses[random.random_range(0..domain.witnesses.len())].point;
        point.iter().enumerate().map(|(axis, &x)| frame.place(axis, x)).collect::<Vec<f64>>()
    });
    for (axis, _) in function.space.coordinates.iter().enumerate().filter(|(_, own)| own.choices().is_some()) {
        to[axis] = from[axis];
    }
    if domain.is_masked() {
        return [from, to];
    }
    [(&from, &to), (&to, &from)].map(|(end, other)| {
        let room = end.iter().zip(other).map(|(end, other)| (f64::from(end > other) - end) / (end - other));
        between(other, end, 1.0 + room.filter(|room| room.is_finite()).reduce(f64::min).unwrap_or(0.0))
    })
}

fn between(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
}

/// Takes one step on each line, and gives the lines that go on.
fn halve(
    function: &mut Function,
    domain: &Region,
    frame: &Frame,
    mut lines: Vec<Line>,
    breaks: &mut Breaks,
) -> Result<Vec<Line>> {
    let wanted = |line: &Line| {
        let steps = (0..=8).filter(|step| step % 2 == 1 || line.values.is_empty());
        frame.points(&Rows::from_values(
            steps.flat_map(|step| line.at(f64::from(step) / 8.0)).collect(),
            frame.axes.len(),
        ))
    };
    lines.retain(|line| domain.contains(function.space, &wanted(line)).iter().all(|&inside| inside));
    let mut points = Rows::new(frame.axes.len());
    lines.iter().for_each(|line| points.append(&wanted(line)));
    let (labels, mut rows, mut going) = (function.values(&points)?, 0.., Vec::new());
    for mut line in lines {
        let mut values = Rows::new(labels.width());
        for step in 0..=8 {
            let is_new = step % 2 == 1 || line.values.is_empty();
            values.push(if is_new { labels.row(rows.next().unwrap_or_default()) } else { line.values.row(step / 2) });
        }
        let (first, difference) = greatest((0..5).map(|first| fourth_difference(function.measures, &values, first)));
        let (start, width) = (line.window.0, line.window.1 - line.window.0);
        if difference > FAINT {
            line.window = (start + width * first as f64 / 8.0, start + width * (first + 4) as f64 / 8.0);
            line.values = values.select(first..first + 5);
            line.differences.push(difference);
        }
        if difference > FAINT && line.differences.len() < MOST_HALVINGS {
            going.push(line);
        } else if line.has_break() {
            let [before, after] = [-0.5, 1.5].map(|share| line.at(share));
            breaks.before.append(&frame.points(&Rows::from_values(before, frame.axes.len())));
            breaks.after.append(&frame.points(&Rows::from_values(after, frame.axes.len())));
            let sides = [(0.0, line.window.0 - CLEARANCE), (line.window.1 + CLEARANCE, 1.0)];
            let sides = sides.into_iter().filter(|(from, to)| to - from > 0.05 && line.generation + 1 < GENERATIONS);
            let ends = |(from, to)| [from, to].map(|share| between(&line.ends[0], &line.ends[1], share));
            going.extend(sides.map(|side| Line::new(ends(side), line.generation + 1)));
        }
    }
    Ok(going)
}

/// Of five rows, in tolerances. The edge of where the function has a value counts as a large jump.
fn fourth_difference(measures: &[Measure], values: &Rows, first: usize) -> f64 {
    const WEIGHTS: [f64; 5] = [1.0, -4.0, 6.0, -4.0, 1.0];
    const LARGE: f64 = 1e30;
    let undefined: f64 = (0..5).map(|step| WEIGHTS[step] * f64::from(values.row(first + step)[0].is_nan())).sum();
    let of_output = |(output, measure): (usize, &Measure)| {
        let own = (first..first + 5).map(|row| values.row(row)[output]);
        let size = own.clone().map(f64::abs).fold(0.0, f64::max);
        let difference = own.zip(WEIGHTS).map(|(value, weight)| value * weight).sum::<f64>().abs();
        if difference > ROUNDING * size { miss(difference, measure.allowed(size)).min(LARGE) } else { 0.0 }
    };
    measures.iter().enumerate().map(of_output).fold(LARGE * undefined.abs(), f64::max)
}

impl Line {
    fn new(ends: [Vec<f64>; 2], generation: usize) -> Self {
        Self { ends, generation, window: (0.0, 1.0), values: Rows::default(), differences: Vec::new() }
    }

    /// The place at a share of the window.
    fn at(&self, share: f64) -> Vec<f64> {
        between(&self.ends[0], &self.ends[1], self.window.0 + share * (self.window.1 - self.window.0))
    }

    fn has_break(&self) -> bool {
        let falls_slowly = |run: &[f64]| run[0] < run[EVIDENCE] * SLOW_FALL.powi(EVIDENCE as i32);
        let runs = self.differences.get(2..).unwrap_or_default().windows(EVIDENCE + 1);
        // A fast wave falls slowly at first, and its rounding noise at last. Only a break does so all the way between.
        let is_clear = CLEARANCE < self.window.0 && self.window.1 < 1.0 - CLEARANCE;
        is_clear && runs.rev().take_while(|run| falls_slowly(run)).any(|run| run[0] > MATTERS)
    }
}
