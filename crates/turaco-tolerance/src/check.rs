//! Judges a finished stand-in, of any family: on fresh rows, wherever errors like to hide, and by climbing from the
//! worst of those.

use rand::RngExt;
use rand::seq::IndexedRandom;
use turaco_core::random::Generator;
use turaco_core::{Result, Rows};

use crate::function::{Function, Witness, points_of, values_of, witness};
use crate::measure::{greatest, miss, row_miss};
use crate::region::Region;
use crate::space::{Bounds, Frame, bisect};

/// A stand-in passes if no row misses by more than this share of the tolerance. The rest is room for what the check
/// did not reach, and for another compiler's rounding.
const PASSED: f64 = 0.95;
/// When it does not pass, rows that miss by this share are put right too.
const SUSPECT: f64 = 0.85;
const MOST_MISSES: usize = 20_000;
/// Climbs for each thousand fresh rows, their steps, and the moves that each tries in a step.
const CLIMBS: usize = 1;
const STEPS: usize = 24;
const MOVES: usize = 4;
/// The most batches that are drawn around earlier misses.
const HAUNT_DRAWS: usize = 100;
/// Steps that bring a row to the very edge of a region, or of what is resolved.
const BISECTIONS: usize = 40;
/// Code often treats these values apart.
const ROUND_NUMBERS: [f64; 5] = [0.0, 1.0, -1.0, 0.5, 2.0];

/// A stand-in's outputs at some rows, with NaN where it flags them.
pub type Answers<'a> = &'a dyn Fn(&Rows) -> Result<Rows>;

pub struct Check<'a> {
    pub answers: Answers<'a>,
    pub domain: &'a Region,
    pub regions: Vec<&'a Region>,
    /// The stand-in's cells, whose faces are its seams.
    pub boxes: Vec<Bounds>,
    /// Where earlier checks found misses.
    pub haunts: &'a [Witness],
    /// Rows that are answered around those, for each fresh row.
    pub haunting: f64,
}

pub struct Findings {
    /// In tolerances: the mean miss on the fresh rows that were answered, and the worst of all.
    pub mean: f64,
    pub worst: f64,
    /// Nothing if no row was answered.
    pub worst_point: Option<Vec<f64>>,
    /// The share of the fresh rows that were flagged, and of those among them that have a value.
    pub unresolved: f64,
    pub lost: f64,
    pub rows: usize,
    /// Empty if it passes.
    pub misses: Vec<Witness>,
}

/// The rows that have been judged.
struct Judged {
    points: Rows,
    values: Rows,
    misses: Vec<f64>,
}

