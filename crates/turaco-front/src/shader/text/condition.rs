//! The integer expression after `#if`.

use turaco_core::limits;

use super::tokens::Token;

/// Binary operators, from those that bind least. GLSL's own expressions have the same.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["^^"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Token {
    /// How tightly a binary operator binds.
    pub fn level(&self) -> Option<usize> {
        LEVELS.iter().position(|operators| operators.contains(&&*self.text))
    }
}

/// Nothing if the tokens are no such expression. A name counts as 0, as in C.
pub(super) fn holds(mut tokens: &[Token]) -> Option<bool> {
    binary(&mut tokens, 0, 0)?.filter(|_| tokens.is_empty()).map(|value| value != 0)
}

/// The inner nothing is a division by zero, which `&&` and `||` may skip.
fn binary(tokens: &mut &[Token], least: usize, depth: usize) -> Option<Option<i32>> {
    let mut left = unary(tokens, depth)?;
    while let Some(level) = tokens.first().and_then(Token::level).filter(|&level| level >= least) {
        let operator = &*tokens.split_off_first()?.text;
        let right = binary(tokens, level + 1, depth)?;
        left = match (operator, left) {
            ("&&", Some(0)) => left,
            ("||", Some(value)) if value != 0 => Some(1),
            _ => left.zip(right).and_then(|(a, b)| apply(operator, a, b)),
        };
    }
    Some(left)
}

fn apply(operator: &str, a: i32, b: i32) -> Option<i32> {
    Some(match operator {
        "||" | "&&" => (b != 0).into(),
        "^^" => ((a != 0) != (b != 0)).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.checked_shl(b as u32)?,
        ">>" => a.checked_shr(b as u32)?,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    })
}

fn unary(tokens: &mut &[Token], depth: usize) -> Option<Option<i32>> {
    let token = tokens.split_off_first().filter(|_| depth < limits::NESTING)?;
    Some(match &*token.text {
        "(" => binary(tokens, 0, depth + 1).filter(|_| tokens.split_off_first().is_some_and(|last| last.is(")")))?,
        "+" => unary(tokens, depth + 1)?,
        "-" => unary(tokens, depth + 1)?.map(i32::wrapping_neg),
        "~" => unary(tokens, depth + 1)?.map(|value| !value),
        "!" => unary(tokens, depth + 1)?.map(|value| (value == 0).into()),
        _ if token.is_name() => Some(token.is("true").into()),
        _ => Some(token.integer()? as i32),
    })
}
