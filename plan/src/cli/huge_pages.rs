//! Keeps transparent huge pages out of a query's memory.
//!
//! A query touches memory in many small places. Zeroing a huge page for each costs more than it saves, above all in a
//! virtual machine whose host takes free huge pages back, where it can double the time of a short query.

use std::sync::atomic::{AtomicBool, Ordering};

static WERE_ALLOWED: AtomicBool = AtomicBool::new(false);

/// The runtime allocates before `main`, and the allocator's first two huge pages can take 10 ms.
#[used]
// SAFETY: the loader calls each entry of this section as a C function, and this one needs nothing of the runtime.
#[unsafe(link_section = ".init_array")]
static DECLINE: extern "C" fn() = decline;

extern "C" fn decline() {
    if control(libc::PR_GET_THP_DISABLE, 0) == 0 {
        WERE_ALLOWED.store(true, Ordering::Relaxed);
        control(libc::PR_SET_THP_DISABLE, 1);
    }
}

/// For a command that fills a few large buffers.
pub fn restore() {
    if WERE_ALLOWED.load(Ordering::Relaxed) {
        control(libc::PR_SET_THP_DISABLE, 0);
    }
}

fn control(option: libc::c_int, value: usize) -> libc::c_int {
    // SAFETY: these options take no pointer, and only concern how the kernel backs our memory.
    unsafe { libc::prctl(option, value, 0usize, 0usize, 0usize) }
}
