//! Loops and comprehensions, which are unrolled.
//!
//! Items are pushed into the loop's body, so a generator expression runs as late and as far as it does in Python, and
//! its filter is an ordinary branch.

use std::rc::Rc;

use ruff_python_ast::{Comprehension, Expr, ExprGenerator, Operator, Stmt, StmtFor, StmtWhile};
use rustc_hash::FxHashSet;

use super::number::Number;
use super::object::{Generator, Object};
use super::refusal::{Flow, Stop};
use super::scope::{Frame, Namespace};
use super::{Context, Reader};
use crate::builder::{Loop, Relation, Scope, Variable};
use turaco_core::graph::NodeId;
use turaco_core::limits::{CONVERGING_TURNS, OPEN_TURNS, PROBED_LOOP_OPERATIONS};

/// A loop ends on convergence if so many of its turns, after the first few, test what the turn before computed.
const CONVERGING: (usize, usize) = (2, 3);
/// A loop that every probe has left goes on for as many turns again, and this many more.
const SPARE_TURNS: usize = 12;
/// Items that a filter on the inputs may keep or drop. Each count of them is a list of its own.
const FILTERED_ITEMS: usize = 32;
/// A loop that has made this many turns gets the blame when the program outgrows the limits.
const MANY_TURNS: usize = 100;

pub(super) type Body<'b, 'a> = &'b mut dyn FnMut(&mut Reader<'a>, Object) -> Flow<()>;

impl<'a> Reader<'a> {
    pub fn for_loop(&mut self, each: &'a StmtFor) -> Flow<()> {
        let sequence = self.evaluate(&each.iter)?;
        let (whole, context) = (self.builder.open(), self.context.clone());
        self.lively(|this| {
            this.at(&*each.iter).iterate(&sequence, &mut |this, item| {
                this.within(context.clone(), |this| {
                    this.assign(&each.target, item)?;
                    this.turn(whole, &each.body)
                })
            })?;
            this.block(&each.orelse)
        })?;
        self.at(&*each.iter).leave(whole)
    }

    pub fn while_loop(&mut self, repeat: &'a StmtWhile) -> Flow<()> {
        let whole = self.builder.open();
        self.lively(|this| {
            this.at(&*repeat.test)
                .repeat_while(&mut |this| this.condition(&repeat.test), &mut |this| this.turn(whole, &repeat.body))?;
            this.block(&repeat.orelse)
        })?;
        self.at(&*repeat.test).leave(whole)
    }

    /// Closes a scope.
    fn leave(&mut self, scope: Scope) -> Flow<()> {
        self.builder.close(scope)?;
        self.check_live()
    }

    fn turn(&mut self, whole: Scope, body: &'a [Stmt]) -> Flow<()> {
        let turn = self.builder.open();
        let context = Context { enclosing: Some(Loop { whole, turn }), ..self.context.clone() };
        self.lively(|this| this.within(context, |this| this.block(body)))?;
        self.leave(turn)
    }

    fn repeat_while(
        &mut self,
        test: &mut dyn FnMut(&mut Self) -> Flow<NodeId>,
        body: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let ended = self.builder.open();
        self.lively(|this| {
            this.unroll_turns(false, &mut |this, _| {
                let holds = test(this)?;
                this.branch(holds, |this, holds| if holds { Ok(Object::None) } else { this.jump(ended) })?;
                body(this).map(|()| true)
            })
        })?;
        self.leave(ended)
    }

