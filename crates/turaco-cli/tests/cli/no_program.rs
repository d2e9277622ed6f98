//! Tables and simulators with no program, and headings that are not a program's names.

use crate::sandbox::Sandbox;

const SIMULATOR: &str = "import csv, sys
print('lift,drag')
for row in csv.DictReader(sys.stdin):
    open('runs', 'a').write('run\\n')
    print({'plain': 1, '-': 2}[row['wing']] * float(row['mach']), float(row['mach']) ** 2, sep=',')
";

const DOMAIN: &str = "--domain mach=0..1 --domain 'wing={plain,-}'";

/// Rows of `Yield = factor × heat`, and of `waste = heat²` in every other one.
fn runs() -> String {
    let row = |row: usize| {
        let (heat, (solvent, factor)) =
            (row as f64 / 41.0, [("water", 1.0), ("<b>oil</b> */", 3.0), ("acid", 2.0)][row % 3]);
        let waste = if row.is_multiple_of(2) { String::new() } else { (heat * heat).to_string() };
        format!("R{row},{heat},{solvent},{},{waste}\n", factor * heat)
    };
    format!("id,Heat (kW/m²),solvent,\"Yield (%, dry)\",waste\n{}", (0..42).map(row).collect::<String>())
}

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64]) {
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01),
        "{actual:?}"
    );
}

#[test]
fn a_table_and_the_names_of_its_outputs_are_enough() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", runs()).write("x.csv", "solvent,Heat (kW/m²)\nacid,0.5\nwater,0.5\nWater,0.5\n");
    let fit =
        sandbox.json("turaco fit --data - --outputs 'waste,Yield (%, dry)' --ignore id -o m --report r.html <d.csv");
    assert_eq!(fit["labels"], 42);
    let page = sandbox.read("r.html");
    assert!(page.contains("Yield (%, dry)") && page.contains("&lt;b&gt;oil") && !page.contains("<b>oil"));

    sandbox.ok("turaco predict m --inputs x.csv -o y.csv");
    let text = sandbox.read("y.csv");
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!([lines[0], lines[3]], ["path,waste,\"Yield (%, dry)\",flag", ",,,outside-domain"]);
    let numbers = lines[1..3].iter().flat_map(|line| line.split(',')).filter_map(|cell| cell.parse().ok());
    assert_near(&numbers.collect::<Vec<f64>>(), &[0.25, 1.0, 0.25, 0.5]);
    assert!(sandbox.json("turaco eval m --data d.csv")["error"].as_f64().unwrap() < 0.01);

    sandbox
        .ok("turaco export m --to c -o m.c && ${CC:-cc} -Wall -Werror -c m.c && turaco export m --to onnx -o m.onnx");
    let source = sandbox.read("m.c");
    assert!(source.contains("Heat (kW/m²)") && source.contains("1 for acid, 2 for water"), "{source}");
    sandbox.ok(r#"grep -qaF '"acid","water"]' m.onnx"#);
}

#[test]
fn a_table_with_no_header_has_numbered_columns() {
    let sandbox = Sandbox::new();
    let rows = (0..20).map(|row| format!("  {row:>3}  {}  {}\r\n", row * 7 % 20, 2 * row + row * 7 % 20));
    sandbox.write("d.dat", rows.collect::<String>()).write("x.csv", "column2,speed\n10,10\n");
    sandbox.ok("turaco fit --data d.dat --column column1=speed --column column3=drag --outputs drag -o m");
    sandbox.ok("turaco predict m --inputs d.dat -o all.csv && turaco predict m --inputs x.csv --extrapolate -o y.csv");
    assert_near(&sandbox.numbers("all.csv", "drag")[..3], &[0.0, 9.0, 18.0]);
    assert_near(&sandbox.numbers("y.csv", "drag"), &[30.0]);
    assert_eq!(sandbox.json("turaco eval m --data d.dat")["rows"], 20);
}

#[test]
fn headings_match_a_programs_names_by_themselves_or_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (age in [0, 1], inlet in [0, 1]) { strength = age - inlet; return strength; }");
    let rows = (0..30).map(|row| (f64::from(row) / 29.0, f64::from(row * 7 % 30) / 29.0));
    let rows = rows.map(|(age, inlet)| format!("{age},9,{inlet},{}\n", age - inlet));
    sandbox.write("d.csv", format!("Age (day),inlet,T in=K,Strength [MPa]\n{}", rows.collect::<String>()));
    let (column, truths) = ("--column 'T in=K=inlet'", sandbox.numbers("d.csv", "Strength [MPa]"));
    sandbox.ok(&format!("turaco run p.t {column} --inputs d.csv -o y.csv"));
    assert_near(&sandbox.numbers("y.csv", "strength"), &truths);
    // The model remembers the heading, and `predict` can be told another.
    sandbox.ok(&format!("turaco fit p.t {column} --data d.csv -o m && turaco predict m --inputs d.csv -o y.csv"));
    assert_near(&sandbox.numbers("y.csv", "strength"), &truths);
    sandbox.ok("sed 's/T in=K/entry/' d.csv | turaco predict m --column entry=inlet --inputs - -o y.csv");
    assert_near(&sandbox.numbers("y.csv", "strength"), &truths);
    sandbox.refuses("turaco fit p.t --column a=outlet --data d.csv -o m", "no column `outlet`");
}

