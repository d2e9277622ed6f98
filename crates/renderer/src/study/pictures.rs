//! Figures 14 and 15: the four scenes and the path masks. Also the recorded pixels, as a table for `turaco`.

use anyhow::Result;
use turaco_core::Monitor;

use super::data::Data;
use super::paths::PATHS;
use super::{Study, renders};
use crate::frame::Frame;
use crate::picture::Picture;
use crate::recording::{ALL, DATA_SETS, FRONT_DAY, SCENES};

/// The paper pictures two scenes, each by surrogates of one data set and budget.
const RENDERS: [renders::Subject; 2] = [
    renders::Subject { scene: "front-day", trained_on: FRONT_DAY, budget: 61 },
    renders::Subject { scene: "top-night", trained_on: ALL, budget: 206 },
];

pub fn section(study: &Study, data: &Data) -> Result<String> {
    let (folder, mut scenes, mut rendered) = (&study.settings.folder, Vec::new(), String::new());
    turaco_table::write_rows_to(
        &folder.join("pixels.parquet"),
        &data.shader.input_names(),
        &[&data.training.rows(ALL)],
    )?;
    for (name, (view, time)) in DATA_SETS.map(|set| set.name).into_iter().zip(SCENES) {
        study.progress.note(&format!("rendering {name}"));
        let frame = Frame::trace(&data.scene, view, time.pose(), study.settings.width);
        let exact = data.shader.run(&frame.inputs)?;
        let truth = frame.compose(&exact.outputs);
        if name == FRONT_DAY.name {
            let masks = ["water", "smoke", "solids"].map(|kind| {
                frame.mask(|row| PATHS.iter().any(|path| path.kind == kind && path.name == exact.paths.name(row)))
            });
            Picture::grid(&masks, 3).save(&folder.join("masks.png"))?;
        }
        if let Some(subject) = RENDERS.iter().find(|subject| subject.scene == name) {
            rendered += &renders::section(study, data, subject, &frame, &truth)?;
        }
        scenes.push(truth);
    }
    Picture::grid(&scenes, 2).save(&folder.join("scenes.png"))?;
    Ok(format!(
        "## Figure 14: the scenes\n\n![Front and top, by day and by night](scenes.png)\n\n\
         ## Figure 15: the paths\n\nWater, smoke and solids.\n\n![Each kind of path in red](masks.png)\n\n{rendered}"
    ))
}
