//! From a stream of bytes to verified, decompressed and parsed blocks.

use std::io::{self, Read};

use farro_kernels::arrow::buffer::Buffer;

use super::layout::{Layout, Sections};
use super::parser::Parser;
use super::queue::{Queue, read_into};
use crate::format::{Decompressor, Header};
use crate::padded::Padded;
use crate::shape::Shapes;
use crate::{Damage, Error, ReadOptions, Result};

/// Bulk bytes are moved and summed in pieces of this length, which stay in the cache in between.
const PIECE_LEN: usize = 128 << 10;

/// What is known of the current block.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub header: Header,
    /// Where it starts in the input, and its whole length.
    pub offset: u64,
    pub len: usize,
    header_len: usize,
    /// A bound on the weight of its rows.
    pub weight: usize,
}

impl Block {
    /// The direct and the compressed section of the block at the start of `bytes`.
    fn sections<'a>(&self, bytes: &'a [u8], expanded: &'a Padded) -> [&'a [u8]; 2] {
        let direct = &bytes[self.header_len..];
        [direct, if self.header.codec == 0 { &direct[self.header.direct_len..] } else { expanded.with_slack() }]
    }
}

/// Where the payloads of bulk sections go.
pub(crate) trait Destination {
    /// Says that a block of `rows` begins, in which these nodes have payloads of these lengths.
    fn begin(&mut self, rows: usize, payloads: &[(usize, usize)]);

    /// The buffer to append the payload of this node to, of which `len` bytes are about to come.
    fn buffer(&mut self, node: usize, len: usize) -> &mut Padded;
}

/// Input that has not been decoded yet, of which the first block may be current.
pub(crate) struct Input {
    /// It holds the front of the current block.
    queue: Queue,
    /// The offset in the input of the queue's first byte.
    offset: u64,
    ended: bool,
    expected_end: Option<u64>,
    max_block_bytes: usize,
    fingerprint: u32,
    checksum: crc32fast::Hasher,
    decompressor: Decompressor,
    expanded: Padded,
    joined: Padded,
    /// The nodes whose bulk payloads are still to come, the next one last, each with the bytes that it lacks.
    awaited: Vec<(usize, usize)>,
    /// Of the bulk section so far, until that has been verified.
    bulk_checksum: Option<crc32fast::Hasher>,
    pub block: Option<Block>,
    /// Of the current block, by node.
    pub layouts: Vec<Layout>,
}

impl Input {
    pub fn new(shapes: &Shapes, options: &ReadOptions) -> Self {
        Self {
            queue: Queue::default(),
            offset: options.start_offset,
            ended: false,
            expected_end: options.expected_length.map(|length| length.saturating_add(options.start_offset)),
            max_block_bytes: options.max_block_bytes,
            fingerprint: shapes.fingerprint(),
            checksum: crc32fast::Hasher::new(),
            decompressor: Decompressor::default(),
            expanded: Padded::default(),
            joined: Padded::default(),
            awaited: Vec::new(),
            bulk_checksum: None,
            block: None,
            layouts: vec![Layout::default(); shapes.nodes],
        }
    }

    pub fn push(&mut self, mut bytes: &[u8], destination: &mut dyn Destination) {
        while let Some((node, wanted)) = self.awaited_piece().filter(|_| self.queue.len() == 0 && !bytes.is_empty()) {
            let piece = bytes.split_off(..wanted.min(bytes.len())).expect("there are that many");
            let out = destination.buffer(node, piece.len());
            out.extend(piece);
            self.received(out, piece.len());
        }
        self.queue.push(bytes);
    }

    pub fn lend(&mut self, bytes: Buffer) {
        self.queue.lend(bytes);
    }

