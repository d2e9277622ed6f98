//! Which column of a table a name means.

use rustc_hash::FxHashMap;

/// The most names that a message lists.
const LISTED: usize = 12;

/// For each wanted name, the position of its column in `header`. Fails with the cause if a name matches two columns, or
/// if one of the first `required` matches none.
///
/// Exact spellings are settled first, so that a program with both `t` and `T` gets each from its own column. Last,
/// a heading may have punctuation and a unit that the name lacks, so that `age` finds `Age (day)`.
pub fn match_columns(wanted: &[String], required: usize, header: &[String]) -> Result<Vec<Option<usize>>, String> {
    let (found, twice) = find(wanted, header);
    if let Some(cause) = twice {
        return Err(cause);
    }
    let missing: Vec<&String> = (0..required).filter(|&name| found[name].is_none()).map(|name| &wanted[name]).collect();
    match missing.len() {
        0 => Ok(found),
        1 => Err(format!("there is no column {}; the columns are {}", list(missing), list(header))),
        _ => Err(format!("there are no columns {}; the columns are {}", list(missing), list(header))),
    }
}

/// How many of the wanted names a row holds.
pub fn count_matches(wanted: &[String], header: &[String]) -> usize {
    find(wanted, header).0.iter().flatten().count()
}

fn find(wanted: &[String], header: &[String]) -> (Vec<Option<usize>>, Option<String>) {
    type Spelling = fn(&str) -> String;
    let (exact, lower): (Spelling, Spelling) = (|name| name.trim().to_owned(), |name| flatten(name).to_lowercase());
    // A name keeps its own unit, since `Age (day)` is not `Age (year)`.
    let spellings: [(Spelling, Spelling); 5] = [
        (exact, exact),
        (flatten, flatten),
        (lower, lower),
        (lower, identifier),
        (lower, |heading| identifier(without_unit(heading))),
    ];
    let (mut found, mut taken, mut twice) = (vec![None; wanted.len()], vec![false; header.len()], None);
    for (spelling, of_heading) in spellings {
        let (mut columns, mut rivals) =
            (FxHashMap::<String, Vec<usize>>::default(), FxHashMap::<String, usize>::default());
        for column in (0..header.len()).filter(|&column| !taken[column]) {
            columns.entry(of_heading(&header[column])).or_default().push(column);
        }
        let open: Vec<(usize, String)> = (0..wanted.len())
            .filter(|&name| found[name].is_none())
            .map(|name| (name, spelling(&wanted[name])))
            .collect();
        open.iter().for_each(|(_, key)| *rivals.entry(key.clone()).or_default() += 1);
        for (name, key) in open.iter().filter(|(_, key)| rivals[key] == 1 && !key.is_empty()) {
            let Some(matches) = columns.get(key) else { continue };
            (found[*name], taken[matches[0]]) = (Some(matches[0]), true);
            if let [first, second, ..] = matches[..] {
                let (first, second, name) = (first + 1, second + 1, &wanted[*name]);
                twice.get_or_insert(format!("columns {first} and {second} are both `{name}`; rename or remove one"));
            }
        }
    }
    (found, twice)
}

/// Makes `m[1][0]`, `m_1_0` and `m [1] [0]` alike. It also drops the `#` that NumPy puts before a header, and the
/// apostrophe that keeps a name from running as a formula.
fn flatten(name: &str) -> String {
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_control() || matches!(letter, '[' | ']');
    let words = name.trim().trim_start_matches(['#', '\'']).split(is_gap).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// `Length-beam ratio` as `length_beam_ratio`. A sign such as `+` or `'` may be what tells two quantities apart, so it stays.
fn identifier(heading: &str) -> String {
    let flat = flatten(heading).to_lowercase();
    if flat.starts_with('-') || flat.ends_with('-') {
        return flat;
    }
    flat.split(['_', '-', '.', ',', ':', '/', '(', ')']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Drops the brackets that end a heading, unless they hold an index.
fn without_unit(heading: &str) -> &str {
    let is_unit = |unit: &str| !unit.chars().all(|letter| letter.is_ascii_digit() || "()[], ".contains(letter));
    match heading.trim_end().split_once(['(', '[']) {
        Some((name, unit)) if unit.ends_with([')', ']']) && is_unit(unit) => name,
        _ => heading,
    }
}

/// Splits at each comma that is outside brackets and double quotes. The items are trimmed, and keep their quotes.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0usize, false);
    let ends_item = |letter: char| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    text.split(ends_item).map(str::trim).collect()
}

/// An item of a list without the quotes around it. As in CSV, two double quotes inside stand for one.
pub fn unquote(item: &str) -> String {
    let inside = |mark: char| item.strip_prefix(mark)?.strip_suffix(mark);
    inside('"').map_or_else(|| inside('\'').unwrap_or(item).to_owned(), |text| text.replace("\"\"", "\""))
}

/// Names for a message.
pub fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter();
    let listed: Vec<String> = names.by_ref().take(LISTED).map(|name| quote(name)).collect();
    match names.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// Text from a file, cut short and without the control characters that a terminal would obey.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String =
        text.chars().take(LONGEST).map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matched(wanted: &str, header: &str) -> Result<Vec<usize>, String> {
        let names = |text: &str| text.split(',').map(String::from).collect::<Vec<_>>();
        Ok(match_columns(&names(wanted), names(wanted).len(), &names(header))?.into_iter().flatten().collect())
    }

    #[test]
    fn spellings_match() {
        assert_eq!(matched("x,v[0],m[1][0],sun_angle", ",M_1_0, X ,v_0,Sun Angle"), Ok(vec![2, 3, 1, 4]));
        assert_eq!(matched("x,-y", "# x,'-y"), Ok(vec![0, 1]));
    }

    #[test]
    fn exact_spellings_win() {
        assert_eq!(matched("t,T", "T,t"), Ok(vec![1, 0]));
        assert_eq!(matched("v[0],v_0", "v_0,v[0]"), Ok(vec![1, 0]));
        assert_eq!(matched("x", "X,x"), Ok(vec![1]));
    }

    #[test]
    fn a_heading_may_add_a_unit_and_punctuation() {
        assert_eq!(matched("age,length_beam_ratio,t", "Length-beam ratio,T [K],Age (day)"), Ok(vec![2, 0, 1]));
        assert_eq!(matched("age,age_day", "Age (day),age"), Ok(vec![1, 0]));
        for (name, heading) in [("Age (day)", "Age (year)"), ("v", "v[0]"), ("x", "-x"), ("y", "y+"), ("a", "a (m) b")]
        {
            assert!(matched(name, heading).is_err(), "{heading}");
        }
        assert!(matched("t", "T (in),T (out)").unwrap_err().contains("columns 1 and 2 are both `t`"));
    }

    #[test]
    fn a_list_is_not_split_inside_brackets_or_quotes() {
        let items = split_list(r#"a, b (kg, dry),"1,4-""x"" (", 'c'"#).into_iter().map(unquote);
        assert_eq!(items.collect::<Vec<_>>(), ["a", "b (kg, dry)", "1,4-\"x\" (", "c"]);
    }

    #[test]
    fn doubt_is_refused() {
        assert!(matched("x", "x,y,x").unwrap_err().contains("columns 1 and 3 are both `x`"));
        assert!(matched("t,T", "t").unwrap_err().contains("no column `T`"));
        assert!(matched("ab,Ab", "AB,aB").unwrap_err().contains("no columns `ab`, `Ab`"));
    }
}
