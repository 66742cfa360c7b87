//! Writing strings that were staged as codes. Blocks share nothing, so each carries the entries that it uses.

use super::column::Probes;
use super::sections::{Frame, Sections};
use super::text::{Text, TextWriter};
use crate::Result;
use crate::format::{Codec, encoding};
use crate::padded::Padded;
use crate::stage::Dictionary;

/// A dictionary this small is serialized once, for all the blocks that use about the whole of it.
const SMALL_ENTRIES: usize = 63;
const SMALL_BYTES: usize = 256;

/// Where one node's strings go.
pub(super) struct Target<'a> {
    pub sections: &'a mut Sections,
    pub text: &'a mut TextWriter,
    pub probes: &'a mut Probes,
}

/// Lives for one flush, during which the dictionaries do not change.
#[derive(Default)]
pub(super) struct DictionaryWriter {
    /// By node, the serialized small dictionary, or nothing yet.
    serialized: Vec<Vec<u8>>,
    /// By staged code, the block's own code plus 1. All 0 between blocks.
    renumbering: Vec<u16>,
    /// The staged codes that the block uses, and its rows' own codes.
    used: Padded,
    codes: Padded,
    plain: Plain,
}

/// The frame of codes that count from 1 to `entries`.
fn code_frame(entries: usize) -> Frame {
    Frame::around(1, entries as u32, -1)
}

impl DictionaryWriter {
    /// Writes the strings of the first `len` codes, of which none is null, and returns their encoding.
    #[inline]
    pub fn write(
        &mut self,
        mut target: Target,
        dictionary: &Dictionary,
        node: usize,
        codes: &[u32],
        len: usize,
    ) -> Result<u8> {
        if dictionary.len() > SMALL_ENTRIES.min(len) || dictionary.bytes() > SMALL_BYTES {
            return self.write_used(&mut target, dictionary, &codes[..len]);
        }
        let (frame, before) = (code_frame(dictionary.len()), target.sections.len());
        let reuse = target.probes.reuse.applies(len);
        let serialized = self.serialized(dictionary, node)?;
        let (mut encoding, whole) = (encoding::DICTIONARY, serialized.len() + frame.size(len));
        if reuse || (2 * dictionary.len() <= len && uses_all(&codes[..len], dictionary.len())) {
            target.sections.direct.extend(serialized);
            target.sections.packed(codes, len, frame, &mut target.probes.integers)?;
        } else {
            encoding = self.write_used(&mut target, dictionary, &codes[..len])?;
        }
        if !reuse {
            target.probes.reuse.compare(len, target.sections.len() - before, whole);
        }
        Ok(encoding)
    }

    #[inline]
    fn serialized(&mut self, dictionary: &Dictionary, node: usize) -> Result<&[u8]> {
        if self.serialized.get(node).is_none_or(Vec::is_empty) {
            self.serialize(dictionary, node)?;
        }
        Ok(&self.serialized[node])
    }

    #[cold]
    fn serialize(&mut self, dictionary: &Dictionary, node: usize) -> Result<()> {
        let (sections, text) = (&mut Sections::new(Codec::None), &mut TextWriter::new(SMALL_BYTES, 0));
        sections.number(dictionary.len());
        self.plain.gather(dictionary, &Vec::from_iter(1..=dictionary.len() as u32), dictionary.bytes());
        self.plain.write(&mut Target { sections, text, probes: &mut Probes::default() })?;
        self.serialized.resize(self.serialized.len().max(node + 1), Vec::new());
        self.serialized[node] = sections.direct.values().to_vec();
        Ok(())
    }