    /// Reads once from `source`, and ends the input if that has no more.
    pub fn fill(&mut self, source: &mut dyn Read, destination: &mut dyn Destination) -> io::Result<()> {
        let Some((node, wanted)) = self.awaited_piece().filter(|_| self.queue.len() == 0) else {
            return self.queue.fill(source).map(|more| self.ended |= !more);
        };
        // The next block is likely to have a bulk section too, of which little should land in the queue.
        self.queue.read_less();
        let out = destination.buffer(node, wanted);
        let len = read_into(source, wanted, out)?;
        self.ended |= len == 0;
        self.received(out, len);
        Ok(())
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    /// Fails if there are bytes after the last whole block.
    pub fn check_whole(&self) -> Result<()> {
        if self.queue.len() == 0 && self.bulk_checksum.is_none() { Ok(()) } else { Err(self.truncated()) }
    }

    fn truncated(&self) -> Error {
        let unfinished = self.block.filter(|_| self.bulk_checksum.is_some());
        let length = self.offset + self.queue.len() as u64;
        Error::Truncated { offset: unfinished.map_or(self.offset, |block| block.offset), length }
    }

    pub fn ended(&self) -> bool {
        self.ended
    }

    /// The sections and layouts of the current block.
    pub(super) fn current(&mut self) -> (Sections<'_>, &mut [Layout]) {
        let block = self.block.as_ref().expect("the caller has opened a block");
        let [direct, compressed] = block.sections(self.queue.held(), &self.expanded);
        (Sections([direct, compressed, self.joined.with_slack()]), &mut self.layouts)
    }

    /// Drops the current block, and makes the next one current once all of it has come and is verified.
    #[inline]
    pub fn advance(&mut self, shapes: &Shapes, destination: &mut dyn Destination) -> Result<Option<Block>> {
        if self.bulk_checksum.is_none() {
            self.block = None;
            self.queue.release();
            self.block = self.open(shapes)?;
            if let Some(block) = self.block.filter(|block| block.header.bulk_len > 0) {
                destination.begin(block.header.rows, &self.awaited);
            }
        }
        if self.bulk_checksum.is_none() || self.receive(destination)? { Ok(self.block) } else { Ok(None) }
    }

    /// Takes the front of the next block, if all of that is here.
    fn open(&mut self, shapes: &Shapes) -> Result<Option<Block>> {
        let (offset, queued) = (self.offset, self.queue.len());
        if self.expected_end == Some(offset) && queued > 0 {
            return Err(Error::Corrupt { offset, damage: Damage::Excess });
        }
        let Some((header, header_len)) = Header::read(self.queue.peek(Header::MAX_LEN), offset)? else {
            let cut = queued > 0 || self.expected_end.is_some_and(|expected| offset < expected);
            return if self.ended && cut { Err(self.truncated()) } else { Ok(None) };
        };

        // Encodings add a few bytes to each column, which the weight of its values does not count.
        let limit = self.max_block_bytes;
        let too_large = |bytes| Error::BlockTooLarge { offset, bytes, limit };
        let sections = (header.direct_len + header.stored_len.max(header.expanded_len) + header.bulk_len) as u64;
        if sections > (limit + 64 * shapes.nodes) as u64 {
            return Err(too_large(sections));
        }
        let front_len = header_len + header.direct_len + header.stored_len + Header::CHECKSUM_LEN;
        let len = front_len + header.tail_len();
        if self.expected_end.is_some_and(|expected| offset + len as u64 > expected) {
            return Err(Error::Corrupt { offset, damage: Damage::Excess });
        }
        if queued < front_len {
            return if self.ended { Err(self.truncated()) } else { Ok(None) };
        }
        let (covered, stated) = self.queue.peek(front_len)[..front_len].split_last_chunk().expect("it has a checksum");
        let mut checksum = self.checksum.clone();
        checksum.update(covered);
        if checksum.finalize() != u32::from_le_bytes(*stated) {
            return Err(Error::Corrupt { offset, damage: Damage::Checksum });
        }
        if header.fingerprint != self.fingerprint {
            return Err(Error::WrongSchema { offset, expected: self.fingerprint, found: header.fingerprint });
        }
        if header.codec != 0 {
            let stored = &covered[header_len + header.direct_len..];
            let expanded = self.decompressor.decompress(header.codec, stored, header.expanded_len, &mut self.expanded);
            expanded.map_err(|error| error.at(offset))?;
        }
        if header.bulk_len > 0 {
            // Starting from the front's checksum ties the section to its own block.
            self.bulk_checksum = Some(crc32fast::Hasher::new_with_initial(u32::from_le_bytes(*stated)));
        }
        self.queue.hold(front_len);
        self.offset += front_len as u64;

        let mut block = Block { header, offset, len, header_len, weight: 0 };
        let sections = block.sections(self.queue.held(), &self.expanded);
        let parser = Parser::new(&header, sections, &mut self.joined, &mut self.awaited);
        let weight = parser.parse(shapes, header.rows, &mut self.layouts);
        let weight = weight.map_err(|damage| Error::Corrupt { offset, damage })?;
        self.awaited.reverse();
        block.weight =
            usize::try_from(weight).ok().filter(|&weight| weight <= limit).ok_or_else(|| too_large(weight))?;
        Ok(Some(block))
    }

    /// The node of the next piece of the bulk section, and that piece's length.
    fn awaited_piece(&self) -> Option<(usize, usize)> {
        self.awaited.last().map(|&(node, len)| (node, len.min(PIECE_LEN)))
    }

    /// Accounts for the last `len` bytes of `out`, which are of that piece.
    fn received(&mut self, out: &Padded, len: usize) {
        self.bulk_checksum.iter_mut().for_each(|checksum| checksum.update(&out.values()[out.len() - len..]));
        self.offset += len as u64;
        self.awaited.pop_if(|(_, lacking)| {
            *lacking -= len;
            *lacking == 0
        });
    }

    /// Moves what is here of the bulk section to its place. Returns whether the section is whole and verified.
    fn receive(&mut self, destination: &mut dyn Destination) -> Result<bool> {
        while let Some((node, wanted)) = self.awaited_piece().filter(|_| self.queue.len() > 0) {
            let out = destination.buffer(node, wanted);
            let len = self.queue.take(wanted, |piece| {
                out.extend(piece);
                piece.len()
            });
            self.received(out, len);
        }
        let Some(&stated) = self.queue.peek(Header::CHECKSUM_LEN).first_chunk() else {
            return if self.ended { Err(self.truncated()) } else { Ok(false) };
        };
        if self.bulk_checksum.take().map(crc32fast::Hasher::finalize) != Some(u32::from_le_bytes(stated)) {
            return Err(Error::Corrupt { offset: self.block.expect("it is open").offset, damage: Damage::Checksum });
        }
        self.queue.take(stated.len(), |_| ());
        self.offset += stated.len() as u64;
        Ok(true)
    }
}
