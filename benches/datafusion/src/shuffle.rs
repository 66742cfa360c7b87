//! A repartition as a shuffle through files: each input partition is a map task, and each output partition a reducer.

use std::io::SeekFrom;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::error::ArrowError;
use datafusion::common::hash_utils::create_hashes;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::repartition::REPARTITION_RANDOM_STATE;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning, PhysicalExpr};
use farro_shuffle::{AsyncReader, Budget, FileSink, MapFiles, ReadOptions, WriteOptions, Writer};
use futures::{TryStreamExt, future, stream};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncSeekExt};
use tokio::sync::OnceCell;

fn arrow(error: farro_shuffle::Error) -> DataFusionError {
    ArrowError::from(error).into()
}

/// DataFusion's memory pool, as the writer's budget.
struct Reserved(MemoryReservation);

impl Budget for Reserved {
    fn try_reserve(&self, bytes: usize) -> bool {
        self.0.try_grow(bytes).is_ok()
    }

    /// Other operators may hold all of the pool, and DataFusion cannot ask them to spill.
    fn try_reserve_essential(&self, bytes: usize) -> bool {
        self.0.grow(bytes);
        true
    }

    fn release(&self, bytes: usize) {
        self.0.shrink(bytes);
    }
}

#[derive(Debug)]
pub struct Shuffle {
    input: Arc<dyn ExecutionPlan>,
    partitioning: Partitioning,
    written: OnceCell<Result<Written, Arc<DataFusionError>>>,
}

/// The files of all map tasks, which go with their folder.
#[derive(Debug)]
struct Written {
    maps: Vec<MapFiles>,
    _folder: TempDir,
}

impl Shuffle {
    pub fn new(input: Arc<dyn ExecutionPlan>, partitioning: Partitioning) -> Self {
        Self { input, partitioning, written: OnceCell::new() }
    }

    /// The rows of one partition. The first reducer to be polled runs the map tasks, and the others wait for it.
    pub fn read(self: Arc<Self>, partition: u32, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let schema = self.input.schema();
        let batches = async move {
            let written = self.written.get_or_init(async || self.write_all(&context).await.map_err(Arc::new)).await;
            let (mut blocks, mut len): (Pin<Box<dyn AsyncRead + Send>>, _) = (Box::pin(tokio::io::empty()), 0);
            for map in &written.as_ref().map_err(DataFusionError::from)?.maps {
                let range = map.range(partition..partition + 1).map_err(arrow)?;
                let mut file = tokio::fs::File::open(map.data_path()).await?;
                file.seek(SeekFrom::Start(range.start)).await?;
                blocks = Box::pin(blocks.chain(file.take(range.end - range.start)));
                len += range.end - range.start;
            }
            let options =
                ReadOptions::default().with_batch_rows(context.session_config().batch_size()).with_expected_length(len);
            Ok::<_, DataFusionError>(
                AsyncReader::new(blocks, self.input.schema(), options).map_err(arrow)?.map_err(arrow),
            )
        };
        Box::pin(RecordBatchStreamAdapter::new(schema, stream::once(batches).try_flatten()))
    }

    async fn write_all(self: &Arc<Self>, context: &Arc<TaskContext>) -> Result<Written> {
        let folder = tempfile::tempdir()?;
        let tasks = (0..self.input.output_partitioning().partition_count()).map(async |map| {
            let task =
                SpawnedTask::spawn(self.clone().write(map, folder.path().join(map.to_string()), context.clone()));
            task.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(error.into()))?
        });
        Ok(Written { maps: future::try_join_all(tasks).await?, _folder: folder })
    }

    async fn write(self: Arc<Self>, map: usize, prefix: PathBuf, context: Arc<TaskContext>) -> Result<MapFiles> {
        let partitions = self.partitioning.partition_count() as u32;
        let partitioning = match self.partitioning {
            Partitioning::Hash(..) => farro_shuffle::Partitioning::supplied(partitions),
            _ => farro_shuffle::Partitioning::round_robin_unsorted(map as i32, partitions),
        };
        let reservation = MemoryConsumer::new("farro shuffle").with_can_spill(true).register(context.memory_pool());
        let options = WriteOptions::default().with_budget(Arc::new(Reserved(reservation)));
        let sink = FileSink::create(&prefix).map_err(arrow)?;
        let mut writer = Writer::new(self.input.schema(), partitioning, sink, options).map_err(arrow)?;
        let mut batches = self.input.execute(map, context)?;
        while let Some(batch) = batches.try_next().await? {
            match &self.partitioning {
                Partitioning::Hash(keys, _) => writer.push_with_ids(&batch, &ids(&batch, keys, partitions)?),
                _ => writer.push(&batch),
            }
            .map_err(arrow)?;
        }
        let commit = SpawnedTask::spawn_blocking(move || writer.finish().and_then(|_| MapFiles::open(prefix)));
        commit.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(error.into()))?.map_err(arrow)
    }
}

/// DataFusion's own placement, on which its joins' runtime filters rely.
fn ids(batch: &RecordBatch, keys: &[Arc<dyn PhysicalExpr>], partitions: u32) -> Result<Vec<u32>> {
    let keys = keys.iter().map(|key| key.evaluate(batch)?.into_array(batch.num_rows())).collect::<Result<Vec<_>>>()?;
    let mut hashes = vec![0; batch.num_rows()];
    create_hashes(&keys, REPARTITION_RANDOM_STATE.random_state(), &mut hashes)?;
    Ok(hashes.iter().map(|hash| (hash % u64::from(partitions)) as u32).collect())
}
