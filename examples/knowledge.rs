//! A table in mixed units, with background knowledge, a bootstrap and a report:
//! `cargo run --release --features report --example knowledge`.
//!
//! It writes `report.html` and `graph.svg` to the system's folder for temporary files.

use npvar::nalgebra::DMatrix;
use npvar::report::Report;
use npvar::{Dataset, Discover, Knowledge};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const NAMES: [&str; 8] = ["rain", "sun", "fertiliser", "moisture", "leaf area", "yield", "acidity", "lime"];

/// One plot of a made-up field trial.
fn plot(rng: &mut ChaCha8Rng) -> [f64; 8] {
    let mut noise = |deviation: f64| deviation * rng.sample::<f64, _>(StandardNormal);
    let (rain, sun, fertiliser) = (600.0 + noise(120.0), 1500.0 + noise(200.0), 100.0 + noise(25.0));
    let moisture = 30.0 + 10.0 * ((rain - 600.0) / 120.0).tanh() - (sun - 1500.0) / 80.0 + noise(3.0);
    let leaf_area = 4.0 - ((moisture - 32.0) / 9.0).powi(2) + ((fertiliser - 100.0) / 25.0).tanh() + noise(0.5);
    let harvest = 6.0 + 2.0 * (leaf_area / 2.0 - 1.5).tanh() + (sun - 1500.0) / 500.0 + noise(0.6);
    // A straight line with Gaussian noise: no table can tell which way this edge points.
    let lime = 5.0 + noise(1.0);
    [rain, sun, fertiliser, moisture, leaf_area, harvest, 9.0 - 0.5 * lime + noise(0.6), lime]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (rows, mut rng) = (1500, ChaCha8Rng::seed_from_u64(1));
    let values = (0..rows).flat_map(|_| plot(&mut rng));
    let data = Dataset::new(NAMES, DMatrix::from_row_iterator(rows, NAMES.len(), values))?;

    let knowledge = Knowledge::new()
        .closed_tier(1, ["rain", "sun", "fertiliser"])
        .tier(2, ["moisture", "leaf area", "yield"])
        .forbid("yield", "moisture");
    let found = Discover::new().knowledge(knowledge).bootstrap(100).fit(&data)?;

    println!("{found}");
    for warning in found.diagnostics() {
        println!("warning: {warning}");
    }

    let folder = std::env::temp_dir();
    std::fs::write(folder.join("report.html"), Report::new(&found, &data).title("A field trial").to_html()?)?;
    std::fs::write(folder.join("graph.svg"), found.to_svg())?;
    println!("report.html and graph.svg are in {}", folder.display());
    Ok(())
}
