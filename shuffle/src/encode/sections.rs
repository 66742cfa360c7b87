//! The two sections of the blocks being written, and the sequences that go into them.

use farro_kernels::slice::pack;

use super::probe::{Probe, SAMPLE_LEN};
use crate::Result;
use crate::format::{Codec, Compressor, bytes, integers, varint};
use crate::padded::Padded;

/// Every header goes into `direct`. A payload goes there too, unless it shrinks.
pub(super) struct Sections {
    pub direct: Padded,
    pub compressed: Padded,
    pub compressor: Compressor,
    /// Steps between values, those of them that are not 0, and the bitmap that says which.
    steps: [Padded; 3],
    narrowed: Padded,
}

impl Sections {
    pub fn new(codec: Codec) -> Self {
        let ([direct, compressed, narrowed], steps) = Default::default();
        Self { direct, compressed, compressor: Compressor::new(codec), steps, narrowed }
    }

    /// The bytes in both sections.
    #[inline]
    pub fn len(&self) -> usize {
        self.direct.len() + self.compressed.len()
    }

    #[inline]
    pub fn number(&mut self, number: usize) {
        let len = varint::write(number as u64, self.direct.room(varint::MAX_LEN));
        self.direct.advance::<u8>(len);
    }

    #[inline]
    fn should_compress(&self, probe: &mut Probe, len: usize) -> Option<bool> {
        if self.compressor.codec() == Codec::None { Some(false) } else { probe.should_compress(len) }
    }

    /// Whether `bytes` belong in the compressed section.
    #[inline]
    fn shrinks(&mut self, bytes: &[u8], probe: &mut Probe) -> Result<bool> {
        if let Some(compress) = self.should_compress(probe, bytes.len()) {
            return Ok(compress);
        }
        let sample = &bytes[..bytes.len().min(SAMPLE_LEN)];
        Ok(probe.record(sample.len(), self.compressor.measure(sample)?))
    }

    /// Keeps the payload of `len` bytes that was written to the direct section's room, or moves it to the compressed
    /// section and returns true.
    #[inline]
    pub fn settle(&mut self, len: usize, probe: &mut Probe) -> Result<bool> {
        if self.should_compress(probe, len) == Some(false) {
            self.direct.advance::<u8>(len);
            return Ok(false);
        }
        let mut direct = std::mem::take(&mut self.direct);
        let payload = &direct.room(len)[..len];
        let compressed = self.shrinks(payload, probe)?;
        if compressed {
            self.compressed.extend(payload)
        } else {
            direct.advance::<u8>(len)
        }
        self.direct = direct;
        Ok(compressed)
    }

    #[inline]
    fn section(&mut self, compressed: bool) -> &mut Padded {
        if compressed { &mut self.compressed } else { &mut self.direct }
    }

    /// Writes a sequence of bytes if it shrinks, and returns whether it does.
    pub fn compressed_bytes(&mut self, bytes: &[u8], probe: &mut Probe) -> Result<bool> {
        let shrinks = self.shrinks(bytes, probe)?;
        if shrinks {
            self.stored_bytes(bytes, true);
        }
        Ok(shrinks)
    }

    /// Begins a sequence of `len` bytes with this extended storage.
    pub fn extended_bytes(&mut self, len: usize, storage: u8) {
        self.number(len << bytes::STORAGE_BITS | bytes::EXTENDED);
        self.direct.push(storage);
    }

    #[inline]
    pub fn stored_bytes(&mut self, bytes: &[u8], compressed: bool) {
        self.number(bytes.len() << bytes::STORAGE_BITS | if compressed { bytes::COMPRESSED } else { bytes::DIRECT });
        self.section(compressed).extend(bytes);
    }

    #[inline(always)]
    fn integer_header(&mut self, form: u8, compressed: bool, base: i64) {
        let out = self.direct.room::<u8>(1 + varint::MAX_LEN);
        out[0] = form + if compressed { integers::COMPRESSED } else { 0 };
        let len = varint::write(varint::zigzag(base), &mut out[1..]);
        self.direct.advance::<u8>(1 + len);
    }

