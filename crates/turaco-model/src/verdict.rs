//! Whether the surrogate is faster than what the user would otherwise run.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Serialize;
use turaco_core::eval::{BLOCK, Scalar, Tape};
use turaco_core::graph::{Graph, Logic, Node, NodeId};
use turaco_core::{Error, Original, Problem, Result, Rows};

use super::{Model, Predictor, Request, Truth};

/// Random rows enough to spread over a table that the first cache cannot hold, and the most numbers in them.
const TIMED_ROWS: usize = 1 << 15;
const TIMED_NUMBERS: usize = 1 << 21;
/// The operations that one pass over the rows may take, so that a costly surrogate is timed on fewer.
const TIMED_WORK: u64 = 1 << 25;
const FEWEST_ROWS: usize = 256;
/// Rows in one call of the predictor. Their results stay in the cache, as those in a caller's own loop would.
const BATCH_ROWS: usize = 4096;
/// The most rows whose paths are timed, and the most nodes to visit in tracing them.
const TRACED_ROWS: usize = 32;
const TRACED_NODES: usize = 1 << 21;
/// What a program that was read is timed as. It runs several rows at once, so it is faster than plain C would be.
const EVALUATED: &str = "the program in Turaco's vectorised evaluator";

/// Times are for one row on one thread, with many rows in memory.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// Routing is included, and so is a call of the original for each flagged row.
    pub surrogate_nanoseconds: f64,
    /// What the surrogate replaces. Nothing where that cannot be run here.
    pub against: Option<String>,
    /// The time of what `against` names.
    pub program_nanoseconds: Option<f64>,
    /// That time over the surrogate's.
    pub speedup: Option<f64>,
    /// The share of the timed rows that are flagged.
    pub flagged: f64,
    /// See [`Model::cost`].
    pub cost: u64,
    /// Of a program that was read, with both sides of each branch.
    pub program_cost: Option<u64>,
}

/// How many rows to give [`verdict`].
pub fn timed_rows(problem: &Problem) -> usize {
    (TIMED_NUMBERS / problem.inputs.len().max(1)).clamp(FEWEST_ROWS, TIMED_ROWS)
}

/// Times a model on random rows from its distribution: against `original`, or else against its program if that gave
/// the labels.
pub fn verdict(model: &Model, inputs: &Rows, mut original: Option<&mut (dyn Original + '_)>) -> Result<Verdict> {
    model.problem.check_width(inputs.width())?;
    if inputs.is_empty() {
        return Err(Error::Data("there are no rows to time the model on".to_owned()));
    }
    let (predictor, is_program) = (Predictor::new(model)?, model.truth == Truth::Program);
    let count = ((TIMED_WORK / predictor.cost().max(1)) as usize).min(inputs.len()).clamp(FEWEST_ROWS, TIMED_ROWS);
    let rows = inputs.select((0..inputs.len()).cycle().take(count));
    let flags = predictor.predict(&rows, Request::default())?.flags;
    let [answered, flagged] =
        [true, false].map(|is_answered| rows.select((0..count).filter(|&row| flags[row].is_none() == is_answered)));

    let against = original.as_ref().map(|original| original.name());
    let unlike = if model.problem.source.name.ends_with(".py") { ", which is far faster than Python" } else { "" };
    let against = against.or(is_program.then(|| format!("{EVALUATED}{unlike}")));
    let mut time_original = |rows: &Rows| match &mut original {
        _ if rows.is_empty() => Ok(None),
        Some(original) => original.nanoseconds(rows).map(Some),
        None => Ok(is_program.then(|| time_paths(&model.problem, rows))),
    };
    let (program, share) = (time_original(&rows)?, flagged.len() as f64 / count as f64);
    let own = time_predictor(&predictor, if answered.is_empty() { &rows } else { &answered })?;
    let surrogate = own + share * time_original(&flagged)?.unwrap_or(0.0);
    Ok(Verdict {
        surrogate_nanoseconds: surrogate,
        against,
        program_nanoseconds: program,
        speedup: program.map(|program| program / surrogate),
        flagged: share,
        cost: predictor.cost(),
        program_cost: is_program.then(|| model.problem.cost()),
    })
}

fn time_predictor(predictor: &Predictor, rows: &Rows) -> Result<f64> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|cause| Error::Training(format!("cannot start a thread to time the model: {cause}")))?;
    let batches = rows.values().chunks(BATCH_ROWS * rows.width());
    let pass =
        || batches.clone().for_each(|batch| drop(black_box(predictor.predict_values(batch, Request::default()))));
    Ok(pool.install(|| least_time(Duration::from_millis(10), pass)) / rows.len() as f64)
}