    /// Reads turns until one says that it was the last, or every run has left.
    ///
    /// A loop that may never end is cut short, and the rows that would go on get no value. The branches of a loop that ends
    /// on convergence add no letters.
    fn unroll_turns(&mut self, is_finite: bool, turn: &mut dyn FnMut(&mut Self, usize) -> Flow<bool>) -> Flow<()> {
        let size = |this: &Self| (this.builder.program().graph.len(), this.builder.program().sites.len());
        let (place, span, (first_node, first_site)) = (self.place, self.builder.span(), size(self));
        let (mut previous, mut open_turns, mut probed_turns, mut carried) = (first_node, 0, 0, Vec::new());
        let mut converging_turns = 0;
        let mut result = Ok(());
        for number in 0.. {
            let (reached, (nodes, sites)) = (self.builder.reached(), size(self));
            let outcome = turn(self, number).and_then(|more| Ok(self.builder.spend(1).map(|()| more)?));
            (self.place, _) = (place, self.builder.at(span));
            match outcome {
                Ok(true) => {}
                Err(_) if self.builder.is_exhausted() && number > MANY_TURNS => {
                    let problem = format!(
                        "this loop is unbounded or too large to unroll: it passes the limits after {number} turns"
                    );
                    return Err(self.error(&self.refusal(problem, "bound it by a small constant count")).into());
                }
                other => {
                    result = other.map(drop);
                    break;
                }
            }
            if self.builder.reached() != reached {
                open_turns += 1;
                let known = carried.len();
                if number >= CONVERGING.1 {
                    carried.extend(self.carried_conditions(sites, previous..nodes));
                }
                converging_turns += usize::from(carried.len() > known);
                probed_turns = if self.is_probed() { open_turns } else { probed_turns };
                self.has_long_loop |= open_turns > CONVERGING_TURNS;
                let is_ample = match &self.live {
                    Some(live) if live.has_ranges || !self.is_small() => open_turns > 2 * probed_turns + SPARE_TURNS,
                    Some(_) => !is_finite && open_turns > CONVERGING_TURNS.max(2 * probed_turns),
                    None => self.cuts_loops && open_turns > CONVERGING_TURNS,
                };
                if is_ample && (!is_finite || converging_turns >= CONVERGING.0) {
                    self.is_partial = true;
                    result = self.lose();
                    break;
                }
                if open_turns > OPEN_TURNS || self.live.is_some() && size(self).0 - first_node > PROBED_LOOP_OPERATIONS
                {
                    let problem =
                        format!("this loop is too long: its end depends on the inputs for {open_turns} turns or more");
                    return self.refuse(problem, "bound it by a small constant count");
                }
            }
            previous = nodes;
        }
        if converging_turns >= CONVERGING.0 {
            self.builder.program_mut().sites.truncate(first_site);
            self.unrouted.extend(carried);
        }
        result
    }

    /// Whether the program is so far small enough for long loops.
    fn is_small(&self) -> bool {
        self.builder.program().graph.len() < PROBED_LOOP_OPERATIONS / 4
    }

    /// The conditions of the sites from `first` on that test numbers which were computed as these nodes.
    fn carried_conditions(&self, first: usize, nodes: std::ops::Range<usize>) -> Vec<NodeId> {
        let (program, mut carried) = (self.builder.program(), FxHashSet::default());
        for id in (nodes.start..program.graph.len()).map(|index| NodeId(index as u32)) {
            let node = program.graph.folded(id);
            let is_computed = nodes.contains(&id.index()) && !node.is_truth() && node.operands().next().is_some();
            if is_computed || node.operands().any(|operand| carried.contains(&operand)) {
                carried.insert(id);
            }
        }
        let conditions = program.sites.iter().skip(first).map(|site| site.condition);
        conditions.filter(|condition| carried.contains(condition)).collect()
    }

    pub fn iterate(&mut self, sequence: &Object, body: Body<'_, 'a>) -> Flow<()> {
        let mut each = |this: &mut Self, sequence: &Object| this.iterate_one(sequence, body).map(|()| Object::None);
        self.each_way(sequence, &mut each).map(drop)
    }

