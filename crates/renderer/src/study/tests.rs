use clap::Parser;
use turaco_analysis::Strategy;
use turaco_core::Silent;
use turaco_front::Language;
use turaco_workflow::compare::Job;

use super::data::{Data, Method};
use super::{Source, renders};
use crate::frame::Frame;
use crate::recording::{ALL, Recording, Split, Time};
use crate::scene::{Scene, View};
use crate::settings::Args;

#[test]
fn the_default_learner_renders_the_night_from_206_labels_at_45_decibels() {
    let settings = Args::parse_from(["renderer", "--quick", "-o", "unused"]).settings();
    let data = Data::record(Scene::new(), &settings).unwrap();
    let analysis = data.analyse(ALL, Method::Default.analysis()).unwrap();
    let job = Job { strategy: Strategy::Adaptive, budget: 206, trial: 0 };
    let fit = data.experiment(ALL, Method::Default, &analysis).unwrap().fit(job, &Silent).unwrap();
    assert!(fit.summary.labels <= 206);

    let frame = Frame::trace(&data.scene, View::Top, Time::Night.pose(), 120);
    let truth = frame.compose(&data.shader.run(&frame.inputs).unwrap().outputs);
    let psnr = frame.compose(&renders::guesses(&fit.model, &frame.inputs).unwrap()).psnr(&truth, &frame.shaded());
    assert!(psnr >= 45.0, "{psnr}");
}

#[test]
fn the_glsl_function_computes_what_the_shader_does() {
    let source = Source::new("lighting.glsl", include_str!("../../lighting.glsl"));
    let (glsl, shader) =
        (turaco_front::read(&source, Language::Glsl, Some("lighting")).unwrap(), super::shader().unwrap());
    let (rows, names) = (Recording::new(&Scene::new(), Split::Test, 10).rows(ALL), shader.input_names());
    let column = |name: &String| names.iter().position(|other| other == name).unwrap();
    let columns: Vec<usize> = glsl.input_names().iter().map(column).collect();
    let (ours, theirs) = (glsl.run(&rows.select_columns(&columns)).unwrap(), shader.run(&rows).unwrap());
    assert_eq!(ours.outputs.width(), 8);
    for (ours, theirs) in ours.outputs.values().iter().zip(theirs.outputs.values()) {
        assert!((ours - theirs).abs() < 1e-5, "{ours} against {theirs}");
    }
}
