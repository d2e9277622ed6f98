//! Where the function breaks: the borders along which it jumps, has a kink, or stops having a value.
//!
//! Points of a border are found from labels alone. A program's condition is kept if it is cheap and changes there.
//! What no condition explains gets a fitted surface.

mod locate;
mod rare;
mod surface;

use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Logic, Node, NodeId};
use turaco_core::program::{Path, Site};
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Result, Rows, Span};

use self::locate::Breaks;
pub use self::locate::roughness;
pub use self::rare::common_rows;
use crate::function::{Function, points_of};
use crate::measure::greatest;
use crate::region::Region;
use crate::space::Space;

/// Each border doubles the regions that there may be.
const MOST_BORDERS: usize = 4;
/// A condition may take this share of the program's operations or, in a small program, this many.
const CHEAP_CONDITION: (f64, u64) = (0.25, 40);
const MOST_CONDITIONS: usize = 512;
/// A condition that changes across fewer breaks does so by chance, or hardly matters.
const FEWEST_BREAKS: usize = 4;

/// Lines that refine a fitted surface: for each label that the fit may take, and at most for each of its dimensions.
const CROSSING_LINES: (f64, usize) = (4e-4, 500);

/// Truth values for its two sides. A fitted border has a thin band between them, which is on neither.
#[derive(Clone, Copy)]
pub struct Border {
    sides: [NodeId; 2],
}

impl Border {
    /// Where a condition changes. Its first side is where that holds.
    pub fn of(condition: NodeId, graph: &mut Graph) -> Self {
        Self { sides: [condition, graph.push(Node::Not(condition))] }
    }
}

/// The most operations that a condition may take, if routing is to use it.
pub fn condition_cost(problem: &Problem) -> u64 {
    ((CHEAP_CONDITION.0 * problem.cost() as f64) as u64).max(CHEAP_CONDITION.1)
}

/// The borders, written into `graph`, which starts as the problem's. `labels` is what the whole fit may take.
pub fn borders(
    function: &mut Function,
    (problem, graph): (&Problem, &mut Graph),
    domain: &Region,
    labels: f64,
    random: &mut Generator,
) -> Result<Vec<Border>> {
    let lines = ((labels * CROSSING_LINES.0) as usize).min(CROSSING_LINES.1 * (function.space.dimensions() - 1));
    let (space, mut borders) = (function.space, Vec::new());
    let mut breaks = locate::breaks(function, domain, random)?;
    function.has_breaks = !breaks.before.is_empty();
    let conditions = cheap_conditions(problem, graph, space, domain);
    let conditions_tape = Tape::new(graph, &conditions);
    while borders.len() < MOST_BORDERS && breaks.before.len() >= FEWEST_BREAKS {
        let [before, after] =
            [&breaks.before, &breaks.after].map(|points| conditions_tape.run_rows(&space.rows(points)));
        let changes = |at: usize| before.column(at).zip(after.column(at)).map(|(before, after)| before != after);
        let (best, count) =
            greatest((0..conditions.len()).map(|at| changes(at).filter(|&changes| changes).count() as f64));
        let (sides, explained): (_, Vec<bool>) = if count >= FEWEST_BREAKS as f64 {
            (Border::of(conditions[best], graph).sides, changes(best).collect())
        } else if let Some(surface) = surface::fit(space, &breaks, function.price, random) {
            let surface = surface.refined(function, domain, &mut breaks, (lines, random))?;
            (surface.write(space, graph), surface.members)
        } else {
            break;
        };
        let rest = |points: &Rows| points.select((0..points.len()).filter(|&at| !explained[at]));
        breaks = Breaks { before: rest(&breaks.before), after: rest(&breaks.after) };
        borders.push(Border { sides });
    }
    Ok(borders)
}

/// The program's conditions that cost little and always have a value, the cheapest first.
fn cheap_conditions(problem: &Problem, graph: &mut Graph, space: &Space, domain: &Region) -> Vec<NodeId> {
    let cone = graph.cone(&problem.output_nodes(), |id| graph.folded(id)).into_iter();
    let choices =
        cone.filter_map(|id| if let Node::Select(condition, ..) = graph.folded(id) { Some(condition) } else { None });
    let mut conditions: Vec<NodeId> = choices.take(MOST_CONDITIONS).collect();
    // Outside its own branch a condition may have no value.
    let sites = problem.sites.iter().take(MOST_CONDITIONS);
    conditions.extend(sites.map(|site| graph.push(Node::Logic(Logic::And, site.reached, site.condition))));
    let most = condition_cost(problem);
    let mut costed: Vec<(u64, NodeId)> = conditions.into_iter().map(|id| (graph.cone_cost(&[id]), id)).collect();
    costed.retain(|&(cost, _)| cost <= most);
    costed.arrange();
    costed.dedup();
    let conditions: Vec<NodeId> = costed.into_iter().map(|(_, id)| id).collect();
    let points = points_of(domain.witnesses.iter().take(2048), space.dimensions());
    let truths = Tape::new(graph, &conditions).run_rows(&space.rows(&points));
    (0..conditions.len()).filter(|&at| !truths.column(at).any(f64::is_nan)).map(|at| conditions[at]).collect()
}

/// The branches that tell the sides of the borders apart, and each combination of sides as a path and a truth value.
pub fn partition(borders: &[Border], graph: &mut Graph) -> (Vec<Site>, Vec<(Path, NodeId)>) {
    let always = graph.push(Node::Truth(true));
    let (mut sites, mut regions) = (Vec::new(), vec![(Path::default(), always)]);
    for &Border { sides: [first, second] } in borders {
        let not_first = graph.push(Node::Not(first));
        let branches = [(first, always), (second, not_first)].into_iter().take(if second == not_first { 1 } else { 2 });
        sites.extend(branches.map(|(condition, reached)| Site { condition, reached, span: Span::default() }));
        let turns: [&[bool]; 2] = [&[true], if second == not_first { &[false] } else { &[false, true] }];
        let sides = regions.iter().flat_map(|region| [(region, first, turns[0]), (region, second, turns[1])]);
        let longer = sides.map(|((path, holds), side, turns)| {
            (path.turns().chain(turns.iter().copied()).collect(), graph.push(Node::Logic(Logic::And, *holds, side)))
        });
        regions = longer.collect();
    }
    (sites, regions)
}
