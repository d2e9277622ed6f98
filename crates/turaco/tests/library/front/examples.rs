//! The examples, against values from an independent NumPy evaluator.

use super::{assert_close, example, run};

fn right_values() -> impl Iterator<Item = (String, String, Vec<f64>, Vec<f64>)> {
    include_str!("examples.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn examples_give_the_right_values_and_paths() {
    for (name, path, inputs, outputs) in right_values() {
        let actual = run(&example(&name), &inputs);
        assert_eq!(actual.1, path, "{name} at {inputs:?}");
        assert_close(&actual.0, &outputs, 1e-12);
    }
}

#[test]
fn the_papers_shader_is_the_lighting_function() {
    let shader = example("shader.t");
    for (_, path, inputs, outputs) in right_values().filter(|row| row.0 == "lighting.t") {
        let actual = run(&shader, &inputs);
        assert_eq!(actual.1, format!("{}rr{}", &path[..1], &path[1..]));
        assert_close(&actual.0, &outputs, 1e-8);
    }
}

#[test]
fn a_path_may_have_eighty_letters() {
    let (mut room, mut path) = (15.0, String::new());
    for _ in 0..80 {
        path.push(if room < 19.0 { 'l' } else { 'r' });
        room += if room < 19.0 { 0.25 } else { 0.0 };
        room += 0.01 * (5.0 - room);
    }
    assert_eq!(run(&example("thermostat.t"), &[15.0, 5.0, 19.0]), (vec![room], path));
}

#[test]
fn printed_examples_read_back_the_same() {
    for (name, _, inputs, _) in right_values() {
        let program = example(&name);
        let text = turaco_front::print_program(&program);
        let again = super::parse(&text);
        assert_eq!(run(&again, &inputs), run(&program, &inputs), "{text}");
        assert_eq!((again.output_names(), again.inputs), (program.output_names(), program.inputs));
        assert!(!text.contains("select("), "{text}");
    }
}
