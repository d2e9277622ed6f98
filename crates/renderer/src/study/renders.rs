//! Figures 19 and 20: one scene through each surrogate, beside the ground truth.

use anyhow::Result;
use rayon::prelude::*;
use turaco_core::Rows;
use turaco_model::Model;
use turaco_model::{Predictor, Request, Truth};
use turaco_workflow::compare::Job;
use turaco_workflow::report::text::count;

use super::data::{Data, Method};
use super::markdown::{row, table};
use super::{Study, exported};
use crate::frame::{Frame, blacken_gaps};
use crate::picture::{GAIN, GREATEST_PSNR, Picture};
use crate::recording::DataSet;

pub struct Subject {
    pub scene: &'static str,
    pub trained_on: DataSet,
    pub budget: usize,
}

/// A surrogate's picture in the first trial, and its PSNR in every trial.
struct Render {
    label: &'static str,
    picture: Picture,
    psnr: Vec<f64>,
}

pub fn section(study: &Study, data: &Data, subject: &Subject, frame: &Frame, truth: &Picture) -> Result<String> {
    let Subject { scene, trained_on, budget } = *subject;
    let (settings, shaded) = (study.settings, frame.shaded());
    let (mut renders, mut strip, mut on_gpu) = (Vec::new(), vec![truth.clone()], String::new());
    for method in Method::chosen(settings) {
        let analysis = data.analyse(trained_on, method.analysis())?;
        let experiment = data.experiment(trained_on, method, &analysis)?;
        for (index, &strategy) in experiment.options().strategies.iter().enumerate() {
            let fit = |trial| Ok(experiment.fit(Job { strategy, budget, trial }, &study.progress)?.model);
            let models: Vec<Model> = (0..settings.trials).into_par_iter().map(fit).collect::<Result<_>>()?;
            let pictures = models.iter().map(|model| Ok(frame.compose(&guesses(model, &frame.inputs)?)));
            let mut pictures: Vec<Picture> = pictures.collect::<Result<_>>()?;
            let psnr = pictures.iter().map(|picture| picture.psnr(truth, &shaded)).collect();
            let picture = pictures.swap_remove(0);
            if method == Method::Default {
                on_gpu = exported::render(study, scene, &models[0], frame, &picture, truth)?;
            }
            strip.extend((index == 0).then(|| picture.clone()));
            renders.push(Render { label: method.label(strategy), picture, psnr });
        }
    }
    if renders.is_empty() {
        return Ok(String::new());
    }
    let pictures = || std::iter::once(truth).chain(renders.iter().map(|render| &render.picture));
    let panels = pictures().flat_map(|picture| [picture.clone(), picture.difference(truth, GAIN)]);
    Picture::grid(&panels.collect::<Vec<_>>(), 2).save(&settings.folder.join(format!("{scene}.png")))?;
    let strip: Vec<Picture> = strip.iter().map(Picture::halved).collect();
    Picture::grid(&strip, strip.len()).save(&settings.folder.join(format!("{scene}-strip.png")))?;

    let lines = renders.iter().map(|Render { label, psnr, .. }| {
        let (mean, each) = (psnr.iter().sum::<f64>() / psnr.len() as f64, || psnr.iter().copied());
        let figures = [mean, each().fold(f64::MAX, f64::min), each().fold(f64::MIN, f64::max), psnr[0]];
        row(*label, figures.map(|decibels| format!("{decibels:.1}")))
    });
    Ok(format!(
        "## Renders of {scene}\n\nFrom {budget} labels of the data set `{}`. PSNR in dB over {}, without the sky, \
         and counted up to {GREATEST_PSNR}.\n\n\
         {}\nGround truth, then each row of the table, beside the difference brightened {GAIN} times.\n\n\
         ![Renders and differences]({scene}.png)\n\n{on_gpu}\n\n",
        trained_on.name,
        count(settings.trials, "trial"),
        table(&["", "Mean", "Worst", "Best", "Pictured"], lines),
    ))
}

/// The surrogate's own answers: it extrapolates outside its domain, and an untrained path is black.
pub fn guesses(model: &Model, inputs: &Rows) -> Result<Rows> {
    // Marked as learnt from outside, a model never falls back on the exact program.
    let model = Model { truth: Truth::Outside, ..model.clone() };
    let request = Request { extrapolate: true, ..Request::default() };
    Ok(blacken_gaps(Predictor::new(&model)?.predict(inputs, request)?.outputs))
}
