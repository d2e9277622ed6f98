use turaco_analysis::analyze;
use turaco_core::{Problem, Program, Rows, Silent};
use turaco_learn::fit::{FitOptions, ProgramLabels, TableLabels, Validation, fit};
use turaco_model::{Answer, Intervals};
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

/// The page of a table with no program. Each output is tried on 100 rows, of which its 95% interval holds 80.
fn page_of_table(outputs: usize) -> String {
    let mut problem = Problem::black_box("rig.csv", &["inlet <b> (K)", "a/b"], &["y"]).unwrap();
    problem.input_names().iter().for_each(|name| problem.set_range(name, 0.0, 1.0).unwrap());
    let inputs = crate::model::sample(&problem, 20, 0);
    let labels = Rows::from_values(inputs.iter().map(|row| row[0] * row[1]).collect(), 1);
    let analysis = analyze(&problem, &Default::default(), &Silent).unwrap();
    let source = &mut TableLabels::new(&inputs, &labels).unwrap();
    let mut fitted = fit(&problem, &analysis, source, &FitOptions::default(), &Silent).unwrap();

    let names: Vec<String> = (0..outputs).map(|output| format!("t<{output}>")).collect();
    problem.outputs = Problem::black_box("", &["x"], &names).unwrap().outputs;
    fitted.model.problem.outputs.clone_from(&problem.outputs);
    fitted.model.regions.iter_mut().for_each(|region| region.answers = region.answers.repeat(outputs));
    fitted.outputs = fitted.outputs.select_columns(&vec![0; outputs]);
    let deviations = vec![vec![Answer::Constant(1.0); outputs]; fitted.model.regions.len()];
    fitted.model.intervals = Some(Intervals { deviations, tails: vec![Intervals::NORMAL; outputs] });
    let truths = (1..=100).map(|row| f64::from(row) * 1.95 / 80.0).chain([f64::NAN]);
    let [truths, predicted, deviations] = [truths.collect(), vec![0.0; 101], vec![1.0; 101]]
        .map(|column| Rows::from_values(column, 1).select_columns(&vec![0; outputs]));
    fitted.validation = Some(Validation { truths, predicted, deviations });
    report::fit_page(&problem, &analysis, &fitted).unwrap()
}

#[test]
fn a_page_without_a_program_shows_the_coverage_and_stays_small_with_many_outputs() {
    for outputs in [2, 1000] {
        let page = page_of_table(outputs);
        assert!(page.contains("The 95% interval holds 80.0% of the true values, on 100 labels"));
        assert!(page.contains("inlet &lt;b&gt; (K)") && !page.contains("t<1") && !page.contains("Complexity"));
        assert!(!page.contains("\"NaN") && page.len() < 1 << 20, "{}", page.len());
    }
}
