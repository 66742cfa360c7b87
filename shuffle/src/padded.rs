//! A growable buffer with slack after its end, so that vector loops need no tail.

use bytemuck::Pod;
use farro_kernels::arrow::buffer::Buffer;

/// The bytes of slack, which let every packing kernel finish on a whole step.
pub(crate) const SLACK: usize = farro_kernels::slice::pack::SLACK * size_of::<u32>();

/// Bytes aligned for any Arrow value. A caller writes into [`room`](Self::room) and then [`advance`](Self::advance)s
/// over what it wants to keep. One buffer holds values of one size.
#[derive(Default)]
pub(crate) struct Padded {
    words: Vec<u128>,
    len: usize,
}

impl Padded {
    /// An empty buffer that can take `bytes` without moving.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { words: Vec::with_capacity((bytes + SLACK).div_ceil(16)), len: 0 }
    }

    /// The length in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.words.capacity() * 16
    }

    /// Space for at least `count` values and the slack, after those already kept. Its content is arbitrary.
    #[inline(always)]
    pub fn room<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let words = (self.len + count * size_of::<T>() + SLACK).div_ceil(16);
        if words > self.words.len() {
            self.grow(words);
        }
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.len / size_of::<T>()..]
    }

    /// The bytes that were kept, and [`room`](Self::room) for `bytes` more.
    pub fn split_room(&mut self, bytes: usize) -> (&[u8], &mut [u8]) {
        self.room::<u8>(bytes);
        let (kept, room) = bytemuck::cast_slice_mut(&mut self.words).split_at_mut(self.len);
        (kept, room)
    }

    /// Zeroes only a little more than was asked for, so that those lines are still in cache when they are written.
    #[cold]
    fn grow(&mut self, words: usize) {
        const ZEROED_AHEAD: usize = 2048 / 16;
        self.reserve_words(words);
        self.words.resize((words + ZEROED_AHEAD).min(self.words.capacity()), 0);
    }

    /// Makes sure that `bytes` more fit without moving.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) {
        self.reserve_words((self.len + bytes + SLACK).div_ceil(16));
    }

    /// The same for a buffer that is not held to a bound, and whose bytes should seldom move.
    #[inline]
    pub fn reserve_doubling(&mut self, bytes: usize) {
        self.words.reserve((self.len + bytes + SLACK).div_ceil(16).saturating_sub(self.words.len()));
    }

    #[inline]
    fn reserve_words(&mut self, words: usize) {
        const DOUBLES_UP_TO: usize = (256 << 10) / 16;
        let capacity = self.words.capacity();
        if words > capacity {
            let step = capacity.min(DOUBLES_UP_TO).max(capacity / 8);
            self.words.reserve_exact(words.max(capacity + step) - self.words.len());
        }
    }

    #[inline]
    pub fn advance<T>(&mut self, count: usize) {
        self.len += count * size_of::<T>();
    }

    /// Keeps `bytes` more bytes as they are.
    #[inline]
    pub fn skip(&mut self, bytes: usize) {
        self.room::<u8>(bytes);
        self.len += bytes;
    }

    #[inline]
    pub fn extend<T: Pod>(&mut self, values: &[T]) {
        let bytes = bytemuck::cast_slice(values);
        if self.len + bytes.len() > 16 * self.words.len() + 1024 {
            return self.extend_all([bytes]);
        }
        self.room::<u8>(bytes.len())[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Appends `pieces` without zeroing their place first.
    #[inline]
    pub fn extend_all<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>) {
        for piece in pieces {
            self.reserve(piece.len());
            let end = self.len + piece.len();
            assert!(self.len <= 16 * self.words.len());
            // SAFETY: the allocation has room for the piece and for slack, which is at least a word. The piece starts
            // among the initialized words, and with the zeros after it fills every word that is added to those.
            unsafe {
                let start = self.words.as_mut_ptr().cast::<u8>().add(self.len);
                start.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                start.add(piece.len()).cast::<[u8; 16]>().write([0; 16]);
                self.words.set_len(self.words.len().max(end.div_ceil(16)));
            }
            self.len = end;
        }
        self.room::<u8>(0);
    }

    #[inline]
    pub fn push<T: Pod>(&mut self, value: T) {
        self.room(1)[0] = value;
        self.advance::<T>(1);
    }

    pub fn truncate(&mut self, bytes: usize) {
        self.len = self.len.min(bytes);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The values that were kept.
    #[inline]
    pub fn values<T: Pod>(&self) -> &[T] {
        &self.with_slack()[..self.len / size_of::<T>()]
    }

    #[inline]
    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len / size_of::<T>()]
    }

    /// The values that were kept, followed by arbitrary ones.
    #[inline]
    pub fn with_slack<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.words)
    }

    #[inline]
    pub fn with_slack_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.words)
    }

    /// Hands all of its memory to Arrow, slack included.
    pub fn into_buffer(self) -> Buffer {
        Buffer::from_vec(self.words)
    }

    /// An empty buffer in the memory that [`into_buffer`](Self::into_buffer) gave away, if nothing else refers to that.
    pub fn reclaim(buffer: Buffer) -> Result<Self, Buffer> {
        buffer.into_vec().map(|words| Self { words, len: 0 })
    }

    /// Gives back memory that is far more than its values need.
    pub fn trim(&mut self) {
        let words = (self.len + SLACK).div_ceil(16);
        if self.words.capacity() > words + words / 3 {
            self.words.truncate(words);
            self.words.shrink_to_fit();
        }
    }

    /// Hands the values to Arrow without a copy, and leaves an empty buffer that expects as many again.
    pub fn take_buffer(&mut self) -> Buffer {
        self.trim();
        let len = self.len;
        std::mem::replace(self, Self::with_capacity((len + len / 16).min(1 << 22)))
            .into_buffer()
            .slice_with_length(0, len)
    }
}
