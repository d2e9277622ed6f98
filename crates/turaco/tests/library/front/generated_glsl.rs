//! Generated GLSL functions against Mesa, for which glslang compiles them. Each is read as Mesa runs it, or refused.
//!
//! The functions keep to what the specification defines: indices are in range, and no expression reads a variable that
//! it also changes. The test of a `do` loop has no `&&`: there glslang 12 and the Vulkan driver of Mesa 22 give
//! other values than its OpenGL driver and the specification.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use turaco_core::Rows;

use super::import;
use crate::mesa;

const FUNCTIONS: u64 = 24;
const ROWS: usize = 32;
const INPUTS: usize = 7;
const OUTPUTS: usize = 5;
const TOLERANCE: f64 = 1e-3;

const SHARED: &str = "
#define TWICE(a) a + a
#define JOIN(a, b) a ## b
#define BUMPS(a) a > .25 && bump(y, a)
#define RESULT vec4(x + s.w, dot(v, vec3(1, .5, .25)) + s.p[1].y - s.p[0].x, total(t) + m[0].y - m[1][0] + m[1].z, \\
    float(uint(n) % 61u + u % 67u + k + uint(b)))
struct Pair { vec2 p[2]; float w; };
const float TABLE[] = float[](.5, -1.25, 2., .75);
const Pair FIRST = Pair(vec2[2](vec2(.5), vec2(1, -2)), 3);
bool bump(inout float y, float by) { y += by; return by > 0.; }
void both(inout float a, inout float b) { a += 1.; b += 1.; }
void split(vec3 whole, out float head, out vec2 tail) { head = whole.x; if (head > 0.) { tail = whole.zy; return; } tail = whole.yz; }
float spoil(float a) { a *= 2.; return a - 1.; }
float which(int a) { return 1.; }
float which(uint a) { return 2.; }
float which(float a) { return 3. + a; }
float which(vec3 a) { return a.y; }
float total(float t[2][3]) { float sum = 0.; for (int i = 0; i < t.length(); i++) for (int j = 0; j < t[i].length(); j++) sum += t[i][j] * (i + 2 * j + 1) / 8; return sum; }
";

