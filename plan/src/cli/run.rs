//! `farro run` and `farro explain`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, value_parser};
use farro_plan::{Error, FileFormat, FileWriter, Plan, Query, Runner, Tables};

use crate::{Outcome, print, progress, size};

const MAX_THREADS: u64 = 4096;

#[derive(Args)]
pub struct Run {
    /// A Substrait plan, binary or JSON
    plan: PathBuf,
    /// Write the result to a .parquet, .arrow or .csv file, and do not print it
    #[arg(long, short, value_name = "FILE", value_parser = data_file)]
    output: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub struct Explain {
    /// A Substrait plan, binary or JSON
    plan: PathBuf,
    /// Run the plan, and show each operator's rows, time, memory and spills
    #[arg(long)]
    analyze: bool,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
struct Data {
    /// Find each table NAME as NAME.parquet, NAME.arrow, NAME.csv or a folder NAME/ here, in any letter case
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// Bind one table to a file or a folder; may be repeated
    #[arg(long, value_name = "NAME=PATH", value_parser = binding)]
    table: Vec<(String, PathBuf)>,
}

/// How a plan is run.
#[derive(Args)]
pub struct Settings {
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_THREADS))]
    threads: Option<u64>,
    /// Shuffle into this many partitions between stages [default: by the rows expected]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=Runner::MAX_PARTITIONS as u64))]
    pub partitions: Option<u64>,
    /// Spill to disk beyond this much operator memory, like 64MiB [default: no limit]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    memory_limit: Option<usize>,
    /// Where to spill [default: the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    spill_dir: Option<PathBuf>,
}

/// Accepts a path whose extension names a data format.
pub fn data_file(text: &str) -> Result<PathBuf, &'static str> {
    FileFormat::of(text.as_ref()).map(|_| text.into()).ok_or("the name must end in .parquet, .arrow or .csv")
}

fn binding(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts.map(|(name, path)| (name.to_owned(), path.into())).ok_or("write it as NAME=PATH")
}

impl Settings {
    pub fn runner(&self) -> Runner {
        let mut runner = Runner::new();
        if let Some(threads) = self.threads {
            runner = runner.with_threads(threads as usize);
        }
        if let Some(partitions) = self.partitions {
            runner = runner.with_partitions(partitions as usize);
        }
        if let Some(limit) = self.memory_limit {
            runner = runner.with_memory_limit(limit);
        }
        if let Some(folder) = &self.spill_dir {
            runner = runner.with_spill_dir(folder);
        }
        runner
    }
}

impl Data {
    fn query(&self, plan: &Plan, settings: &Settings) -> Outcome<Query> {
        let tables = self.data.iter().fold(Tables::new(), Tables::with_directory);
        let tables = self.table.iter().fold(tables, |tables, (name, path)| tables.with_path(name, path));
        match settings.runner().run(plan, &tables) {
            // A plan that names its own files, or reads none, needs neither flag.
            Err(Error::Unbound { table, .. }) if self.table.is_empty() => {
                let message = format!("the plan uses the table {table}: give --data DIR or --table {table}=PATH\n");
                clap::Error::raw(ErrorKind::MissingRequiredArgument, message).exit()
            }
            query => Ok(query?),
        }
    }
}

impl Run {
    pub fn execute(&self) -> Outcome {
        let plan = Plan::open(&self.plan)?;
        let mut query = progress::watch(self.data.query(&plan, &self.settings)?)?;
        let Some(output) = &self.output else { return print::table(&plan.schema(), query) };
        let mut writer = FileWriter::create(output, &plan.schema())?;
        query.try_for_each(|batch| writer.write(&batch?))?;
        Ok(writer.finish()?)
    }
}

impl Explain {
    pub fn execute(&self) -> Outcome {
        let plan = Plan::open(&self.plan).inspect_err(|error| {
            if let Error::Unsupported(refusals) = error {
                refusals.iter().for_each(|refusal| _ = writeln!(io::stdout(), "{refusal}"));
            }
        })?;
        if !self.analyze {
            return Ok(write!(io::stdout(), "{}", self.settings.runner().explain(&plan))?);
        }
        let start = std::time::Instant::now();
        let query = self.data.query(&plan, &self.settings)?;
        let monitor = query.monitor();
        progress::watch(query)?.try_for_each(|batch| batch.map(drop))?;
        Ok(print::metrics(&monitor.metrics(), start.elapsed())?)
    }
}
