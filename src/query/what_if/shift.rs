//! How far an intervention moves each mean.
//!
//! The table's rows are drawn again from the set variables on, once as they are and once as set, with the same noise.
//! Whatever the mechanisms get wrong in both cancels.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::data::{Frame, Kind, Study};
use crate::error::Result;
use crate::graph::{children_of, reach};
use crate::model::Mechanisms;
use crate::numeric::stats::{Scale, spread_rows};
use crate::query::beyond::Extended;

/// For each variable, its mean or each label's share.
pub(super) type Means = Vec<Vec<f64>>;

/// The variables that are set, or follow from one that is.
pub(super) fn moved(parents: &[Vec<usize>], cells: &[Option<f64>]) -> Vec<bool> {
    reach(&children_of(parents), (0..cells.len()).filter(|&v| cells[v].is_some()))
}

/// Those of a variable's values in a frame that has no gaps left.
pub(super) fn means_of(frame: &Frame, v: usize, values: &[f64]) -> Vec<f64> {
    let levels = frame.levels(v);
    let share = |label: usize| {
        let class = frame.to_class(v, label as f64);
        values.iter().filter(|&&value| value == class).count() as f64 / values.len() as f64
            * frame.share_of_class(v, label as f64)
    };
    if levels.kind == Kind::Number {
        vec![Scale::of(values).mean]
    } else {
        (0..levels.labels.len()).map(share).collect()
    }
}

/// The change in each of the [`Means`], from so many draws of the mechanisms' own rows. `cells` are the settings.
pub(super) fn shifts(
    mechanisms: &Mechanisms,
    frame: &Frame,
    study: &Study,
    cells: &[Option<f64>],
    draws: usize,
    rng: &mut ChaCha8Rng,
) -> Result<Means> {
    let rows = spread_rows(frame.height(), draws).repeat((draws / frame.height()).max(1));
    let (is_moved, seen): (_, Vec<Vec<f64>>) =
        (moved(&mechanisms.parent_lists(), cells), (0..frame.width()).map(|v| frame.raw_in(v, &rows)).collect());
    let (seeds, mut worlds): (Vec<u64>, _) =
        (seen.iter().map(|_| rng.random()).collect(), [seen.clone(), seen.clone()]);
    for v in mechanisms.order().into_iter().filter(|&v| is_moved[v]) {
        if let Some(cell) = cells[v] {
            worlds[1][v].fill(frame.to_class(v, cell));
            continue;
        }
        let extended = Extended::new(mechanisms.of(v));
        for world in &mut worlds {
            let (law, mut noise) = (extended.at(world, rows.len())?, ChaCha8Rng::seed_from_u64(seeds[v]));
            for i in (0..rows.len()).filter(|&i| !study.is_set_in(v, frame.table_row(rows[i]))) {
                world[v][i] = law.carried(i, law.given.draw(i, &mut noise));
            }
        }
    }
    let shift = |v: usize| {
        let [before, after] = worlds.each_ref().map(|world| means_of(frame, v, &world[v]));
        after.iter().zip(before).map(|(after, before)| (after - before).clamp(f64::MIN, f64::MAX)).collect()
    };
    Ok((0..frame.width()).map(shift).collect())
}
