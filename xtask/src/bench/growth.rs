//! How CPU time and memory grow with the size of one function.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};

use super::plot::{self, Panel};
use super::shapes::{SHAPES, Shape};
use super::usage::{self, Usage};
use crate::files;
use crate::product::Wavelens;

/// The table compares the last two.
const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
/// The peer's sizes double, until a run has taken longer than this.
const PEER_PATIENCE_SECONDS: f64 = 1.0;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Grow only this shape. May be repeated.
    #[arg(long = "shape", value_name = "NAME", value_parser = clap::builder::PossibleValuesParser::new(SHAPES.iter().map(|shape| shape.name)))]
    shapes: Vec<String>,
    /// Also time opt-22 on the shapes, and draw both into this SVG file.
    #[arg(long, value_name = "FILE")]
    plot: Option<std::path::PathBuf>,
}

pub fn run(options: &Options, wavelens: &Wavelens, runs: u32, folder: &Path) -> Result<()> {
    println!("\n### Growth from {} to {} branches\n", SIZES[1], SIZES[2]);
    println!(
        "| Shape | `llvm`: time | growth | memory growth | `full`: time | growth | memory growth |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut panels = Vec::new();
    let is_wanted = |shape: &&Shape| {
        options.shapes.is_empty() || options.shapes.iter().any(|name| name == shape.name)
    };
    for shape in SHAPES.iter().filter(is_wanted) {
        let modules = SIZES
            .iter()
            .map(|&size| write(shape, size, folder))
            .collect::<Result<Vec<_>>>()?;
        let mut panel = Panel {
            title: shape.name,
            curves: Vec::new(),
        };
        print!("| {} |", shape.name);
        for precision in ["llvm", "full"] {
            let flags = format!("--summary --precision {precision}");
            let measure = |module: &std::path::PathBuf| {
                least(&super::analyze(wavelens, &flags, module).command, runs)
            };
            let measured = modules.iter().map(measure).collect::<Result<Vec<_>>>()?;
            let (small, large) = (&measured[1], &measured[2]);
            print!(
                " {:.0} ms | {:.1}× | {:.1}× |",
                large.seconds * 1e3,
                large.seconds / small.seconds,
                large.peak_bytes / small.peak_bytes
            );
            let points = SIZES.into_iter().zip(measured.iter().map(|it| it.seconds));
            panel
                .curves
                .push((format!("wavelens, {precision}"), points.collect()));
        }
        println!();
        if options.plot.is_some() {
            panel
                .curves
                .push(("opt-22".to_owned(), peer_curve(shape, folder)?));
        }
        panels.push(panel);
    }
    match &options.plot {
        Some(path) => files::write_atomically(path, plot::draw(&panels)?),
        None => Ok(()),
    }
}

fn least(command: &Command, runs: u32) -> Result<Usage> {
    let run = || usage::measure(command)?.map_err(|why| anyhow!("{command:?} failed with {why}"));
    (1..runs).try_fold(run()?, |least, _| Ok(least.least(run()?)))
}

fn write(shape: &Shape, size: usize, folder: &Path) -> Result<std::path::PathBuf> {
    let path = folder.join(format!("{}-{size}.ll", shape.name));
    files::write_atomically(&path, (shape.generate)(size)).map(|()| path)
}

fn peer_curve(shape: &Shape, folder: &Path) -> Result<Vec<(usize, f64)>> {
    let mut points = Vec::new();
    for size in (0..)
        .map(|doublings| 125 << doublings)
        .take_while(|&size| size <= SIZES[2])
    {
        let seconds = least(&super::opt(&write(shape, size, folder)?)?.command, 1)?
            .other_seconds
            .max(0.01);
        points.push((size, seconds));
        if seconds > PEER_PATIENCE_SECONDS {
            break;
        }
    }
    Ok(points)
}
