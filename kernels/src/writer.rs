//! A cursor over output memory that need not be initialized, so that no kernel pays for zeroing its result.

use std::mem::MaybeUninit;

use arrow_buffer::{Buffer, MutableBuffer};
use bytemuck::Pod;

use crate::Result;

/// Appends values to a fixed run of slots. Writing past the last slot panics.
///
/// The first `len` slots are initialized, and no method ever stores an uninitialized byte.
///
/// Whoever lends a writer out trusts its `len` afterward, so the borrower must not put another writer in its place. A
/// lent writer is therefore unsized, which rules out assignment, `swap` and `replace`. A reference to an owned one
/// coerces to it.
pub(crate) struct Writer<'a, T, Tail: ?Sized = [()]> {
    slots: &'a mut [MaybeUninit<T>],
    len: usize,
    _tail: Tail,
}

impl<'a, T: Pod> Writer<'a, T, [(); 0]> {
    #[inline(always)]
    fn new(slots: &'a mut [MaybeUninit<T>]) -> Self {
        Self { slots, len: 0, _tail: [] }
    }

    /// A writer that overwrites `out` from its start.
    #[inline(always)]
    pub fn over(out: &'a mut [T]) -> Self {
        // SAFETY: `MaybeUninit<T>` has the layout of `T`, and a writer stores only initialized values.
        Self::new(unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), out.len()) })
    }
}