    /// Writes a dictionary of the entries that `codes` use, or plain strings if those are shorter.
    fn write_used(&mut self, target: &mut Target, dictionary: &Dictionary, codes: &[u32]) -> Result<u8> {
        let (entries, total) = self.renumber(codes, dictionary);
        let (used, frame) = (&self.used.with_slack()[..entries], code_frame(entries));
        self.plain.gather(dictionary, used, total.min(dictionary.bytes()));
        used.iter().for_each(|&code| self.renumbering[code as usize] = 0);
        if entries + self.plain.bytes.len() + frame.size(codes.len()) >= codes.len() + total {
            if entries < codes.len() {
                self.plain.gather(dictionary, codes, total);
            }
            return self.plain.write(target).map(|()| encoding::PLAIN);
        }
        target.sections.number(entries);
        self.plain.write(target)?;
        target.sections.packed(self.codes.with_slack(), codes.len(), frame, &mut target.probes.integers)?;
        Ok(encoding::DICTIONARY)
    }

    /// Numbers the entries that `codes` use, from 1, in order of first use. Returns their number, and the total
    /// length of the strings.
    fn renumber(&mut self, codes: &[u32], dictionary: &Dictionary) -> (usize, usize) {
        self.renumbering.resize(self.renumbering.len().max(dictionary.len() + 1), 0);
        let (offsets, renumbering) = (dictionary.strings().offsets, &mut self.renumbering[..]);
        let (used, mut count, mut total) = (self.used.room::<u32>(dictionary.len().min(codes.len()) + 1), 0, 0);
        // Without a branch, since in a small block a first use is as likely as not.
        for (&code, own) in codes.iter().zip(self.codes.room::<u32>(codes.len())) {
            let number = &mut renumbering[code as usize];
            let first_use = *number == 0;
            used[count] = code;
            count += usize::from(first_use);
            *number = std::hint::select_unpredictable(first_use, count as u16, *number);
            *own = (*number).into();
            total += (offsets[code as usize + 1] - offsets[code as usize]) as usize;
        }
        (count, total)
    }
}

/// Whether `codes` hold each of `1..=entries`. As a rule the first few do.
fn uses_all(codes: &[u32], entries: usize) -> bool {
    let mut unseen = (u64::MAX >> (63 - entries)) - 1;
    codes.chunks(16).any(|codes| {
        unseen &= !codes.iter().fold(0, |seen, &code| seen | 1u64.wrapping_shl(code));
        unseen == 0
    })
}

/// Some entries of a dictionary, spelt out.
#[derive(Default)]
struct Plain {
    lengths: Padded,
    frame: Frame,
    bytes: Padded,
}

impl Plain {
    /// Takes the entries at `codes`, which have at most `total` bytes.
    fn gather(&mut self, dictionary: &Dictionary, codes: &[u32], total: usize) {
        match dictionary.longest() {
            ..=16 => self.gather_by::<16>(dictionary, codes, total),
            17..=32 => self.gather_by::<32>(dictionary, codes, total),
            _ => self.gather_by::<{ Dictionary::MAX_LEN }>(dictionary, codes, total),
        }
    }

    fn gather_by<const STEP: usize>(&mut self, dictionary: &Dictionary, codes: &[u32], total: usize) {
        self.lengths.clear();
        self.bytes.clear();
        let (entries, out) = (dictionary.strings(), self.bytes.room::<u8>(total));
        let (mut position, mut shortest, mut longest) = (0, u32::MAX, 0);
        for (&code, len) in codes.iter().zip(self.lengths.room::<u32>(codes.len())) {
            let (end, start) = (entries.offsets[code as usize + 1], entries.offsets[code as usize]);
            out[position..position + STEP].copy_from_slice(&entries.bytes[start as usize..start as usize + STEP]);
            *len = end - start;
            (position, shortest, longest) = (position + *len as usize, shortest.min(*len), longest.max(*len));
        }
        self.lengths.advance::<u32>(codes.len());
        self.bytes.advance::<u8>(position);
        self.frame = Frame::around(shortest, longest, 0);
    }

    fn write(&self, Target { sections, text, probes }: &mut Target) -> Result<()> {
        let count = self.lengths.values::<u32>().len();
        sections.packed(self.lengths.with_slack(), count, self.frame, &mut probes.lengths)?;
        let (bytes, window) = (self.bytes.with_slack(), self.bytes.values());
        if !text.write(sections, Text { bytes, len: window.len(), count, window }, &mut probes.text)? {
            sections.stored_bytes(window, false);
        }
        Ok(())
    }
}