/// A compiled program skips the side of a branch that it does not take, and the turns of a loop after it breaks. So
/// each of some rows is charged only its own work.
fn time_paths(program: &Problem, rows: &Rows) -> f64 {
    let count = (TRACED_NODES / program.graph.len().max(1)).clamp(1, TRACED_ROWS).min(rows.len());
    let time = |index: usize| {
        let row = rows.row(index * rows.len() / count);
        let tape = work_at(&program.graph, &program.output_nodes(), row);
        let copies = if tape.len().max(row.len()) > 1000 { BLOCK } else { FEWEST_ROWS };
        let (block, mut outputs) = (row.repeat(copies), vec![0.0; copies * tape.roots()]);
        least_time(Duration::from_micros(50), || tape.run_slice(&block, row.len(), black_box(&mut outputs)))
            / copies as f64
    };
    (0..count).map(time).sum::<f64>() / count as f64
}

/// The arithmetic and the comparisons that one row needs. It follows the graph's own choices, since a model keeps no
/// site for a branch that it does not route on.
fn work_at(graph: &Graph, outputs: &[NodeId], row: &[f64]) -> Tape {
    let values = Tape::new(graph, &graph.ids().collect::<Vec<_>>()).run(&mut Scalar(row));
    let holds = |id: NodeId| values[id.index()] == 1.0;
    // What a choice must ask, and the operand that it then stands for.
    let choice = |id: NodeId| match graph.node(id) {
        Node::Select(condition, then, otherwise) => Some((condition, if holds(condition) { then } else { otherwise })),
        Node::Logic(op, first, second) => {
            Some((first, if holds(first) == (op == Logic::And) { second } else { first }))
        }
        Node::Not(operand) => Some((operand, operand)),
        _ => None,
    };
    // The walk reads only the operands, so any node with two will do.
    let reached =
        |id: NodeId| choice(id).map_or(graph.node(id), |(asked, taken)| Node::Logic(Logic::And, asked, taken));
    let (mut work, mut copies, mut roots) = (Graph::default(), vec![NodeId(0); graph.len()], Vec::new());
    for id in graph.cone(outputs, reached) {
        copies[id.index()] = match choice(id) {
            Some((_, taken)) => copies[taken.index()],
            None => work.push(graph.node(id).map(|operand| copies[operand.index()])),
        };
        roots.extend(matches!(graph.node(id), Node::Compare(..)).then_some(copies[id.index()]));
    }
    roots.extend(outputs.iter().map(|output| copies[output.index()]));
    Tape::new(&work, &roots)
}

/// In nanoseconds. The least of several runs is the one that other processes disturbed least.
fn least_time(patience: Duration, mut job: impl FnMut()) -> f64 {
    let (start, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 2 || start.elapsed() < patience {
        let run = Instant::now();
        job();
        (least, runs) = (least.min(run.elapsed()), runs + 1);
    }
    least.as_nanos().max(1) as f64
}

impl Verdict {
    /// Whether the surrogate was timed against something, and lost.
    pub fn is_slower(&self) -> bool {
        self.speedup.is_some_and(|speedup| speedup < 1.0)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |nanoseconds: f64| match nanoseconds {
            ..10.0 => format!("{nanoseconds:.1} ns"),
            ..10_000.0 => format!("{nanoseconds:.0} ns"),
            _ => format!("{:.0} µs", nanoseconds / 1e3),
        };
        let own = time(self.surrogate_nanoseconds);
        let (Some(against), Some(program), Some(speedup)) = (&self.against, self.program_nanoseconds, self.speedup)
        else {
            return write!(formatter, "A row takes {own} in the surrogate ({} operations).", self.cost);
        };
        let (ratio, word, lead) =
            if self.is_slower() { (1.0 / speedup, "slower", "saves no time: it ") } else { (speedup, "faster", "") };
        let digits = usize::from(ratio < 10.0) + usize::from(ratio < 1.1);
        write!(formatter, "The surrogate {lead}is {ratio:.digits$} times {word} than {against}: ")?;
        write!(formatter, "{own} a row against {}", time(program))?;
        formatter.write_str(if self.flagged > 0.0 { ", with the original's time for flagged rows." } else { "." })
    }
}

#[cfg(test)]
mod tests {
    use turaco_core::graph::{Binary, Comparison};

    use super::*;

    #[test]
    fn a_row_is_charged_only_the_turns_before_its_loop_breaks() {
        let mut graph = Graph::default();
        let (mut x, one, half) = (graph.push(Node::Input(0)), graph.number(1.0), graph.number(0.5));
        let mut goes_on = graph.push(Node::Truth(true));
        for _ in 0..150 {
            let is_large = graph.push(Node::Compare(Comparison::Less, one, x));
            goes_on = graph.push(Node::Logic(Logic::And, goes_on, is_large));
            let halved = graph.push(Node::Binary(Binary::Mul, x, half));
            x = graph.push(Node::Select(goes_on, halved, x));
        }
        for (start, turns, end) in [(3.0, 2, 0.75), (1000.0, 10, 1000.0 / 1024.0)] {
            let work = work_at(&graph, &[x], &[start]);
            // An input, two constants and the last test, with a test and a product for each turn.
            assert_eq!((work.len(), work.run(&mut Scalar(&[start])).pop()), (4 + 2 * turns, Some(end)));
        }
    }
}