impl<T: Pod, Tail: ?Sized> Writer<'_, T, Tail> {
    /// The number of values written.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of free slots.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.slots.len() - self.len
    }

    /// Appends one value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.slots[self.len].write(value);
        self.len += 1;
    }

    /// Stores all the bytes of `values` and keeps the first `keep` slots; the next write covers the rest.
    #[inline(always)]
    pub fn push_prefix<P: Pod>(&mut self, values: P, keep: usize) {
        let slots = const { size_of::<P>().div_ceil(size_of::<T>()) };
        assert!(keep <= size_of::<P>() / size_of::<T>() && self.len.wrapping_add(slots) <= self.slots.len());
        // SAFETY: the assertion keeps the store inside `slots` (`len` is at most `isize::MAX`, so the sum does not
        // wrap), and the store initializes every slot that is kept: `P` has no padding and any bytes are a `T`.
        unsafe { self.slots.as_mut_ptr().add(self.len).cast::<P>().write_unaligned(values) };
        self.len += keep;
    }

    /// Appends all of `values`, a vector register or an array, as the `T`s that its bytes spell.
    #[inline(always)]
    pub fn push_all<P: Pod>(&mut self, values: P) {
        self.push_prefix(values, size_of::<P>() / size_of::<T>());
    }

    /// Appends a slice.
    #[inline(always)]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.slots[self.len..][..values.len()].write_copy_of_slice(values);
        self.len += values.len();
    }

    /// Appends a copy of some of the values written.
    #[inline(always)]
    pub fn extend_from_within(&mut self, values: std::ops::Range<usize>) {
        let (written, free) = self.slots.split_at_mut(self.len);
        free[..values.len()].copy_from_slice(&written[values.clone()]);
        self.len += values.len();
    }

    /// Appends what `values` yields, as far as there is room.
    #[inline(always)]
    pub fn extend(&mut self, values: impl Iterator<Item = T>) {
        let mut count = 0;
        for (slot, value) in self.slots[self.len..].iter_mut().zip(values) {
            slot.write(value);
            count += 1;
        }
        self.len += count;
    }

    /// Forgets all but the first `len` values.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The values written so far.
    #[inline(always)]
    pub fn written(&mut self) -> &mut [T] {
        // SAFETY: the first `len` slots are initialized.
        unsafe { self.slots[..self.len].assume_init_mut() }
    }

    /// Lets `fill` append up to `slots` values. With a constant `slots`, the checks inside `fill` fold away, and
    /// its cursor lives in a register.
    #[inline(always)]
    pub fn window<R>(&mut self, slots: usize, fill: impl FnOnce(&mut Writer<'_, T>) -> R) -> R {
        let mut inner = Writer::new(&mut self.slots[self.len..][..slots]);
        let result = fill(&mut inner);
        self.len += inner.len;
        result
    }

    /// Lets `fill` append values of another size in all the room that is left. A part of a `T` at the end is dropped.
    #[inline(always)]
    pub fn recast<U: Pod, R>(&mut self, fill: impl FnOnce(&mut Writer<'_, U>) -> R) -> R {
        const { assert!(align_of::<U>() == 1) };
        let free = &mut self.slots[self.len..];
        let room = size_of_val(free) / size_of::<U>();
        // SAFETY: the new slots need no alignment and lie inside the free ones, which are borrowed for the call.
        let slots = unsafe { std::slice::from_raw_parts_mut(free.as_mut_ptr().cast(), room) };
        let mut inner = Writer::new(slots);
        let result = fill(&mut inner);
        self.len += inner.len * size_of::<U>() / size_of::<T>();
        result
    }
}

/// Below this many bytes, aligning an output to a cache line costs more than its stores gain.
const SMALL: usize = 16 << 10;

/// Allocates `capacity` slots, lets `fill` write some, and returns those as an Arrow buffer.
#[inline]
pub(crate) fn collect<T: Pod>(capacity: usize, fill: impl FnOnce(&mut Writer<'_, T>) -> Result<()>) -> Result<Buffer> {
    let bytes = capacity.saturating_mul(size_of::<T>());
    let mut buffer = if bytes <= SMALL { loosely_aligned(bytes) } else { MutableBuffer::with_capacity(bytes) };
    extend(&mut buffer, capacity, fill)?;
    Ok(buffer.into())
}

/// Like [`collect`], but aligned only as Arrow's widest values need. That is quicker to allocate, and loses nothing
/// where the stores fall at any offset anyway.
#[inline]
pub(crate) fn collect_bytes(capacity: usize, fill: impl FnOnce(&mut Writer<'_, u8>) -> Result<()>) -> Result<Buffer> {
    let mut buffer = loosely_aligned(capacity);
    extend(&mut buffer, capacity, fill)?;
    Ok(buffer.into())
}

/// An empty buffer with room for `bytes`.
#[inline]
pub(crate) fn loosely_aligned(bytes: usize) -> MutableBuffer {
    Vec::<u128>::with_capacity(bytes.div_ceil(16)).into()
}

/// Makes room for `slots` more values in a buffer of such, and lets `fill` append some. After an error it has none of
/// them.
#[inline(always)]
pub(crate) fn extend<T: Pod>(
    buffer: &mut MutableBuffer,
    slots: usize,
    fill: impl FnOnce(&mut Writer<'_, T>) -> Result<()>,
) -> Result<()> {
    buffer.reserve(slots.checked_mul(size_of::<T>()).expect("the output fits the address space"));
    let start = buffer.as_mut_ptr().wrapping_add(buffer.len()).cast::<MaybeUninit<T>>();
    assert!(start.is_aligned());
    // SAFETY: the allocation has room for `slots` values from `start` on, which is aligned, and the buffer is borrowed.
    let mut writer = Writer::new(unsafe { std::slice::from_raw_parts_mut(start, slots) });
    fill(&mut writer)?;
    let len = buffer.len() + writer.len * size_of::<T>();
    // SAFETY: the writer initialized the bytes up to there.
    unsafe { buffer.set_len(len) };
    Ok(())
}

/// Like [`collect`], into a vector.
pub(crate) fn collect_vec<T: Pod>(
    capacity: usize,
    fill: impl FnOnce(&mut Writer<'_, T>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(capacity);
    append(&mut values, capacity, fill).map(|()| values)
}

/// Makes room for `additional` values in a vector, and lets `fill` append some. After an error it has none of them.
pub(crate) fn append<T: Pod, R>(
    values: &mut Vec<T>,
    additional: usize,
    fill: impl FnOnce(&mut Writer<'_, T>) -> Result<R>,
) -> Result<R> {
    values.reserve(additional);
    let start = values.len();
    let mut writer = Writer::new(values.spare_capacity_mut());
    let result = fill(&mut writer)?;
    let len = start + writer.len;
    // SAFETY: the writer initialized the values from `start` to `len`.
    unsafe { values.set_len(len) };
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only a sized value can be moved out from behind a reference, and only a reference to one is a single word.
    fn is_replaceable<W: ?Sized>(_: &mut W) -> bool {
        size_of::<&mut W>() == size_of::<usize>()
    }

    #[test]
    fn a_closure_cannot_replace_the_writer_that_it_is_lent() {
        let fill = |out: &mut Writer<'_, u8>| {
            assert!(!is_replaceable(out));
            assert!(!out.window(2, |inner| is_replaceable(inner)));
            assert!(!out.recast::<[u8; 2], _>(|inner| is_replaceable(inner)));
            out.push(7);
            Ok(())
        };
        assert_eq!(*collect(4, fill).unwrap(), [7]);
        assert_eq!(*collect_bytes(4, fill).unwrap(), [7]);
        assert_eq!(collect_vec(4, fill).unwrap(), [7]);
    }
}
