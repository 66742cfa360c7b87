//! How a query's memory is divided, and an operator's hold on its part.
//!
//! What outlives the task that made it, a join's table or an exchange's output, cannot spill later. Together those
//! may take half of the limit, which leaves the operators that are running room to work.

use std::sync::{Arc, Mutex, Weak};

use farro_shuffle::{Budget, Pool};

use super::{Context, MetricsRecorder, lock};

/// What an operator may hold however little is left, so that it always makes progress.
const FLOOR: usize = 1 << 20;

/// The share assumed when only a host's budget limits memory, and its size is unknown.
const ASSUMED_SHARE: usize = 64 << 20;

/// Memory that only saves time. It is freed before an operator is refused any.
pub(crate) trait Cache: Send + Sync {
    /// Returns whether it has freed some.
    fn give_up(&self) -> bool;
}

/// The budgets of one query.
pub(crate) struct Memory {
    /// Every byte is charged to each of these.
    budgets: Vec<Arc<dyn Budget>>,
    resident: Option<Arc<dyn Budget>>,
    /// The most that one running operator may hold.
    share: Option<usize>,
    caches: Mutex<Vec<Weak<dyn Cache>>>,
}

impl Memory {
    pub fn new(limit: Option<usize>, host: Option<Arc<dyn Budget>>, threads: usize) -> Self {
        let pool = |bytes| Arc::new(Pool::new(bytes)) as Arc<dyn Budget>;
        Self {
            budgets: limit.map(pool).into_iter().chain(host).collect(),
            resident: limit.map(|limit| pool(limit / 2)),
            share: limit.map(|limit| limit / 2 / threads),
            caches: Mutex::default(),
        }
    }

    /// What a running operator can expect to be granted.
    pub fn share(&self) -> usize {
        self.share.unwrap_or(ASSUMED_SHARE)
    }

    fn give_up_caches(&self) -> bool {
        let caches = Vec::from_iter(lock(&self.caches).iter().filter_map(Weak::upgrade));
        caches.iter().filter(|cache| cache.give_up()).count() > 0
    }
}

impl Context {
    /// Memory that the operator gives back by spilling.
    pub fn working_memory(&self) -> Reservation {
        self.working_memory_with_floor(self.memory.share().min(FLOOR))
    }

    pub fn working_memory_with_floor(&self, floor: usize) -> Reservation {
        self.reservation(self.memory.budgets.clone(), floor, self.memory.share.unwrap_or(usize::MAX))
    }

    /// Memory that stays taken until a later stage has run.
    pub fn resident_memory(&self) -> Reservation {
        let budgets = self.memory.resident.iter().chain(&self.memory.budgets).cloned().collect();
        self.reservation(budgets, 0, usize::MAX)
    }

    /// The memory of a cache, which takes none from the others.
    pub fn cache_memory(&self, cache: Weak<dyn Cache>) -> Reservation {
        lock(&self.memory.caches).push(cache);
        let mut reservation = self.working_memory_with_floor(0);
        reservation.memory = None;
        reservation
    }

    fn reservation(&self, budgets: Vec<Arc<dyn Budget>>, floor: usize, cap: usize) -> Reservation {
        Reservation {
            budgets,
            cap,
            memory: Some(self.memory.clone()),
            metrics: self.metrics.clone(),
            held: Mutex::new(Held { bytes: 0, granted: 0, floor }),
        }
    }
}

/// Bytes that an operator holds. They are released when this is dropped.
pub(crate) struct Reservation {
    budgets: Vec<Arc<dyn Budget>>,
    cap: usize,
    /// Where the caches are that give way to it.
    memory: Option<Arc<Memory>>,
    metrics: Arc<MetricsRecorder>,
    held: Mutex<Held>,
}

struct Held {
    bytes: usize,
    /// The part that the budgets granted; the rest is held by right of the floor.
    granted: usize,
    floor: usize,
}

impl Reservation {
    /// Holds `bytes` in all, or changes nothing and returns false. Shrinking always works.
    pub fn resize(&self, bytes: usize) -> bool {
        self.change(|_| bytes)
    }

    pub fn raise_floor(&self, floor: usize) {
        let mut held = lock(&self.held);
        held.floor = held.floor.max(floor);
    }

    fn change(&self, size: impl FnOnce(usize) -> usize) -> bool {
        let mut held = lock(&self.held);
        let bytes = size(held.bytes);
        if bytes <= held.granted {
            self.budgets.iter().for_each(|budget| budget.release(held.granted - bytes));
            held.granted = bytes;
        } else if bytes <= self.cap && self.acquire(bytes - held.granted) {
            held.granted = bytes;
        } else if bytes > held.floor.max(held.bytes) {
            return false;
        }
        self.metrics.resize_memory(held.bytes, bytes);
        held.bytes = bytes;
        true
    }

    fn acquire(&self, bytes: usize) -> bool {
        self.ask(bytes) || (self.memory.as_ref().is_some_and(|memory| memory.give_up_caches()) && self.ask(bytes))
    }

    fn ask(&self, bytes: usize) -> bool {
        let Some(refused) = self.budgets.iter().position(|budget| !budget.try_reserve(bytes)) else { return true };
        self.budgets[..refused].iter().for_each(|budget| budget.release(bytes));
        false
    }
}

impl Budget for Reservation {
    fn try_reserve(&self, bytes: usize) -> bool {
        self.change(|held| held.saturating_add(bytes))
    }

    fn release(&self, bytes: usize) {
        self.change(|held| held.saturating_sub(bytes));
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}
