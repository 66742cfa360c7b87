//! Which bytes of a remote file a row group needs: its column chunks, or the pages of those that have wanted rows.

use std::ops::Range;

use parquet::basic::ConvertedType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::PageLocation;

use super::row_group::FileScan;
use super::{Origin, size};
use crate::error::catch;
use crate::io::HostFile;
use crate::io::read_ahead::{MorselRanges, RemoteMorsels};

pub(super) fn chunk_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let (start, length) = chunk.byte_range();
    start..start + length
}

/// Whether the pages follow each other to the chunk's end, with the first row in the first.
fn is_sound(pages: &[PageLocation], chunk: &ColumnChunkMetaData, rows: usize) -> bool {
    let end = |page: &PageLocation| page.offset.saturating_add(page.compressed_page_size.into());
    let (Some(first), Some(last), chunk) = (pages.first(), pages.last(), chunk_range(chunk)) else { return false };
    let follows = |a: &PageLocation, b: &PageLocation| end(a) == b.offset && a.first_row_index < b.first_row_index;
    first.first_row_index == 0
        && (last.first_row_index as usize) < rows
        && pages.iter().all(|page| page.compressed_page_size > 0)
        && pages.is_sorted_by(follows)
        && chunk.contains(&(first.offset as u64))
        && end(last) as u64 == chunk.end
}

impl FileScan {
    /// Where the pages of each of a column's leaves are, if those without any of `rows` need not be fetched.
    pub(super) fn locations(&self, group: usize, column: usize, rows: &[Range<usize>]) -> Option<Vec<&[PageLocation]>> {
        let (file, count) = (&self.file, self.file.group(group).num_rows() as usize);
        // A page's checksum can only be hidden from a reader that goes from header to header.
        let is_sparse =
            file.tail().is_some() && file.options.page_checksums && rows.iter().map(Range::len).sum::<usize>() < count;
        let index = self.pruner.indexed.as_ref().filter(|_| is_sparse)?.page_index()?;
        let locations = |&leaf: &usize| {
            let (chunk, pages) =
                (file.group(group).column(leaf), &index.offset_index(group, leaf)?.page_locations()[..]);
            let is_checked_whole = self.nanoseconds.contains(&leaf)
                || chunk.column_descr().converted_type() == ConvertedType::INTERVAL
                || file.writer().may_carry_prefixes(chunk);
            (!is_checked_whole && is_sound(pages, chunk, count)).then_some(pages)
        };
        self.leaves[column].iter().map(locations).collect()
    }

    /// The bytes that a column needs for these rows.
    pub(super) fn column_ranges(&self, group: usize, column: usize, rows: &[Range<usize>]) -> Vec<Range<u64>> {
        let chunks = self.leaves[column].iter().map(|&leaf| chunk_range(self.file.group(group).column(leaf)));
        let Some(locations) = self.locations(group, column, rows) else { return chunks.collect() };
        let mut ranges = Vec::new();
        for (chunk, pages) in chunks.zip(locations) {
            // What comes before the first page is the dictionary.
            ranges.push(chunk.start..pages[0].offset as u64);
            let page_of = |row| &pages[pages.partition_point(|page| page.first_row_index as usize <= row) - 1];
            let spans = rows.iter().map(|rows| (page_of(rows.start), page_of(rows.end - 1)));
            ranges.extend(spans.map(|(a, b)| a.offset as u64..b.offset as u64 + b.compressed_page_size as u64));
        }
        ranges.retain(|range| !range.is_empty());
        ranges
    }

    /// The bytes that these rows need, less those that came with the footer.
    pub(super) fn group_ranges(&self, group: usize, rows: &[Range<usize>]) -> MorselRanges {
        let mut ranges = MorselRanges::default();
        let Some(tail) = self.file.tail().filter(|_| !rows.is_empty()) else { return ranges };
        for column in 0..self.leaves.len() {
            let kind = if self.tested.contains(&column) { &mut ranges.tested } else { &mut ranges.others };
            let needed = self.column_ranges(group, column, rows).into_iter();
            kind.extend(needed.filter(|range| range.end <= tail.range.end && !tail.covers(range)));
        }
        ranges
    }
}

impl RemoteMorsels for FileScan {
    fn file(&self) -> &dyn HostFile {
        let Origin::Host(file, _) = &self.file.origin else { unreachable!("only a host's file is prefetched") };
        file.as_ref()
    }

    fn ranges(&self, group: usize) -> MorselRanges {
        let ranges = || {
            let (chunks, count) = (self.file.group(group).columns(), self.file.group(group).num_rows() as usize);
            if !self.pruner.is_within_bound(group) {
                return Ok(MorselRanges::default());
            } else if self.leaves.iter().flatten().any(|&leaf| size::is_measured(&chunks[leaf])) {
                let MorselRanges { tested, others } = self.group_ranges(group, std::slice::from_ref(&(0..count)));
                return Ok(MorselRanges { tested: [tested, others].concat(), others: Vec::new() });
            }
            let rows = self.pruner.wanted_rows(group, count, self.batch_rows(&self.file.storage()?, group));
            Ok(self.group_ranges(group, &rows))
        };
        // A row group that is damaged fails in its own turn.
        catch(ranges).unwrap_or_default()
    }
}
