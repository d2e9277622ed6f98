//! The problem that a table poses, with no program.

use proptest::prelude::*;
use turaco::{AnalysisOptions, Bounds, Distribution, Goal, Labelled, Labels, Outline, Problem, Silent, Table, Wanted};

use crate::table::Notes;

const RUNS: &str = "\
,id,Age (day),solvent,Yield (%),waste
0,a,1,water,10,
1,b,2,none,20,0.5
2,c,3,water,,0.25
3,d,4,oil,,
4,e,5,none,55,1
5,f,,water,60,2
";

fn outline(outputs: &[&str], ignore: &[&str], domain: &[(&str, &str)]) -> Outline {
    let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let domain = domain.iter().map(|(name, range)| (name.to_string(), range.to_string())).collect();
    Outline { outputs: owned(outputs), ignore: owned(ignore), domain, ..Outline::default() }
}

/// Also gives the notes.
fn read(outline: &Outline, texts: &[&str]) -> Result<(Problem, Labelled, String), String> {
    let (folder, notes) = (tempfile::tempdir().unwrap(), Notes::default());
    let write = |(number, text): (usize, &&str)| {
        let path = folder.path().join(format!("{number}.csv"));
        std::fs::write(&path, text).unwrap();
        Table::File(path)
    };
    let tables: Vec<Table> = texts.iter().enumerate().map(write).collect();
    let (problem, labelled) = outline.read(&tables, Wanted::Labelled, &notes).map_err(|error| error.to_string())?;
    Ok((problem, labelled, notes.text()))
}

#[test]
fn columns_keep_their_names_and_rows_their_places() {
    let second = "waste;Yield (%);SOLVENT;Age (day)\n3;70;acid;7\n";
    let (problem, labelled, notes) = read(&outline(&["waste", "yield"], &["id"], &[]), &[RUNS, second]).unwrap();
    assert_eq!(problem.column_names(), ["Age (day)", "solvent", "waste", "Yield (%)"]);
    // No row with `oil` has a label.
    assert_eq!(problem.inputs[1].words, ["acid", "none", "water"]);
    assert_eq!(labelled.inputs.values(), [1.0, 2.0, 2.0, 1.0, 3.0, 2.0, 5.0, 1.0, 7.0, 0.0]);
    assert_eq!(format!("{:?}", labelled.outputs.values()), "[NaN, 10.0, 0.5, 20.0, 0.25, NaN, 1.0, 55.0, 3.0, 70.0]");
    assert!(labelled.origins[3].to_string().ends_with("0.csv: row 5 (line 6)"), "{}", labelled.origins[3]);
    assert_eq!(labelled.left_out, 2);
    assert!(
        notes.contains("row 6 (line 7), column `Age (day)`") && notes.contains("only one row has `acid`"),
        "{notes}"
    );
}

#[test]
fn totals_and_notes_are_named_and_left_out() {
    let rows = "a,1,2,3\nb,2,3,4\nc,3,1,5\nd,4,4,6\ne,5,0,7\n";
    for (before, after, places) in [
        ("", "Total,15,10,25\n", "row 6 (line 7)"),
        ("", ",Total:,,25\n,Mean,2,5\n", "row 6 (line 7); row 7 (line 8)"),
        (",m,kg,s\n", ",Source: our own runs\n", "row 1 (line 2); row 7 (line 8)"),
    ] {
        let text = format!("id,x,z,y\n{before}{rows}{after}");
        let (_, labelled, notes) = read(&outline(&["y"], &["id"], &[]), &[&text]).unwrap();
        assert_eq!(labelled.outputs.values(), [3.0, 4.0, 5.0, 6.0, 7.0], "{text}");
        assert!(notes.contains(&format!("of totals or notes: {places}")), "{notes}");
    }
    for data in ["x,y\n-2,-8\n-1,-1\n1,1\n2,8\n0,0\n", "x,y\naverage,1\ngood,2\ngood,3\npoor,4\naverage,5\n"] {
        assert_eq!(read(&outline(&["y"], &[], &[]), &[data]).unwrap().1.inputs.len(), 5, "{data}");
    }
}

