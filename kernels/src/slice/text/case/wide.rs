//! The characters beyond ASCII, changed where they stand by tables that the scalar twin fills.

use std::sync::OnceLock;

use super::Case;
use crate::Result;
use crate::bitmap::{SetBits, low_bits};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::text::sweep::Bytes;
use crate::text::{Letters, TextWriter, continues};

/// For each lead byte of a character of two, the new first bytes and the new second bytes, by the old second byte.
type Pairs = [[[u8; 64]; 2]; 32];

/// For each character, the UTF-8 of what it becomes, or zero if that is not as long or not always the same. Those of two
/// bytes have a table of their own. The others of the first two planes are filled a page at a time, when first met.
struct Table {
    pairs: OnceLock<Box<Pairs>>,
    pages: [OnceLock<Box<[u32; 256]>>; 512],
}

static TABLES: [Table; 3] = [const { Table { pairs: OnceLock::new(), pages: [const { OnceLock::new() }; 512] } }; 3];

impl Case {
    /// Changes the characters beyond ASCII where they stand, and says whether it could.
    pub(crate) fn change_wide(self, bytes: &mut [u8]) -> Result<bool> {
        dispatch(Wide { case: self, bytes })
    }

    #[cold]
    fn entry(self, code: usize) -> u32 {
        let Some(letter) = char::from_u32(code as u32).filter(|&letter| (self, letter) != (Self::Lower, 'Σ')) else {
            return 0;
        };
        let [newest, older] = [Letters::Unicode, Letters::Unicode16].map(|letters| {
            let mut out = TextWriter::default();
            self.write((&*letter.encode_utf8(&mut [0; 4])).into(), letters, &mut out);
            out.into_bytes()
        });
        let is_regular = newest == older && newest.len() == letter.len_utf8();
        if is_regular { newest.iter().rfold(0, |entry, &byte| entry << 8 | u32::from(byte)) } else { 0 }
    }

    fn pairs(self) -> &'static Pairs {
        TABLES[self as usize].pairs.get_or_init(|| {
            let entries = |lead| std::array::from_fn(|second| self.entry(64 * lead + second).to_le_bytes());
            Box::new(std::array::from_fn(entries).map(|entries| [0, 1].map(|byte| entries.map(|entry| entry[byte]))))
        })
    }

    /// Changes the character of three or four bytes that `bytes` start with, if they do.
    #[inline(always)]
    fn change_long<const WIDTH: usize>(self, bytes: &mut [u8]) -> bool {
        let Some(letter) = bytes.first_chunk_mut::<WIDTH>() else { return true };
        if !letter[1..].iter().all(|&byte| continues(byte)) {
            return true;
        }
        let code =
            letter[1..].iter().fold(usize::from(letter[0] & 15), |code, byte| code << 6 | usize::from(byte & 63));
        if code < [0x800, 0x10000][WIDTH - 3] {
            return true;
        }
        let Some(page) = TABLES[self as usize].pages.get(code / 256) else { return false };
        let entry = page.get_or_init(|| Box::new(std::array::from_fn(|at| self.entry(code & !255 | at))))[code % 256];
        letter.copy_from_slice(&entry.to_le_bytes()[..WIDTH]);
        entry != 0
    }
}

/// Changes the character of two bytes that starts at `at`, if one does.
#[inline(always)]
fn change_pair(pairs: &Pairs, bytes: &mut [u8], at: usize) -> bool {
    match bytes.get_mut(at..at + 2) {
        Some(letter) if continues(letter[1]) => {
            let (tables, second) = (&pairs[usize::from(letter[0] & 31)], usize::from(letter[1] & 63));
            letter.copy_from_slice(&[tables[0][second], tables[1][second]]);
            letter[0] != 0
        }
        _ => true,
    }
}

/// Changes the characters of two bytes that lie wholly in a vector, all those with the same first byte at once. A script
/// has only a few such bytes. `leads` has a bit for where each starts.
#[inline(always)]
fn change_pairs<S: Simd>(simd: S, pairs: &Pairs, bytes: &mut [u8], mut leads: u64) -> bool {
    let old = Bytes::load(simd, bytes);
    let (words, lane) =
        (old.cast::<u32>(), Vector::<S, u32>::load(simd, &std::array::from_fn::<_, 16, _>(|lane| lane as u32)));
    let next = (words >> 8 | words.permute(lane + lane.constant(1)) << 24).cast::<u8>();
    let (mut firsts, mut seconds, is_pair) = (old, old, Bytes::from_bits(simd, leads) & next.among(0x80, 0x40));
    while leads != 0 {
        let lead = bytes[leads.trailing_zeros() as usize];
        let (tables, has_lead) = (&pairs[usize::from(lead & 31)], old.eq(old.constant(lead)));
        firsts = has_lead.select(next.looked_up_in(&tables[0]), firsts);
        seconds = has_lead.select(next.looked_up_in(&tables[1]), seconds);
        leads &= !has_lead.sign_bits();
    }
    let changes = (is_pair & (seconds ^ next)).cast::<u32>();
    let moved = (changes << 8 | changes.permute(lane - lane.constant(1)) >> 24).cast::<u8>();
    (is_pair.select(firsts, old) ^ moved).store(bytes);
    !(is_pair & firsts.eq(old.constant(0))).any()
}

struct Wide<'s> {
    case: Case,
    bytes: &'s mut [u8],
}

impl Kernel for Wide<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        let (Self { case, bytes }, mut at) = (self, 0);
        while let Some(&byte) = bytes.get(at) {
            let is_regular = match byte {
                0xC2..0xE0 => change_pair(case.pairs(), bytes, at),
                0xE0..0xF0 => case.change_long::<3>(&mut bytes[at..]),
                0xF0..0xF5 => case.change_long::<4>(&mut bytes[at..]),
                _ => true,
            };
            if !is_regular {
                return false;
            }
            at += 1;
        }
        true
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        /// Fewer characters than this in a vector are quicker to change one by one.
        const MANY: u32 = 5;
        let (Self { case, bytes }, mut is_regular) = (self, true);
        let (pairs, mut first, mut straddler) = (case.pairs(), 0, None);
        while is_regular && first < bytes.len() {
            let vector = Bytes::bytes_at(simd, bytes, first);
            let (leads, long) = (vector.among(0xC2, 30).sign_bits(), vector.among(0xE0, 21).sign_bits());
            let inside = leads & low_bits(S::BYTES - 1);
            // The portable level may have no shuffle of bytes.
            if S::BYTES > 16 && inside.count_ones() >= MANY && first + S::BYTES <= bytes.len() {
                is_regular &= change_pairs(simd, pairs, &mut bytes[first..], inside);
            } else {
                for at in SetBits(inside) {
                    is_regular &= change_pair(pairs, bytes, first + at);
                }
            }
            // A character that straddles two vectors waits for the second to be loaded, which its store would stall.
            if let Some(at) = std::mem::replace(&mut straddler, (leads != inside).then_some(first + S::BYTES - 1)) {
                is_regular &= change_pair(pairs, bytes, at);
            }
            for at in SetBits(long) {
                let letter = &mut bytes[first + at..];
                is_regular &=
                    if letter[0] < 0xF0 { case.change_long::<3>(letter) } else { case.change_long::<4>(letter) };
            }
            first += S::BYTES;
        }
        is_regular
    }
}
