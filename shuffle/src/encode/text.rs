//! Choosing how to store the bytes of strings: the quickest way that is about as short as the codec's.

use farro_kernels::slice::pack::{self, HexPattern, SymbolEncoder};

use super::nibbles::{Alphabets, Escapes};
use super::probe::{Probe, SAMPLE_LEN};
use super::sections::Sections;
use super::symbols::{Parts, Symbols};
use crate::Result;
use crate::format::{Codec, bytes};

/// lz4 takes ten times as long as nibbles, and three times as long as symbols, so it has to save more than this for each
/// string. That is the size of an Arrow offset, which a block does not store: the column still takes no more than its
/// Arrow buffers under lz4.
const LZ4_ALLOWANCE: usize = 4;
/// The values from which a hexadecimal pattern is learnt, at least and at most.
const HEX_SAMPLE: std::ops::Range<usize> = 8..64;
/// Training takes as long as lz4 does on this much text, so a node waits until it has had that much.
const TRAINING_LEN: usize = 256 << 10;
/// The least text to train on, and the text between two trainings.
const TRAINING_SAMPLE: usize = 8 << 10;
const TRAINING_GAP: usize = 4 << 20;
/// The sample grows with the text, for which training then takes about a twelfth of the time.
const TEXT_PER_SAMPLE: usize = 512;

/// The bytes of some strings.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    /// `len` bytes, of `count` strings, and slack.
    pub bytes: &'a [u8],
    pub len: usize,
    pub count: usize,
    /// All of the node's text that is at hand.
    pub window: &'a [u8],
}

/// What is known of one node's strings.
#[derive(Default)]
pub(super) struct TextProbe {
    /// Whether the text shrinks more than nibbles make it, under the codec or with symbols.
    probe: Probe,
    alphabets: Alphabets,
    /// With its serialized form.
    hex: Option<Box<(HexPattern, Vec<u8>)>>,
    symbols: Option<Box<Symbols>>,
    /// The share of its length, in 256ths, that the text took with those symbols when they were new.
    trained_share: usize,
    /// The text so far, and how much there is to be at the next training.
    seen: usize,
    training_due: usize,
}

impl TextProbe {
    /// The most that one takes on the heap, apart from its symbols.
    pub const MEMORY: usize = Alphabets::MEMORY + size_of::<HexPattern>() + 300;

    pub fn has_symbols(&self) -> bool {
        self.symbols.is_some()
    }

    /// Gives up its symbols, and learns them anew when they are next needed.
    pub fn forget_symbols(&mut self) {
        if self.symbols.take().is_some() {
            (self.probe, self.training_due) = Default::default();
        }
    }

    /// Looks for a hexadecimal pattern that beats `size`, and returns what `sample` takes then.
    fn learn_hex(&mut self, text: Text, sample_len: usize, size: usize) -> usize {
        let of_period = |period: usize| {
            let pattern = HexPattern::learn(&text.bytes[..text.len.min(HEX_SAMPLE.end * period)], period)?;
            let (serialized, packed) = (pattern.serialize(), pattern.packed_len(text.len)?);
            Some((serialized.len() + packed * sample_len / text.len, Box::new((pattern, serialized))))
        };
        // Bare digits are a pattern of two, however long the values.
        let periods = [2, text.len / text.count].into_iter().filter(|_| text.count >= HEX_SAMPLE.start);
        let best = periods.filter_map(of_period).min_by_key(|(size, _)| *size).filter(|(own, _)| *own <= size);
        let size = best.as_ref().map_or(size, |(size, _)| *size);
        self.hex = best.map(|(_, hex)| hex);
        size
    }
}

pub(super) struct TextWriter {
    escapes: Escapes,
    parts: Parts,
    /// Longer text is a single row, and gets no working space.
    max_len: usize,
    /// How many more nodes may have symbols.
    tables_left: usize,
    /// How many windows like the current one the flush has.
    pub windows: usize,
}

impl TextWriter {
    pub fn new(max_len: usize, tables_left: usize) -> Self {
        Self { escapes: Default::default(), parts: Parts::default(), max_len, tables_left, windows: 1 }
    }

