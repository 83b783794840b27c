//! A grid of panels, each with a line and error bars for each method.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Outcome;
use crate::methods::Method;

const PANEL: (u32, u32) = (330, 240);
const LEGEND: u32 = 34;
const FONT: (&str, u32) = ("sans-serif", 15);
/// In the order of [`Method::ALL`]. They differ to colour-blind eyes too.
const COLOURS: [RGBColor; 5] = [
    RGBColor(230, 159, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(120, 120, 120),
];

pub struct Panel {
    pub title: String,
    pub x_label: &'static str,
    /// They are drawn at even steps, so each should be a fixed multiple of the last.
    pub xs: Vec<f64>,
    /// For each method, the mean and its standard error at each x.
    pub lines: Vec<(Method, Vec<(f64, f64)>)>,
}

pub fn draw(path: &Path, y_label: &str, columns: usize, panels: &[Panel]) -> Outcome {
    let rows = panels.len().div_ceil(columns);
    let page = SVGBackend::new(path, (PANEL.0 * 3, PANEL.1 * rows as u32 + LEGEND)).into_drawing_area();
    page.fill(&WHITE)?;
    let (legend, grid) = page.split_vertically(LEGEND);
    for ((method, _), left) in panels[0].lines.iter().zip((60..).step_by(180)) {
        legend.draw(&PathElement::new([(left, 17), (left + 20, 17)], COLOURS[*method as usize].stroke_width(3)))?;
        legend.draw(&Text::new(method.name(), (left + 26, 11), FONT))?;
    }
    for (area, panel) in grid.split_evenly((rows, columns)).iter().zip(panels) {
        draw_panel(area, y_label, panel)?;
    }
    page.present()?;
    println!("{}", path.display());
    Ok(())
}

fn draw_panel(area: &DrawingArea<SVGBackend, Shift>, y_label: &str, panel: &Panel) -> Outcome {
    let tops = panel.lines.iter().flat_map(|(_, points)| points).map(|(mean, error)| mean + error);
    let (top, last) = (tops.fold(1.0, f64::max), panel.xs.len() as f64 - 1.0);
    let mut builder = ChartBuilder::on(area);
    builder.caption(&panel.title, FONT).margin(8).x_label_area_size(38).y_label_area_size(48);
    let mut chart = builder.build_cartesian_2d(-0.3..last + 0.3, -0.03 * top..1.03 * top)?;

    let x_tick = |&step: &f64| panel.xs.get(step.round() as usize).map(f64::to_string).unwrap_or_default();
    let y_tick = |y: &f64| ((y * 100.0).round() / 100.0 + 0.0).to_string();
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().label_style(FONT).x_labels(panel.xs.len() + 1).y_labels(6);
    mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick).x_desc(panel.x_label).y_desc(y_label).draw()?;

    for (method, points) in &panel.lines {
        // Each method stands a little to one side, so that lines which agree can all be seen.
        let (colour, shift) = (COLOURS[*method as usize], 0.04 * (*method as usize as f64 - 2.0));
        let placed = || points.iter().zip(0..).map(|(&(mean, error), step)| (f64::from(step) + shift, mean, error));
        // `discover` mostly lies on the default's line, which is wider so that it shows on both sides.
        let width = if matches!(method, Method::Default) { 5 } else { 2 };
        chart.draw_series(LineSeries::new(placed().map(|(x, mean, _)| (x, mean)), colour.stroke_width(width)))?;
        chart.draw_series(placed().map(|(x, y, error)| PathElement::new([(x, y - error), (x, y + error)], colour)))?;
    }
    Ok(())
}
