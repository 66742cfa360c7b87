//! The threads of one query.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use farro_kernels::Level;
use farro_kernels::arrow::array::RecordBatch;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::error::catch_panic;
use crate::exec::{self, BoxOperator, Operator};
use crate::{Error, Result};

/// Operators and expressions nest as deeply as the plan does.
const STACK_BYTES: usize = 64 << 20;

/// Runs tasks on a pool, or without one on the caller's thread. A task that fails cancels the others.
pub(super) struct Workers {
    pool: Option<ThreadPool>,
    guard: Guard,
    pub count: usize,
}

/// What surrounds every task.
#[derive(Clone)]
struct Guard {
    level: Level,
    cancelled: Arc<AtomicBool>,
    /// Whether no other task runs meanwhile. Its caller may then go on after an error.
    is_alone: bool,
}

impl Guard {
    fn run<T>(&self, task: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = catch_panic(|| self.level.run(task)?).unwrap_or_else(|message| Err(Error::Internal(message)));
        result.inspect_err(|_| _ = self.cancelled.fetch_or(!self.is_alone, Ordering::Relaxed))
    }
}

impl Workers {
    pub fn new(count: usize, pooled: bool, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let builder = ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("farro-{index}"));
        let pool = pooled.then(|| builder.build()).transpose().map_err(|error| Error::Thread(error.into()))?;
        Ok(Self { pool, guard: Guard { level: Level::current()?, cancelled, is_alone: count == 1 }, count })
    }

    /// Runs the work that starts the stages, from which [`Self::stage`] may be called.
    pub fn coordinate<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        match &self.pool {
            Some(pool) => pool.install(|| self.guard.run(work)),
            None => self.guard.run(work),
        }
    }

    /// Runs `task` on each input, with its number, and waits for them all.
    pub fn stage<I: Send, T: Send>(
        &self,
        inputs: Vec<I>,
        task: impl Fn(usize, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results: Vec<_> = inputs.iter().map(|_| Err(Error::Cancelled)).collect();
        let tasks = results.iter_mut().zip(inputs).enumerate().map(|(number, (result, input))| {
            let task = &task;
            move || *result = self.guard.run(|| task(number, input))
        });
        match &self.pool {
            Some(pool) => pool.in_place_scope(|scope| tasks.for_each(|task| scope.spawn(|_| task()))),
            None => tasks.for_each(|task| task()),
        }
        // The cause comes before the cancellations that it led to.
        results.sort_by_key(|result| matches!(result, Ok(_) | Err(Error::Cancelled)));
        results.into_iter().collect()
    }

    /// The batches of the last stage, as its tasks make them. They only run a little ahead of the caller.
    pub fn gather(&self, operators: Vec<BoxOperator>) -> BoxOperator {
        let Some(pool) = &self.pool else {
            let (guard, mut all) = (self.guard.clone(), exec::chain(operators));
            return Box::new(move || guard.run(|| all.next()));
        };
        let (sender, receiver) = mpsc::sync_channel(operators.len());
        for mut operator in operators {
            let (guard, sender) = (self.guard.clone(), sender.clone());
            pool.spawn(move || {
                let result = guard.run(|| {
                    while let Some(batch) = operator.next()? {
                        sender.send(Ok(batch)).map_err(|_| Error::Cancelled)?;
                    }
                    Ok(())
                });
                drop(operator);
                _ = result.map_err(|error| sender.send(Err(error)));
            });
        }
        Box::new(Gather { receiver, cancelled: self.guard.cancelled.clone() })
    }
}

struct Gather {
    receiver: Receiver<Result<RecordBatch>>,
    cancelled: Arc<AtomicBool>,
}

impl Operator for Gather {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        match self.receiver.recv().ok().transpose() {
            Err(Error::Cancelled) => {
                let mut errors = self.receiver.iter().filter_map(Result::err);
                Err(errors.find(|error| !matches!(error, Error::Cancelled)).unwrap_or(Error::Cancelled))
            }
            next => next,
        }
    }
}

/// Waits for the tasks to stop, so that their memory and files are gone when the query is.
impl Drop for Gather {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.receiver.iter().for_each(drop);
    }
}