    /// How many nodes may have symbols while rows of this weight are encoded.
    pub fn tables(weight: usize, string_nodes: usize, codec: Codec) -> usize {
        if weight < TRAINING_LEN || matches!(codec, Codec::Zstd(_)) {
            0
        } else {
            string_nodes.min(weight / (4 * Symbols::MEMORY))
        }
    }

    /// The working space for symbols, apart from the tables.
    pub fn memory(weight: usize) -> usize {
        SymbolEncoder::training_memory(weight) + Symbols::MEMORY + weight / 4 * 7
    }

    /// Writes the text, unless it is best stored as it is. Returns whether it did.
    #[inline]
    pub fn write(&mut self, sections: &mut Sections, text: Text, probe: &mut TextProbe) -> Result<bool> {
        let Text { bytes, len, .. } = text;
        if len > self.max_len {
            return sections.compressed_bytes(&bytes[..len], &mut probe.probe);
        }
        probe.seen += len;
        let shrinks = match probe.probe.should_compress(len) {
            Some(shrinks) => shrinks,
            None => self.trial(sections, text, probe)?,
        };
        if shrinks {
            if self.write_symbols(sections, text, probe)? {
                return Ok(true);
            } else if sections.compressor.codec() != Codec::None {
                sections.stored_bytes(&bytes[..len], true);
                return Ok(true);
            }
        }
        if let Some((pattern, serialized)) = probe.hex.as_deref().filter(|(_, serialized)| len > 4 * serialized.len()) {
            if write_hex(sections, text, pattern, serialized)? {
                return Ok(true);
            }
            probe.probe.retry_sooner();
        }
        if !probe.alphabets.is_empty() && !probe.alphabets.write(sections, bytes, len, &mut self.escapes)? {
            probe.probe.retry_sooner();
        }
        Ok(!probe.alphabets.is_empty())
    }

    fn write_symbols(&mut self, sections: &mut Sections, text: Text, probe: &mut TextProbe) -> Result<bool> {
        let Some(symbols) = probe.symbols.as_deref().filter(|symbols| symbols.suits(text.len)) else {
            return Ok(false);
        };
        symbols.split(text.bytes, text.len, &mut self.parts)?;
        // The text has changed, or this block's is unlike the others'.
        if 256 * self.parts.len() > (probe.trained_share * 5 / 4 + 8).min(248) * text.len {
            probe.probe.retry_sooner();
            return Ok(false);
        }
        symbols.write(sections, text.len, &self.parts, &mut self.escapes).map(|()| true)
    }

    /// Learns from the start of `text`, and returns whether it needs more than nibbles or a pattern.
    #[cold]
    fn trial(&mut self, sections: &mut Sections, text: Text, probe: &mut TextProbe) -> Result<bool> {
        let sample = &text.bytes[..text.len.min(SAMPLE_LEN)];
        let nibbles = probe.alphabets.learn(sample);
        let light = probe.learn_hex(text, sample.len(), nibbles);
        let allowance = |len: usize| LZ4_ALLOWANCE * text.count * len / text.len;
        let (due, codec) = (probe.training_due, sections.compressor.codec());
        let compressed = if codec == Codec::None { None } else { Some(sections.compressor.measure(sample)?) };
        let margin =
            if codec == Codec::Lz4 && light < sample.len() { allowance(sample.len()).min(light / 3) } else { 0 };
        let by_codec = compressed.filter(|compressed| compressed + margin.max(light / 32) < light);

        // Symbols replace lz4 if they come close to it. They replace nibbles if they save twice the allowance, which
        // they will not on short strings, or where the codec finds no repeats.
        let most = light.saturating_sub((2 * allowance(sample.len())).max(light / 8));
        let has_repeats = probe.hex.is_none() && compressed.is_none_or(|len| len < sample.len() - sample.len() / 8);
        let is_open = !matches!(codec, Codec::Zstd(_)) && (by_codec.is_some() || (has_repeats && most > light * 3 / 5));
        let keep = is_open
            && match by_codec {
                Some(compressed) => self.symbols_match_lz4(sections, text, compressed, allowance, probe)?,
                None => self.try_symbols(text, sample.len(), probe)? < most,
            };
        let shrinks = keep || by_codec.is_some();
        probe.probe.decide(sample.len(), shrinks);
        if !keep {
            self.tables_left += usize::from(probe.symbols.take().is_some());
            // New symbols have lost, and so will the next unless the text changes.
            probe.training_due *= if probe.training_due > due { 4 } else { 1 };
            if is_open && self.tables_left > 0 {
                probe
                    .probe
                    .retry_after(probe.training_due.max(TRAINING_LEN).saturating_sub(probe.seen).max(TRAINING_LEN / 2));
            }
        }
        Ok(shrinks)
    }