impl Check<'_> {
    /// `fresh` are points from the input distribution.
    pub fn run(&self, function: &mut Function, fresh: &Rows, random: &mut Generator) -> Result<Findings> {
        let (space, axes, count) = (function.space, function.space.dimensions(), fresh.len());
        let frame = space.frame(&space.bounds());
        let (guesses, values) = ((self.answers)(&space.rows(fresh))?, function.confirmed_values(fresh)?);
        let (mut flagged, mut lost, mut defined, mut sum) = (0.0, 0.0, 0.0, 0.0);
        for (guesses, values) in guesses.iter().zip(values.iter()) {
            let (is_flagged, is_defined) = (guesses[0].is_nan(), !values[0].is_nan());
            (flagged, defined) = (flagged + f64::from(is_flagged), defined + f64::from(is_defined));
            lost += f64::from(is_flagged && is_defined);
            let cells = function.measures.iter().zip(guesses).zip(values).filter(|_| !is_flagged);
            sum += cells.map(|((own, &guess), &value)| miss(own.value(guess) - value, own.allowed(value))).sum::<f64>();
        }
        let mut judged = Judged { points: Rows::new(axes), values: Rows::new(values.width()), misses: Vec::new() };
        judged.record(function, fresh, &guesses, &values);
        let known = points_of(&self.domain.witnesses, axes);
        let known_values = values_of(&self.domain.witnesses, values.width());
        judged.record(function, &known, &(self.answers)(&space.rows(&known))?, &known_values);

        let mut hiding = edges(&frame, count / 4, random);
        hiding.append(&self.seams(function, count / 2, random));
        let mut candidates = fresh.select(0..fresh.len().min(count / 4));
        candidates.append(&hiding.select((0..hiding.len()).step_by(4)));
        hiding.append(&self.rims(function, &candidates, count / 50, random)?);
        self.judge(function, &hiding, &mut judged)?;
        // Much of what lies there is flagged by now, and takes no label.
        let wanted = judged.misses.len() + (self.haunting * count as f64) as usize;
        for _ in 0..HAUNT_DRAWS * usize::from(!self.haunts.is_empty()) {
            if judged.misses.len() < wanted {
                self.judge(function, &self.around_haunts(&frame, count / 3, random), &mut judged)?;
            }
        }
        self.climb(function, &frame, (CLIMBS * count / 1000).max(32), &mut judged, random)?;

        let mut order = judged.worst_first(MOST_MISSES);
        let (worst, worst_point) = order.first().map(|&at| (judged.misses[at], judged.points.row(at).to_vec())).unzip();
        let worst = worst.unwrap_or(0.0);
        order.retain(|&at| worst > PASSED && judged.misses[at] > SUSPECT);
        Ok(Findings {
            mean: sum / ((fresh.len() as f64 - flagged) * values.width() as f64).max(1.0),
            worst,
            worst_point,
            unresolved: flagged / fresh.len() as f64,
            lost: lost / f64::max(defined, 1.0),
            rows: judged.misses.len(),
            misses: order.into_iter().map(|at| witness(judged.points.row(at), judged.values.row(at))).collect(),
        })
    }

    /// The miss at each point. Only those that the stand-in answers take a label.
    fn judge(&self, function: &mut Function, points: &Rows, judged: &mut Judged) -> Result<Vec<f64>> {
        let points = &function.space.points(&function.space.rows(points));
        let guesses = (self.answers)(&function.space.rows(points))?;
        let inside = self.domain.contains(function.space, points);
        let answered: Vec<usize> =
            (0..points.len()).filter(|&row| inside[row] && !guesses.row(row)[0].is_nan()).collect();
        let (own, first) = (points.select(answered.iter().copied()), judged.misses.len());
        let values = function.values(&own)?;
        judged.record(function, &own, &guesses.select(answered.iter().copied()), &values);
        let mut misses = vec![0.0; points.len()];
        answered.into_iter().zip(&judged.misses[first..]).for_each(|(row, &miss)| misses[row] = miss);
        Ok(misses)
    }

    /// In each cell: on its faces, inside it, and just beyond. What made a cell small may reach into a large neighbour.
    fn seams(&self, function: &Function, count: usize, random: &mut Generator) -> Rows {
        let domain = function.space.bounds();
        let mut points = Vec::new();
        for bounds in self.boxes.iter().cycle().take(count.max(2 * self.boxes.len())) {
            let (frame, beyond) = (function.space.frame(bounds), random.random_range(0..2 * bounds.len()));
            points.extend(bounds.iter().zip(&domain).enumerate().map(|(axis, (&(low, high), &(least, most)))| {
                if axis != beyond {
                    let angle = random.random_range(-0.15..1.15f64).clamp(0.0, 1.0) * std::f64::consts::PI;
                    return frame.coordinate(axis, 0.5 - 0.5 * libm::cos(angle));
                }
                let step = (high - low) * libm::pow(1e-6, random.random::<f64>().powi(2));
                if random.random() { high + step } else { low - step }.clamp(least, most)
            }));
        }
        Rows::from_values(points, domain.len())
    }

    /// At all distances from earlier misses. What one cell missed may run on as a thin sliver through the next.
    fn around_haunts(&self, frame: &Frame, count: usize, random: &mut Generator) -> Rows {
        let starts: Vec<&Witness> = (0..count).filter_map(|_| self.haunts.choose(random)).collect();
        let mut places = frame.places(&points_of(starts, frame.axes.len()));
        for row in 0..places.len() {
            let (reach, follows_faces) = (0.2 * libm::pow(1e-3, random.random::<f64>().powi(2)), random.random());
            for place in places.row_mut(row) {
                let stays = follows_faces && (*place - 0.5).abs() > 0.499;
                *place += if stays { 0.0 } else { reach * random.random_range(-1.0..1.0) };
            }
        }
        frame.points(&places)
    }

    /// At the edge of each region, and of the rows that are answered.
    fn rims(&self, function: &Function, points: &Rows, count: usize, random: &mut Generator) -> Result<Rows> {
        let (space, mut rims) = (function.space, Rows::new(points.width()));
        let mut find = |count: usize, test: &mut dyn FnMut(&Rows) -> Vec<bool>| {
            let passes = test(points);
            let [passing, failing] =
                [true, false].map(|side| (0..points.len()).filter(|&at| passes[at] == side).collect::<Vec<_>>());
            if !passing.is_empty() && !failing.is_empty() {
                let [mut passing, mut failing] = [passing, failing]
                    .map(|rows| points.select((0..count).filter_map(|_| rows.choose(random).copied())));
                bisect(&mut passing, &mut failing, BISECTIONS, test);
                rims.append(&passing);
            }
        };
        for region in self.regions.iter().filter(|region| region.is_masked()) {
            find(count / self.regions.len(), &mut |points| region.contains(space, points));
        }
        let mut failure = Ok(());
        find(count, &mut |points| match (self.answers)(&space.rows(points)) {
            Ok(guesses) => guesses.iter().map(|guesses| !guesses[0].is_nan()).collect(),
            Err(error) => {
                failure = Err(error);
                vec![false; points.len()]
            }
        });
        failure.map(|()| rims)
    }

    /// From each of the worst rows, random moves that are kept if they make the miss worse.
    fn climb(
        &self,
        function: &mut Function,
        frame: &Frame,
        count: usize,
        judged: &mut Judged,
        random: &mut Generator,
    ) -> Result<()> {
        // The very worst rows tend to lie on one hill, so half of the starts come from further down the list.
        let order = judged.worst_first(20 * count);
        let starts = order.iter().take(count / 2).chain(order.iter().skip(count / 2).step_by(40));
        let mut misses: Vec<f64> = starts.clone().map(|&at| judged.misses[at]).collect();
        let mut places = frame.places(&judged.points.select(starts.copied()));
        let mut strides = vec![0.05; places.len()];
        for _ in 0..STEPS {
            let mut moves = places.select((0..places.len() * MOVES).map(|row| row / MOVES));
            for row in 0..moves.len() {
                let stride = strides[row / MOVES] * [1.0, 1.0, 0.2, 0.03][row % MOVES];
                // A move along one axis can follow a seam or an edge.
                let only = (row % 2 == 1).then(|| random.random_range(0..frame.axes.len()));
                for (axis, place) in moves.row_mut(row).iter_mut().enumerate() {
                    let step =
                        stride * random.random_range(-1.0..1.0) * f64::from(only.is_none_or(|only| only == axis));
                    *place = (*place + step).clamp(0.0, 1.0);
                }
            }
            for (start, tried) in self.judge(function, &frame.points(&moves), judged)?.chunks(MOVES).enumerate() {
                let (best, miss) = greatest(tried.iter().copied());
                strides[start] *= if miss > misses[start] && best < 2 { 1.3 } else { 0.7 };
                if miss > misses[start] {
                    misses[start] = miss;
                    places.row_mut(start).copy_from_slice(moves.row(start * MOVES + best));
                }
            }
        }
        Ok(())
    }
}

