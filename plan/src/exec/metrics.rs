//! What each operator did: counted while it runs, and read at any time.

use std::cell::Cell;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use farro_kernels::arrow::array::RecordBatch;

use super::lock;
use crate::batch;

/// One operator's work so far, summed over its threads, and that of its inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Metrics {
    /// The operator, as `explain` shows it.
    pub operator: String,
    /// In a [physical plan](crate::Plan::load_physical), the aliases of the relations that end in this operator,
    /// innermost first. An operator without any is part of the relation above it.
    pub aliases: Vec<String>,
    /// The rows that it yielded.
    pub rows: u64,
    /// Their size in memory.
    pub bytes: u64,
    /// The time spent in it, not counting its inputs.
    pub time: Duration,
    /// The most memory that it held at once.
    pub peak_memory: u64,
    /// How often it moved rows to disk for lack of memory.
    pub spills: u64,
    /// The bytes that it wrote in doing so.
    pub spilled_bytes: u64,
    /// Counts that are particular to the operator, such as the row groups that a scan skipped.
    pub counters: Vec<(&'static str, u64)>,
    /// Its inputs, in the plan's order.
    pub inputs: Vec<Metrics>,
}

impl Metrics {
    /// The counter of this name, or zero.
    pub fn counter(&self, name: &str) -> u64 {
        self.counters.iter().find(|(known, _)| *known == name).map_or(0, |(_, count)| *count)
    }

    fn write_rows(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let (bytes, memory) = (size(self.bytes), size(self.peak_memory));
        let time = format!("{:.1} ms", self.time.as_secs_f64() * 1e3);
        let spills =
            if self.spills > 0 { format!("{}, {}", self.spills, size(self.spilled_bytes)) } else { "0".into() };
        write!(
            f,
            "\n{:>10} {bytes:>10} {time:>10} {memory:>10} {spills:>14}  {:indent$}{}",
            self.rows, "", self.operator
        )?;
        if !self.counters.is_empty() {
            let counters: Vec<_> = self.counters.iter().map(|(name, count)| format!("{name}: {count}")).collect();
            write!(f, " ({})", counters.join(", "))?;
        }
        self.inputs.iter().try_for_each(|input| input.write_rows(f, indent + 2))
    }
}

/// A table with a line for each operator.
impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>10} {:>10} {:>10} {:>14}  operator", "rows", "bytes", "time", "memory", "spills")?;
        self.write_rows(f, 0)
    }
}

fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) / 10 {
        0 => format!("{bytes} B"),
        power => {
            format!("{:.1} {}iB", bytes as f64 / (1u64 << (10 * power)) as f64, b" KMGTPE"[power as usize] as char)
        }
    }
}

/// The live counters behind [`Metrics`], shared by all the tasks that run one operator.
#[derive(Default)]
pub(crate) struct MetricsRecorder {
    rows: AtomicU64,
    bytes: AtomicU64,
    nanos: AtomicU64,
    memory: AtomicU64,
    peak_memory: AtomicU64,
    spills: AtomicU64,
    spilled_bytes: AtomicU64,
    counters: Mutex<Vec<(&'static str, u64)>>,
}

thread_local! {
    /// The time that recorders inside the running one have already counted.
    static NESTED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

impl MetricsRecorder {
    /// Counts the time of `work`, less that which other recorders count inside it.
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let (outer, start) = (NESTED.take(), Instant::now());
        let result = work();
        let elapsed = start.elapsed();
        let inner = NESTED.replace(outer + elapsed);
        self.nanos.fetch_add(elapsed.saturating_sub(inner).as_nanos() as u64, Relaxed);
        result
    }

    pub fn output(&self, batch: &RecordBatch) {
        self.rows.fetch_add(batch.num_rows() as u64, Relaxed);
        self.bytes.fetch_add(batch::bytes(batch) as u64, Relaxed);
    }

    pub fn resize_memory(&self, old: usize, new: usize) {
        let change = (new as u64).wrapping_sub(old as u64);
        self.peak_memory.fetch_max(self.memory.fetch_add(change, Relaxed).wrapping_add(change), Relaxed);
    }

    pub fn spilled(&self, times: u64, bytes: u64) {
        self.spills.fetch_add(times, Relaxed);
        self.spilled_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn count(&self, name: &'static str, amount: usize) {
        let mut counters = lock(&self.counters);
        match counters.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += amount as u64,
            None if amount > 0 => counters.push((name, amount as u64)),
            None => {}
        }
    }

    pub fn read(&self, operator: String, aliases: Vec<String>, inputs: Vec<Metrics>) -> Metrics {
        Metrics {
            operator,
            aliases,
            rows: self.rows.load(Relaxed),
            bytes: self.bytes.load(Relaxed),
            time: Duration::from_nanos(self.nanos.load(Relaxed)),
            peak_memory: self.peak_memory.load(Relaxed),
            spills: self.spills.load(Relaxed),
            spilled_bytes: self.spilled_bytes.load(Relaxed),
            counters: lock(&self.counters).clone(),
            inputs,
        }
    }
}
