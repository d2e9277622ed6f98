//! Formulas as expressions. A value gets a name if it is used twice, or if its line would grow too long to read.

use super::dialect::{binary_names, unary_names};
use super::printer::Printer;
use turaco_core::eval::Domain;
use turaco_core::graph::{Binary, Comparison, Logic, NodeId, Unary};
use turaco_model::routine::Formula;

/// Two operands this long still make a line that can be read.
const LONGEST: usize = 64;

/// How tightly an expression binds. WGSL, and the warnings of C compilers, want brackets between `&&` and `||`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Logic(Logic),
    Comparison,
    Sum,
    Product,
    Sign,
    Atom,
}

#[derive(Clone)]
struct Expression {
    text: String,
    binding: Binding,
}

impl Expression {
    fn atom(text: String) -> Self {
        Self { text, binding: Binding::Atom }
    }

    fn bracketed_unless(&self, bare: bool) -> String {
        if bare { self.text.clone() } else { format!("({})", self.text) }
    }
}

/// The kind of code that a formula is printed in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Plain,
    /// A loop over units, where no exponential has a positive argument.
    Units,
    /// A loop over rows, which must have no branch and no call into a library.
    Lanes,
}

/// Prints what the roots need, and returns their expressions.
///
/// `names` counts the function's temporaries.
pub(super) fn print_formula(
    printer: &mut Printer,
    formula: &Formula,
    read: impl Fn(usize) -> String,
    (names, context): (&mut usize, Context),
) -> Vec<String> {
    let graph = &formula.graph;
    let mut uses = vec![0; graph.len()];
    let cone = graph.cone(&formula.roots, |id| graph.folded(id));
    for id in cone.iter().flat_map(|&id| graph.folded(id).operands()).chain(formula.roots.iter().copied()) {
        uses[id.index()] += 1;
    }
    let mut domain =
        Expressions { printer, uses, shared: false, names, context, has_small_floors: formula.has_small_floors };
    let roots = formula.run(&mut domain, |_, index| Expression::atom(read(index)));
    roots.into_iter().map(|root| root.text).collect()
}

struct Expressions<'a> {
    printer: &'a mut Printer,
    uses: Vec<u32>,
    /// Whether the node being printed has several uses.
    shared: bool,
    names: &'a mut usize,
    context: Context,
    has_small_floors: bool,
}

impl Expressions<'_> {
    fn name(&mut self, text: &str, truth: bool) -> Expression {
        let (name, dialect) = (format!("t{}", self.names), self.printer.dialect);
        *self.names += 1;
        self.printer.say(if truth { dialect.let_truth } else { dialect.let_number }, &[&name, &text]);
        Expression::atom(name)
    }

    fn keep(&mut self, text: String, binding: Binding, truth: bool) -> Expression {
        if self.shared || text.len() > LONGEST { self.name(&text, truth) } else { Expression { text, binding } }
    }

    /// Brackets keep the order of operations, which rounding depends on.
    fn infix(&mut self, a: &Expression, symbol: &str, b: &Expression, binding: Binding) -> Expression {
        let tighter = |x: &Expression| x.binding > binding && !matches!(x.binding, Binding::Logic(_));
        let (left, right) = (a.bracketed_unless(tighter(a) || a.binding == binding), b.bracketed_unless(tighter(b)));
        // Adding a negative product and subtracting the positive one round alike.
        let signed = right.strip_prefix('-').filter(|_| binding == Binding::Sum);
        let text = match signed {
            Some(right) => format!("{left} {} {right}", if symbol == "+" { "-" } else { "+" }),
            None => format!("{left} {symbol} {right}"),
        };
        self.keep(text, binding, binding <= Binding::Comparison)
    }

    fn prefix(&mut self, symbol: &str, x: &Expression, truth: bool) -> Expression {
        self.keep(format!("{symbol}{}", x.bracketed_unless(x.binding == Binding::Atom)), Binding::Sign, truth)
    }
}

impl Domain for Expressions<'_> {
    type Value = Expression;

    fn enter(&mut self, node: NodeId) {
        self.shared = self.uses[node.index()] > 1;
    }

    fn input(&mut self, _column: usize) -> Expression {
        unreachable!("a formula's inputs are bound to its reads")
    }

    fn number(&mut self, value: f64) -> Expression {
        let text = self.printer.literal(value);
        Expression { binding: if text.starts_with('-') { Binding::Sign } else { Binding::Atom }, text }
    }

    fn truth(&mut self, value: bool) -> Expression {
        Expression { text: if value { "0 == 0" } else { "0 == 1" }.to_owned(), binding: Binding::Comparison }
    }

    fn unary(&mut self, op: Unary, x: &Expression) -> Expression {
        let Some(names) = unary_names(op) else { return self.prefix("-", x, false) };
        let own = |name: &str| format!("{}_{name}({})", self.printer.prefix, x.text);
        let text = match (op, self.context) {
            (Unary::Exp, Context::Units) => own("exp"),
            (Unary::Exp, Context::Lanes) => own("exp_lanes"),
            (Unary::Ln, Context::Lanes) => own("log_lanes"),
            (Unary::Floor, _) if self.has_small_floors => {
                self.printer.fill(self.printer.dialect.small_floor, &[&x.text])
            }
            _ => self.printer.call(names, &x.text),
        };
        self.keep(text, Binding::Atom, false)
    }

    fn binary(&mut self, op: Binary, a: &Expression, b: &Expression) -> Expression {
        if let Some(names) = binary_names(op) {
            return self.keep(self.printer.call(names, &format!("{}, {}", a.text, b.text)), Binding::Atom, false);
        }
        self.infix(
            a,
            op.name(),
            b,
            if [Binary::Add, Binary::Sub].contains(&op) { Binding::Sum } else { Binding::Product },
        )
    }

    fn compare(&mut self, op: Comparison, a: &Expression, b: &Expression) -> Expression {
        self.infix(a, op.name(), b, Binding::Comparison)
    }

    fn logic(&mut self, op: Logic, a: &Expression, b: &Expression) -> Expression {
        if self.context != Context::Lanes {
            return self.infix(a, op.name(), b, Binding::Logic(op));
        }
        let [a, b] = [a, b].map(|x| x.bracketed_unless([Binding::Atom, Binding::Logic(op)].contains(&x.binding)));
        self.keep(format!("{a} {} {b}", &op.name()[1..]), Binding::Logic(op), true)
    }

    fn not(&mut self, x: &Expression) -> Expression {
        self.prefix("!", x, true)
    }

    fn select(&mut self, condition: &Expression, then: &Expression, otherwise: &Expression) -> Expression {
        self.name(
            &self.printer.fill(self.printer.dialect.select, &[&condition.text, &then.text, &otherwise.text]),
            false,
        )
    }
}
