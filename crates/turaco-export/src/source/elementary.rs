//! The exponential and the logarithm without branches or calls, so that loops over them become vector instructions.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::printer::Printer;
use turaco_core::graph::{Node, Unary};
use turaco_model::routine::{Formula, Precision, Routine, Step};

fn uses(Formula { graph, roots, .. }: &Formula, op: Unary) -> bool {
    graph
        .cone(roots, |id| graph.folded(id))
        .into_iter()
        .any(|id| matches!(graph.folded(id), Node::Unary(own, _) if own == op))
}

/// Prints what the loops over units call in `routines`, and what the loops over rows call in `lanewise`.
pub(super) fn print_elementary<'a>(
    printer: &mut Printer,
    routines: impl Iterator<Item = &'a Routine>,
    lanewise: &[&Routine],
) {
    let in_lanes = |op: Unary| {
        let mut steps = lanewise.iter().flat_map(|routine| &routine.steps);
        steps.any(|step| matches!(step, Step::Fill { formula, .. } if uses(formula, op)))
    };
    let mut steps = routines.flat_map(|routine| &routine.steps);
    if in_lanes(Unary::Exp) || steps.any(|step| matches!(step, Step::Sum { formula, .. } if uses(formula, Unary::Exp)))
    {
        print_exponential(printer);
    }
    let (bits, mantissa, bias, reach, terms) = match printer.precision {
        Precision::F64 => (64, 52, 1023u64, 700.0, 10),
        Precision::F32 => (32, 23, 127, 85.0, 4),
    };
    let pattern = |value: f64| if bits == 64 { value.to_bits() } else { (value as f32).to_bits().into() };
    let (prefix, integer) = (printer.prefix.clone(), |value: u64| format!("UINT{bits}_C({value:#x})"));
    if in_lanes(Unary::Exp) {
        printer.gap();
        printer.comment("exp(x), or NaN where that would be near the ends of what a number holds.");
        let reach = integer(pattern(reach));
        printer.say(LANES_EXPONENTIAL, &[&prefix, &bits, &reach]);
    }
    if in_lanes(Unary::Ln) {
        // ln(m) = 2 atanh(s), with s = (m - 1) / (m + 1) and m between the roots of a half and of two.
        let coefficient = |term: u32| printer.literal(2.0 / f64::from(2 * term + 1));
        let series = (0..terms)
            .rev()
            .fold(coefficient(terms), |series, term| format!("{} + z *\n        ({series})", coefficient(term)));
        let (least, whole) = (pattern(FRAC_1_SQRT_2), 2f64.powi(mantissa));
        let blanks = [
            prefix,
            bits.to_string(),
            integer(pattern(1.0) - least),
            format!("shifted >> {mantissa} | {}", integer(pattern(whole))),
            format!("(shifted & {}) + {}", integer((1 << mantissa) - 1), integer(least)),
            format!("(k - {}) * {}", printer.literal(whole + bias as f64), printer.literal(LN_2)),
            series,
            format!("(bits >> {mantissa}) - 1 >= {}", 2 * bias),
        ];
        printer.gap();
        printer.comment("log(x), or NaN unless x is positive, finite and normal.");
        printer.say(LANES_LOGARITHM, &blanks.each_ref().map(|blank| blank as _));
    }
}

/// Setting every bit gives NaN.
const LANES_EXPONENTIAL: &str = "\
static inline $T $0_exp_lanes(const $T x) {
    $T y = $0_exp(x);
    uint$1_t bits, result;
    memcpy(&bits, &x, sizeof bits);
    memcpy(&result, &y, sizeof bits);
    result |= 0 - (uint$1_t)((bits & UINT$1_MAX >> 1) > $2);
    memcpy(&y, &result, sizeof bits);
    return y;
}";

const LANES_LOGARITHM: &str = "\
static inline $T $0_log_lanes(const $T x) {
    $T k, m;
    uint$1_t bits;
    memcpy(&bits, &x, sizeof bits);
    const uint$1_t shifted = bits + $2;
    const uint$1_t exponent = $3;
    const uint$1_t fraction = ($4) | (0 - (uint$1_t)($7));
    memcpy(&k, &exponent, sizeof bits);
    memcpy(&m, &fraction, sizeof bits);
    const $T s = (m - 1) / (m + 1), z = s * s;
    return $5 + s * ($6);
}";

/// `exp(x) = 2^k exp(r)` with a whole `k` and a small `r`, and zero where `2^k` would be too small to hold.
fn print_exponential(printer: &mut Printer) {
    let Some(loops) = &printer.dialect.loops else { return };
    let (bits, mantissa, bias, degree, spare_bits) = match printer.precision {
        Precision::F64 => (64, 52, 1023.0, 13, 12),
        Precision::F32 => (32, 23, 127.0, 7, 41),
    };
    let literal = |value: f64| printer.literal(value);
    // Adding this rounds to a whole number, and leaves the exponent of its power of two in the low bits.
    let shift = literal(1.5 * 2f64.powi(mantissa) + bias);
    // With zeros at its end, the first part of ln 2 gives an exact product.
    let head = f64::from_bits(LN_2.to_bits() >> spare_bits << spare_bits);
    let tail = (LN_2 - head) + 2.3190468138462996e-17;
    let coefficient = |degree: u32| literal(1.0 / (1..=degree).map(f64::from).product::<f64>());
    let series = (0..degree).rev().fold(coefficient(degree), |series, degree| {
        let gap = if degree % 3 == 2 { "\n        " } else { " " };
        format!(
            "{} + r *{gap}{}",
            coefficient(degree),
            if series.contains('r') { format!("({series})") } else { series }
        )
    });
    let blanks = [
        format!("{}_exp", printer.prefix),
        format!("x * {} + {shift}", literal(LOG2_E)),
        format!("x + {}", literal(((bias - 2.0) * LN_2).floor())),
        bits.to_string(),
        mantissa.to_string(),
        format!("whole - {shift}"),
        format!("x - k * {} - k * {}", literal(head), literal(tail)),
        series,
    ];
    printer.gap();
    printer.comment(
        "exp(x), but not for a large x. It has no branch and no call, so loops over it become vector instructions.",
    );
    printer.say(loops.exponential, &blanks.each_ref().map(|blank| blank as _));
}
