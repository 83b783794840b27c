//! What must not change a result.

use npvar::simulate::{Mechanism, Sample, Simulation};
use npvar::{Dataset, Discover, Knn, NadarayaWatson, Noise, Npvar, metrics};
use proptest::prelude::*;

use crate::common::{cases, changed};

fn samples() -> impl Strategy<Value = Sample> {
    let mechanisms = prop::sample::select(vec![Mechanism::Linear, Mechanism::AdditiveGp, Mechanism::JointGp]);
    (4..8usize, mechanisms, any::<u64>()).prop_map(|(variables, mechanism, seed)| {
        Simulation::erdos_renyi(variables, variables + 1).mechanism(mechanism).seed(seed).sample(300).unwrap()
    })
}

fn results(data: &Dataset) -> [npvar::CausalModel; 5] {
    [
        Npvar::default().fit_graph(data),
        Npvar::new(Knn::default()).fit_graph(data),
        Npvar::tuned(NadarayaWatson::default()).fit_graph(data),
        Discover::new().noise(Noise::Free).fit(data),
        Discover::new().bootstrap(4).fit(data),
    ]
    .map(Result::unwrap)
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn the_order_of_the_columns(sample in samples()) {
        let columns: Vec<usize> = (0..sample.data.ncols()).rev().collect();
        let reversed = Dataset::new(sample.data.names().iter().rev(), sample.data.values().select_columns(&columns))?;
        for (a, b) in results(&sample.data).iter().zip(results(&reversed)) {
            prop_assert_eq!((a.edges(), a.layers()), (b.edges(), b.layers()));
            prop_assert_eq!(metrics::edges_against_order(a.order(), a.dag())?, 0);
        }
    }

    #[test]
    fn a_shift_or_a_common_unit(sample in samples()) {
        let expected = results(&sample.data);
        let changes: [fn(usize, f64) -> f64; 4] =
            [|j, x| x + 7.0 * j as f64, |_, x| x + 1e9, |_, x| x * 1e-150, |_, x| x * 1e150];
        for change in changes {
            for (a, b) in expected.iter().zip(results(&changed(&sample.data, |_, j, x| change(j, x)))) {
                prop_assert_eq!(a.dag(), b.dag());
            }
        }
    }

    #[test]
    fn each_column_s_unit_with_free_noise(sample in samples(), powers in prop::array::uniform8(-9.0..9.0)) {
        let free = Discover::new().noise(Noise::Free);
        let (a, b) = (free.fit(&sample.data)?, free.fit(&changed(&sample.data, |_, j, x| x * 10f64.powf(powers[j])))?);
        prop_assert_eq!(a.dag(), b.dag());
        prop_assert!(a.edges().iter().zip(b.edges()).all(|(a, b)| a.decided == b.decided));
    }

    #[test]
    fn the_number_of_threads(sample in samples()) {
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        prop_assert_eq!(on(1).install(|| results(&sample.data)), on(3).install(|| results(&sample.data)));
    }
}

#[test]
fn the_number_of_threads_on_a_wide_table() {
    let data = Simulation::erdos_renyi(50, 70).labels(0.3).gaps(0.02).sample_table(300).unwrap().data;
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    assert_eq!(on(1).install(|| npvar::discover(&data).unwrap()), on(3).install(|| npvar::discover(&data).unwrap()));
}
