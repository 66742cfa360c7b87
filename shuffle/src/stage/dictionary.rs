//! Turning a column with few distinct strings into codes, as its rows arrive.

use crate::padded::Padded;
use crate::strings::{Contiguous, Strings};

const MAX_ENTRIES: usize = 1024;
const MAX_BYTES: usize = 32 << 10;
/// A sparse table makes a collision between two common strings, and so a mispredicted branch, rare.
const SLOTS_PER_ENTRY: usize = 8;
const MIN_SLOTS: usize = 256;

/// A string's first bytes, zero-filled. For most strings worth a dictionary, that is all of it.
type Prefix = [u64; 4];
const PREFIX_LEN: usize = size_of::<Prefix>();

#[derive(Clone, Copy)]
struct Key {
    prefix: Prefix,
    len: usize,
}

/// The distinct strings of one node since the last flush. Code 0 is null, and reads as the empty string.
#[derive(Default)]
pub(crate) struct Dictionary {
    /// By code.
    keys: Vec<Key>,
    offsets: Vec<u32>,
    bytes: Padded,
    /// An open-addressed table of codes.
    slots: Vec<u16>,
    longest: usize,
    /// Set once a string did not fit. Later rows do not try.
    full: bool,
}

impl Dictionary {
    /// A longer string is left to the codec, which finds its repeats just as well.
    pub const MAX_LEN: usize = 128;
    /// The most memory that one takes, with its vectors at twice their length.
    pub const MAX_MEMORY: usize = 2 * (MAX_ENTRIES * (size_of::<Key>() + 4 + 2 * SLOTS_PER_ENTRY) + MAX_BYTES);
    /// The memory that one takes for its first entry.
    pub const MIN_MEMORY: usize = 2 << 10;

    /// The number of entries, which is the greatest code.
    pub fn len(&self) -> usize {
        self.keys.len().saturating_sub(1)
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The total length of the entries.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Whether strings of up to this length are worth a try.
    pub fn accepts(&self, longest: usize) -> bool {
        !self.full && longest <= Self::MAX_LEN
    }

    /// The entries by code.
    pub fn strings(&self) -> Contiguous<'_, u32> {
        Contiguous {
            offsets: if self.offsets.is_empty() { &[0, 0] } else { &self.offsets },
            bytes: self.bytes.with_slack(),
        }
    }

    pub fn memory(&self) -> usize {
        self.keys.capacity() * size_of::<Key>()
            + self.offsets.capacity() * 4
            + self.bytes.capacity()
            + self.slots.len() * 2
    }

    /// Sets the code of each of `rows`, whose strings are at most `longest` bytes. Returns false if they do not fit.
    pub fn intern(
        &mut self,
        strings: &impl Strings,
        rows: impl Iterator<Item = usize>,
        longest: usize,
        codes: &mut [u32],
    ) -> bool {
        let unused = self.start();
        let fitted = match longest {
            ..=8 => self.intern_by::<1>(strings, rows, codes),
            9..=16 => self.intern_by::<2>(strings, rows, codes),
            17..=24 => self.intern_by::<3>(strings, rows, codes),
            _ => self.intern_by::<4>(strings, rows, codes),
        };
        if !fitted && unused {
            *self = Self::default();
        }
        self.full = !fitted;
        fitted
    }

    /// Like [`intern`](Self::intern), for strings of one byte each, as flags often are.
    pub fn intern_letters(&mut self, letters: &[u8], codes: &mut [u32]) -> bool {
        self.start();
        let mut known = [0; 256];
        for (&letter, code) in letters.iter().zip(codes) {
            if known[usize::from(letter)] == 0 {
                let Some(found) = self.find_or_insert(&[letter]) else { return false };
                known[usize::from(letter)] = found.into();
            }
            *code = known[usize::from(letter)];
        }
        true
    }

    /// Makes the entry for null unless it is there, and returns whether it did.
    fn start(&mut self) -> bool {
        let unused = self.keys.is_empty();
        if unused {
            self.keys.push(Key { prefix: [0; 4], len: usize::MAX });
            self.offsets = vec![0, 0];
            self.slots = vec![0; MIN_SLOTS];
        }
        unused
    }