/// The forms of each kind of text. `$K` stands for text of kind `K`, and the forms before `|` hold no more of it.
fn forms(kind: char) -> &'static str {
    match kind {
        // A float.
        'F' => {
            "x ¦ v.x ¦ v.b ¦ s.w ¦ .5 ¦ 1.25f ¦ 25e-2 ¦ m[1].y ¦ t[1][2] ¦ FIRST.p[1].y ¦ JOIN(FIR, ST).p[0].t | ($F + $F) ¦ ($F - $F * $F) \
                ¦ (- $F) ¦ $F / (1. + abs($F)) ¦ ($F + $S) ¦ ($S / 2 * $F) ¦ sin($F) ¦ tanh($F) ¦ sqrt(1. + abs($F)) ¦ min($F, $S) \
                ¦ max($F, $F) ¦ mix($F, $F, .25) ¦ mix($F, $F, $B) ¦ step($F, $F) ¦ smoothstep(-1., 3., $F) ¦ floor($F) ¦ fract($F) \
                ¦ mod($F, -2.) ¦ sign($F) ¦ trunc($F) ¦ roundEven($F) ¦ ($B ? $F : $S) ¦ (($B ? $S : $F) / 2) ¦ ((true ? $S : $F) / 2) \
                ¦ float($B) ¦ float($V) ¦ ($V)[$3] ¦ dot($V, $V) / 4. ¦ length($V) ¦ t[$2][$3] ¦ m[$2][$3] ¦ TABLE[$3] ¦ s.p[$2].y \
                ¦ (TWICE($F) * .5) ¦ spoil($F) ¦ which($I) ¦ which($U) ¦ which($F) ¦ which($V) ¦ ($F, $F) ¦ determinant(mat2($M)) / 4."
        }
        // A vec3.
        'V' => {
            "v ¦ v.zxy ¦ m[0] ¦ vec3(1, x, s.w) ¦ vec3(s.p[1], .5) ¦ x.xxx | vec3($F) ¦ vec3($F, $S, $B) ¦ ($V + $V) ¦ ($F * $V) ¦ ($V - $S) \
                ¦ cross($V, $V) / 4. ¦ clamp($V, -1., 1.) ¦ mix($V, $V, lessThan($V, $V)) ¦ ($M * ($V).yx) ¦ vec3($V * $M, $F).gbr \
                ¦ vec3(ivec3($V)) ¦ ($B ? $V : $V) ¦ reflect($V, vec3(0, 1, 0)) ¦ mat3($M)[$3] ¦ step($F, $V) ¦ vec3(vec4($V, $F).wzyx)"
        }
        // A mat2x3.
        'M' => {
            "m ¦ mat2x3(x) ¦ mat2x3(v, 1, x, .5) | ($M + $M) ¦ ($M * mat2($F, .5, 0, $F)) ¦ (- $M / 2.) ¦ mat2x3(mat2($F)) \
                ¦ outerProduct($V, ($V).xz) ¦ matrixCompMult($M, $M) ¦ transpose(mat3x2($V, $V))"
        }
        // An int, which may wrap around, and a uint.
        'I' => {
            "n ¦ 3 ¦ 010 ¦ 0x7ffffff0 ¦ t.length() ¦ (1 << 4 ^ 5) | ($I + $I) ¦ ($I - $I) ¦ ($I * $I) ¦ ($I / 3) ¦ (- $I) ¦ int($F * 2.) ¦ int($U) \
                ¦ int($B) ¦ max($I, $I) ¦ ($B ? $I : $I) ¦ sign($I) ¦ abs($I) ¦ ($I & -7) ¦ ($I >> 3) ¦ ($I << 29u) ¦ (~$I)"
        }
        'U' => {
            "u ¦ 2u ¦ 4000000000u ¦ ~5u | ($U + $I) ¦ ($U - $U) ¦ ($U * $U) ¦ ($U / 5u) ¦ ($U % 7u) ¦ (- $U) ¦ uint($I) ¦ uint(abs($F)) \
                ¦ min($U, $U) ¦ ($B ? $U : $I) ¦ ($U & 0xf00000b5u) ¦ (9u ^ $U) ¦ ($U >> 1|6u) ¦ ($U << 31) ¦ (~$U)"
        }
        // A small int, and indices below 2 and 3.
        'S' => "1 ¦ 3 ¦ (-2) | (int($U % 5u) - 2)",
        '2' => "0 ¦ 1 | int($B) ¦ $U % 2u",
        '3' => "0 ¦ 1 ¦ 2 | $U % 3u",
        // A bool, and one that may change `y`.
        'B' => {
            "b ¦ x > 0. ¦ v.y < v.z ¦ n >= 1 ¦ false | $F < $F ¦ $F >= $S ¦ $I <= $I ¦ $U > $I ¦ ($B && $B || $B) ¦ ($B ^^ $B) ¦ !($B) \
                ¦ ($I == $I) ¦ (ivec3($V) != ivec3($V)) ¦ any(greaterThan($V, $V)) ¦ all(not(lessThanEqual($V, $V))) ¦ bool($S) ¦ (s == FIRST)"
        }
        'E' => {
            "$B ¦ bump(y, $F) ¦ BUMPS($F) | ($E && $E) ¦ ($E || $E) ¦ ($E ? $E : $E) ¦ ($E || $E && $E) ¦ ($E && (y += $F, true))"
        }
        // A statement, and one inside a loop.
        'X' => {
            "x = TAME($F); ¦ x += TAME($F); ¦ x *= sin($F); ¦ x--; ¦ v = TAME($V); ¦ v.zx -= TAME($V).xy; ¦ v.zyx.xy = TAME($V).yz; \
                ¦ v[$3] = TAME($F); ¦ m = mat2x3(TAME($V), TAME($V)); ¦ m[$2].zy = TAME($V).xy; ¦ m *= mat2(0, 1, -1, .5); ¦ s.p[$2].x += TAME($F); \
                ¦ s = $B ? FIRST : s; ¦ t[$2][k++ % 3u] += TAME($F); ¦ t[++k % 2u][1]++; ¦ t[0] = t[$2]; ¦ s.w = x = TAME($F); ¦ n = $I; \
                ¦ n *= $I; ¦ u -= $U; ¦ u += k--; k %= 64u; ¦ b = $E; ¦ both(x, x); ¦ both(t[1][k++ % 3u], v.y); ¦ split(TAME($V), s.w, v.zx); \
                ¦ x = modf(TAME($F), s.w); | if ($E) { $X $X } ¦ if ($E) { $X } else if ($E) { $X } else { $X } ¦ if ($B) { $X return RESULT; } \
                ¦ { float x = TAME($F), z[2] = {x, 2}; $X s.w = z[0] / z[1] + x; } ¦ for (int i = 0; i < 3; i++) { $L v.x += i * .25; $L } \
                ¦ for (float f = 0.; f < .3; f += .1) { $L } ¦ { int i = 0; do { i++; $L $L } while (i < 3); } \
                ¦ { int i = 3; while (i-- > 0) { $L $L } } ¦ switch ($S) { case 1: $X case -2: $X break; default: $X case 0: case 2: if ($B) break; $X } \
                ¦ \n#if defined(RESULT) && 7 / 2 == 3 && !defined GL_ES\n $X \n#else\n $X \n#endif\n ¦ \n#ifndef GL_core_profile\n $X \n#elif UNSET + 1 > 0\n $X \n#endif\n"
        }
        _ => {
            "$X ¦ $X ¦ if ($E) continue; ¦ if ($E) { $X break; } | switch ($S) { case 1: continue; case 2: $X break; }"
        }
    }
}

