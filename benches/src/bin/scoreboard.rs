//! Races farro against its peers, and prints each case's lead and each group's geometric mean.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use farro_benches::GROUPS;
use farro_benches::race::{Case, MEMCPY, Track};
use farro_kernels::Level;
use serde_json::json;

/// Race farro against its peers, interleaved in one run with the answers compared.
#[derive(Parser)]
struct Arguments {
    /// The groups to run [default: all but the -extra ones]
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|group| group.0)))]
    groups: Vec<String>,
    /// Write every figure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Run only the cases whose name contains this text, and that of each other --only
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// How long to sample each side of a case
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 50)]
    time: u64,
}

/// Whether the whole program, peers included, was built for more than the baseline CPU.
const NATIVE: bool = cfg!(target_feature = "avx");

struct Figure {
    group: String,
    case: String,
    peer: String,
    unit: &'static str,
    farro: f64,
    other: f64,
}

struct Scoreboard {
    only: Vec<String>,
    time: Duration,
    group: String,
    figures: Vec<Figure>,
}

impl Scoreboard {
    fn record(&mut self, case: &str, peer: &str, unit: &'static str, farro: f64, other: f64) {
        let case = if NATIVE { format!("{case}, native build") } else { case.to_owned() };
        println!("  {case:<68} {peer:<22} {farro:>10.3} {other:>10.3} {unit:<9} {:>7.2}x", other / farro);
        self.figures.push(Figure { group: self.group.clone(), case, peer: peer.to_owned(), unit, farro, other });
    }
}

impl Track for Scoreboard {
    fn wants(&self, case: &str) -> bool {
        self.only.iter().all(|text| case.contains(text))
    }

    fn time(&mut self, mut case: Case<'_>) {
        let costs = case.measure(self.time);
        for (peer, &other) in case.entrants.iter().zip(&costs).skip(1) {
            self.record(&case.name, peer.name, "ns/row", costs[0], other);
        }
    }

    fn size(&mut self, case: &str, peer: &str, farro: f64, other: f64) {
        self.record(case, peer, "bytes/row", farro, other);
    }
}

/// Prints the lead over each peer, and over the best peer of each case.
fn summarize(figures: &[Figure]) {
    let mut leads: BTreeMap<&str, BTreeMap<&str, f64>> = BTreeMap::new();
    for figure in figures {
        let best = (figure.peer != MEMCPY).then_some("the best peer");
        for peer in best.into_iter().chain([figure.peer.as_str()]) {
            let lead = leads.entry(peer).or_default().entry(&figure.case).or_insert(f64::INFINITY);
            *lead = lead.min(figure.other / figure.farro);
        }
    }
    for (peer, cases) in leads {
        let mean = (cases.values().map(|lead| lead.ln()).sum::<f64>() / cases.len() as f64).exp();
        if let Some((case, least)) = cases.iter().min_by(|a, b| a.1.total_cmp(b.1)) {
            println!("  => {mean:.2}x over {peer} in {} cases; the least is {least:.2}x, {case}", cases.len());
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let level = Level::current()?;
    let time = Duration::from_millis(arguments.time);
    let mut board = Scoreboard { only: arguments.only, time, group: String::new(), figures: Vec::new() };
    for &(name, cases) in GROUPS {
        let extra = name.ends_with("-extra");
        if arguments.groups.iter().any(|group| group == name) || (arguments.groups.is_empty() && !extra) {
            board.group = if NATIVE && !extra { format!("{name}-extra") } else { name.to_owned() };
            println!("{:<70} {:<22} {:>10} {:>10}", format!("{} at {level}", board.group), "peer", "farro", "other");
            let first = board.figures.len();
            cases(&mut board);
            summarize(&board.figures[first..]);
        }
    }
    if let Some(path) = arguments.json {
        let entry = |Figure { group, case, peer, unit, farro, other }| {
            json!({
                "group": group, "case": case, "level": level.to_string(), "peer": peer,
                "unit": unit, "farro": farro, "other": other,
            })
        };
        let text = serde_json::to_string_pretty(&board.figures.into_iter().map(entry).collect::<Vec<_>>())?;
        std::fs::write(&path, text).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("scoreboard: {error}");
            ExitCode::FAILURE
        }
    }
}
