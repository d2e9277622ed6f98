//! Reading a live function, and the rows on which the reading is checked.

use std::sync::Arc;

use pyo3::prelude::*;
use turaco_analysis::{AnalysisOptions, Design, Strategy, analyze};
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Logic, Node, NodeId};
use turaco_core::program::Output;
use turaco_core::{Error, Monitor, Problem, Result, Rows};
use turaco_front::Host;

use crate::job::Job;

/// The most operations that a stand-in spends on one of its function's guards.
const CHEAP_GUARD: u64 = 40;
/// Rows that show which guards matter.
const GUARD_ROWS: usize = 256;

/// A `turaco._host.Host`. It answers on the caller's thread, which has the caller's context and hears Ctrl-C.
pub struct Interpreter<'a> {
    pub host: Arc<Py<PyAny>>,
    pub job: &'a Job<'a>,
}

impl Host for Interpreter<'_> {
    fn ask(&self, question: String) -> Result<String> {
        self.job.check()?;
        let host = self.host.clone();
        let answer = self.job.on_caller(move |py| host.bind(py).call_method1("ask", (question,))?.extract());
        answer.map_err(|raised| self.job.raise(raised))
    }
}

/// Keeps the guards that are cheap and stop some row of the domain. Most stop none, and one on a function's result costs as
/// much as the function. The fit finds any rows that the others stop from their labels.
pub fn keep_useful_guards(program: &mut Problem, monitor: &dyn Monitor) -> Result<()> {
    let rows = trial_rows(program, GUARD_ROWS, monitor)?;
    let (graph, mut pending, mut kept) = (&mut program.graph, Vec::from_iter(program.constraint), Vec::new());
    while let Some(id) = pending.pop() {
        match graph.node(id) {
            Node::Logic(Logic::And, a, b) => pending.extend([b, a]),
            _ if graph.cone_cost(&[id]) > CHEAP_GUARD => {}
            _ => kept.extend(Tape::new(graph, &[id]).run_rows(&rows).values().contains(&0.0).then_some(id)),
        }
    }
    program.constraint = kept.into_iter().reduce(|a, b| graph.push(Node::Logic(Logic::And, a, b)));
    Ok(())
}

/// About `count` rows that are shared among the paths, and as many from the whole of the inputs' ranges. Rows that raise
/// are among them.
pub fn trial_rows(program: &Problem, count: usize, monitor: &dyn Monitor) -> Result<Rows> {
    let outputs = program.outputs.iter().map(|output| Output { node: None, ..output.clone() }).collect();
    let (routing, setting) = (Problem { outputs, constraint: None, ..program.clone() }, AnalysisOptions::default());
    let ranges = Problem { sites: Vec::new(), ..routing.clone() };
    let mut rows = analyze(&ranges, &setting, monitor)?.test_rows(&ranges, count, 0)?;
    let mut add_paths = || {
        let analysis = analyze(&routing, &setting, monitor)?;
        let plan = analysis.shares(Strategy::Uniform);
        (0..plan.strata.len()).try_for_each(|stratum| {
            let drawn =
                analysis.draw(&routing, &plan, stratum, count.div_ceil(plan.strata.len()), Design::Random, 0)?;
            rows.append(&drawn);
            Ok(())
        })
    };
    match add_paths() {
        // A condition has no value at some row. Whether the function has one there is for the check to find.
        Ok(()) | Err(Error::Domain(_)) => Ok(rows),
        Err(other) => Err(other),
    }
}

/// The outputs at each row, and whether the path that the row takes is free of `unknown`.
pub fn trial_values(program: &Problem, rows: &Rows) -> (Rows, Vec<bool>) {
    let (mut graph, outputs) = (program.graph.clone(), program.output_nodes());
    let [never, always] = [false, true].map(|truth| graph.push(Node::Truth(truth)));
    let mut is_unknown: Vec<NodeId> = Vec::new();
    for node in program.graph.ids().map(|id| program.graph.node(id)) {
        let mut any = |a, b| graph.push(Node::Logic(Logic::Or, a, b));
        let of = |id: NodeId| is_unknown[id.index()];
        is_unknown.push(match node {
            Node::Binary(Binary::Unknown, ..) => always,
            Node::Select(condition, then, otherwise) if of(then) != of(otherwise) => {
                let fails = graph.push(Node::Not(condition));
                let [then, otherwise] = [(condition, then), (fails, otherwise)]
                    .map(|(holds, side)| graph.push(Node::Logic(Logic::And, holds, of(side))));
                graph.push(Node::Logic(Logic::Or, then, otherwise))
            }
            _ => node.operands().map(of).fold(never, &mut any),
        });
    }
    let tests: Vec<NodeId> = outputs.iter().map(|output| is_unknown[output.index()]).collect();
    let is_known = Tape::new(&graph, &tests).run_rows(rows).iter().map(|tests| !tests.contains(&1.0)).collect();
    (Tape::new(&graph, &outputs).run_rows(rows), is_known)
}
