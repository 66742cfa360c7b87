//! The rules of a time zone, applied as `java.time` applies them.

use crate::slice::calendar::{DateField, Day, Weekday};
use crate::slice::clock::{SECONDS_PER_DAY, Time, Unit};
use crate::{Error, Result};

/// The seconds in 400 years, after which yearly rules repeat.
const ERA: i64 = 146_097 * SECONDS_PER_DAY;
/// No zone is further from UTC.
pub(super) const MAX_OFFSET: i32 = 18 * 3600;
/// A bucket spans 97 days, so few hold more than one transition.
const BUCKET_BITS: u32 = 23;

/// How many seconds a wall clock is ahead of UTC, at every instant.
///
/// It holds no database. Engines disagree wherever theirs differ in age, so the rules must come from the one to match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone {
    /// The offset, if there is no history.
    offset: i32,
    history: Option<Box<History>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct History {
    /// The second of each transition, and last `i64::MAX`.
    transitions: Vec<i64>,
    /// The offset before each of those.
    offsets: Vec<i32>,
    /// How many transitions come before each bucket. The first starts at the first transition.
    buckets: Vec<u32>,
    /// From this second on, all is as it was an era earlier.
    end: i64,
}

impl History {
    fn new(mut transitions: Vec<i64>, offsets: Vec<i32>, end: i64) -> Self {
        let (first, last, mut before) = (transitions[0], transitions[transitions.len() - 1], 0);
        transitions.push(i64::MAX);
        let buckets = (first..=last + (1 << BUCKET_BITS)).step_by(1 << BUCKET_BITS).map(|start| {
            before += transitions[before..].iter().take_while(|&&second| second < start).count();
            before as u32
        });
        Self { buckets: buckets.collect(), transitions, offsets, end }
    }

    /// The second that stands for this one in the table.
    #[inline(always)]
    fn fold(&self, second: i64) -> i64 {
        if second < self.end { second } else { self.end - ERA + (second - self.end) % ERA }
    }

    /// The first transition after a folded second.
    #[inline(always)]
    fn next(&self, second: i64) -> usize {
        let bucket = (second.max(self.transitions[0]) - self.transitions[0]) >> BUCKET_BITS;
        let mut next = self.buckets[(bucket as usize).min(self.buckets.len() - 1)] as usize;
        // The first step is as good as random, so it is no branch.
        next += usize::from(self.transitions[next] <= second);
        while self.transitions[next] <= second {
            next += 1;
        }
        next
    }

    /// The first transition that a wall clock has not left behind. It is not left behind in its own gap or overlap.
    #[inline(always)]
    fn next_on_clock(&self, local: i64) -> usize {
        let mut next = self.next(local.saturating_sub(MAX_OFFSET.into()));
        while self.transitions[next] <= local + i64::from(MAX_OFFSET)
            && self.transitions[next] + i64::from(self.offsets[next].max(self.offsets[next + 1])) <= local
        {
            next += 1;
        }
        next
    }
}

/// The instant of a yearly transition, and the offset after it.
fn in_year(year: i64, [month, day, weekday, second, offset]: [i32; 5]) -> (i64, i32) {
    let (month, day, weekday) = (i64::from(month), i64::from(day), i64::from(weekday));
    let date = if day < 0 { Day::first_of(year, month + 1).0 + day } else { Day::first_of(year, month).0 + day - 1 };
    let ahead = weekday - Day(date).field(DateField::DayOfWeek(Weekday::Monday));
    let shift = match weekday {
        0 => 0,
        _ if day < 0 => -(-ahead).rem_euclid(7),
        _ => ahead.rem_euclid(7),
    };
    ((date + shift) * SECONDS_PER_DAY + i64::from(second), offset)
}

impl Zone {
    /// The zone that has no offset.
    pub const UTC: Self = Self::fixed(0);

    /// A zone that is always so many seconds ahead of UTC.
    pub const fn fixed(offset: i32) -> Self {
        Self { offset, history: None }
    }

