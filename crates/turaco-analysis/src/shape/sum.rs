//! The arithmetic of shapes: what sums, products, powers, logarithms and choices do to a sum of terms.

use super::term::{Side, Term, divide};
use super::variables::{Extent, Kind, Monomial, Sign, Variable, Variables, WHOLE, alone};

/// Past this many terms, each new one is merged into its nearest.
const MOST_TERMS: usize = 40;
/// Past this many, a general term swallows the terms that it can stand for. Before, they are kept apart, since a simple
/// term is often most of the function.
const FEW_TERMS: usize = 6;
/// Comparisons of terms after which sums are kept to one term, so that no program takes long.
const MOST_WORK: usize = 300_000;

/// No terms at all is zero.
pub(super) type Sum = Vec<Term>;

#[derive(Default)]
pub(super) struct Algebra {
    pub variables: Variables,
    work: usize,
}

impl Algebra {
    pub fn add(&mut self, mut sum: Sum, terms: impl IntoIterator<Item = Term>) -> Sum {
        for term in terms {
            self.insert(&mut sum, term);
        }
        if sum.len() > FEW_TERMS {
            self.swallow(&mut sum);
        }
        sum.sort();
        sum
    }

    fn insert(&mut self, sum: &mut Sum, mut term: Term) {
        loop {
            self.work += sum.len();
            let variables = &self.variables;
            let mut merge = sum.iter().enumerate().find_map(|(at, other)| Some((at, other.merged(&term, variables)?)));
            if merge.is_none() && sum.len() >= if self.work > MOST_WORK { 1 } else { MOST_TERMS } {
                let growth = |(at, hull): &(usize, Term)| hull.size() - sum[*at].size();
                let hulls = sum.iter().map(|other| other.hull(&term, variables)).enumerate();
                merge = hulls.min_by(|a, b| growth(a).total_cmp(&growth(b)));
            }
            let Some((at, merged)) = merge else { return sum.push(term) };
            sum.remove(at);
            term = merged;
        }
    }

    fn swallow(&mut self, sum: &mut Sum) {
        sum.sort_by_key(|term| std::cmp::Reverse(term.general.len()));
        let mut host = 0;
        while host < sum.len() && !sum[host].general.is_empty() {
            self.work += sum.len();
            for guest in (host + 1..sum.len()).rev() {
                let hull = sum[host].hull(&sum[guest], &self.variables);
                if hull.size() <= sum[host].size() {
                    sum[host] = hull;
                    sum.remove(guest);
                }
            }
            host += 1;
        }
    }

    pub fn multiply(&mut self, a: &Sum, b: &Sum) -> Sum {
        let products = a.iter().flat_map(|a| b.iter().filter_map(|b| a.times(b, &self.variables)));
        let products: Vec<Term> = products.collect();
        self.add(Sum::new(), products)
    }

    pub fn arguments<'a>(&self, terms: impl IntoIterator<Item = &'a Term>) -> Vec<Monomial> {
        self.variables.reduce(terms.into_iter().flat_map(Term::arguments))
    }

    /// Any smooth function of these terms.
    pub fn general<'a>(&self, terms: impl IntoIterator<Item = &'a Term>) -> Sum {
        vec![Term::of(self.arguments(terms))]
    }

    /// Writes a sum as a monomial times a function of as few arguments as can be: `a + b` is `a (1 + b / a)`.
    fn factorise(&self, sum: &Sum, least: Sign) -> (Monomial, Vec<Monomial>) {
        let inner = || sum.iter().flat_map(Term::inner_arguments);
        let usable =
            |pivot: &Monomial| self.variables.sign(pivot) >= if sum.len() == 1 { least } else { Sign::Positive };
        let pivots = sum.iter().take(FEW_TERMS).map(Term::monomial).filter(usable);
        let mut pivots: Vec<Monomial> = pivots.collect();
        // A lone term's monomial always comes out. A sum's does only where that leaves fewer arguments.
        pivots.insert(if sum.len() == 1 { pivots.len() } else { 0 }, Monomial::new());
        let split = |pivot: Monomial| {
            let ratios = sum.iter().map(|term| divide(&term.monomial(), &pivot));
            let arguments = self.variables.reduce(ratios.chain(inner()));
            (pivot, arguments)
        };
        pivots.into_iter().map(split).min_by_key(|split| split.1.len()).unwrap_or_default()
    }

    /// To an exponent in quarters that the program spells out as an operator or a whole number.
    pub fn power(&mut self, sum: &Sum, quarters: i32) -> Sum {
        let lone = sum.len() == 1 && sum[0].inner_arguments().next().is_none();
        if !lone && quarters % WHOLE == 0 && (0..=3).contains(&(quarters / WHOLE)) {
            return (0..quarters / WHOLE).fold(vec![Term::default()], |power, _| self.multiply(&power, sum));
        }
        let least = match quarters {
            ..0 => Sign::Positive,
            _ if quarters % WHOLE != 0 => Sign::NotNegative,
            _ => Sign::Any,
        };
        let (pivot, arguments) = self.factorise(sum, least);
        if pivot.values().any(|exponent| exponent * quarters % WHOLE != 0) {
            return self.general(sum);
        }
        let raised = pivot.into_iter().map(|(variable, exponent)| (variable, exponent * quarters / WHOLE)).collect();
        Term::power(&raised, &self.variables).times(&Term::of(arguments), &self.variables).into_iter().collect()
    }

    /// The logarithm of a sum's magnitude.
    pub fn logarithm(&mut self, sum: &Sum) -> Sum {
        let (pivot, arguments) = self.factorise(sum, Sign::NotNegative);
        let log = (!pivot.is_empty()).then(|| self.variables.add(Kind::Log(pivot), Extent::UNKNOWN, Vec::new()));
        self.add(vec![Term::of(arguments)], log.map(Term::linear))
    }

    pub fn choose(&mut self, gate: Variable, sides: [(Sum, Side); 2]) -> Sum {
        let gated =
            sides.into_iter().flat_map(|(sum, side)| sum.into_iter().filter_map(move |term| term.gated(gate, side)));
        let terms: Vec<Term> = gated.map(|term| term.tidy(&self.variables)).collect();
        self.add(Sum::new(), terms)
    }

    pub fn variable(&self, variable: Variable) -> Sum {
        vec![Term::power(&alone(variable), &self.variables)]
    }
}
