//! The usual number of a table, read eight digits at a time. A general parser spends most of its time mispredicting the
//! sign and the count of digits, so this one has no branch on either.

/// The bytes that may be looked at. A number nearer than this to the end of the text is left to the general parser.
const WINDOW: usize = 56;

/// The most digits that always fit 64 bits.
const MOST_DIGITS: usize = 19;

const TENS: [u64; 9] = powers(10);

/// All that fit 64 bits.
const FIVES: [u64; 28] = powers(5);

const fn powers<const N: usize>(base: u64) -> [u64; N] {
    let (mut powers, mut index) = ([1; N], 1);
    while index < N {
        powers[index] = powers[index - 1] * base;
        index += 1;
    }
    powers
}

/// The correctly rounded number at the start of `text`, and its length. Nothing if it is of a rare form.
#[inline(always)]
pub(super) fn parse_start(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let window = text.first_chunk::<WINDOW>()?;
    let negative = window[0] == b'-';
    let (mut digits, whole) = run(window, negative.into());
    let (mut end, mut count, mut decimals) = (usize::from(negative) + whole, if digits == 0 { 0 } else { whole }, 0);
    if whole == 0 || whole == 8 {
        return None;
    }
    if window[end] == mark {
        let mut push = |(value, length): (u64, usize)| {
            (digits, decimals) = (digits.wrapping_mul(TENS[length]).wrapping_add(value), decimals + length);
            length == 8
        };
        if push(run(window, end + 1)) {
            let third = run(window, end + 17);
            let more = push(run(window, end + 9));
            push(std::hint::select_unpredictable(more, third, (0, 0)));
        }
        (end, count) = (end + 1 + decimals, count + decimals);
    }
    if window[end] | 0x20 == b'e' {
        let start = end + 1 + usize::from(matches!(window[end + 1], b'+' | b'-'));
        let (exponent, length) = Some(run(window, start)).filter(|(_, length)| (1..8).contains(length))?;
        let exponent = if window[end + 1] == b'-' { exponent as isize } else { -(exponent as isize) };
        (end, decimals) = (start + length, decimals.checked_add_signed(exponent)?);
    }
    if count > MOST_DIGITS {
        return None;
    }
    Some((f64::from_bits(divide(digits, decimals)?.to_bits() | u64::from(negative) << 63), end))
}

/// The value and the count of up to eight digits.
#[inline(always)]
fn run(window: &[u8; WINDOW], start: usize) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let bytes = u64::from_le_bytes(*window[start..].first_chunk().expect("the window is wide enough")) ^ (EACH * 0x30);
    let others = (bytes.wrapping_add(EACH * 0x76) | bytes) & (EACH * 0x80);
    let length = others.trailing_zeros() / 8;
    let singles = bytes.unbounded_shl(64 - 8 * length);
    let pairs = (singles.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, length as usize)
}

/// `digits` over ten to the `decimals`, rounded once.
#[inline(always)]
fn divide(digits: u64, decimals: usize) -> Option<f64> {
    let five = *FIVES.get(decimals)?;
    let (up, down) = ((digits | 1).leading_zeros(), five.leading_zeros());
    let (numerator, denominator) = (u128::from(digits << up) << 62, u128::from(five << down));
    // The quotient has 62 or 63 bits. Setting its last for a remainder breaks what would look like a tie.
    let quotient = numerator / denominator;
    let rounded = (quotient as i64 | i64::from(quotient * denominator != numerator)) as f64;
    Some(rounded * f64::from_bits(u64::from(1023 + down - up - 62 - decimals as u32) << 52))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Whether the number was read here.
    fn agrees_with_the_standard_library(text: &str) -> bool {
        let parsed = parse_start(format!("{text},{:WINDOW$}", 1).as_bytes(), b'.');
        parsed
            .inspect(|(value, length)| {
                assert_eq!((value.to_bits(), *length), (text.parse::<f64>().unwrap().to_bits(), text.len()), "{text}")
            })
            .is_some()
    }

    #[test]
    fn random_digits_are_rounded_correctly() {
        let mut generator = turaco_core::random::generator(0, "digits");
        let read = (0..300_000).filter(|index| {
            let mut digits = |most| {
                (0..generator.random_range(1..=most)).map(|_| generator.random_range('0'..='9')).collect::<String>()
            };
            let exponent = ["", "", "e", "E-", "e+"][index % 5];
            let exponent = if exponent.is_empty() { String::new() } else { format!("{exponent}0{}", digits(1)) };
            agrees_with_the_standard_library(&format!("{}{}.{}{exponent}", ["", "-"][index % 2], digits(9), digits(26)))
        });
        assert!(read.count() > 100_000);
    }

    #[test]
    fn ties_zeros_and_limits_are_right() {
        // The first is halfway between two doubles, as is the second, which rounds the other way.
        let ties = ["9.007199254740993e15", "9.007199254740995e15", "9.007199254740993001e15"];
        for text in ties.into_iter().chain(["0", "-0.0", "1.", "9999999", "0.9999999999999999999", "1e-27"]) {
            assert!(agrees_with_the_standard_library(text), "{text}");
        }
        for text in ["1e-28", "1e1", "9.9999999999999999999", "12345678", ".5", "-", "1e"] {
            assert!(!agrees_with_the_standard_library(text), "{text}");
        }
    }
}