fn write(random: &mut Generator, kind: char, depth: usize) -> String {
    let (plain, nested) = forms(kind).split_once(" | ").unwrap();
    let chosen: Vec<_> = if depth == 0 || random.random_bool(0.3) { plain } else { nested }.split('¦').collect();
    let mut pieces = chosen[random.random_range(0..chosen.len())].trim_matches(' ').split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let inner = piece.chars().next().unwrap();
        // A statement's expressions have a depth of their own.
        let is_statement = |kind: char| matches!(kind, 'X' | 'L');
        text +=
            &write(random, inner, if is_statement(kind) && !is_statement(inner) { 2 } else { depth.saturating_sub(1) });
        text += &piece[1..];
    }
    text
}

fn function(seed: u64) -> String {
    let random = &mut Generator::seed_from_u64(seed);
    let body: String = (0..4).map(|_| write(random, 'X', seed as usize % 3) + "\n").collect();
    format!(
        "vec4 f{seed}(float x, vec3 v, int n, uint u, inout float y) {{
        float[3] t[2] = {{{{x, 1, v.y}}, float[](v.z, -x, .5)}}; mat2x3 m = mat2x3(v, v.yzx); Pair s = FIRST; uint k = 0u; bool b = v.x > 0.;
        {body} return RESULT; }}\n"
    )
}

/// Gives the number of rows that were compared, and of functions that were refused.
fn compare(seeds: std::ops::Range<u64>) -> (usize, usize) {
    let (shared, random) =
        (format!("#define TAME(a) clamp(a, -3., 3.){SHARED}"), &mut Generator::seed_from_u64(seeds.start));
    let draw = |cell: usize| match cell % INPUTS {
        4 => random.random_range(-3..4) as f32,
        5 => random.random_range(0..5) as f32,
        _ => random.random_range(-2.0..2.0),
    };
    let inputs: Vec<f32> = (0..ROWS * INPUTS).map(draw).collect();
    let calls = seeds.clone().zip((0..).step_by(OUTPUTS)).map(|(seed, first)| {
        format!(
            "{{ float y = given(6); vec4 r = f{seed}(given(0), vec3(given(1), given(2), given(3)), int(given(4)), uint(given(5)), y);
            give({first}, r.x); give({first} + 1, r.y); give({first} + 2, r.z); give({first} + 3, r.w); give({first} + 4, y); }}\n"
        )
    });
    let (all, width) = (seeds.clone().map(function).collect::<String>(), seeds.clone().count() * OUTPUTS);
    let theirs = mesa::run_glsl(&format!("{shared}{all}"), &calls.collect::<String>(), &inputs, INPUTS, width);

    let (mut compared, mut refused) = (0, 0);
    for (position, text) in seeds.clone().map(function).enumerate() {
        let program =
            import("a.glsl", &format!("{shared}{text}"), Some(&format!("f{}", seeds.start + position as u64)));
        let program = program.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let rows = |scale: f64| {
            let scaled = |(cell, &x): (usize, &f32)| {
                f64::from(x)
                    * if matches!(cell % INPUTS, 4 | 5) { 1.0 } else { scale + (scale - 1.0) * (cell % 5) as f64 }
            };
            Rows::from_values(inputs.iter().enumerate().map(scaled).collect(), INPUTS)
        };
        let Ok(ours) = program.run(&rows(1.0)) else {
            refused += 1;
            continue;
        };
        let close = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= TOLERANCE * b.abs().max(1.0));
        let nearby = [1.0 - 1e-6, 1.0 + 1e-6].map(|scale| program.evaluate(&rows(scale)).unwrap().outputs);
        // On a jump, rounding decides.
        for row in (0..ROWS).filter(|&row| nearby.iter().all(|near| close(near.row(row), ours.outputs.row(row)))) {
            let (ours, theirs) = (ours.outputs.row(row), &theirs[row * width + position * OUTPUTS..][..OUTPUTS]);
            let (given, theirs) =
                (&inputs[row * INPUTS..][..INPUTS], theirs.iter().map(|&y| f64::from(y)).collect::<Vec<_>>());
            assert!(close(ours, &theirs), "at {given:?} this gives {ours:?}, but Mesa {theirs:?}:\n{text}");
            compared += 1;
        }
    }
    (compared, refused)
}

/// `TURACO_BATCHES=200` makes a long run of it.
#[test]
fn generated_functions_equal_mesa_or_are_refused() {
    let batches = std::env::var("TURACO_BATCHES").map_or(4, |count| count.parse().unwrap());
    let counts = (0..batches).map(|batch| compare(batch * FUNCTIONS..(batch + 1) * FUNCTIONS));
    let (compared, refused) = counts.fold((0, 0), |all, next| (all.0 + next.0, all.1 + next.1));
    let functions = (batches * FUNCTIONS) as usize;
    println!("{functions} functions: {refused} refused, and {compared} rows of the others equal");
    assert!(
        compared >= functions * ROWS * 9 / 10,
        "only {compared} rows were compared; {refused} functions were refused"
    );
}
