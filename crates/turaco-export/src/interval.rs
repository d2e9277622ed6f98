//! An export's intervals: a second model for the deviations, and a routine from those to the ends.

use turaco_core::graph::{Binary, Comparison, Unary};
use turaco_core::{Monitor, Result};
use turaco_model::routine::{Builder, GIVEN, Precision, Routine, Style};
use turaco_model::{Model, Widths};

use crate::lower::Lowered;
use crate::narrow::narrow;
use crate::options::Flagged;
use crate::trial::Trial;

/// The share of its mean by which a deviation may be off in f32. It moves the coverage by less than half a point.
const DEVIATION_ERROR: f64 = 0.02;

pub(super) struct LoweredInterval {
    pub level: f64,
    /// See [`Model::deviations`]. Nothing for a stand-in.
    pub deviations: Option<(Model, Lowered)>,
    /// Is given the outputs, then any deviations, and then the flag. Gives the low ends, and then the high ones.
    pub ends: Routine,
}

impl LoweredInterval {
    /// `strays` says for each output how far the export is from its model, on the share `level` of the rows.
    pub fn new(
        model: &Model,
        (level, strays): (f64, &[f64]),
        (style, flagged): (Style, Flagged),
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (mut widths, mut deviations) = (model.widths(level)?, None);
        // A stand-in's export keeps within the tolerance, rounding included.
        if let Some(mut own) = model.deviations() {
            widths.iter_mut().zip(strays).for_each(|(widths, stray)| widths.fixed += stray);
            if style.precision == Precision::F32 {
                own = narrowed(Model { guards: model.guards.clone(), ..own }, style, seed, monitor)?;
            }
            let lowered = Lowered::new(&own, style, Flagged::Guess, false)?;
            deviations = Some((own, lowered));
        }
        Ok(Self { level, ends: lower_ends(model, &widths, style, flagged), deviations })
    }
}

/// The guards keep the effort to the rows that are answered, and are then dropped.
fn narrowed(mut deviations: Model, style: Style, seed: u64, monitor: &dyn Monitor) -> Result<Model> {
    deviations.regions.iter_mut().for_each(|region| region.estimated_error = Some(DEVIATION_ERROR));
    let mut trial = Trial::new(&deviations, seed)?;
    trial.spreads.iter_mut().for_each(|spread| spread.unit = spread.unit.max(spread.mean));
    Ok(Model { guards: Vec::new(), ..narrow(&deviations, style, &trial, seed, monitor)?.0.into_owned() })
}

/// What [`IntervalPredictor::around`](turaco_model::IntervalPredictor::around) does, with each output as a unit.
fn lower_ends(model: &Model, widths: &[Widths], style: Style, flagged: Flagged) -> Routine {
    let (outputs, has_deviations) = (widths.len(), model.intervals.is_some());
    let flag_at = if has_deviations { 2 * outputs } else { outputs };
    let mut builder = Builder::with_given(style, flag_at + 1);
    let b = &mut builder;
    let [zero, most, endless] = [0.0, style.precision.max(), f64::INFINITY].map(|value| b.number(value));
    let mut table = |name: &str, part: fn(&Widths) -> f64| {
        b.per_unit(format!("interval_{name}"), widths.iter().map(part).collect())
    };
    let (fixed, reach, share) =
        (table("margins", |own| own.fixed), table("reaches", |own| own.reach), table("shares", |own| own.share));
    let (y, is_answered) = (b.by_unit(GIVEN, 0), (b.elements(GIVEN)[flag_at], Comparison::Equal, zero));
    let (factor, signed) = if has_deviations { (reach, b.by_unit(GIVEN, outputs)) } else { (share, y) };
    let negated = b.graph.unary(Unary::Neg, signed);
    let size = b.choose((signed, Comparison::Less, zero), negated, signed);
    let product = b.multiply(factor, size);
    let half = b.add(fixed, product);
    let is_known = if has_deviations { (half, Comparison::LessEqual, most) } else { is_answered };
    let half = b.choose(is_known, half, endless);
    let bounds: Vec<_> = model.problem.outputs.iter().map(|output| output.bounds).collect();
    let ends = [("low", Binary::Sub), ("high", Binary::Add)].map(|(name, op)| {
        let end = b.graph.binary(op, y, half);
        let end = b.clamp_units("interval", end, &bounds);
        (name.to_owned(), if flagged == Flagged::Exact { b.choose(is_answered, end, y) } else { end })
    });
    let ends: Vec<_> = b.map(outputs, &ends).into_iter().flat_map(|array| b.elements(array)).collect();
    builder.finish(&ends)
}

/// What an export prints.
pub(super) type Parts<'a> = (&'a Lowered, Option<&'a LoweredInterval>);