    fn iterate_one(&mut self, sequence: &Object, body: Body<'_, 'a>) -> Flow<()> {
        match sequence {
            Object::Tuple(tuple) => self.unroll_turns(true, &mut |this, at| {
                tuple.items.get(at).map_or(Ok(false), |item| body(this, item.clone()).map(|()| true))
            }),
            // The body may change the list, so it is looked at afresh in each turn.
            Object::List(storage) if let Object::Tuple(_) = self.content(*storage) => {
                self.unroll_turns(true, &mut |this, at| {
                    let content = this.content(*storage);
                    if let Object::Unread(refusal) = content {
                        return Err(Stop::Refused(refusal));
                    }
                    let Object::Tuple(content) = content else {
                        return this
                            .refuse("this loop changes the length of its list by the inputs", "loop over a copy");
                    };
                    content.items.get(at).map_or(Ok(false), |item| body(this, item.clone()).map(|()| true))
                })
            }
            Object::List(storage) => {
                let content = self.content(*storage);
                self.iterate(&content, body)
            }
            Object::Iterator(storage) => {
                let rest = self.content(*storage);
                self.spoil_iterator(*storage)?;
                self.iterate(&rest, body)?;
                self.write(*storage, Object::tuple(Vec::new()))
            }
            Object::Generator(generator) => {
                let ExprGenerator { elt, generators, .. } = self.generators[generator.expression];
                self.comprehend(&[elt], generators, &generator.home, &generator.first, body)
            }
            Object::Range(bounds) => self.count(bounds, body),
            Object::Dict(_) | Object::Array(_) => {
                let items = self.call_method(sequence, "__iter__", Vec::new())?;
                self.iterate(&items, body)
            }
            Object::Text(text) => self
                .iterate(&Object::tuple(text.chars().map(|letter| letter.to_string().as_str().into()).collect()), body),
            Object::Foreign(_) if self.is_constant(sequence) => {
                let items = self.look_up("items", sequence, "")?;
                self.iterate(&items, body)
            }
            Object::Number(_) | Object::None => {
                let advice = "if it is an input, annotate it with its length, as in `v: tuple[float, float]`";
                self.throw_error(
                    "TypeError",
                    &format!("expected a tuple or a list, but this is of type `{}`; {advice}", sequence.kind()),
                )
            }
            _ => self.unsupported("a loop over this"),
        }
    }

    /// How far an iterator has got is not kept, so it is good for another loop only once it has ended.
    pub fn spoil_iterator(&mut self, storage: Variable) -> Flow<()> {
        let refusal = self.refusal("an iterator that is used in parts cannot be read", "make it a list");
        self.write(storage, Object::Unread(refusal))
    }

    fn count(&mut self, [start, stop, step]: &[Number; 3], body: Body<'_, 'a>) -> Flow<()> {
        let relation = if step.constant() > Some(0.0) { Relation::Less } else { Relation::Greater };
        let next = std::cell::RefCell::new(start.clone());
        let mut test = |this: &mut Self| this.relate(relation, &next.borrow(), stop);
        let mut advance = |this: &mut Self| {
            let after = this.arithmetic(Operator::Add, &next.borrow(), step)?;
            body(this, next.replace(after).into())
        };
        let (Some(first), Some(last), Some(stride)) = (start.constant(), stop.constant(), step.constant()) else {
            return self.repeat_while(&mut test, &mut advance);
        };
        if self.live.is_none() && !self.cuts_loops {
            // A second reading may cut it short, if it ends on convergence.
            self.builder.turns(0, ((last - first) / stride) as i64).inspect_err(|_| self.has_long_loop = true)?;
        }
        self.unroll_turns(true, &mut |this, _| {
            let goes_on = test(this)?;
            if this.builder.decided(goes_on) == Some(true) { advance(this).map(|()| true) } else { Ok(false) }
        })
    }

    pub fn generator(&mut self, expression: &'a ExprGenerator) -> Flow<Object> {
        let first = self.evaluate(&expression.generators[0].iter)?;
        self.generators.push(expression);
        let generator = Generator { expression: self.generators.len() - 1, home: self.context.frame.clone(), first };
        Ok(Object::Iterator(self.lasting(Object::Generator(Rc::new(generator)))))
    }

