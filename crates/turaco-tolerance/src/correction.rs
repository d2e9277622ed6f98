//! Checks a draft and corrects it, until no row is found that it answers wrongly.

use turaco_core::random::Generator;
use turaco_core::{Result, Rows};
use turaco_export::in_single_precision;
use turaco_model::routine::Target;
use turaco_model::{Model, Predictor, Request};

use crate::check::{Answers, Check, Findings};
use crate::draft::Draft;
use crate::function::Function;
use crate::polynomial::Remedy;
use crate::region::Region;

/// Failed checks after which missed cells are fitted again. After later ones they are given up.
const REFITS: usize = 6;
/// Small misses that keep coming show that cells are accepted too readily. Each failed check lowers that bar so.
const STRICTNESS: [f64; 18] = [1., 1., 0.93, 0.93, 0.9, 0.9, 1., 1., 1., 0.95, 0.9, 0.9, 0.8, 0.7, 0.5, 0.3, 0.1, 0.0];
/// A miss of this many tolerances is a feature that the fit has not seen, and which may run on. Once cells are given
/// up, so are those around every miss so far: within this distance at first, and then twice as far each time.
const UNSEEN: (f64, f64) = (4.0, 8e-3);

/// Rows around earlier misses for each fresh row: at first, and once such a feature has outlasted the refits.
const HAUNTING: [f64; 2] = [0.25, 8.0];

/// `fresh` gives new points from the input distribution for each check. With `single`, an export in `f32` must pass too.
pub fn settle(
    draft: &mut Draft,
    function: &mut Function,
    domain: &mut Region,
    fresh: impl Fn(usize) -> Result<Rows>,
    single: bool,
    random: &mut Generator,
) -> Result<(Model, Findings)> {
    let (mut haunts, mut haunting, mut round) = (Vec::new(), HAUNTING[0], 0);
    loop {
        function.monitor.stage(if round == 0 { "fitting" } else { "correcting" }, 0);
        let model = draft.build(function)?;
        function.monitor.stage("checking", 0);
        let (fresh, searches) = (fresh(round)?, draft.parts.iter().map(|part| &part.search));
        let mut check = |answers: Answers| {
            let (regions, boxes) =
                (searches.clone().map(|own| &own.region), searches.clone().flat_map(|own| own.boxes()));
            Check { answers, domain, regions: regions.collect(), boxes: boxes.collect(), haunts: &haunts, haunting }
                .run(function, &fresh, random)
        };
        let predictor = Predictor::new(&model)?;
        let mut findings = check(&|rows| Ok(predictor.predict(rows, Request::default())?.outputs))?;
        if single && findings.misses.is_empty() {
            let rounded = in_single_precision(&model, Target::Wgsl)?;
            let narrow = check(&|rows| Ok(rounded(rows)))?;
            findings = if narrow.worst >= findings.worst { narrow } else { Findings { lost: narrow.lost, ..findings } };
        }
        if findings.misses.is_empty() {
            return Ok((model, findings));
        }
        function.has_breaks |= findings.worst >= UNSEEN.0;
        if findings.worst >= UNSEEN.0 && round >= REFITS && haunting < HAUNTING[1] {
            haunting = HAUNTING[1];
            let row = function.space.row(findings.worst_point.as_deref().unwrap_or_default());
            function.monitor.note(&format!(
                "the function has a thin jump or ridge, as at {}. The rows around it are flagged, but it could only be \
                 followed by sampling, so a piece of it may remain among the answered rows",
                model.problem.describe_row(&row)
            ));
        }
        haunts.extend(domain.adopt(function.space, &findings.misses).iter().cloned());
        match remedy(round, findings.worst) {
            Some(remedy) if remedy.reach > 0.0 => draft.correct(function, &haunts, remedy),
            Some(remedy) => draft.correct(function, &findings.misses, remedy),
            // A model that flags every row misses none.
            None => draft.parts.clear(),
        }
        round += 1;
    }
}

fn remedy(round: usize, worst: f64) -> Option<Remedy> {
    let (strictness, refits) = (*STRICTNESS.get(round)?, round < REFITS);
    Some(match round.checked_sub(REFITS) {
        _ if worst < UNSEEN.0 => Remedy { refits, strictness, reach: 0.0 },
        late => Remedy { refits, strictness: 1.0, reach: late.map_or(0.0, |late| UNSEEN.1 * f64::from(1 << late)) },
    })
}