#[test]
fn what_only_looks_like_a_choice_is_refused() {
    for (text, cause) in [
        ("x,y\n1,1\n2,2\n3o,3\n4,4\n", "row 3 (line 4), column `x`: `3o` is not a number; other rows have numbers"),
        ("x,y\n1 kg,1\n2 kg,2\n3 kg,3\n4 kg,4\n5 kg,5\n", "5 different texts in 5 rows"),
        ("x,y\nwater,1\nWater.,2\n", "both `Water.` and `water`"),
        ("x,y\noil,1\nｏｉｌ,2\n", "spell them alike"),
        ("x;y\n1.234;1\n2.345;2\n", "may be 1234"),
        ("x,y\n1,low\n2,high\n", "column `y`: `low` is not a number"),
        ("x,x,y\n1,2,3\n", "a name of its own, unlike `x`"),
        ("y\n1\n2\n", "no other columns"),
        ("1 2\n3 4\n", "call the columns `column1` to `column2`"),
    ] {
        let message = read(&outline(&["y"], &[], &[]), &[text]).err().unwrap();
        assert!(message.contains(cause), "{text:?} gave: {message}");
    }
    let message = read(&outline(&["y"], &[], &[]), &["x,y\n1,2\n", "x,z,y\n1,2,3\n"]).err().unwrap();
    assert!(message.contains("no values for its column `z`"), "{message}");
}

#[test]
fn declared_words_may_look_like_numbers_or_like_each_other() {
    let declared = outline(&["y"], &[], &[("x", "{316L, 304, Co, CO, \"1,4\"}")]);
    let (_, labelled, _) = read(&declared, &["x,y\n304,1\n316L,2\nx,y\nCO,3\n\"1,4\",4\n"]).unwrap();
    assert_eq!(labelled.inputs.values(), [1.0, 0.0, 3.0, 4.0]);
    let mut program = turaco::parse("fun (x) { return x; }").unwrap();
    assert!(program.set_domain("x", "{1, 2, 3o}").is_err());
}

#[test]
fn a_declared_range_stays_and_the_table_gives_the_rest() {
    let rows = (1..=12).map(|row| format!("{row},{},{row},{}\n", row % 5, row + row % 5));
    let declared = outline(&["y"], &[], &[("a", "0..20"), ("c", "loguniform(2, 50)")]);
    let (problem, labelled, _) = read(&declared, &[&format!("a,b,c,y\n{}", rows.collect::<String>())]).unwrap();
    let bounds = Bounds { low: Some(0.0), high: None };
    let goal = Goal { bounds: vec![("y".into(), "0..".parse().unwrap())], ..Goal::default() };
    let labels = Labels::Table { labelled: &labelled, ranges_are_set: true };
    let fitted = turaco::fit(&problem, labels, AnalysisOptions::default(), &goal, &Silent).unwrap();
    let Problem { inputs, outputs, .. } = &fitted.model().problem;
    let uniform = |low, high| Distribution::Uniform { low, high };
    let expected = [uniform(0.0, 20.0), uniform(0.0, 4.0), Distribution::LogUniform { low: 1.0, high: 50.0 }];
    assert_eq!(inputs.iter().map(|input| input.distribution.clone()).collect::<Vec<_>>(), expected);
    assert_eq!(outputs[0].bounds, bounds);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_table_poses_a_problem_or_is_refused(
        header in "(x,y|y x z|x;z;y|)\n",
        body in "(([12]|0.5|a|Total|none|\"|)[,;\t \n]){0,24}",
        output in "y|column2",
    ) {
        if let Ok((problem, labelled, _)) = read(&outline(&[&output], &[], &[]), &[&(header + &body)]) {
            prop_assert!(labelled.check(&problem).is_ok() && labelled.origins.len() == labelled.inputs.len());
            let is_valid = |row: &[f64]| problem.inputs.iter().zip(row).all(|(input, &x)| input.distribution.contains(x));
            prop_assert!(labelled.inputs.iter().all(is_valid));
        }
    }
}
