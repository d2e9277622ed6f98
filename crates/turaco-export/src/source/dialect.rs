//! How each language spells the few things that an export needs. `$0`, `$1`… are blanks, and `$T` is the number type.

use turaco_core::graph::{Binary, Unary};

pub(super) struct Dialect {
    /// In f64 and in f32.
    pub number: [&'static str; 2],
    pub literal: [&'static str; 2],
    /// Calls the function `$0` on the arguments `$1`.
    pub call: [&'static str; 2],
    pub abs: &'static str,
    /// Given the prefix of the file's names.
    pub nan: &'static str,
    pub infinity: &'static str,
    /// Given the condition, and the values where it holds and where it does not.
    pub select: &'static str,

    /// What comes before everything but the opening comment.
    pub preamble: &'static str,
    /// The start of a function, given its name and the lengths of its arrays.
    pub routine: &'static str,
    pub entry: &'static str,
    /// The names of the entry's arrays of inputs and of outputs.
    pub entry_arrays: [&'static str; 2],
    /// An array that the function was given to write to.
    pub written: &'static str,
    /// An array that is given to a function to write to.
    pub lent: &'static str,
    pub ignore: &'static str,
    pub leave: &'static str,

    pub let_number: &'static str,
    pub let_truth: &'static str,
    pub var_integer: &'static str,
    /// Given the name and the length.
    pub array: &'static str,
    pub zeros: &'static str,
    pub when: &'static str,
    /// Given the counter's name and its end.
    pub repeat: &'static str,
    pub repeat_while: &'static str,

    /// The floor of a number from 0 to 2^31.
    pub small_floor: &'static str,

    /// Nothing for a shader, which has no tables: some compilers copy one for each pixel, or for each read.
    pub loops: Option<Loops>,
}

pub(super) struct Loops {
    /// Given the name, the length and the type of the numbers; and what closes the list.
    pub table: [&'static str; 2],
    pub capital_tables: bool,
    /// A whole number as an index.
    pub index: &'static str,
    /// Names a part of a table, given the name, the table, the start and the length.
    pub view: &'static str,
    pub gradient_entry: &'static str,
    pub interval_entry: &'static str,
    /// An entry that only the file itself calls.
    pub private_entry: &'static str,
    /// An integer as a number.
    pub number: &'static str,
    /// `print_exponential` gives the blanks.
    pub exponential: &'static str,
}

/// A function's name in C, Rust, GLSL and WGSL. Empty where rewriting has replaced it.
pub(super) type Names = [&'static str; 4];

/// Nothing for a sign.
pub(super) fn unary_names(op: Unary) -> Option<Names> {
    match op {
        Unary::Neg => None,
        Unary::Ln => Some(["log", "ln", "log", "log"]),
        Unary::Log2 | Unary::Log10 => unreachable!("rewriting has replaced it"),
        Unary::Log1p => Some(["log1p", "ln_1p", "", ""]),
        Unary::Sin | Unary::Cos | Unary::Tan | Unary::Asin | Unary::Acos | Unary::Atan => Some([op.name(); 4]),
        Unary::Sinh | Unary::Cosh | Unary::Tanh | Unary::Exp | Unary::Sqrt | Unary::Floor => Some([op.name(); 4]),
    }
}

/// Nothing for an operator that stands between its operands.
pub(super) fn binary_names(op: Binary) -> Option<Names> {
    match op {
        Binary::Add | Binary::Sub | Binary::Mul | Binary::Div => None,
        Binary::Pow => Some(["pow", "powf", "pow", "pow"]),
        Binary::Atan2 => Some(["atan2", "atan2", "", ""]),
        Binary::Hypot | Binary::Mod | Binary::Unknown => unreachable!("rewriting has replaced it"),
    }
}

pub(super) const C: Dialect = Dialect {
    number: ["double", "float"],
    literal: ["$0", "$0f"],
    call: ["$0($1)", "$0f($1)"],
    abs: "fabs",
    nan: "($T)NAN",
    infinity: "($T)INFINITY",
    select: "$0 ? $1 : $2",
    preamble: "\
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Hints for the compilers that take them. The code is plain C99 without.
#if defined(TURACO_ALIGNED)
#elif defined(__GNUC__)
#define TURACO_ALIGNED __attribute__((aligned(64)))
#define TURACO_RESTRICT __restrict
#define TURACO_VECTOR_LOOP _Pragma(\"GCC unroll 1\")
#else
#define TURACO_ALIGNED
#define TURACO_RESTRICT
#define TURACO_VECTOR_LOOP
#endif",
    routine: "static void $0(const $T *x, $T *y) {",
    entry: "int $0(const $T *in, $T *out) {",
    entry_arrays: ["in", "out"],
    written: "$0",
    lent: "$0",
    ignore: "(void)$0;",
    leave: "return $0;",
    let_number: "const $T $0 = $1;",
    let_truth: "const int $0 = $1;",
    var_integer: "int $0 = $1;",
    array: "$T $0[$1];",
    zeros: "$T $0[$1] = {0};",
    when: "if ($0) {",
    repeat: "for (int $0 = 0; $0 < $1; $0++) {",
    repeat_while: "while ($0) {",
    small_floor: "($T)(int)($0)",
    loops: Some(Loops {
        table: ["TURACO_ALIGNED static const $2 $0[$1] = {", "};"],
        capital_tables: false,
        index: "(int)$0",
        // With the table in sight, GCC goes through it for each read, which takes gigabytes for a large model.
        view: "static const $T *const volatile $0_table = $1;\nconst $T *$0 = $0_table + $2;",
        gradient_entry: "int $0(const $T *in, $T *out, $T *gradient) {",
        interval_entry: "int $0(const $T *in, $T *low, $T *high) {",
        private_entry: "static int $0(const $T *in, $T *out) {",
        number: "($T)$0",
        exponential: "\
static inline $T $0(const $T x) {
    $T whole = $1, margin = $2, power;
    uint$3_t bits, sign;
    memcpy(&bits, &whole, sizeof bits);
    bits &= UINT$3_MAX >> 1;
    memcpy(&whole, &bits, sizeof bits);
    bits <<= $4;
    memcpy(&power, &bits, sizeof bits);
    const $T k = $5;
    const $T r = $6;
    power *= $7;
    memcpy(&bits, &power, sizeof bits);
    memcpy(&sign, &margin, sizeof sign);
    bits &= (sign >> ($3 - 1)) - 1;
    memcpy(&power, &bits, sizeof bits);
    return power;
}",
    }),
};

pub(super) const RUST: Dialect = Dialect {
    number: ["f64", "f32"],
    literal: ["$0", "$0"],
    call: ["f64::$0($1)", "f32::$0($1)"],
    abs: "abs",
    nan: "$T::NAN",
    infinity: "$T::INFINITY",
    select: "if $0 { $1 } else { $2 }",
    preamble: "",
    routine: "#[allow(clippy::all, non_snake_case)]\nfn $0(x: &[$T; $1], y: &mut [$T; $2]) {",
    entry: "#[allow(clippy::all, non_snake_case)]\npub fn $0(input: &[$T; $1], output: &mut [$T; $2]) -> i32 {",
    entry_arrays: ["input", "output"],
    written: "$0",
    lent: "&mut $0",
    ignore: "let _ = $0;",
    leave: "$0",
    let_number: "let $0: $T = $1;",
    let_truth: "let $0 = $1;",
    var_integer: "let mut $0 = $1;",
    array: "let mut $0 = [0.0_$T; $1];",
    zeros: "let mut $0 = [0.0_$T; $1];",
    when: "if $0 {",
    repeat: "for $0 in 0..$1 {",
    repeat_while: "while $0 {",
    small_floor: "($0) as i32 as $T",
    loops: Some(Loops {
        table: ["#[allow(clippy::all)]\nstatic $0: [$2; $1] = [", "];"],
        capital_tables: true,
        index: "$0 as usize",
        view: "let $0 = &$1[$2..][..$3];",
        gradient_entry: "#[allow(clippy::all, non_snake_case)]
pub fn $0(input: &[$T; $1], output: &mut [$T; $2], gradient: &mut [$T; $3]) -> i32 {",
        interval_entry: "#[allow(clippy::all, non_snake_case)]
pub fn $0(input: &[$T; $1], low: &mut [$T; $2], high: &mut [$T; $2]) -> i32 {",
        private_entry: "#[allow(clippy::all, non_snake_case)]
fn $0(input: &[$T; $1], output: &mut [$T; $2]) -> i32 {",
        number: "$0 as $T",
        exponential: "\
#[allow(clippy::all, non_snake_case)]
#[inline(always)]
fn $0(x: $T) -> $T {
    let whole: $T = $1;
    let k = $5;
    let r = $6;
    let power = $T::from_bits(whole.to_bits() << $4) * ($7);
    $T::from_bits(power.to_bits() & (($2).to_bits() >> ($3 - 1)).wrapping_sub(1))
}",
    }),
};

pub(super) const GLSL: Dialect = Dialect {
    // A fragment shader for GLSL ES may default to 16 bits.
    number: ["", "highp float"],
    literal: ["", "$0"],
    call: ["", "$0($1)"],
    abs: "abs",
    nan: "$0_over_zero(0.0)",
    infinity: "$0_over_zero(1.0)",
    select: "$0 ? $1 : $2",
    preamble: "\
// NaN and infinity, which have no literals.
$T $0_over_zero($T x) {
    $T zero = 0.0;
    return x / zero;
}",
    routine: "void $0($T x[$1], out $T y[$2]) {",
    entry: "int $0($T x[$1], out $T y[$2]) {",
    entry_arrays: ["x", "y"],
    written: "$0",
    lent: "$0",
    ignore: "",
    leave: "return $0;",
    let_number: "$T $0 = $1;",
    let_truth: "bool $0 = $1;",
    var_integer: "int $0 = $1;",
    array: "$T $0[$1];",
    zeros: "$T $0[$1];\nfor (int j = 0; j < $1; j++) $0[j] = 0.0;",
    when: "if ($0) {",
    repeat: "for (int $0 = 0; $0 < $1; $0++) {",
    repeat_while: "while ($0) {",
    small_floor: "floor($0)",
    loops: None,
};

pub(super) const WGSL: Dialect = Dialect {
    number: ["", "f32"],
    literal: ["", "$0f"],
    call: ["", "$0($1)"],
    abs: "abs",
    nan: "$0_over_zero(0.0f)",
    infinity: "$0_over_zero(1.0f)",
    select: "select($2, $1, $0)",
    preamble: "\
// NaN and infinity, which no constant expression may give.
fn $0_over_zero(x: f32) -> f32 {
    var zero = 0.0f;
    return x / zero;
}",
    routine: "fn $0(x: array<f32, $1>, y: ptr<function, array<f32, $2>>) {",
    entry: "fn $0(x: array<f32, $1>, y: ptr<function, array<f32, $2>>) -> i32 {",
    entry_arrays: ["x", "y"],
    written: "(*$0)",
    lent: "&$0",
    ignore: "",
    leave: "return $0;",
    let_number: "let $0 = $1;",
    let_truth: "let $0 = $1;",
    var_integer: "var $0 = $1;",
    array: "var $0: array<f32, $1>;",
    zeros: "var $0: array<f32, $1>;",
    when: "if $0 {",
    repeat: "for (var $0 = 0; $0 < $1; $0++) {",
    repeat_while: "while $0 {",
    small_floor: "floor($0)",
    loops: None,
};
