//! Where in a nest of `if` statements each node is computed.
//!
//! Each site becomes an `if` in the block that its `reached` describes. A node goes just before its first use, in the
//! innermost block that holds all its uses. A choice becomes two assignments in an `if` on the same condition, where
//! one comes early enough. No node has an effect, so any such layout computes the same values.

use rustc_hash::FxHashMap;

use turaco_core::graph::{Graph, Logic, Node, NodeId};
use turaco_core::program::Site;

/// Deeper branches start again from the top, under a test of whether they are reached.
const DEEPEST_BLOCK: usize = 200;

/// The point in a block before its `if` number `index`, or the block's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub block: usize,
    pub index: usize,
}

#[derive(Default)]
pub(super) struct Block {
    /// Where the `if` that owns this block stands. The outermost block has none.
    parent: Option<Place>,
    pub depth: usize,
    pub branches: Vec<Branch>,
    /// Each choice that this block makes as it ends, with the value that it takes.
    pub results: Vec<(NodeId, NodeId)>,
}

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub condition: NodeId,
    /// The `else` block is the one after it.
    pub then: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub place: Option<Place>,
    pub count: u32,
    /// Whether the node is a choice that an `if` makes.
    pub by_branch: bool,
    /// A choice whose value this node is, in the block that computes the node.
    pub result_of: Option<NodeId>,
}

pub(super) struct Layout {
    pub blocks: Vec<Block>,
    pub usages: Vec<Usage>,
    /// For a block and a condition stripped of `!`, the positions of its `if`s.
    tests: FxHashMap<(usize, NodeId), Vec<usize>>,
}

/// A condition without its negations, and whether their number was even.
fn literal(graph: &Graph, mut id: NodeId) -> (NodeId, bool) {
    let mut holds = true;
    while let Node::Not(inner) = graph.node(id) {
        (id, holds) = (inner, !holds);
    }
    (id, holds)
}

impl Layout {
    /// `roots` are needed at the end of the outermost block.
    pub fn new(graph: &Graph, sites: &[Site], roots: &[NodeId]) -> Self {
        let usages = vec![Usage::default(); graph.len()];
        let mut layout = Self { blocks: vec![Block::default()], usages, tests: FxHashMap::default() };
        layout.nest(graph, sites);
        roots.iter().for_each(|&root| layout.need(root, layout.end(0)));
        for id in graph.ids().rev() {
            if let Some(place) = layout.usages[id.index()].place {
                layout.place_operands(graph, id, place);
            }
        }
        layout
    }

    pub fn end(&self, block: usize) -> Place {
        Place { block, index: self.blocks[block].branches.len() }
    }

    fn nest(&mut self, graph: &Graph, sites: &[Site]) {
        // The newest block for each way to be reached: an outer `reached`, if any, and then one condition.
        let mut sides = FxHashMap::<(Option<NodeId>, (NodeId, bool)), usize>::default();
        for site in sites {
            let reached = (graph.constant(site.reached) != Some(1.0)).then_some(site.reached);
            let block = reached.map_or(0, |reached| {
                let whole = (None, literal(graph, reached));
                let split = match graph.node(reached) {
                    Node::Logic(Logic::And, outer, last) => (Some(outer), literal(graph, last)),
                    _ => whole,
                };
                let known = [split, whole].into_iter().filter_map(|key| sides.get(&key).copied());
                known.filter(|&block| self.is_open(block)).max().unwrap_or_else(|| {
                    let then = self.branch(graph, 0, reached);
                    sides.insert(whole, then);
                    then
                })
            });
            let (then, (condition, holds)) =
                (self.branch(graph, block, site.condition), literal(graph, site.condition));
            for (last, block) in [((condition, holds), then), ((condition, !holds), then + 1)] {
                // The graph stores `c && c` as `c`.
                sides.insert((reached.filter(|&outer| literal(graph, outer) != last), last), block);
            }
        }
    }

    /// Whether an `if` at the end of this block would come after all that exist.
    fn is_open(&self, block: usize) -> bool {
        let is_last = |place: Place| place.index + 1 == self.end(place.block).index;
        self.blocks[block].depth < DEEPEST_BLOCK && self.outwards(self.end(block)).skip(1).all(is_last)
    }

    /// A place, and then the `if`s around it.
    fn outwards(&self, place: Place) -> impl Iterator<Item = Place> {
        std::iter::successors(Some(place), |place| self.blocks[place.block].parent)
    }

    /// Adds an `if` to a block, and returns its `then` block.
    fn branch(&mut self, graph: &Graph, block: usize, condition: NodeId) -> usize {
        let (place, then, depth) = (self.end(block), self.blocks.len(), self.blocks[block].depth + 1);
        self.blocks.extend([(); 2].map(|()| Block { parent: Some(place), depth, ..Block::default() }));
        self.blocks[block].branches.push(Branch { condition, then });
        self.tests.entry((block, literal(graph, condition).0)).or_default().push(place.index);
        self.need(condition, place);
        then
    }

    fn need(&mut self, id: NodeId, mut place: Place) {
        let mut other = self.usages[id.index()].place.unwrap_or(place);
        while place.block != other.block {
            let is_deeper = self.blocks[place.block].depth >= self.blocks[other.block].depth;
            let deeper = if is_deeper { &mut place } else { &mut other };
            *deeper = self.blocks[deeper.block].parent.expect("of two blocks, the deeper is not the outermost");
        }
        let usage = &mut self.usages[id.index()];
        usage.place = Some(Place { index: place.index.min(other.index), ..place });
        usage.count += 1;
    }

    fn place_operands(&mut self, graph: &Graph, id: NodeId, place: Place) {
        let node = graph.folded(id);
        if let Node::Select(condition, then, otherwise) = node
            && let Some(branch) = self.last_test(literal(graph, condition).0, place)
        {
            let agrees = literal(graph, condition) == literal(graph, branch.condition);
            let values = if agrees { [then, otherwise] } else { [otherwise, then] };
            for (block, value) in (branch.then..).zip(values) {
                self.need(value, self.end(block));
                self.usages[value.index()].result_of = Some(id);
                self.blocks[block].results.push((id, value));
            }
            let usage = &mut self.usages[id.index()];
            usage.by_branch = true;
            // A choice made further out than its use could overwrite a variable that it shared with another.
            if self.blocks[branch.then].parent.is_some_and(|test| test.block != place.block) {
                usage.result_of = None;
            }
        } else {
            node.operands().for_each(|operand| self.need(operand, place));
        }
    }

    /// The last `if` on a condition that every run finishes before it gets to `place`.
    fn last_test(&self, condition: NodeId, place: Place) -> Option<Branch> {
        self.outwards(place).find_map(|Place { block, index }| {
            let tests = self.tests.get(&(block, condition))?;
            let earlier = &tests[..tests.partition_point(|&test| test < index)];
            Some(self.blocks[block].branches[*earlier.last()?])
        })
    }
}