impl Judged {
    /// Leaves out the rows that were flagged.
    fn record(&mut self, function: &Function, points: &Rows, guesses: &Rows, values: &Rows) {
        for row in (0..points.len()).filter(|&row| !guesses.row(row)[0].is_nan()) {
            let guesses = function.measures.iter().zip(guesses.row(row)).map(|(measure, &guess)| measure.value(guess));
            self.misses.push(row_miss(function.measures, guesses, values.row(row)));
            self.points.push(points.row(row));
            self.values.push(values.row(row));
        }
    }

    fn worst_first(&self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.misses.len()).collect();
        let worse = |a: &usize, b: &usize| self.misses[*b].total_cmp(&self.misses[*a]).then(a.cmp(b));
        if count < order.len() {
            order.select_nth_unstable_by(count, worse);
            order.truncate(count);
        }
        order.sort_unstable_by(worse);
        order
    }
}

/// Points of the box with some coordinates at an end, near one, or at a round number. Among them are the corners.
pub fn edges(frame: &Frame, count: usize, random: &mut Generator) -> Rows {
    let mut points = Vec::with_capacity(count * frame.axes.len());
    for _ in 0..count {
        let (free, special) = (random.random::<f64>(), random.random::<f64>());
        points.extend(frame.axes.iter().enumerate().map(|(at, axis)| {
            let (end, chance) = (f64::from(random.random::<bool>()), random.random::<f64>());
            let round = ROUND_NUMBERS.choose(random).copied().filter(|x| (axis.low..=axis.high).contains(x));
            match special {
                _ if random.random::<f64>() < free => frame.coordinate(at, chance),
                ..0.5 => frame.coordinate(at, end),
                ..0.9 => frame.coordinate(at, (end - libm::pow(1e-7, chance)).abs()),
                _ => round.unwrap_or(axis.low.midpoint(axis.high)),
            }
        }));
    }
    Rows::from_values(points, frame.axes.len())
}