    /// Writes the sequence of integers `base + code` for the first `len` codes, of which there is at least one.
    pub fn integers(&mut self, codes: &[u32], len: usize, base: i64, probe: &mut Probe) -> Result<()> {
        let extent = pack::extent(&codes[..len])?;
        let frame = Frame::around(extent.min, extent.max, base);
        // A fall shows as a huge step, or as a step that wraps, in which case the first code is not the least.
        if extent.step >= extent.max - extent.min || codes[0] != extent.min {
            return self.packed(codes, len, frame, probe);
        }
        let mut buffers = std::mem::take(&mut self.steps);
        self.rising(codes, len, frame, pack::width(extent.step), &mut buffers, probe)?;
        self.steps = buffers;
        Ok(())
    }

    /// Writes codes that rise by steps of `width` bits: as those steps, or in `frame` if that is about as short.
    fn rising(
        &mut self,
        codes: &[u32],
        len: usize,
        frame: Frame,
        width: u32,
        [steps, dense, bitmap]: &mut [Padded; 3],
        probe: &mut Probe,
    ) -> Result<()> {
        let (steps, dense, bitmap) = (steps.room::<u32>(len), dense.room(len), bitmap.room(len.div_ceil(8)));
        steps[0] = 0;
        pack::differences(codes, len - 1, &mut steps[1..])?;
        let runs = pack::compact(steps, len, bitmap, dense)?;
        let first = frame.base.wrapping_add(frame.least.into());
        // Steps cost the reader another pass, and so does a bitmap. Each has to save more than a bit a value.
        if width < 32 && 2 * len + runs * width as usize + 8 < len * width as usize {
            let bitmap = &bitmap[..len.div_ceil(8)];
            let compressed = self.shrinks(bitmap, probe)?;
            self.integer_header(integers::RUNS + width as u8, compressed, first);
            self.section(compressed).extend(bitmap);
            self.payload(dense, runs, width, 0, compressed)
        } else if width + 1 < frame.width {
            self.packed(steps, len, Frame { form: integers::DELTA, width, least: 0, base: first }, probe)
        } else {
            self.packed(codes, len, frame, probe)
        }
    }

    #[inline(always)]
    pub fn packed(&mut self, codes: &[u32], len: usize, frame: Frame, probe: &mut Probe) -> Result<()> {
        let (width, compressed) = self.packing(codes, len, frame, probe)?;
        self.integer_header(frame.form + width as u8, compressed, frame.base.wrapping_add(frame.least.into()));
        self.payload(codes, len, width, frame.least, compressed)
    }

    /// The width to pack codes at, and whether they go to the compressed section.
    #[inline(always)]
    fn packing(&mut self, codes: &[u32], len: usize, frame: Frame, probe: &mut Probe) -> Result<(u32, bool)> {
        let compressed = match self.should_compress(probe, pack::packed_len(len, frame.width)) {
            Some(compress) => compress,
            None => self.try_packed(codes, len, frame, probe)?,
        };
        Ok((if compressed { frame.aligned_width() } else { frame.width }, compressed))
    }

    #[cold]
    fn try_packed(&mut self, codes: &[u32], len: usize, frame: Frame, probe: &mut Probe) -> Result<bool> {
        let aligned = frame.aligned_width();
        let len = len.min(8 * SAMPLE_LEN / aligned as usize);
        let sample = self.compressed.room(pack::packed_len(len, aligned));
        pack::pack(codes, len, aligned, frame.least, sample)?;
        let compressed = self.compressor.measure(&sample[..pack::packed_len(len, aligned)])?;
        Ok(probe.record(pack::packed_len(len, frame.width), compressed))
    }

    #[inline(always)]
    fn payload(&mut self, codes: &[u32], len: usize, width: u32, least: u32, compressed: bool) -> Result<()> {
        let (out, bytes) = (self.section(compressed), pack::packed_len(len, width));
        pack::pack(codes, len, width, least, out.room(bytes))?;
        out.advance::<u8>(bytes);
        Ok(())
    }

