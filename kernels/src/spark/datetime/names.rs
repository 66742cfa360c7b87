//! Time zones by the names that Spark takes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use super::Zone;
use super::digits::Reader;
use super::zone::MAX_OFFSET;
use crate::Result;

/// Finds a region's rules by its name, such as `Europe/Paris` or `PST`, or gives `None` if there is no such region.
pub type ZoneProvider = dyn Fn(&str) -> Result<Option<Zone>> + Send + Sync;

static PROVIDER: OnceLock<Box<ZoneProvider>> = OnceLock::new();

/// Those that the provider knew. There are some hundreds at most, so they are kept for good.
static REGIONS: LazyLock<Mutex<HashMap<String, &'static Zone>>> = LazyLock::new(Mutex::default);

/// Says where this process finds regions. Until then no region exists. Only the first call counts.
pub fn set_zone_provider(provider: Box<ZoneProvider>) {
    PROVIDER.get_or_init(|| provider);
}

/// Looks up the zones that the strings of one batch name.
///
/// ```
/// use farro_kernels::spark::datetime::{Zone, ZoneNames};
///
/// assert_eq!(ZoneNames::default().get(b"GMT+5:30")?.as_deref(), Some(&Zone::fixed(19_800)));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct ZoneNames {
    seen: HashMap<Box<[u8]>, Option<&'static Zone>>,
}

impl ZoneNames {
    /// The zone of an offset or a region, or `None` if the name is neither. Fails if the provider does.
    #[inline]
    pub fn get(&mut self, name: &[u8]) -> Result<Option<Cow<'static, Zone>>> {
        if let Some(offset) = offset(name) {
            return Ok(Some(Cow::Owned(Zone::fixed(offset))));
        }
        let found = match self.seen.get(name) {
            Some(&found) => found,
            None => *self.seen.entry(name.into()).or_insert(region(name)?),
        };
        Ok(found.map(Cow::Borrowed))
    }
}

fn region(name: &[u8]) -> Result<Option<&'static Zone>> {
    let name = str::from_utf8(name).ok().filter(|name| name.bytes().all(|byte| byte.is_ascii_graphic()));
    let Some((name, provider)) = name.zip(PROVIDER.get()) else { return Ok(None) };
    let regions = || REGIONS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = regions().get(name) {
        return Ok(Some(known));
    }
    Ok(provider(name)?.map(|zone| *regions().entry(name.to_owned()).or_insert_with(|| Box::leak(Box::new(zone)))))
}

/// Java's offsets, and those with one digit of the hour or of the minute, which Spark adds.
#[inline]
fn offset(name: &[u8]) -> Option<i32> {
    let rest = [&b"UTC"[..], b"GMT", b"UT"].iter().find_map(|prefix| name.strip_prefix(*prefix));
    if name == b"Z" || rest.is_some_and(<[u8]>::is_empty) {
        return Some(0);
    }
    let mut text = Reader(rest.unwrap_or(name));
    let sign = text.sign()?;
    let (hours, minutes, seconds) = match text.digits(6) {
        (both, 4) => (both / 100, both % 100, 0),
        (all, 6) => (all / 10_000, all / 100 % 100, all % 100),
        (hours, 1 | 2) if text.skip(b':') => match text.digits(2) {
            (minutes, 2) if text.skip(b':') => (hours, minutes, text.number(2..=2)?),
            (minutes, 1 | 2) => (hours, minutes, 0),
            _ => return None,
        },
        (hours, 1 | 2) => (hours, 0, 0),
        _ => return None,
    };
    let total = 3600 * hours + 60 * minutes + seconds;
    (text.is_empty() && minutes < 60 && seconds < 60 && total <= MAX_OFFSET.into()).then_some((sign * total) as i32)
}
