//! Students as candidates in a fit.

use turaco_analysis::Design;
use turaco_core::{Result, Rows, random};

use super::{Goal, Method, Teacher, blend, shrink};
use crate::PortableNetwork;
use crate::constants::{MOVED_CENTRES, NEGLIGIBLE_ERROR, TEACHER_ROWS};
use crate::design::scatter;
use crate::learner::{Candidate, Learn, Standings, average};
use crate::task::Task;

/// Offers a student of each leader that cannot go into the model itself.
pub(crate) struct Students {
    pub methods: &'static [Method],
}

impl Learn for Students {
    fn candidates(&mut self, task: &Task, standings: &Standings) -> Result<Vec<Candidate>> {
        let (units, options) = (&task.labels.units, task.options);
        task.train_each((0..standings.barred.len()).filter(|&stratum| standings.barred[stratum]), 1, |stratum| {
            let Some(leader) = standings.leaders[stratum] else { return Ok(None) };
            // Errors add as squares, so a student that misses by half of its teacher's error loses next to nothing.
            let own = Some(leader.error(units)).filter(|error| error.is_finite()).unwrap_or(1.0);
            let error = (0.5 * own.max(options.target_error.unwrap_or(0.0))).max(NEGLIGIBLE_ERROR);
            let (max_cost, methods, training) = (standings.max_cost, self.methods, options.training.clone());
            let goal = Goal { max_cost, methods, training, ..Goal::new(error, units.clone()) };
            let mut teacher = Teacher::from_stand_in(task.problem, &leader.stand_in, &rows(task, stratum)?);
            teacher.name = task.labels.strata[stratum].reach.to_string();
            let Some(student) = shrink(&teacher, &goal, task.seed_of(stratum), task.monitor)? else { return Ok(None) };
            let mut errors = leader.errors.clone();
            let own = student.stand_in.predict(&teacher.judged.0, PortableNetwork::predict);
            for (output, error) in errors.iter_mut().flatten().enumerate() {
                let misses = own
                    .column(output)
                    .zip(teacher.judged.1.column(output))
                    .map(|(own, y)| (own - y).abs() * task.labels.weight(output, y));
                *error = error.hypot(average(misses).filter(|miss| !miss.is_nan()).unwrap_or(f64::INFINITY));
            }
            let Candidate { handicap, reads_program, .. } = *leader;
            let candidate = Candidate::new(stratum, student.stand_in, errors, student.description);
            Ok(Some(Candidate { handicap, reads_program, is_student: true, ..candidate }))
        })
    }
}

/// Fresh rows of a stratum, and then some near its labels, which the acquisition function put where the function is hard.
/// A student's centres are among them, so none is a row of the user's.
fn rows(task: &Task, stratum: usize) -> Result<Rows> {
    let (count, seed) = (TEACHER_ROWS * 4 / 3, random::derive(task.options.seed, "teacher's rows"));
    let data = &task.labels.strata[stratum];
    let mut rows = if task.support.is_some() {
        data.reference.clone()
    } else {
        task.draw(stratum, count, Design::SpaceFilling, seed)?
    };
    rows.append(&task.within(stratum, &blend(task.analysis.inputs(), &rows, count.saturating_sub(rows.len()), seed)));
    let labelled = data.inputs.select(0..data.inputs.len().min(TEACHER_ROWS / 4));
    let is_moved = task.is_private() && !labelled.is_empty();
    rows.append(&if is_moved {
        task.within(stratum, &scatter(&task.cube, &labelled, labelled.len(), MOVED_CENTRES[0], seed))
    } else {
        labelled
    });
    Ok(rows)
}
