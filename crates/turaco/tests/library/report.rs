use turaco_analysis::analyze;
use turaco_core::{Program, Rows, Silent};
use turaco_learn::fit::{FitOptions, ProgramLabels, TableLabels, fit};
use turaco_workflow::compare::{CompareOptions, Curve, Experiment};
use turaco_workflow::report;

use crate::compare::quick;

/// The page of a comparison, and that of a fit.
fn pages(program: &Program) -> [String; 2] {
    let analysis = analyze(program, &Default::default(), &Silent).unwrap();
    let experiment = Experiment::new(program, &analysis, CompareOptions { budgets: vec![12], ..quick() }).unwrap();
    let options = FitOptions { budget: Some(20), ..FitOptions::default() };
    let fitted = fit(program, &analysis, &mut ProgramLabels(program), &options, &Silent).unwrap();
    let comparison = report::comparison_page(&experiment, &experiment.run(None, &Silent).unwrap(), &Silent);
    [comparison, report::fit_page(program, &analysis, &fitted)].map(Result::unwrap)
}

fn pages_of(text: &str) -> [String; 2] {
    pages(&turaco_front::parse(text).unwrap())
}

#[test]
fn odd_names_and_comments_stay_text() {
    const ODD: &str = "</pre><odd a=\"&lt;\">";
    for inputs in ["x", "x, y"] {
        let text = format!("// {ODD}\nfun ({inputs}) {{ if (x < 0) {{ x = x * x; }} return x; }}");
        let mut program = turaco_front::parse(&text).unwrap();
        program.source.name = format!("{ODD}.t");
        program.inputs[0].name = ODD.into();
        program.outputs[0].name = format!("{ODD}é");
        for page in pages(&program) {
            assert!(!page.contains("<odd") && !page.contains("a=\"&"));
            assert_eq!(page.matches("</pre>").count(), 1);
            let escaped = "&lt;/pre&gt;&lt;odd a=&quot;&amp;lt;&quot;&gt;";
            for place in [format!("// {escaped}"), format!("{escaped}.t</title>"), format!(">{escaped}</text>")] {
                assert!(page.contains(&place), "{place}");
            }
        }
    }
    let figure = report::figure(&[(ODD.into(), vec![Curve { name: ODD.into(), points: Vec::new() }])], 1);
    assert!(!figure.contains("<odd") && figure.matches("&lt;odd").count() == 2);
}

#[test]
fn a_page_shows_the_conditions_and_needs_no_other_file() {
    for page in pages_of(include_str!("../../../../examples/luminance.t")) {
        assert!(page.contains(">not (sun &lt; 0)</code>") && page.contains(">sun &lt; 0.1</code>"));
        assert_eq!(page.matches("href=\"data:image/png;base64,").count(), 3, "paths, values and errors");
        assert_eq!(page.matches("href=").count(), 3);
        assert!(["src=", "<script", "<link", "url(", "@import"].iter().all(|outside| !page.contains(outside)));
    }
}

#[test]
fn awkward_programs_give_pages_with_finite_coordinates() {
    let programs = [
        ("fun (x) { return 5; }", true),
        ("fun (x in [2, 2], y ~ normal(300, 1e-6)) { return abs(y - 300) * 1e-200; }", true),
        ("fun (mode in {0, 1, 7}, x ~ loguniform(1e-9, 1e9)) { return mode * x, 1, 2, 3, x; }", true),
        ("fun (x, y) { assume(x * x + y * y < 1); return sqrt(1 - x * x - y * y); }", true),
        ("fun (x in [0, 1]) { repeat (40) { x = 1.9 * min(x, 1 - x); } return x; }", true),
        ("fun (v[3]) { return max(v[0], v[1]) * v[2]; }", false),
    ];
    for (text, is_drawn) in programs {
        for page in pages_of(text) {
            let without_images: String = page.split("base64,").map(|part| part.split_once('"').unwrap().1).collect();
            assert!(!without_images.contains("NaN") && !without_images.contains("inf"), "{text}");
            assert_eq!(page.contains("<h2>The function</h2>"), is_drawn, "{text}");
            assert!(page.len() < 1 << 20, "{text}");
        }
    }
}

#[test]
fn a_fit_to_outside_labels_is_never_judged_by_the_program() {
    let program = turaco_front::parse("fun (x) { y = x; return y; }").unwrap();
    let inputs = Rows::from_values((0..30).map(|row| f64::from(row) / 14.5 - 1.0).collect(), 1);
    let outputs = Rows::from_values(inputs.values().iter().map(|x| 700.0 + 100.0 * x).collect(), 1);
    let analysis = analyze(&program, &Default::default(), &Silent).unwrap();
    let labels = &mut TableLabels::new(&inputs, &outputs).unwrap();
    let fitted = fit(&program, &analysis, labels, &FitOptions::default(), &Silent).unwrap();
    let page = report::fit_page(&program, &analysis, &fitted).unwrap();
    assert!(page.contains("y, by the surrogate") && page.contains(">700</text>") && page.contains("Estimated error"));
    assert!(!page.contains("absolute error</text>") && !page.contains("<th>Error</th>"));
}