    /// Looks at `WORDS` words of each string. The loop handles only a short string found in its first slot.
    fn intern_by<const WORDS: usize>(
        &mut self,
        strings: &impl Strings,
        mut rows: impl Iterator<Item = usize>,
        codes: &mut [u32],
    ) -> bool {
        loop {
            let (slots, keys) = (&self.slots[..], &self.keys[..]);
            let missed = rows.find(|&row| {
                let (bytes, len) = strings.get(row);
                let Some(bytes) = bytes.get(..8 * WORDS).filter(|_| len <= 8 * WORDS) else { return true };
                let mut prefix = [0; 4];
                for (index, word) in prefix[..WORDS].iter_mut().enumerate() {
                    *word = bytemuck::pod_read_unaligned::<u64>(&bytes[8 * index..][..8]) & MASKS[len][index];
                }
                let code = slots[hash(&prefix, len) & (slots.len() - 1)];
                let key = &keys[usize::from(code)];
                codes[row] = code.into();
                (0..WORDS).fold((key.len ^ len) as u64, |differ, index| differ | (key.prefix[index] ^ prefix[index]))
                    != 0
            });
            let Some(row) = missed else { return true };
            let Some(code) = self.find_or_insert(strings.value(row)) else { return false };
            codes[row] = code.into();
        }
    }

    #[cold]
    fn find_or_insert(&mut self, value: &[u8]) -> Option<u16> {
        let (slot, prefix) = self.probe(value);
        if self.slots[slot] != 0 {
            return Some(self.slots[slot]);
        }
        if self.keys.len() == MAX_ENTRIES || self.bytes.len() + value.len() > MAX_BYTES {
            return None;
        }
        let code = self.keys.len() as u16;
        self.slots[slot] = code;
        self.keys.push(Key { prefix, len: value.len() });
        self.bytes.extend(value);
        self.offsets.push(self.bytes.len() as u32);
        self.longest = self.longest.max(value.len());
        if self.keys.len() * SLOTS_PER_ENTRY > self.slots.len() {
            self.slots = vec![0; 2 * self.slots.len()];
            for code in 1..self.keys.len() {
                let (slot, _) = self.probe(self.strings().value(code));
                self.slots[slot] = code as u16;
            }
        }
        Some(code)
    }

    /// The slot that holds `value`, or else the empty one where it belongs.
    fn probe(&self, value: &[u8]) -> (usize, Prefix) {
        let mut prefix = [0; 4];
        let (head, tail) = value.split_at(value.len().min(PREFIX_LEN));
        bytemuck::bytes_of_mut(&mut prefix)[..head.len()].copy_from_slice(head);
        let mut slot = hash(&prefix, value.len());
        if !tail.is_empty() {
            let words = tail.chunks_exact(8).chain([&value[value.len() - 8..]]).map(bytemuck::pod_read_unaligned);
            slot = words.fold(slot, |seed, word| hash(&[word, 0, 0, 0], seed));
        }
        loop {
            slot &= self.slots.len() - 1;
            let code = usize::from(self.slots[slot]);
            if code == 0 || self.strings().value(code) == value {
                return (slot, prefix);
            }
            slot += 1;
        }
    }
}

/// Words of zeros add nothing, so the hash is the same however many words a caller looked at.
#[inline(always)]
fn hash(prefix: &Prefix, len: usize) -> usize {
    let mixed = prefix[0] ^ prefix[1].rotate_left(19) ^ prefix[2].rotate_left(37) ^ prefix[3].rotate_left(53);
    (mixed.wrapping_add(len as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize
}

/// By length, the masks that keep that many bytes of a prefix.
static MASKS: [Prefix; PREFIX_LEN + 1] = {
    let mut masks = [[0; 4]; PREFIX_LEN + 1];
    let mut len = 1;
    while len <= PREFIX_LEN {
        masks[len] = masks[len - 1];
        masks[len][(len - 1) / 8] |= 0xff << (8 * ((len - 1) % 8));
        len += 1;
    }
    masks
};
