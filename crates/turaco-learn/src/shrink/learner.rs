//! Students as candidates in a fit.

use turaco_analysis::Design;
use turaco_core::{Result, Rows, random};

use super::{Goal, Method, Teacher, blend, shrink};
use crate::constants::{NEGLIGIBLE_ERROR, TEACHER_ROWS};
use crate::learner::{Candidate, Learn, Standings, Task};

/// Offers a student of each leader that cannot go into the model itself.
pub(crate) struct Students {
    pub methods: &'static [Method],
}

impl Learn for Students {
    fn candidates(&mut self, task: &Task, standings: &Standings) -> Result<Vec<Candidate>> {
        let (units, options) = (task.labels.units(), task.options);
        task.train_each((0..standings.barred.len()).filter(|&stratum| standings.barred[stratum]), 1, |stratum| {
            let Some(leader) = standings.leaders[stratum] else { return Ok(None) };
            // Errors add as squares, so a student that misses by half of its teacher's error loses next to nothing.
            let own = Some(leader.error(&units)).filter(|error| error.is_finite()).unwrap_or(1.0);
            let error = (0.5 * own.max(options.target_error.unwrap_or(0.0))).max(NEGLIGIBLE_ERROR);
            let (max_cost, methods, training) = (standings.max_cost, self.methods, options.training.clone());
            let goal = Goal { max_cost, methods, training, ..Goal::new(error, units.clone()) };
            let mut teacher = Teacher::from_stand_in(task.problem, &leader.stand_in, &rows(task, stratum)?);
            teacher.name = task.labels.strata[stratum].reach.to_string();
            let Some(student) = shrink(&teacher, &goal, task.seed_of(stratum), task.monitor)? else { return Ok(None) };
            let add = |errors: &Vec<f64>| errors.iter().zip(&student.errors).map(|(a, b)| a.hypot(*b)).collect();
            let (errors, handicap) = (leader.errors.as_ref().map(add), leader.handicap);
            Ok(Some(Candidate {
                stratum,
                stand_in: student.stand_in,
                errors,
                handicap,
                description: student.description,
            }))
        })
    }
}

/// Fresh rows of a stratum, and then the labelled ones, which the acquisition function put where the function is hard.
fn rows(task: &Task, stratum: usize) -> Result<Rows> {
    let (count, seed) = (TEACHER_ROWS * 4 / 3, random::derive(task.options.seed, "teacher's rows"));
    let mut rows = task.analysis.draw(task.problem, &task.plan, stratum, count, Design::SpaceFilling, seed)?;
    let blends = blend(task.analysis.inputs(), &rows, count.saturating_sub(rows.len()), seed);
    rows.append(&blends.select(task.by_stratum(&blends).swap_remove(stratum)));
    let labelled = &task.labels.strata[stratum].inputs;
    rows.append(&labelled.select(0..labelled.len().min(TEACHER_ROWS / 4)));
    Ok(rows)
}
