//! Fetches the bytes of a scan's next morsels while the present one is decoded.
//!
//! A scan cannot see a `LIMIT` above it. So it starts with just what it needs, and goes further ahead the more of it has
//! been read. The host does the fetching: no thread is started here.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use farro_shuffle::Budget;

use super::host_file::{GAP, HostFile, Request, join, total_length};
use crate::exec::{Cache, Context, Reservation, lock};

/// The most footers, and the most fetches, that are ahead.
const MAX_DEPTH: usize = 16;

/// Small morsels share a fetch, of up to this many bytes.
const MAX_SHARED: u64 = 32 << 20;

/// Columns that only the rows which pass the filters need are fetched late from this size on, at the cost of a request.
const MIN_LATE: u64 = 4 << 20;

/// A file whose morsels can be prefetched.
pub(super) trait RemoteMorsels: Send + Sync {
    fn file(&self) -> &dyn HostFile;

    fn ranges(&self, morsel: usize) -> MorselRanges;
}

/// The bytes that a morsel may need.
#[derive(Default)]
pub(super) struct MorselRanges {
    /// Those of the columns that the filters test.
    pub tested: Vec<Range<u64>>,
    pub others: Vec<Range<u64>>,
}

/// The files that a scan has yet to open.
pub(super) trait NextFiles: Send + Sync {
    fn look_ahead(&self, depth: usize) -> Result<(), Full>;

    fn give_up(&self);
}

/// The requests for one morsel, or for several in a row.
pub(super) struct Fetch {
    pub requests: Vec<Request>,
    /// Whether it has only the tested columns.
    pub is_partial: bool,
    /// Until its first morsel's turn. After that its bytes are in flight, as a batch is.
    hold: Mutex<Option<Hold>>,
}

/// Memory that is reserved for bytes ahead.
pub(super) struct Hold(Arc<Held>, usize);

struct Held {
    memory: Reservation,
    bytes: AtomicUsize,
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.bytes.fetch_sub(self.1, Relaxed);
        self.0.memory.release(self.1);
    }
}

/// Why nothing more is fetched for now.
pub(super) enum Full {
    Window,
    Memory,
}

struct Morsel {
    file: Weak<dyn RemoteMorsels>,
    index: usize,
    fetch: Option<Arc<Fetch>>,
}

pub(super) struct ReadAhead {
    /// Those whose turn is still to come, in order.
    morsels: Mutex<VecDeque<Morsel>>,
    pub files: OnceLock<Weak<dyn NextFiles>>,
    held: Arc<Held>,
    limit: usize,
    /// How often the scan has moved on, to a file or a range of rows.
    steps: AtomicUsize,
    /// The files and fetches whose turn has come since memory was last short, and the bytes of those fetches.
    turns: AtomicUsize,
    used: AtomicU64,
    /// How many morsels have been begun, and how many had rows that passed the filters.
    begun: AtomicUsize,
    matched: AtomicUsize,
}

impl ReadAhead {
    pub fn new(query: &Context) -> Arc<Self> {
        Arc::new_cyclic(|own: &Weak<Self>| Self {
            morsels: Mutex::default(),
            files: OnceLock::new(),
            held: Arc::new(Held { memory: query.cache_memory(own.clone()), bytes: 0.into() }),
            limit: query.memory.share() / 2,
            steps: 0.into(),
            turns: 0.into(),
            used: 0.into(),
            begun: 0.into(),
            matched: 0.into(),
        })
    }

    pub fn enqueue(&self, file: Weak<dyn RemoteMorsels>, morsels: &[usize]) {
        lock(&self.morsels).extend(morsels.iter().map(|&index| Morsel { file: file.clone(), index, fetch: None }));
    }

    /// A file's turn has come.
    pub fn begin_file(&self) {
        self.turns.fetch_add(1, Relaxed);
        self.advance();
    }

    /// A morsel's turn has come. Gives its requests, if it is wanted.
    pub fn begin(&self, file: Weak<dyn RemoteMorsels>, index: usize, is_wanted: bool) -> Option<Arc<Fetch>> {
        let mut morsels = lock(&self.morsels);
        while morsels.pop_front_if(|morsel| morsel.file.strong_count() == 0).is_some() {}
        let at = morsels.iter().position(|morsel| morsel.index == index && morsel.file.ptr_eq(&file))?;
        let is_new = is_wanted && morsels[at].fetch.is_none() && self.start(&mut morsels, at, false).is_ok();
        let fetch = morsels.remove(at)?.fetch.filter(|_| is_wanted)?;
        if (lock(&fetch.hold).take().is_some() || is_new) && !fetch.requests.is_empty() {
            self.turns.fetch_add(1, Relaxed);
            self.used.fetch_add(fetch.requests.iter().map(|it| it.range.end - it.range.start).sum(), Relaxed);
        }
        self.begun.fetch_add(1, Relaxed);
        Some(fetch)
    }

