//! Writing the bytes of strings: as nibbles, through the codec, or as they are.

use farro_kernels::slice::pack::{self, Alphabet, Symbols};

use super::probe::{Probe, SAMPLE_LEN};
use super::sections::Sections;
use crate::Result;
use crate::format::{Codec, bytes};
use crate::padded::Padded;

/// What an alphabet adds to a block: its symbols and the header of its escapes.
const ALPHABET_COST: usize = size_of::<Symbols>() + 2;
/// Bytes are counted in this much of a sample.
const COUNTED_LEN: usize = 8 << 10;
/// Text is split in pieces of this length, so that the room for escapes follows their real number.
const PIECE_LEN: usize = 4 << 10;
/// lz4 takes ten times as long as nibbles, so it has to save more than this for each string. That is the size of an
/// Arrow offset, which a block does not store: the column still takes no more than its Arrow buffers under lz4.
const LZ4_ALLOWANCE: usize = 4;

/// What is known of one node's strings.
#[derive(Clone, Default)]
pub(super) struct TextProbe {
    codec: Probe,
    /// The alphabet of the text and then that of its escapes, each with the least length at which it pays.
    alphabets: Vec<(Alphabet, usize)>,
}

impl TextProbe {
    /// The most that one takes on the heap.
    pub const MEMORY: usize = bytes::MAX_ALPHABETS * size_of::<(Alphabet, usize)>();

    /// Picks the alphabets that suit `sample`, and returns about what it takes with them.
    fn learn(&mut self, sample: &[u8]) -> usize {
        let counted = &sample[..sample.len().min(COUNTED_LEN)];
        // A count above its byte, so that sorting ranks the bytes.
        let mut ranks: [u32; 256] = std::array::from_fn(|byte| byte as u32);
        counted.iter().for_each(|&byte| ranks[usize::from(byte)] += 1 << 8);
        ranks.sort_unstable_by(|a, b| b.cmp(a));

        self.alphabets.clear();
        let (mut left, mut size) = (counted.len(), sample.len());
        for commonest in &ranks.as_chunks().0[..bytes::MAX_ALPHABETS] {
            let covered: usize = commonest.iter().map(|&rank| rank as usize >> 8).sum();
            let saved = covered.saturating_sub(left / 2);
            if saved <= left / 16 {
                break;
            }
            self.alphabets.reserve_exact(1);
            self.alphabets.push((Alphabet::new(commonest.map(|rank| rank as u8)), 2 * ALPHABET_COST * left / saved));
            size -= (saved * sample.len() / counted.len()).saturating_sub(ALPHABET_COST);
            left -= covered;
        }
        size
    }
}

pub(super) struct TextWriter {
    escapes: [Padded; bytes::MAX_ALPHABETS],
    /// Longer text is a single row, and gets no working space.
    max_len: usize,
}

impl TextWriter {
    pub fn new(max_len: usize) -> Self {
        Self { escapes: Default::default(), max_len }
    }

    /// Writes the first `len` bytes of `text`, which are those of `count` strings.
    pub fn write(
        &mut self,
        sections: &mut Sections,
        text: &[u8],
        len: usize,
        count: usize,
        probe: &mut TextProbe,
    ) -> Result<()> {
        if len > self.max_len {
            return sections.bytes(&text[..len], &mut probe.codec);
        }
        let compressed = match probe.codec.should_compress(len) {
            Some(compress) => compress,
            None => trial(sections, &text[..len], count, probe)?,
        };
        if compressed {
            sections.stored_bytes(&text[..len], true);
            return Ok(());
        }
        let (mut text, mut len) = (text, len);
        for (depth, ((alphabet, least_len), escapes)) in probe.alphabets.iter().zip(&mut self.escapes).enumerate() {
            if len < *least_len {
                break;
            }
            if !nibbles(sections, text, len, alphabet, escapes)? {
                if depth == 0 {
                    probe.codec.retry_sooner();
                }
                break;
            }
            (text, len) = (escapes.with_slack(), escapes.len());
        }
        sections.stored_bytes(&text[..len], false);
        Ok(())
    }
}

/// Learns from the start of `text`, and returns whether it belongs in the compressed section.
#[cold]
fn trial(sections: &mut Sections, text: &[u8], count: usize, probe: &mut TextProbe) -> Result<bool> {
    let sample = &text[..text.len().min(SAMPLE_LEN)];
    let light = probe.learn(sample);
    let allowance = match sections.compressor.codec() {
        Codec::None => return Ok(probe.codec.decide(sample.len(), false)),
        Codec::Lz4 if light < sample.len() => (LZ4_ALLOWANCE * count * sample.len() / text.len()).min(light / 3),
        _ => 0,
    };
    let compressed = sections.compressor.measure(sample)?;
    Ok(probe.codec.decide(sample.len(), compressed + allowance.max(light / 32) < light))
}

/// Writes the first `len` bytes of `text` as nibbles, and leaves the rest to write in `escapes`. Writes nothing, and
/// returns false, if that would save nothing.
fn nibbles(
    sections: &mut Sections,
    text: &[u8],
    len: usize,
    alphabet: &Alphabet,
    escapes: &mut Padded,
) -> Result<bool> {
    let origin = sections.direct.len();
    sections.number(len << bytes::STORAGE_BITS | bytes::NIBBLES);
    sections.direct.extend(alphabet.symbols());
    let out = sections.direct.room(len.div_ceil(2));
    escapes.clear();
    for start in (0..len).step_by(PIECE_LEN) {
        let len_of_piece = PIECE_LEN.min(len - start);
        let room = escapes.room(len_of_piece);
        let escaped = pack::split_nibbles(&text[start..], len_of_piece, alphabet, &mut out[start / 2..], room)?;
        escapes.advance::<u8>(escaped);
        if escapes.len() + ALPHABET_COST > len / 2 {
            sections.direct.truncate(origin);
            return Ok(false);
        }
    }
    sections.direct.advance::<u8>(len.div_ceil(2));
    Ok(true)
}