    /// Whether there are symbols that come within `allowance` of lz4, which makes `compressed` bytes of the sample.
    fn symbols_match_lz4(
        &mut self,
        sections: &mut Sections,
        text: Text,
        mut compressed: usize,
        allowance: impl Fn(usize) -> usize,
        probe: &mut TextProbe,
    ) -> Result<bool> {
        let mut len = text.len.min(SAMPLE_LEN);
        let mut size = self.try_symbols(text, len, probe)?;
        let Some(symbols) = probe.symbols.as_deref_mut() else { return Ok(false) };
        // lz4 does better once its window is full, so a close race is run again on more.
        if size > compressed - compressed / 4 + allowance(len) && text.len > len {
            len = text.len.min(4 * SAMPLE_LEN);
            symbols.split(text.bytes, len, &mut self.parts)?;
            (size, compressed) =
                (symbols.table_len() + symbols.learn(&self.parts), sections.compressor.measure(&text.bytes[..len])?);
        }
        // A quarter of the allowance goes to the strings' lengths.
        Ok(size <= compressed + (allowance(len) * 3 / 4).min(compressed / 2))
    }

    /// What the first `len` bytes take with the node's symbols, which are trained if that is due. They are left split.
    fn try_symbols(&mut self, text: Text, len: usize, probe: &mut TextProbe) -> Result<usize> {
        let mut is_stale = true;
        if let Some(symbols) = &probe.symbols {
            symbols.split(text.bytes, len, &mut self.parts)?;
            is_stale = 256 * self.parts.len() > (probe.trained_share * 9 / 8 + 4) * len
                || !symbols.suits(text.len)
                || symbols.is_outgrown_by(text.len);
        }
        let all = probe.seen.max(text.window.len() * self.windows);
        let is_due = probe.seen >= probe.training_due && all >= TRAINING_LEN;
        if is_stale && is_due && text.window.len() >= TRAINING_SAMPLE && (probe.has_symbols() || self.tables_left > 0) {
            let symbols = Symbols::train(
                text.window,
                (all / TEXT_PER_SAMPLE).min(2 * text.len).max(2 * TRAINING_SAMPLE),
                text.len,
            )?;
            symbols.split(text.bytes, len, &mut self.parts)?;
            self.tables_left -= usize::from(probe.symbols.replace(symbols).is_none());
            (probe.trained_share, probe.training_due) = (256 * self.parts.len() / len, probe.seen + TRAINING_GAP);
        }
        Ok(probe.symbols.as_mut().map_or(usize::MAX, |symbols| symbols.table_len() + symbols.learn(&self.parts)))
    }
}

/// Writes nothing, and returns false, unless all of the text has the pattern.
fn write_hex(sections: &mut Sections, text: Text, pattern: &HexPattern, serialized: &[u8]) -> Result<bool> {
    let (origin, Some(packed_len)) = (sections.direct.len(), pattern.packed_len(text.len)) else { return Ok(false) };
    sections.extended_bytes(text.len, bytes::HEX);
    sections.direct.extend(serialized);
    let matches = pack::pack_hex(text.bytes, text.len, pattern, sections.direct.room(packed_len))?;
    if matches {
        sections.direct.advance::<u8>(packed_len)
    } else {
        sections.direct.truncate(origin)
    }
    Ok(matches)
}
