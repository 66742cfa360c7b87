//! `farro shuffle write`.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use farro_kernels::arrow::schema::Schema;
use farro_plan::FileReader;
use farro_shuffle::{
    Checksum, Codec, FileSink, MAX_PARTITIONS, PartitionSink, Partitioning, Summary, WriteOptions, Writer,
};
use indicatif::{HumanBytes, HumanCount};

use super::{map, wrong_usage};
use crate::progress::{self, Interrupt};
use crate::{Outcome, run, size};

#[derive(Args)]
pub struct Write {
    /// A .parquet, .arrow or .csv file
    #[arg(value_parser = run::data_file)]
    input: PathBuf,
    /// The key columns, by name or by position from 0
    #[arg(long, required = true, value_name = "COL[,COL]", value_delimiter = ',')]
    by: Vec<String>,
    /// The number of partitions
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_PARTITIONS)))]
    partitions: u32,
    /// The start of the output files' names
    #[arg(long, short, value_name = "PREFIX")]
    output: PathBuf,
    /// The compression after the light encodings
    #[arg(long, value_name = "none|lz4|zstd", default_value_t)]
    codec: Codec,
    /// Spill to disk beyond this much memory, like 64MiB [default: spill at 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    memory_limit: Option<usize>,
    /// Where to spill [default: the output's folder]
    #[arg(long, value_name = "DIR")]
    spill_dir: Option<PathBuf>,
    /// Also write Spark's PREFIX.checksum.ALGORITHM
    #[arg(long, value_name = "adler32|crc32|crc32c")]
    checksum: Option<Checksum>,
}

impl Write {
    pub fn execute(&self) -> Outcome {
        let input = FileReader::open(&self.input)?;
        let (schema, interrupt) = (input.schema(), Interrupt::catch()?);
        let keys = self.by.iter().map(|name| column(&schema, name).unwrap_or_else(|message| wrong_usage(message)));
        let partitioning = Partitioning::hash(keys.collect(), self.partitions);

        if self.output.to_string_lossy().ends_with(std::path::is_separator) {
            wrong_usage("--output is the start of the files' names, such as FOLDER/map0, not a folder".into());
        }
        if let Some(folder) = self.spill_dir.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(format!("cannot spill to {}: there is no such folder", folder.display()).into());
        }
        let sink = map::with_schema(FileSink::create(&self.output)?, &schema)?;
        let sink = self.checksum.into_iter().fold(sink, FileSink::with_checksum);
        let sink = Interruptible { sink, interrupt: &interrupt };
        let beside_output = self.output.parent().filter(|folder| !folder.as_os_str().is_empty());
        let spill_dir = self.spill_dir.as_deref().or(beside_output).unwrap_or(Path::new("."));
        let options = WriteOptions::default().with_codec(self.codec).with_spill_dir(spill_dir);
        let options = self.memory_limit.into_iter().fold(options, WriteOptions::with_memory_limit);

        let (mut writer, bar) = (Writer::new(schema, partitioning, sink, options)?, progress::rows(input.rows()));
        for batch in input {
            let batch = batch?;
            writer.push(&batch)?;
            bar.inc(batch.num_rows() as u64);
            interrupt.check()?;
        }
        let (_, summary) = writer.finish()?;
        bar.finish_and_clear();
        Ok(report(&summary)?)
    }
}

/// Most of the work can fall inside the writer's `finish`, where only the sink can notice an interrupt.
struct Interruptible<'a> {
    sink: FileSink,
    interrupt: &'a Interrupt,
}

impl PartitionSink for Interruptible<'_> {
    type Output = ();

    fn write(&mut self, partition: u32, block: &[u8]) -> io::Result<()> {
        self.interrupt.check().map_err(io::Error::other)?;
        self.sink.write(partition, block)
    }

    fn commit(self, partitions: u32) -> io::Result<()> {
        self.interrupt.check().map_err(io::Error::other)?;
        self.sink.commit(partitions).map(drop)
    }

    fn memory(&self, partitions: u32) -> usize {
        self.sink.memory(partitions)
    }
}

/// The one column that has this name, or else this position.
fn column(schema: &Schema, name: &str) -> Result<usize, String> {
    let names = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
    match Vec::from_iter((0..names.len()).filter(|&position| names[position] == name))[..] {
        [position] => Ok(position),
        [] => (name.parse().ok().filter(|&position| position < names.len()))
            .ok_or_else(|| format!("the input has no column `{name}`; its columns are {}", names.join(", "))),
        ref several => Err(format!("several columns are named `{name}`: give one of the positions {several:?}")),
    }
}

fn report(summary: &Summary) -> io::Result<()> {
    let (mut out, times) = (io::stdout().lock(), summary.times);
    let (rows, partitions) = (HumanCount(summary.rows()), HumanCount(summary.partition_rows.len() as u64));
    writeln!(out, "{rows} rows in {partitions} partitions, {}", HumanBytes(summary.bytes()))?;
    let (memory, spilled) = (HumanBytes(summary.peak_memory as u64), HumanBytes(summary.spilled_bytes));
    writeln!(out, "peak memory {memory}; {} spills of {spilled} in all", summary.spills)?;
    let phases = [
        ("partition", times.partition),
        ("split", times.split),
        ("encode", times.encode),
        ("compress", times.compress),
        ("write", times.write),
        ("merge", times.merge),
    ];
    writeln!(out, "{}", phases.map(|(phase, time)| format!("{phase} {:.1} ms", time.as_secs_f64() * 1e3)).join(", "))
}
