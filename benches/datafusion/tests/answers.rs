//! DataFusion with farro gives the rows that it gives without.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::Result;
use datafusion::datasource::MemTable;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::expressions::col;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning, collect, displayable};
use datafusion::prelude::{SessionConfig, SessionContext};
use farro_benches::shuffle::tables::TABLES;
use farro_datafusion::UseFarro;

/// The batches of each of the benchmarks' tables that are used.
const BATCHES: usize = 6;

/// The columns are `c0`, `c1` and so on. No query adds floats, whose sum would depend on the order of the rows.
const QUERIES: &[&str] = &[
    "select c8, c9, sum(c4), sum(c5 * (1 - c6)), avg(c6), count(*) from lineitem where c10 <= date '1998-09-02' group by 1, 2",
    "select a.c0, a.c15, b.c15 from lineitem a join lineitem b on a.c0 = b.c0 and a.c3 < b.c3 where a.c14 = 'MAIL' or a.c11 > a.c12",
    "select c0 from lineitem a where c4 > 45 and not exists (select 1 from lineitem where c0 = a.c0 and c13 = 'NONE')",
    "select c1, count(distinct c0 % 7), approx_distinct(c0) from narrow where c1 <> 5 group by c1",
    "select count(*) from (select distinct c0 % 1000 from narrow where c1 < 900)",
    "select *, rank() over (partition by c8 order by c0) from wide where c1 > 100 or c10 is null",
    "select a.*, b.c1 from nested a left join narrow b on a.c0 % 5000 = b.c0 where a.c1 like '%a b%'",
    "select c2, count(*), min(c1), max(get_field(c3, 'address')) from nested where c0 > 1000 group by c2",
    "select a.c0, b.c0, a.c2 - b.c2 from uuids a join uuids b on a.c1 = b.c1 where a.c0 < '8'",
    "select arrow_cast(c1, 'Utf8View'), count(c2), min(c2) from urls where c1 >= 'https://www.f' group by 1",
    "select c1, row_number() over (partition by c0 % 97 order by c0, c1) from logs where c1 not like '%DEBUG%'",
    "select * from (select * from doubles where c1 > 10 union select * from doubles where c2 < 0)",
    "select c5, median(c3), max(c6), min(c7) from doubles where c4 < 100 group by c5",
    "select a.c1, b.c2 from embeddings a full join doubles b on a.c0 % 100000 = b.c0 % 100000 where coalesce(a.c0, 0) % 3 = 0",
    "select arrow_cast(c6, 'Dictionary(Int8, Utf8)'), c7, sum(c5), array_agg(c3 order by c1) from ledger where c4 < -50 group by 1, 2",
    "select c0, sum(c4) over (partition by c0 % 500 order by c1), c2, c8 from ledger where c7 and c6 <> 'USD'",
    "select c0, count(*) from ledger where c6 = 'none' group by c0",
];

fn context(
    with_farro: bool,
    partitions: usize,
    memory: usize,
    tables: &[(&str, Vec<RecordBatch>)],
) -> Result<SessionContext> {
    // Without these, tables this small would be joined with no repartition.
    let config = SessionConfig::new()
        .with_target_partitions(partitions)
        .set_usize("datafusion.optimizer.hash_join_single_partition_threshold", 0)
        .set_usize("datafusion.optimizer.hash_join_single_partition_threshold_rows", 0);
    let runtime = RuntimeEnvBuilder::new().with_memory_limit(memory, 1.0).build_arc()?;
    let mut state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    if with_farro {
        state = state.with_physical_optimizer_rule(Arc::new(UseFarro));
    }
    let context = SessionContext::from(state.build());
    for (name, batches) in tables {
        let halves = batches.chunks(BATCHES / 2).map(<[_]>::to_vec).collect();
        context.register_table(*name, Arc::new(MemTable::try_new(batches[0].schema(), halves)?))?;
    }
    Ok(context)
}

async fn plan(context: &SessionContext, query: &str) -> Result<Arc<dyn ExecutionPlan>> {
    context.sql(query).await?.create_physical_plan().await
}

/// The rows as sorted bytes, which keep every bit of every value.
async fn rows(context: &SessionContext, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<Vec<u8>>> {
    let converter = RowConverter::new(
        plan.schema().fields().iter().map(|field| SortField::new(field.data_type().clone())).collect(),
    )?;
    let mut rows = Vec::new();
    for batch in collect(plan, context.task_ctx()).await? {
        rows.extend(converter.convert_columns(batch.columns())?.iter().map(|row| row.data().to_vec()));
    }
    rows.sort_unstable();
    Ok(rows)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_query_has_the_same_rows() -> Result<()> {
    let tables = TABLES.map(|(name, generate)| (name, generate(BATCHES)));
    let plain = context(false, 4, usize::MAX / 2, &tables)?;
    for (index, query) in QUERIES.iter().enumerate() {
        let expected = rows(&plain, plan(&plain, query).await?).await?;
        assert_eq!(expected.is_empty(), index == QUERIES.len() - 1, "{query}");
        for partitions in [3, 40] {
            let farro = context(true, partitions, usize::MAX / 2, &tables)?;
            let plan = plan(&farro, query).await?;
            let text = displayable(&*plan).indent(false).to_string();
            assert!(rows(&farro, plan).await? == expected, "{query} differs in {partitions} partitions");
            assert!(
                text.contains("FarroRepartitionExec")
                    && text.contains("FarroFilterExec")
                    && !text.contains(" FilterExec"),
                "{text}"
            );
            assert_eq!(farro.runtime_env().memory_pool.reserved(), 0);
        }
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repartition_of_twelve_times_the_memory_pool_keeps_every_row() -> Result<()> {
    let (name, generate) = TABLES.into_iter().find(|(name, _)| *name == "logs").unwrap();
    let context = context(false, 2, 1 << 20, &[(name, generate(BATCHES))])?;
    let scan = plan(&context, "select * from logs").await?;
    let repartition = RepartitionExec::try_new(scan.clone(), Partitioning::Hash(vec![col("c1", &scan.schema())?], 5))?;
    let shuffled = UseFarro.optimize(Arc::new(repartition), &Default::default())?;
    assert_eq!(shuffled.name(), "FarroExec");
    assert!(rows(&context, shuffled).await? == rows(&context, scan).await?);
    assert_eq!(context.runtime_env().memory_pool.reserved(), 0);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_map_tasks_error_reaches_the_caller() -> Result<()> {
    let (name, generate) = TABLES[1];
    let context = context(true, 4, usize::MAX / 2, &[(name, generate(BATCHES))])?;
    let error =
        rows(&context, plan(&context, "select c0 / c1, count(*) from narrow group by 1").await?).await.unwrap_err();
    assert!(error.to_string().contains("Divide by zero"), "{error}");
    Ok(())
}
