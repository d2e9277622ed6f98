//! Whether the surrogate is faster than the program that it replaces.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Model, Predictor, Request, Truth};
use turaco_core::eval::{BLOCK, Tape};
use turaco_core::{Error, Result, Rows};

/// The most rows that are timed at once. [`Predictor`] keeps so few on the calling thread.
const TIMED_ROWS: usize = 256;
/// How long each side is timed, unless one run takes longer.
const PATIENCE: Duration = Duration::from_millis(1);

/// Times are for one thread, on blocks of rows in memory.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// For each row, routing included.
    pub surrogate_nanoseconds: f64,
    /// Nothing where the labels came from outside, since the program is then not what the surrogate replaces.
    pub program_nanoseconds: Option<f64>,
    /// The program's time over the surrogate's.
    pub speedup: Option<f64>,
    /// See [`Model::cost`].
    pub cost: u64,
    pub program_cost: Option<u64>,
}

/// Times both on the first few of some rows from the model's distribution. Takes a few milliseconds.
pub fn verdict(model: &Model, inputs: &Rows) -> Result<Verdict> {
    model.problem.check_width(inputs.width())?;
    if inputs.is_empty() {
        return Err(Error::Data("there are no rows to time the model on".to_owned()));
    }
    let (predictor, width) = (Predictor::new(model)?, inputs.width());
    // A flagged row runs the program, which is not the surrogate's time.
    let rows = inputs.select((0..inputs.len()).cycle().take(TIMED_ROWS));
    let flags = predictor.predict(&rows, Request::default())?.flags;
    let answered = (0..TIMED_ROWS).filter(|&row| flags[row].is_none());
    let rows = if flags.contains(&None) { rows.select(answered.cycle().take(TIMED_ROWS)) } else { rows };
    let surrogate = least_time(|| drop(black_box(predictor.predict(&rows, Request::default())))) / TIMED_ROWS as f64;

    let program_cost = (model.truth == Truth::Program).then(|| model.problem.cost());
    let program = program_cost.map(|cost| {
        let tape = Tape::new(&model.problem.graph, &model.problem.output_nodes());
        let count = if cost > 10_000 { BLOCK } else { TIMED_ROWS };
        let mut outputs = vec![0.0; count * tape.roots()];
        least_time(|| tape.run_slice(&rows.values()[..count * width], width, black_box(&mut outputs))) / count as f64
    });
    Ok(Verdict {
        surrogate_nanoseconds: surrogate,
        program_nanoseconds: program,
        speedup: program.map(|program| program / surrogate),
        cost: predictor.cost(),
        program_cost,
    })
}

/// In nanoseconds. The least of several runs is the one that other processes disturbed least.
fn least_time(mut job: impl FnMut()) -> f64 {
    let (start, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 2 || start.elapsed() < PATIENCE {
        let run = Instant::now();
        job();
        (least, runs) = (least.min(run.elapsed()), runs + 1);
    }
    least.as_nanos().max(1) as f64
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |nanoseconds: f64| match nanoseconds {
            ..10.0 => format!("{nanoseconds:.1} ns"),
            ..10_000.0 => format!("{nanoseconds:.0} ns"),
            _ => format!("{:.0} µs", nanoseconds / 1e3),
        };
        write!(
            formatter,
            "A row takes {} in the surrogate ({} operations)",
            time(self.surrogate_nanoseconds),
            self.cost
        )?;
        let (Some(program), Some(speedup)) = (self.program_nanoseconds, self.speedup) else {
            return write!(formatter, ".");
        };
        write!(formatter, " and {} in the program: ", time(program))?;
        if speedup >= 1.0 {
            write!(formatter, "the surrogate is {speedup:.1} times faster.")
        } else {
            write!(formatter, "the surrogate is {:.1} times slower, so it saves no time here.", 1.0 / speedup)
        }
    }
}
