//! The plots of a report, as inline SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::graph::label;
use crate::io::short;
use crate::layering::Layer;
use crate::numeric::stats::{quantile, range, sorted};

const INK: RGBColor = RGBColor(74, 100, 145);
const ACCENT: RGBColor = RGBColor(200, 70, 30);
const FONT: (&str, u32) = ("sans-serif", 14);

type Drawn = Result<(), Box<dyn std::error::Error>>;

fn svg(size: (u32, u32), draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Drawn) -> String {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    let drawn = draw(&area).and_then(|()| Ok(area.present()?));
    drop(area);
    drawn.map_or_else(|_| "<p>This plot could not be drawn.</p>".to_owned(), |()| text)
}

/// An axis that plotters can always tick: values are drawn in a unit that brings them near 1, and
/// from an origin if they are far from zero for their spread.
struct Axis {
    origin: f64,
    unit: f64,
    span: Range<f64>,
}

impl Axis {
    fn new((low, high): (f64, f64)) -> Self {
        let reach = (high / 2.0 - low / 2.0).max(high.abs() * 1e-14).max(1e-300);
        let unit = 10f64.powf(reach.log10().floor());
        let origin = if low.abs() > 1e3 * reach { (low / unit).floor() * unit } else { 0.0 };
        let (start, pad) = (low / unit - origin / unit, 0.08 * reach / unit);
        Self { origin, unit, span: start - pad..start + 2.0 * (reach / unit) + pad }
    }

    /// The range of the values, less any that would squeeze the rest into a corner.
    fn of_bulk(values: impl Iterator<Item = f64>) -> Self {
        let values = sorted(values.collect());
        let (low, high) = (quantile(&values, 0.01), quantile(&values, 0.99));
        let (least, greatest) = range(&values);
        Self::new(if low < high {
            (least.max(low - (high - low) / 2.0), greatest.min(high + (high - low) / 2.0))
        } else {
            (least, greatest)
        })
    }

    fn place(&self, value: f64) -> f64 {
        value / self.unit - self.origin / self.unit
    }

    fn tick(&self, place: f64) -> String {
        let text = short((place * 1e6).round() / 1e6 * self.unit);
        let text = if text.contains('.') && !text.contains('e') {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            &text
        };
        if self.origin == 0.0 { text.to_owned() } else { format!("+{text}") }
    }

    fn caption(&self) -> String {
        if self.origin == 0.0 { String::new() } else { format!("from {:e}", self.origin) }
    }
}

/// A curve over its points.
pub(super) fn curve(points: &[(f64, f64)], curve: &[(f64, f64)]) -> String {
    let (x, y) = (Axis::of_bulk(points.iter().map(|p| p.0)), Axis::of_bulk(points.iter().map(|p| p.1)));
    let place = |&(a, b): &(f64, f64)| (x.place(a), y.place(b));
    let inside = |(a, b): &(f64, f64)| x.span.contains(a) && y.span.contains(b);
    let plot = svg((280, 190), |area| {
        let below = if x.origin == 0.0 { 22 } else { 38 };
        let mut builder = ChartBuilder::on(area);
        builder.margin(6).margin_right(14).x_label_area_size(below).y_label_area_size(52);
        let mut chart = builder.build_cartesian_2d(x.span.clone(), y.span.clone())?;
        let (x_tick, y_tick) = (|&place: &f64| x.tick(place), |&place: &f64| y.tick(place));
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh().x_labels(5).y_labels(5).label_style(FONT).axis_style(INK.mix(0.5));
        mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick).x_desc(x.caption()).y_desc(y.caption()).draw()?;
        chart
            .draw_series(points.iter().map(place).filter(inside).map(|point| Circle::new(point, 2, BLACK.filled())))?;
        chart.draw_series(LineSeries::new(curve.iter().map(place).filter(inside), ACCENT.stroke_width(2)))?;
        Ok(())
    });
    // The page's style sheet colours the points, which halves its size.
    plot.replace(r##" opacity="1" fill="#000000" stroke="none" stroke-width="1"/>"##, "/>")
}

/// The residual variances along the order, with a band from each layer's least up to η above it.
pub(super) fn residual_variances(layers: &[Layer]) -> String {
    /// With more variables than this, their names would overlap.
    const MOST_NAMES: usize = 60;
    /// Past this ratio the small variances would all sit on the axis.
    const LOGARITHMIC_ABOVE: f64 = 50.0;
    let names: Vec<&String> = layers.iter().flat_map(|layer| &layer.variables).collect();
    let variances: Vec<f64> = layers.iter().flat_map(|layer| layer.residual_variances.iter().copied()).collect();
    let bands = layers.iter().map(|layer| {
        let least = range(&layer.residual_variances).0;
        (layer.variables.len(), least, (least + layer.eta.unwrap_or(0.0)).min(f64::MAX))
    });
    let (least, greatest) =
        range(&variances.iter().copied().chain(bands.clone().map(|band| band.2)).collect::<Vec<_>>());
    let logarithmic = least > 0.0 && greatest / least > LOGARITHMIC_ABOVE;
    let y = Axis::new(if logarithmic {
        (least.log10().floor(), greatest.log10().ceil())
    } else {
        (least.min(0.0), greatest)
    });
    let height = |variance: f64| y.place(if logarithmic { variance.log10() } else { variance });
    let tick = |&place: &f64| if logarithmic { short(10f64.powf(place * y.unit).min(f64::MAX)) } else { y.tick(place) };
    let named = names.len() <= MOST_NAMES;
    let below = if named {
        16 + 8 * names.iter().map(|name| label(name).chars().count()).max().unwrap_or(0) as u32
    } else {
        40
    };
    svg(((200 + 40 * names.len() as u32).clamp(420, 1150), 230 + below), |area| {
        let mut builder = ChartBuilder::on(area);
        builder.margin(8).x_label_area_size(below).y_label_area_size(80);
        let mut chart = builder.build_cartesian_2d(0.5..names.len() as f64 + 0.5, y.span.clone())?;
        let whole = |place: &f64| format!("{place:.0}");
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh().label_style(FONT).axis_style(INK.mix(0.5)).y_labels(7).y_label_formatter(&tick);
        mesh.y_desc(if logarithmic { "residual variance (log scale)" } else { "residual variance" });
        mesh.x_labels(if named { 0 } else { 12 })
            .x_label_formatter(&whole)
            .x_desc(if named { "" } else { "place in the order" })
            .draw()?;
        let mut start = 0.5;
        for (number, (count, low, high)) in bands.enumerate() {
            let end = start + count as f64;
            let stripe = Rectangle::new(
                [(start, y.span.start), (end, y.span.end)],
                INK.mix(0.07 * (number % 2) as f64).filled(),
            );
            let band = Rectangle::new([(start, height(low)), (end, height(high))], ACCENT.mix(0.22).filled());
            chart.draw_series([stripe].into_iter().chain((high > low).then_some(band)))?;
            start = end;
        }
        let points = variances.iter().zip(1..).map(|(&variance, place)| (f64::from(place), height(variance)));
        chart.draw_series(points.map(|point| Circle::new(point, if named { 4 } else { 2 }, INK.filled())))?;
        for (name, place) in names.iter().zip(1..).filter(|_| named) {
            let (left, top) = chart.backend_coord(&(f64::from(place), y.span.start));
            let text: String = label(name).chars().filter(|c| !c.is_control()).collect();
            area.draw(&Text::new(text, (left + 6, top + 8), FONT.into_font().transform(FontTransform::Rotate90)))?;
        }
        Ok(())
    })
}