    /// Reads what Java's `ZoneRules` hold, as big-endian integers of 32 bits:
    ///
    /// | Part | Integers |
    /// |---|---|
    /// | The start | The first offset, and the number of transitions |
    /// | Each transition | Its second since 1970, in 64 bits, and the offset after it |
    /// | Each yearly rule that follows the last of them | The month; the day, from the month's end if negative; the weekday to move on to, or back to from a negative day, with 1 for Monday and 0 for none; the seconds from that date's midnight in UTC; the offset after it |
    ///
    /// Fails on rules that are cut short or out of order, and on an offset of over 18 hours.
    ///
    /// ```
    /// # use farro_kernels::spark::datetime::Zone;
    /// // One hour ahead from second 100 on.
    /// let rules = [0, 1, 0, 100, 3600].map(i32::to_be_bytes).concat();
    /// assert_eq!([i64::MIN, 99, 100, i64::MAX].map(|at| Zone::from_bytes(&rules).unwrap().offset_at(at)), [0, 0, 3600, 3600]);
    /// assert!((0..rules.len()).all(|len| Zone::from_bytes(&rules[..len]).is_err()));
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes).ok_or(Error::malformed("the rules of a time zone are damaged"))
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (words, []) = bytes.as_chunks() else { return None };
        let words: Vec<_> = words.iter().copied().map(i32::from_be_bytes).collect();
        let (&[offset, count], rest) = words.split_first_chunk()?;
        let (listed, rules) = rest.split_at_checked(usize::try_from(count).ok()?.checked_mul(3)?)?;
        let (rules, []) = rules.as_chunks() else { return None };
        let transition = |&[high, low, after]: &[i32; 3]| (i64::from(high) << 32 | i64::from(low as u32), after);
        let mut all: Vec<_> = listed.as_chunks().0.iter().map(transition).collect();
        // This bounds the number of buckets.
        let is_near = |&(second, _): &(i64, i32)| second.unsigned_abs() < 20 * ERA as u64;
        let mut end = 1 << 62;
        if let Some(&(last, _)) = all.last().filter(|last| is_near(last) && !rules.is_empty()) {
            let year = Unit::Second.to_time(last).day().civil().0;
            let yearly = (year..year + 405).flat_map(|year| rules.iter().map(move |&rule| in_year(year, rule)));
            all.extend(yearly.filter(|&(second, _)| second > last));
            end = Day::first_of(year + 403, 1).0 * SECONDS_PER_DAY;
        }
        let offsets: Vec<_> = [offset].into_iter().chain(all.iter().map(|&(_, after)| after)).collect();
        let is_valid = all.iter().all(is_near)
            && all.is_sorted_by(|earlier, later| earlier.0 < later.0)
            && offsets.iter().all(|offset| offset.unsigned_abs() <= MAX_OFFSET as u32);
        let transitions: Vec<_> = all.into_iter().map(|(second, _)| second).collect();
        is_valid.then(|| Self {
            offset,
            history: (!transitions.is_empty()).then(|| Box::new(History::new(transitions, offsets, end))),
        })
    }

    /// The offset at an instant, given in seconds since 1970.
    #[inline(always)]
    pub fn offset_at(&self, second: i64) -> i32 {
        match &self.history {
            None => self.offset,
            Some(history) => history.offsets[history.next(history.fold(second))],
        }
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.history.is_none()
    }

    /// The offset from the second `first` to the second `last`, unless it changes on the way.
    pub(super) fn offset_throughout(&self, first: i64, last: i64) -> Option<i32> {
        let Some(history) = &self.history else { return Some(self.offset) };
        let folded = history.fold(first);
        let next = history.next(folded);
        (folded + (last - first) < history.transitions[next]).then(|| history.offsets[next])
    }

    /// What the wall clock shows at a timestamp.
    #[inline(always)]
    pub fn to_local(&self, micros: i64) -> Time {
        self.local_at(Unit::Microsecond.to_time(micros))
    }

    #[inline(always)]
    pub(super) fn local_at(&self, instant: Time) -> Time {
        Time { seconds: instant.seconds + i64::from(self.offset_at(instant.seconds)), ..instant }
    }

    /// The timestamp at which the wall clock shows `local`. Of two it is the earlier, and a time that the clock skips
    /// moves on by the length of the gap.
    #[inline(always)]
    pub fn to_instant(&self, local: Time) -> i128 {
        Unit::Microsecond.count_at(Time { seconds: self.resolve(local.seconds), ..local })
    }

    /// The same in seconds.
    #[inline(always)]
    pub(super) fn resolve(&self, local: i64) -> i64 {
        let offset = match &self.history {
            None => self.offset,
            Some(history) => history.offsets[history.next_on_clock(history.fold(local))],
        };
        local.saturating_sub(offset.into())
    }

    /// Changes the wall clock's seconds at an instant. Where the clock shows the result twice, the offset stays.
    #[inline(always)]
    pub(super) fn adjust(&self, second: i64, change: impl FnOnce(i64) -> i64) -> i64 {
        let offset = self.offset_at(second);
        let local = change(second + i64::from(offset));
        let unshifted = local - i64::from(offset);
        if self.offset_at(unshifted) == offset { unshifted } else { self.resolve(local) }
    }

    /// The first timestamp of a date, which is the end of the gap if the clock skips midnight.
    #[inline(always)]
    pub fn start_of_day(&self, date: i32) -> i128 {
        let midnight = i64::from(date) * SECONDS_PER_DAY;
        let second = match &self.history {
            None => midnight - i64::from(self.offset),
            Some(history) => {
                let folded = history.fold(midnight);
                let next = history.next_on_clock(folded);
                (folded - i64::from(history.offsets[next])).min(history.transitions[next]) + (midnight - folded)
            }
        };
        Unit::Microsecond.count_at(Time { seconds: second, nanos: 0 })
    }
}
