//! A whole model as routines, and the groups that say which of them answer a row.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::options::Flagged;
use turaco_core::graph::{Comparison, Graph, Logic, Node, NodeId, Unary};
use turaco_core::program::Distribution;
use turaco_core::{Problem, Result, Rows};
use turaco_model::roundings::Roundings;
use turaco_model::routine::{Builder, GIVEN, Precision, Routine, Style};
use turaco_model::routing::{Routing, UNTRAINED, networks_of, write_admission};
use turaco_model::{Answer, Flag, Gaps, Model};

/// Up to this many listed values are quicker to compare one by one than to round.
const FEW_CHOICES: usize = 8;

/// Routines whose results are outputs, with or without their derivatives after them.
pub(super) struct Routines {
    /// Those that some group uses, by their index in the model.
    pub networks: BTreeMap<usize, Routine>,
    /// The program itself, if flagged rows get its values.
    pub exact: Option<Routine>,
}

pub(super) struct Lowered {
    /// Gives the row with its [`Roundings`] replaced, if it can have any. All other routines read that.
    pub resolve: Option<Routine>,
    /// Gives the row's [admission](write_admission), and then its group. Both may be NaN.
    pub route: Routine,
    pub groups: Vec<Vec<Answer>>,
    /// The group that guesses for an untrained path, if guesses are asked for and one does.
    pub spare: Option<usize>,
    pub gaps: Gaps,
    /// The flags that its guards give.
    pub guarded: Vec<Flag>,
    pub values: Routines,
    pub gradients: Option<Routines>,
    pub flagged: Flagged,
}

impl Lowered {
    pub fn new(model: &Model, style: Style, flagged: Flagged, gradient: bool) -> Result<Self> {
        let (program, routing) = (&model.problem, Routing::new(model)?);
        let (route, graph) = (lower_route(model, &routing, style), &program.graph);
        let routines = |gradient: bool| Routines {
            networks: (networks_of(&routing.groups.concat()).into_par_iter())
                .map(|index| (index, model.networks[index].lower(index, graph, style, gradient)))
                .collect(),
            exact: (flagged == Flagged::Exact).then(|| lower_program(program, style, gradient)),
        };
        let (values, gradients) = (routines(false), gradient.then(|| routines(true)));
        Ok(Self {
            resolve: lower_roundings(&Roundings::new(model), style),
            route,
            spare: Some(routing.spare).filter(|&spare| spare != UNTRAINED && flagged == Flagged::Guess),
            groups: routing.groups,
            gaps: model.gaps(),
            guarded: Flag::ALL
                .into_iter()
                .filter(|&flag| model.guards.iter().any(|guard| guard.flag == flag))
                .collect(),
            values,
            gradients,
            flagged,
        })
    }

    /// The outputs of each row, which are NaN where it is flagged.
    pub fn emulate(&self, inputs: &Rows, outputs: usize, precision: Precision) -> Rows {
        let (groups, mut results) =
            (self.route.emulate_groups(inputs, precision), Rows::filled(inputs.len(), outputs, f64::NAN));
        for (group, answers) in self.groups.iter().enumerate() {
            let members: Vec<usize> = (0..inputs.len()).filter(|&row| groups[row] == group).collect();
            let (rows, networks) = (inputs.select(members.iter().copied()), networks_of(answers));
            let values: Vec<Rows> =
                networks.iter().map(|at| self.values.networks[at].emulate(&rows, precision)).collect();
            for (index, &row) in members.iter().enumerate() {
                for (cell, answer) in results.row_mut(row).iter_mut().zip(answers) {
                    *cell = match *answer {
                        Answer::Constant(value) => precision.round(value),
                        Answer::Network { network, output } => {
                            values[networks.partition_point(|&other| other < network)].row(index)[output]
                        }
                    };
                }
                if !results.row(row).iter().all(|value| value.abs() <= precision.max()) {
                    results.row_mut(row).fill(f64::NAN);
                }
            }
        }
        results
    }
}

/// In f32 a value and its rounding are one number.
fn lower_roundings(roundings: &Roundings, style: Style) -> Option<Routine> {
    if roundings.columns.is_empty() || style.precision == Precision::F32 {
        return None;
    }
    let mut builder = Builder::new(style);
    let mut row = builder.elements(GIVEN);
    for (column, pairs) in &roundings.columns {
        let given = row[*column];
        for pair in pairs {
            let (rounded, value) = (builder.number(pair.0), builder.number(pair.1));
            row[*column] = builder.choose((given, Comparison::Equal, rounded), value, row[*column]);
        }
    }
    Some(builder.finish(&row))
}

pub(super) fn lower_route(model: &Model, routing: &Routing, style: Style) -> Routine {
    let (mut graph, mut builder) = (model.problem.graph.clone(), Builder::new(style));
    let inside = inside(&model.problem, style.precision, &mut graph);
    let roots = [write_admission(inside, &model.guards, &mut graph), routing.write(&mut graph)];
    let roots = builder.copy(&graph, &roots);
    builder.finish(&roots)
}

fn lower_program(program: &Problem, style: Style, gradient: bool) -> Routine {
    let (mut builder, width) = (Builder::new(style), program.inputs.len());
    let outputs = builder.copy(&program.graph, &program.output_nodes());
    let mut gradients = Vec::new();
    if gradient {
        gradients.resize(outputs.len() * width, builder.number(0.0));
        for slope in builder.slopes(&outputs, 0..width) {
            gradients[slope.root * width + slope.column] = slope.node;
        }
    }
    builder.finish(&[outputs, gradients].concat())
}

/// Whether a row is inside the domain. The bounds are rounded as the inputs will be, so rounding flags no row.
fn inside(program: &Problem, precision: Precision, graph: &mut Graph) -> NodeId {
    let mut all = graph.push(Node::Truth(true));
    for (column, input) in program.inputs.iter().enumerate() {
        let x = graph.push(Node::Input(column as u32));
        let bound = |graph: &mut Graph, value: f64| {
            graph.number(precision.round(value.clamp(-precision.max(), precision.max())))
        };
        let (low, high) = input.distribution.bounds();
        let (low, high) = (bound(graph, low), bound(graph, high));
        let mut tests =
            [(low, x), (x, high)].map(|(a, b)| graph.push(Node::Compare(Comparison::LessEqual, a, b))).to_vec();
        match &input.distribution {
            Distribution::Choice(values) if values.len() > FEW_CHOICES && are_whole_steps(values) => {
                let whole = graph.unary(Unary::Floor, x);
                tests.push(graph.push(Node::Compare(Comparison::Equal, x, whole)));
            }
            Distribution::Choice(values) => {
                let none = graph.push(Node::Truth(false));
                tests = vec![values.iter().fold(none, |any, &value| {
                    let value = bound(graph, value);
                    let equal = graph.push(Node::Compare(Comparison::Equal, x, value));
                    graph.push(Node::Logic(Logic::Or, any, equal))
                })];
            }
            _ => {}
        }
        all = tests.into_iter().fold(all, |all, test| graph.push(Node::Logic(Logic::And, all, test)));
    }
    program.constraint.map_or(all, |constraint| graph.push(Node::Logic(Logic::And, all, constraint)))
}

fn are_whole_steps(values: &[f64]) -> bool {
    values[0].fract() == 0.0 && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}
