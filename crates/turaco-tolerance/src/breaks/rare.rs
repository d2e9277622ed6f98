//! Branches that hardly any row takes, and where the function jumps. Cells would spend their effort in closing in on
//! such a sliver, while its condition flags it exactly.

use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Logic, Node, NodeId};
use turaco_core::{Result, Rows};

use crate::function::{Function, Witness, points_of};
use crate::landmarks::Sighting;
use crate::measure::row_miss;
use crate::space::bisect;

/// The most of the input distribution that such a branch takes.
const RARE: f64 = 1e-3;
/// Enough to leave neighbouring numbers on the two sides.
const BISECTIONS: usize = 64;
/// A step across the branch's edge of this share of the tolerance is a jump.
const JUMP: f64 = 0.2;

/// A truth value that holds off all such branches, if there are any. A condition may cost up to `most_cost`.
pub fn common_rows(
    function: &mut Function,
    graph: &mut Graph,
    sightings: &[Sighting],
    typical: &[Witness],
    most_cost: u64,
) -> Result<Option<NodeId>> {
    let (space, mut common) = (function.space, None);
    let typical = points_of(typical, space.dimensions());
    for Sighting { node, point } in sightings {
        if !graph.node(*node).is_truth() || graph.cone_cost(&[*node]) > most_cost {
            continue;
        }
        let (tape, mut inside) = (Tape::new(graph, &[*node]), Rows::from_values(point.clone(), point.len()));
        let truths = |points: &Rows| tape.run_rows(&space.rows(points)).into_values();
        let (own, others) = (truths(&inside)[0], truths(&typical));
        let usual: Vec<usize> = (0..others.len()).filter(|&row| others[row] == 1.0 - own).collect();
        if (usual.len() as f64) < (1.0 - RARE) * others.len() as f64 {
            continue;
        }
        let mut outside = typical.select([usual[0]]);
        bisect(&mut inside, &mut outside, BISECTIONS, |points| vec![truths(points)[0] == own]);
        inside.append(&outside);
        let values = function.values(&inside)?;
        if row_miss(function.measures, values.row(0).iter().copied(), values.row(1)) > JUMP {
            let off = if own == 1.0 { graph.push(Node::Not(*node)) } else { *node };
            common = Some(common.map_or(off, |others| graph.push(Node::Logic(Logic::And, others, off))));
        }
    }
    Ok(common)
}
