//! A shuffle between two asynchronous processes: this program reduces, and starts a copy of itself to map.
//!
//! `cargo run --release -p farro-shuffle --example two_processes`
//!
//! Each partition has a connection on loopback, which carries the partition's number and then its blocks. The writer
//! is synchronous, so it runs on a blocking thread. The decoder does no I/O, so it runs in the task that reads.

use std::io;
use std::sync::Arc;

use farro_shuffle::arrow::array::cast::AsArray;
use farro_shuffle::arrow::array::types::Int64Type;
use farro_shuffle::arrow::array::{Int64Array, RecordBatch, StringArray};
use farro_shuffle::arrow::schema::{DataType, Field, Schema, SchemaRef};
use farro_shuffle::{AsyncReader, PartitionSink, Partitioning, ReadOptions, WriteOptions, Writer};
use futures_util::TryStreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const PARTITIONS: u32 = 4;
const ROWS: i64 = 1 << 18;
const BATCH_ROWS: i64 = 8192;

fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("id", DataType::Int64, false), Field::new("name", DataType::Utf8, false)]))
}

/// Hands blocks to the task that sends them. A full channel holds the writer back.
struct Outbox(mpsc::Sender<(u32, Vec<u8>)>);

impl PartitionSink for Outbox {
    type Output = ();

    fn write(&mut self, partition: u32, block: &[u8]) -> io::Result<()> {
        self.0.blocking_send((partition, block.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn commit(self, _partitions: u32) -> io::Result<()> {
        Ok(())
    }

    /// So a writer that is out of memory sends what it has, and does not spill.
    fn needs_partition_order(&self) -> bool {
        false
    }
}

fn write(outbox: Outbox) -> farro_shuffle::Result<()> {
    let options = WriteOptions::default().with_memory_limit(4 << 20);
    let mut writer = Writer::new(schema(), Partitioning::hash(vec![0], PARTITIONS), outbox, options)?;
    for first in (0..ROWS).step_by(BATCH_ROWS as usize) {
        let ids = Int64Array::from_iter_values(first..first + BATCH_ROWS);
        let names = StringArray::from_iter_values(ids.values().iter().map(|id| format!("customer {id}")));
        writer.push(&RecordBatch::try_new(schema(), vec![Arc::new(ids), Arc::new(names)])?)?;
    }
    let ((), summary) = writer.finish()?;
    println!("sent {} rows as {} bytes in {} blocks", summary.rows(), summary.bytes(), summary.blocks);
    Ok(())
}

async fn map(reducer: &str) -> Outcome {
    let mut connections = Vec::new();
    for partition in 0..PARTITIONS {
        let mut connection = TcpStream::connect(reducer).await?;
        connection.write_u32(partition).await?;
        connections.push(connection);
    }
    let (outbox, mut blocks) = mpsc::channel(8);
    let writing = spawn_blocking(|| write(Outbox(outbox)));
    while let Some((partition, block)) = blocks.recv().await {
        connections[partition as usize].write_all(&block).await?;
    }
    Ok(writing.await??)
}

/// Sums one partition's ids, whatever pieces its bytes arrive in.
async fn sum(mut connection: TcpStream) -> Outcome<i64> {
    let partition = connection.read_u32().await?;
    let mut batches = AsyncReader::new(connection, schema(), ReadOptions::default())?;
    let (mut rows, mut total) = (0, 0);
    while let Some(batch) = batches.try_next().await? {
        rows += batch.num_rows();
        total += batch["id"].as_primitive::<Int64Type>().values().iter().sum::<i64>();
    }
    println!("partition {partition} has {rows} rows");
    Ok(total)
}

async fn reduce() -> Outcome {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut mapper = Command::new(std::env::current_exe()?);
    mapper.arg(listener.local_addr()?.to_string()).kill_on_drop(true);
    // A mapper that dies between two blocks leaves input that looks whole, so its exit status is the commit.
    let mapped = async { if mapper.status().await?.success() { Ok(()) } else { Err("the mapper failed".into()) } };
    let reduced = async {
        let mut sums = JoinSet::new();
        for _ in 0..PARTITIONS {
            sums.spawn(sum(listener.accept().await?.0));
        }
        sums.join_all().await.into_iter().sum::<Outcome<i64>>()
    };
    let ((), total) = tokio::try_join!(mapped, reduced)?;
    assert_eq!(total, (0..ROWS).sum::<i64>());
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    match std::env::args().nth(1) {
        Some(reducer) => map(&reducer).await,
        None => reduce().await,
    }
}