    /// A morsel has rows that need its other columns.
    pub fn count_match(&self) {
        self.matched.fetch_add(1, Relaxed);
        if !self.is_selective() {
            lock(&self.morsels).iter_mut().for_each(|morsel| drop(morsel.fetch.take_if(|fetch| fetch.is_partial)));
        }
    }

    fn is_selective(&self) -> bool {
        3 * self.matched.load(Relaxed) <= self.begun.load(Relaxed)
    }

    /// The scan moves on. Nothing is fetched ahead for its first file's first rows.
    pub fn advance(&self) {
        if self.steps.fetch_add(1, Relaxed) < 2 {
            return;
        }
        let depth = self.turns.load(Relaxed).saturating_sub(1).min(MAX_DEPTH);
        let files = || self.files.get().and_then(Weak::upgrade).map_or(Ok(()), |files| files.look_ahead(depth));
        // What is needed sooner has the first claim on memory. The files that are then opened add morsels.
        if let Err(Full::Memory) = self.fill(depth).and_then(|()| files()).and_then(|()| self.fill(depth)) {
            self.give_up();
        }
    }

    fn fill(&self, depth: usize) -> Result<(), Full> {
        let mut morsels = lock(&self.morsels);
        let (mut ahead, mut bytes, mut last) = (0, 0, std::ptr::null());
        for at in 0..morsels.len() {
            if morsels[at].fetch.is_none() {
                if ahead >= depth || bytes > 2 * self.used.load(Relaxed) {
                    break;
                }
                self.start(&mut morsels, at, true)?;
            }
            if let Some(fetch) = &morsels[at].fetch
                && std::mem::replace(&mut last, Arc::as_ptr(fetch)) != Arc::as_ptr(fetch)
                && let Some(Hold(_, held @ 1..)) = &*lock(&fetch.hold)
            {
                (ahead, bytes) = (ahead + 1, bytes + *held as u64);
            }
        }
        Ok(())
    }

    pub fn reserve(&self, file: &dyn HostFile, bytes: u64) -> Result<Hold, Full> {
        let bytes = bytes as usize;
        if bytes > 0 && self.held.bytes.load(Relaxed) + bytes > self.limit.min(file.read_ahead_limit()) {
            return Err(Full::Window);
        } else if !self.held.memory.try_reserve(bytes) {
            return Err(Full::Memory);
        }
        self.held.bytes.fetch_add(bytes, Relaxed);
        Ok(Hold(self.held.clone(), bytes))
    }

    /// Starts the fetch of a morsel, and of the small ones that follow it in its file.
    fn start(&self, morsels: &mut VecDeque<Morsel>, first: usize, is_ahead: bool) -> Result<(), Full> {
        let owner = morsels[first].file.clone();
        let Some(remote) = owner.upgrade() else { return Ok(()) };
        let (file, (mut ranges, is_partial)) = (remote.file(), self.choose(remote.ranges(morsels[first].index)));
        let room = self.limit.min(file.read_ahead_limit()) as u64 / 4;
        let most = self.used.load(Relaxed).clamp(GAP, MAX_SHARED).min(room);
        let mut end = first + 1;
        while let Some(next) = morsels.get(end).filter(|next| next.fetch.is_none() && next.file.ptr_eq(&owner)) {
            let (more, is_next_partial) = self.choose(remote.ranges(next.index));
            let (apart, joined) = (ranges.len() + more.len(), join([&ranges[..], &more].concat()));
            if is_partial || is_next_partial || joined.len() == apart || total_length(&joined) > most {
                break;
            }
            (ranges, end) = (joined, end + 1);
        }
        let hold = Mutex::new(is_ahead.then(|| self.reserve(file, total_length(&ranges))).transpose()?);
        let requests = ranges.into_iter().filter_map(|range| Request::start(file, range)).collect();
        let fetch = Arc::new(Fetch { requests, is_partial, hold });
        morsels.range_mut(first..end).for_each(|morsel| morsel.fetch = Some(fetch.clone()));
        Ok(())
    }

    /// The joined ranges to fetch at first, and whether those are only of the tested columns.
    fn choose(&self, MorselRanges { tested, others }: MorselRanges) -> (Vec<Range<u64>>, bool) {
        let few = join(tested.clone());
        let pays = (1..=2).contains(&few.len()) && total_length(&others) >= MIN_LATE.max(2 * total_length(&few));
        if pays && self.is_selective() { (few, true) } else { (join([tested, others].concat()), false) }
    }
}

impl Cache for ReadAhead {
    fn give_up(&self) -> bool {
        let before = self.held.bytes.load(Relaxed);
        if let Ok(mut morsels) = self.morsels.try_lock() {
            morsels.iter_mut().for_each(|morsel| drop(morsel.fetch.take_if(|fetch| lock(&fetch.hold).is_some())));
        }
        if let Some(files) = self.files.get().and_then(Weak::upgrade) {
            files.give_up();
        }
        self.turns.store(0, Relaxed);
        self.used.store(0, Relaxed);
        self.held.bytes.load(Relaxed) < before
    }
}
