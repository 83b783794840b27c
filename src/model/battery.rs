//! The checks that every likelihood passes.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::likelihood::{each_fit, regressed};
use super::{Given, Mechanism};
use crate::data::{Column, DataTable, Frame};
use crate::features::{Design, FitSettings, Formula, Transformation};
use crate::numeric::stats::{Scale, range, sorted};
use crate::regress::Spline;
use crate::score::Family;
use crate::simulate::{NoiseLaw, Simulation};

/// Tables of two columns, with numbers of each noise, a skewed scale, heteroscedastic noise, counts and categories.
fn tables() -> Vec<DataTable> {
    let chain = |seed| Simulation::chain(2).seed(seed);
    let laws = [NoiseLaw::Gaussian, NoiseLaw::Uniform, NoiseLaw::Laplace, NoiseLaw::Exponential];
    let mut tables: Vec<_> = laws.map(|law| chain(1).noise(law).sample_table(600).unwrap().data).into();
    tables.extend((0..6).map(|seed| chain(seed).labels(0.5).counts(0.4).sample_table(600).unwrap().data));
    let [x, y] = ["x0", "x1"].map(|name| tables[0].column(name).unwrap().to_vec());
    let bent: [fn(f64, f64) -> f64; 3] = [|_, y| y.exp(), |x, y| y * (0.8 * x).exp(), |_, y| y.max(0.0)];
    for bend in bent {
        let y = Column::numbers(x.iter().zip(&y).map(|(&x, &y)| bend(x, y)));
        tables.push(DataTable::from_columns([("x0", Column::numbers(x.clone())), ("x1", y)]).unwrap());
    }
    tables
}

/// `support` holds the values that have a probability, unless there is a density.
fn check(given: &Given, row: usize, support: Option<&[f64]>, rng: &mut ChaCha8Rng) {
    let draws: Vec<f64> = (0..20_000).map(|_| given.draw(row, rng)).collect();
    let (scale, (low, high)) = (Scale::of(&draws), range(&draws));
    assert!((scale.mean - given.mean(row)).abs() < 0.04 * scale.deviation + 1e-3, "{scale:?}, {}", given.mean(row));

    let density = |value: f64| given.density(row, value);
    let step = (high - low) / 20_000.0;
    let total: f64 = match support {
        Some(values) => values.iter().copied().map(density).sum(),
        None => (0..20_000).map(|k| step * density(low + step * (f64::from(k) + 0.5))).sum(),
    };
    assert!((total - 1.0).abs() < 5e-3, "{total}");
    for &value in &draws[..200] {
        approx::assert_abs_diff_eq!(given.value(row, given.noise(row, value)), value, epsilon = 1e-7);
    }
}

/// A cache may make a family forget them at any time, and no result may depend on when.
fn check_residuals(design: &Design, family: &mut Family) {
    let values = |family: &Family| family.residuals(design).iter().map(|list| list.values.clone()).collect::<Vec<_>>();
    let first = values(family);
    family.forget_residuals();
    assert_eq!(values(family), first);
}

#[test]
fn each_law_sums_to_one_draws_its_mean_and_gives_back_a_value_from_its_noise() {
    let (mut rng, mut checked) = (ChaCha8Rng::seed_from_u64(1), std::collections::BTreeSet::new());
    for table in tables() {
        let frame = Frame::new(table).unwrap();
        let (design, [parent, child]) = (
            Design::new(frame.clone(), FitSettings::default()),
            ["x0", "x1"].map(|name| frame.variable(name).unwrap()),
        );
        let mut values = sorted(frame.raw(child).into_owned());
        values.dedup();
        let law = regressed::fit(&frame, child, &[parent], &Spline::default()).unwrap();
        let mut all = vec![(Mechanism::new(&frame, child, vec![parent], law), !frame.levels(child).labels.is_empty())];
        for scale in Transformation::ALL {
            for (number, mut family) in
                each_fit(&design, &Formula::new(child, vec![parent]).on_scale(scale)).into_iter().enumerate()
            {
                family.iter_mut().for_each(|family| check_residuals(&design, family));
                checked.extend(family.is_some().then_some(number));
                all.extend(family.map(|family| (Mechanism::of_family(&design, &family), design.ties(child).is_some())));
            }
        }
        for (mechanism, has_levels) in all {
            let given = mechanism.given(&[frame.raw_in(parent, &[0, 1])], 2).unwrap();
            (0..2).for_each(|row| check(&given, row, has_levels.then_some(&values[..]), &mut rng));
        }
    }
    assert_eq!(checked.len(), super::likelihood::LIKELIHOODS.len());
}
