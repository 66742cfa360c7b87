//! Progress on standard error, drawn only if that is a terminal.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use farro_plan::Query;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// A bar that counts rows, or a spinner if their total is unknown. It erases itself when dropped.
pub fn rows(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {percent:>3}% {human_pos} rows {elapsed}"),
        None => (ProgressBar::no_length(), "{spinner} {human_pos} rows {elapsed}"),
    };
    styled(bar, template)
}

/// A bar that counts bytes.
pub fn bytes(total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), "{wide_bar} {percent:>3}% {binary_bytes} {elapsed}")
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Turns the first interrupt into an error, so that the command can remove its files. A second ends the process.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, interrupted.clone())?;
            flag::register(signal, interrupted.clone())?;
        }
        Ok(Self(interrupted))
    }

    pub fn check(&self) -> Result<(), &'static str> {
        if self.0.load(Ordering::Relaxed) { Err("interrupted") } else { Ok(()) }
    }
}

/// How often the bar is drawn and an interrupt is looked for, and how long a query runs before it gets a bar.
const TICK: Duration = Duration::from_millis(50);
const QUIET_TICKS: usize = 10;

/// A query that shows its progress, and that an interrupt cancels, so that it removes its files.
pub struct Watched {
    query: Query,
    /// Dropping this ends the watch.
    signal: Option<Sender<()>>,
    watcher: Option<JoinHandle<()>>,
    bar: ProgressBar,
}

pub fn watch(query: Query) -> io::Result<Watched> {
    let interrupt = Interrupt::catch()?;
    let ((signal, ended), monitor) = (mpsc::channel(), query.monitor());
    let bar = rows(Some(monitor.progress().rows_to_scan));
    let drawn = bar.clone();
    let watcher = std::thread::Builder::new().spawn(move || {
        for tick in (0..).take_while(|_| ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)) {
            if interrupt.check().is_err() {
                monitor.cancel();
            }
            if tick >= QUIET_TICKS && !drawn.is_finished() {
                drawn.set_position(monitor.progress().rows_scanned);
            }
        }
    })?;
    Ok(Watched { query, signal: Some(signal), watcher: Some(watcher), bar })
}

impl Watched {
    pub fn hide_progress(&self) {
        self.bar.finish_and_clear();
    }
}

impl Iterator for Watched {
    type Item = <Query as Iterator>::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.query.next()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        drop(self.signal.take());
        _ = self.watcher.take().map(JoinHandle::join);
        self.hide_progress();
    }
}
