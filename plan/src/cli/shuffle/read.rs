//! `farro shuffle read`.

use std::path::PathBuf;

use clap::Args;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;
use farro_plan::FileWriter;
use farro_shuffle::Reader;

use super::dictionaries::Dictionaries;
use super::map::Map;
use super::wrong_usage;
use crate::progress::{self, Interrupt};
use crate::{Outcome, run};

#[derive(Args)]
pub struct Read {
    /// The --output of `farro shuffle write`
    prefix: PathBuf,
    /// The partition to read, from 0 [default: all of them, in order]
    #[arg(long, value_name = "K")]
    partition: Option<u32>,
    /// A .parquet, .arrow or .csv file
    #[arg(long, short, value_name = "FILE", value_parser = run::data_file)]
    output: PathBuf,
}

impl Read {
    pub fn execute(&self) -> Outcome {
        let (map, interrupt) = (Map::open(&self.prefix)?, Interrupt::catch()?);
        let partitions = match (self.partition, map.files.partitions()) {
            (None, count) => 0..count,
            (Some(partition), count) if partition < count => partition..partition + 1,
            (Some(partition), count) => {
                wrong_usage(format!("there is no partition {partition}: the partitions are 0 to {}", count - 1))
            }
        };
        let pass = |schema: SchemaRef, consume: &mut dyn FnMut(RecordBatch) -> Outcome| -> Outcome {
            let bar = progress::bytes(map.files.len(partitions.clone())?);
            let source = bar.wrap_read(map.files.read(partitions.clone())?);
            for batch in Reader::new(source, schema, map.options(partitions.clone())?)? {
                consume(batch.map_err(|error| map.blame(error))?)?;
                interrupt.check()?;
            }
            Ok(())
        };

        let mut dictionaries = Dictionaries::of(&map.schema)?;
        let plain = dictionaries.plain_schema();
        if !dictionaries.is_empty() {
            pass(plain.clone(), &mut |batch| dictionaries.collect(&batch))?;
        }
        let encoder = dictionaries.finish()?;
        let mut writer = FileWriter::with_dictionaries(&self.output, encoder.schema())?;
        pass(plain, &mut |batch| Ok(writer.write(&encoder.encode(&batch)?)?))?;
        Ok(writer.finish()?)
    }
}
