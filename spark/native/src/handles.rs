//! The objects that the JVM refers to by number. A number is never used twice, and zero stands for none.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::boundary::{Error, Result, methods};

struct Registry {
    last: i64,
    objects: BTreeMap<i64, Arc<dyn Any + Send + Sync>>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { last: 0, objects: BTreeMap::new() });

/// Locks state that is only dropped after a panic, since that fails its task.
pub fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn insert(object: impl Any + Send + Sync) -> i64 {
    let (object, registry) = (Arc::new(object), &mut *lock(&REGISTRY));
    registry.last += 1;
    registry.objects.insert(registry.last, object);
    registry.last
}

pub fn get<T: Any + Send + Sync>(handle: i64) -> Result<Arc<T>> {
    let object = lock(&REGISTRY).objects.get(&handle).cloned();
    object.and_then(|object| object.downcast().ok()).ok_or(Error::Handle(handle, type_name::<T>()))
}

/// Like [`get`], and releases the handle.
pub fn take<T: Any + Send + Sync>(handle: i64) -> Result<Arc<T>> {
    get(handle).inspect(|_| _ = lock(&REGISTRY).objects.remove(&handle))
}

methods! {
    fn release(_, handle: i64) -> () {
        // Dropping an object may call the JVM, so the registry is unlocked first.
        let object = lock(&REGISTRY).objects.remove(&handle);
        drop(object);
        Ok(())
    }

    fn liveHandles(_) -> i32 {
        Ok(lock(&REGISTRY).objects.len() as i32)
    }
}