#[test]
fn ranges_and_a_simulator_are_enough() {
    let sandbox = Sandbox::new();
    sandbox.write("s.py", SIMULATOR).write("x.csv", "wing,mach\n-,0.4\nplain,0.4\n");
    let fit = format!("turaco fit --simulator 'python3 s.py' {DOMAIN} -o m");
    sandbox.refuses(&fit, "--budget");
    sandbox.ok(&format!("{fit} --budget 20"));
    assert_eq!(sandbox.read("runs").lines().count(), 20);
    assert_eq!(sandbox.json(&format!("{fit} --budget 30 --relative"))["simulator"]["simulated"], 10);
    sandbox.ok(&format!("{fit} --budget 30"));
    for model in ["m", "n"] {
        sandbox.ok(&format!("turaco predict {model} --inputs x.csv -o y.csv"));
        assert_near(
            &[sandbox.numbers("y.csv", "lift"), sandbox.numbers("y.csv", "drag")].concat(),
            &[0.8, 0.4, 0.16, 0.16],
        );
        sandbox.ok("turaco fit --data m.labels.csv --outputs lift,drag -o n");
    }
}

#[test]
fn rows_can_be_labelled_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.write("s.py", SIMULATOR.replace("'-'", "\"'-\""));
    sandbox
        .ok(&format!("turaco sample {DOMAIN} --budget 12 -o x.csv && python3 s.py <x.csv | paste -d, x.csv - >d.csv"));
    let first = sandbox.numbers("x.csv", "mach");
    for known in [format!("{DOMAIN} --data x.csv"), "--data d.csv --outputs lift,drag".into()] {
        sandbox.ok(&format!("turaco sample {known} --budget 8 -o more.csv"));
        let more = sandbox.numbers("more.csv", "mach");
        assert!(more.len() == 8 && more.iter().all(|mach| (0.0..=1.0).contains(mach) && !first.contains(mach)));
    }
    sandbox.ok(&format!(
        "turaco sample {DOMAIN} --budget 9 -o x.parquet && turaco fit --data d.csv --outputs lift,drag {DOMAIN} -o m"
    ));
    assert_eq!(sandbox.json("turaco predict m --inputs x.parquet -o y.csv")["outside_domain"], 0);
}

#[test]
fn what_needs_a_program_or_a_name_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", runs());
    let fit = "fit --data d.csv --outputs waste --ignore id -o m";
    for (line, cause) in [
        ("analyze --domain x=0..1", "use `turaco fit`"),
        ("analyze d.csv", "is a table, not a program"),
        ("fit --data d.csv -o m", "--outputs"),
        ("fit pipe.t --data d.csv --outputs waste -o m", "cannot be used with"),
        ("fit --simulator cat --budget 5 -o m", "--domain"),
        (&format!("{fit} --domain 'solvent={{water,acid}}'"), "row 2 (line 3), column `solvent`"),
        (&format!("{fit} --domain cold=0..1"), "no input `cold`"),
        (&format!("{fit} --bounds waste=1"), "write LOW.., ..HIGH or LOW..HIGH"),
        (&format!("{fit} --tolerance 1e-3"), "--tolerance is for"),
    ] {
        sandbox.refuses(&format!("turaco {line}"), cause);
    }
}

#[test]
fn a_column_of_the_first_answer_that_is_no_number_is_named() {
    let simulator = r#"awk 'NR == 1 { print "y,z"; next } { print $1 "," (NR == 2 ? "diverged" : 1) }'"#;
    let sandbox = Sandbox::new();
    let fit = "turaco fit --domain x=0..1 --budget 10 --simulator 'sh simulator' -o m";
    let said = sandbox.write("simulator", simulator).ok(fit).stderr;
    assert!(said.contains("left out `z`, where the simulator's first answer has no number"), "{said}");
}

#[test]
fn both_ways_to_write_an_accent_are_one_word() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "drink,y\ncaf\u{e9},1\ncafe\u{301},1\ntea,5\ntea,5\ncaf\u{e9},1\ntea,5\n");
    sandbox.ok("turaco fit --data t.csv --outputs y -o m && turaco predict m --inputs t.csv -o y.csv");
    assert!((sandbox.numbers("y.csv", "y")[1] - 1.0).abs() < 0.1);
}
