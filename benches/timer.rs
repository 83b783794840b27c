//! This crate's side of `peers.py` and `python_peers.py`: it does one job on one thread, and prints the least time in seconds.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::time::Instant;

use npvar::io::TableReader;
use npvar::{Dataset, Knn, LocalPolynomial, NadarayaWatson, Npvar, Regressor};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const REPEATS: usize = 3;

fn main() -> Outcome {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read", file] => timed(|| Ok(TableReader::new().read_path(file)?)).map(drop),
        ["discover", file] => {
            let data = TableReader::new().read_path(file)?;
            timed(|| Ok(npvar::discover(&data)?)).map(drop)
        }
        ["fit", file] => {
            let data = TableReader::new().read_path(file)?;
            timed(|| Ok(Npvar::default().fit(&data)?)).map(drop)
        }
        ["constant", folder, bandwidth] => regress(NadarayaWatson::default().bandwidth(bandwidth.parse()?), folder),
        ["linear", folder, bandwidth] => {
            regress(LocalPolynomial::default().bandwidth(bandwidth.parse()?).ridge(1e-12), folder)
        }
        ["knn", folder, k] => regress(Knn::default().k(k.parse()?), folder),
        _ => {
            eprintln!("This is a part of benches/peers.py; run that.");
            Ok(())
        }
    }
}

fn timed<T>(job: impl Fn() -> Outcome<T>) -> Outcome<T> {
    let (mut least, mut repeats) = (f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let result = job()?;
        (least, repeats) = (least.min(start.elapsed().as_secs_f64()), repeats + 1);
        if repeats == REPEATS {
            println!("{least}");
            return Ok(result);
        }
    }
}

fn regress(regressor: impl Regressor, folder: &str) -> Outcome {
    let folder = Path::new(folder);
    let read = |name| TableReader::new().read_path(folder.join(name));
    let (x, y, queries) = (read("x.csv")?, read("y.csv")?, read("queries.csv")?);
    let predictions = timed(|| Ok(regressor.fit(x.values(), y.values())?.predict(queries.values())?))?;
    Ok(Dataset::from_matrix(predictions)?.write_csv(File::create(folder.join("predictions.csv"))?)?)
}
