//! Log-log plots of time against size.

use anyhow::Result;
use plotters::prelude::*;

const COLUMNS: usize = 4;
const COLORS: [RGBColor; 3] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
];

pub struct Panel {
    pub title: &'static str,
    /// Each with its name, and its seconds by size.
    pub curves: Vec<(String, Vec<(usize, f64)>)>,
}

/// Gives an SVG image. The first panel has the legend.
pub fn draw(panels: &[Panel]) -> Result<String> {
    let mut svg = String::new();
    let rows = panels.len().div_ceil(COLUMNS);
    let page = SVGBackend::with_string(&mut svg, (260 * COLUMNS as u32, 210 * rows as u32))
        .into_drawing_area();
    page.fill(&WHITE)?;
    for (index, (panel, area)) in panels
        .iter()
        .zip(page.split_evenly((rows, COLUMNS)))
        .enumerate()
    {
        let mut chart = ChartBuilder::on(&area)
            .caption(panel.title, ("sans-serif", 16))
            .margin(6)
            .margin_right(22)
            .x_label_area_size(22)
            .y_label_area_size(46)
            .build_cartesian_2d((1e2..1e5).log_scale(), (1e-3..1e1).log_scale())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .max_light_lines(0)
            .x_label_formatter(&|size| format!("{size:.0}"))
            .y_label_formatter(&|seconds| format!("{seconds} s"))
            .draw()?;
        for ((name, points), color) in panel.curves.iter().zip(COLORS) {
            let line = LineSeries::new(
                points.iter().map(|&(size, seconds)| (size as f64, seconds)),
                color.stroke_width(2),
            );
            chart.draw_series(line)?.label(name).legend(move |(x, y)| {
                PathElement::new([(x, y), (x + 16, y)], color.stroke_width(2))
            });
        }
        if index == 0 {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperLeft)
                .background_style(WHITE)
                .draw()?;
        }
    }
    page.present()?;
    drop(page);
    Ok(svg)
}