    /// The items of a list or dict comprehension, as a tuple. An element in two parts is a pair.
    pub fn comprehension(&mut self, element: &[&'a Expr], clauses: &'a [Comprehension]) -> Flow<Object> {
        let (first, home) = (self.evaluate(&clauses[0].iter)?, self.context.frame.clone());
        self.collect_from(|this, body| this.comprehend(element, clauses, &home, &first, body))
    }

    fn comprehend(
        &mut self,
        element: &[&'a Expr],
        clauses: &'a [Comprehension],
        home: &Rc<Frame>,
        first: &Object,
        body: Body<'_, 'a>,
    ) -> Flow<()> {
        let namespace = self.comprehensions.entry(clauses.as_ptr());
        let namespace = namespace.or_insert_with(|| Rc::new(Namespace::of_comprehension(element, clauses))).clone();
        let (base, scope) = (self.builder.declare(0), self.builder.open());
        let (outer, frame) = (self.context.clone(), self.new_frame(&namespace, home));
        self.lively(|this| {
            this.within(Context { frame, ..outer.clone() }, |this| {
                this.clause(element, clauses, first, &mut |this, item| {
                    this.within(outer.clone(), |this| body(this, item))
                })
            })
        })?;
        self.builder.close(scope)?;
        self.builder.release(base);
        self.check_live()
    }

    fn clause(
        &mut self,
        element: &[&'a Expr],
        clauses: &'a [Comprehension],
        sequence: &Object,
        body: Body<'_, 'a>,
    ) -> Flow<()> {
        self.iterate(sequence, &mut |this, item| {
            this.assign(&clauses[0].target, item)?;
            let mut holds = this.builder.truth(true);
            for filter in &clauses[0].ifs {
                holds = this.both(holds, |this| this.condition(filter))?;
            }
            this.when(holds, |this| {
                if let Some(inner) = clauses.get(1) {
                    let sequence = this.evaluate(&inner.iter)?;
                    return this.deeper(inner, |this| this.clause(element, &clauses[1..], &sequence, body));
                }
                let mut parts = element.iter().map(|part| this.evaluate(part)).collect::<Flow<Vec<_>>>()?;
                body(this, if parts.len() == 1 { parts.remove(0) } else { Object::tuple(parts) })
            })
        })
    }

    /// The items, as a tuple, or as one of several if their number depends on the inputs.
    pub fn collect(&mut self, sequence: &Object) -> Flow<Object> {
        self.each_way(sequence, &mut |this, sequence| match sequence {
            Object::Tuple(tuple) if tuple.class.is_none() => Ok(sequence.clone()),
            Object::List(storage) => {
                let content = this.content(*storage);
                this.collect(&content)
            }
            _ => this.collect_from(|this, body| this.iterate(sequence, body)),
        })
    }

    fn collect_from(&mut self, give: impl FnOnce(&mut Self, Body<'_, 'a>) -> Flow<()>) -> Flow<Object> {
        let (start, mut sure, mut doubtful) = (self.builder.here(), Vec::new(), Vec::new());
        give(self, &mut |this, item| {
            let here = this.builder.here();
            if here == start && doubtful.is_empty() {
                sure.push(item)
            } else {
                doubtful.push((here, item))
            }
            if doubtful.len() > FILTERED_ITEMS {
                return this
                    .refuse("the length of this list depends on the inputs", "use a loop, or sum over a generator");
            }
            this.check_length(sure.len())
        })?;
        let mut all = Object::tuple(sure);
        for (here, item) in doubtful {
            let longer = |way: &Object| Object::tuple(way.items().iter().chain([&item]).cloned().collect());
            let longer = match &all {
                Object::Either(ways) => {
                    Object::Either(Rc::new(ways.iter().map(|(guard, way)| (*guard, longer(way))).collect()))
                }
                way => longer(way),
            };
            all = if here == start { longer } else { self.merge(here, &longer, &all) };
        }
        Ok(all)
    }

    /// The items of a sequence whose length is fixed.
    pub fn items(&mut self, sequence: &Object) -> Flow<Vec<Object>> {
        match self.collect(sequence)? {
            Object::Tuple(tuple) => Ok(self.builder.spend(tuple.items.len() / 32).map(|()| tuple.items.clone())?),
            _ => self.refuse("the length of this depends on the inputs", "give it one length"),
        }
    }
}