    /// Writes a sequence of at least one integer, all of them in `frame`.
    pub fn wide_integers(&mut self, values: &[i64], frame: WideFrame, probe: &mut Probe) -> Result<()> {
        let (least, size) = (frame.least, frame.bits() / 8);
        if frame.is_narrow() {
            let mut narrowed = std::mem::take(&mut self.narrowed);
            let codes = narrowed.room::<u32>(values.len());
            frame.narrow(values, codes);
            self.integers(codes, values.len(), least, probe)?;
            self.narrowed = narrowed;
            return Ok(());
        }
        if self.wide_steps(values, probe)? {
            return Ok(());
        }
        let compressed = match self.should_compress(probe, size * values.len()) {
            Some(compress) => compress,
            None => {
                let sample = &values[..values.len().min(SAMPLE_LEN / 8)];
                probe.record(size * sample.len(), self.compressor.measure(bytemuck::cast_slice(sample))?)
            }
        };
        // The codec gets the values as they are: a base would blur the patterns in a float's mantissa.
        if compressed || size == 8 {
            self.integer_header(64, compressed, 0);
            self.section(compressed).extend::<u8>(bytemuck::cast_slice(values));
            return Ok(());
        }
        self.integer_header(8 * size as u8, false, least);
        let out = self.direct.room::<u8>(size * values.len());
        for (index, value) in values.iter().enumerate() {
            out[index * size..index * size + 8].copy_from_slice(&value.wrapping_sub(least).to_le_bytes());
        }
        self.direct.advance::<u8>(size * values.len());
        Ok(())
    }

    /// Writes values that are far apart in all, such as the times of events, if their steps are not. Returns whether.
    fn wide_steps(&mut self, values: &[i64], probe: &mut Probe) -> Result<bool> {
        let (len, is_short) = (values.len(), |at: usize| values[at].abs_diff(values[at - 1]) <= u32::MAX.into());
        if len < 8 || ![1, len / 2, len - 1].into_iter().all(is_short) {
            return Ok(false);
        }
        let mut narrowed = std::mem::take(&mut self.narrowed);
        let steps = narrowed.room::<u32>(len);
        let (least, greatest) = pack::wide_differences(values, &mut steps[1..])?;
        let width = u32::try_from(greatest.abs_diff(least)).map(pack::width);
        if let Ok(width) = width {
            steps[0] = least as u32;
            let frame = Frame { form: 0, width, least: least as u32, base: 0 };
            let (width, compressed) = self.packing(steps, len, frame, probe)?;
            self.integer_header(integers::WIDE_DELTA, compressed, values[0].wrapping_sub(least));
            self.direct.push(width as u8);
            self.number(varint::zigzag(least) as usize);
            self.payload(steps, len, width, frame.least, compressed)?;
        }
        self.narrowed = narrowed;
        Ok(width.is_ok())
    }
}

/// How to pack codes: as `code - least` in `width` bits, where code 0 stands for `base`.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// 0 or [`integers::DELTA`].
    form: u8,
    pub width: u32,
    least: u32,
    pub base: i64,
}

impl Frame {
    /// For codes from `least` to `greatest`.
    #[inline]
    pub fn around(least: u32, greatest: u32, base: i64) -> Self {
        Self { form: 0, width: pack::width(greatest - least), least, base }
    }

    /// The bytes that a sequence of `len` codes takes in it.
    #[inline]
    pub fn size(&self, len: usize) -> usize {
        1 + varint::len(varint::zigzag(self.base.wrapping_add(self.least.into()))) + pack::packed_len(len, self.width)
    }

    /// The width for the codec, which finds repeats only where they fall on the same bits of a byte.
    fn aligned_width(&self) -> u32 {
        if self.width <= 8 { self.width.next_power_of_two() } else { self.width.next_multiple_of(8) }
    }
}

/// How to store 64-bit integers: as `value - least`, in as many bytes as `range` has.
#[derive(Clone, Copy)]
pub(super) struct WideFrame {
    least: i64,
    range: u64,
}

impl WideFrame {
    pub fn around(values: &[i64]) -> Result<Self> {
        let (least, greatest) = pack::wide_extent(values)?;
        Ok(Self { least, range: greatest.abs_diff(least) })
    }

    pub fn bits(&self) -> usize {
        (self.range | 1).ilog2() as usize / 8 * 8 + 8
    }

    /// Whether the values can be packed as codes.
    pub fn is_narrow(&self) -> bool {
        self.range <= u32::MAX.into()
    }

    /// Writes the codes of such values, and returns their frame.
    pub fn narrow(&self, values: &[i64], codes: &mut [u32]) -> Frame {
        codes.iter_mut().zip(values).for_each(|(code, value)| *code = value.wrapping_sub(self.least) as u32);
        Frame::around(0, self.range as u32, self.least)
    }

    /// The most bytes that a sequence of `len` values takes in it.
    pub fn size(&self, len: usize) -> usize {
        1 + if self.bits() == 64 { 1 } else { varint::len(varint::zigzag(self.least)) } + len * self.bits() / 8
    }
}
