//! From a polars frame to a graph. Polars has its own Arrow types, so the frame crosses as an Arrow stream.

use std::error::Error;

use npvar::DataTable;
use npvar::data::AsTable;
use polars::prelude::{DataFrame, IpcStreamWriter, SerWriter, df};

fn to_table(frame: &mut DataFrame) -> Result<DataTable, Box<dyn Error>> {
    // A frame of one chunk is one record batch.
    frame.rechunk_mut();
    let mut stream = Vec::new();
    IpcStreamWriter::new(&mut stream).finish(frame)?;
    let batch = arrow_ipc::reader::StreamReader::try_new(&stream[..], None)?.next().ok_or("the frame has no rows")??;
    Ok(batch.as_table()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let region: Vec<&str> = (0..300).map(|row| ["north", "south", "west"][row % 3]).collect();
    let rain: Vec<f32> = (0..300).map(|row| [9.0, 2.0, 5.0][row % 3] + ((row * row) as f32).sin()).collect();
    let mut frame = df!("region" => region, "rain" => rain)?;
    println!("{}", npvar::discover(&to_table(&mut frame)?)?);
    Ok(())
}
