//! Skips the row groups and pages that a file's statistics rule out.

use std::ops::Range;
use std::sync::Arc;

use farro_expr::FieldPath;
use farro_kernels::arrow::buffer::BooleanBuffer;
use parquet::file::metadata::{ColumnChunkMask, PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};

use super::ParquetFile;
use super::statistics::LeafStatistics;
use crate::BoxError;
use crate::error::catch;
use crate::io::fragment::ScanContext;
use crate::io::mapping::ColumnMapping;
use crate::io::prune::{self, Condition};

/// The page index of a remote file is worth a request of its own if it could save this many bytes.
const WORTH_INDEX: i64 = 4 << 20;

/// Applies one scan's filters to one file's statistics.
pub(super) struct Pruner {
    file: Arc<ParquetFile>,
    context: Arc<ScanContext>,
    mapping: Arc<ColumnMapping>,
    /// With the page index of the tested columns, if the file has one. A remote file has the others' offsets too.
    pub indexed: Option<ParquetMetaData>,
}

impl Pruner {
    pub fn new(file: Arc<ParquetFile>, context: Arc<ScanContext>, mapping: Arc<ColumnMapping>) -> Self {
        Self { file, context, mapping, indexed: None }
    }

    fn leaf(&self, path: &FieldPath) -> Option<LeafStatistics<'_>> {
        let stored = self.mapping.stored(path.column).filter(|_| self.file.options.statistics)?;
        let leaf = LeafStatistics::find(&self.file, stored, &self.mapping.declared[path.column], &path.fields);
        leaf.filter(|_| self.mapping.inherited(path.column).is_none())
    }

    /// The row groups that may have wanted rows. It also loads their page index. `read` is the leaves that are read.
    pub fn row_groups(&mut self, read: &[usize]) -> Vec<usize> {
        let (file, all) = (&self.file, &self.file.row_groups);
        let by_bounds =
            prune::candidates(&self.context, all.len(), &|path, test| test(&self.leaf(path)?.row_groups(all)?));
        let candidates = BooleanBuffer::collect_bool(all.len(), |at| by_bounds.value(at) && self.may_hold(all[at]));
        let kept: Vec<_> = candidates.set_indices().map(|at| all[at]).collect();
        (!&candidates).set_indices().for_each(|at| self.context.add_progress(file.group(all[at]).num_rows() as usize));
        self.context.query.metrics.count("row groups skipped", all.len() - kept.len());
        // The rows can be read without an index, so one that is damaged fails nothing.
        self.indexed = catch(|| self.page_index(&kept, read)).ok().flatten();
        kept
    }

    /// Whether a row group's dictionaries and bloom filters leave room for a wanted row. A damaged one fails nothing.
    fn may_hold(&self, group: usize) -> bool {
        let judge = |path: &FieldPath, condition: &Condition| {
            let leaf = self.leaf(path).filter(|_| self.file.options.membership)?;
            let may_meet = catch(|| self.file.may_meet(group, &leaf, condition)).ok()?;
            Some(BooleanBuffer::from(vec![may_meet]))
        };
        prune::by_filters(&self.context, &judge).is_none_or(|groups| groups.value(0))
    }

    /// Whether a row group whose turn has come is still to be read. A top-N's bound may have passed it by now.
    pub fn admit(&self, group: usize) -> bool {
        let is_wanted = self.is_within_bound(group);
        if !is_wanted {
            self.context.add_progress(self.file.group(group).num_rows() as usize);
        }
        self.context.query.metrics.count(if is_wanted { "row groups read" } else { "row groups skipped" }, 1);
        is_wanted
    }

    pub fn is_within_bound(&self, group: usize) -> bool {
        let within = prune::within_bound(&self.context, &|path, test| test(&self.leaf(path)?.row_groups(&[group])?));
        within.is_none_or(|groups| groups.value(0))
    }

    fn page_index(&self, groups: &[usize], read: &[usize]) -> Result<Option<ParquetMetaData>, BoxError> {
        let (file, tested) = (&self.file, prune::tested_paths(&self.context));
        let leaves = Vec::from_iter(tested.iter().filter_map(|path| Some(self.leaf(path)?.index)));
        let has_index =
            |&group: &usize| leaves.iter().any(|&leaf| file.group(group).column(leaf).column_index_offset().is_some());
        if !file.options.page_index || !groups.iter().any(has_index) {
            return Ok(None);
        }
        let mut located = leaves.clone();
        if let Some(tail) = file.tail() {
            located.extend(read);
            let chunks =
                || groups.iter().flat_map(|&group| located.iter().map(move |&at| file.group(group).column(at)));
            let mut indexes =
                chunks().flat_map(|chunk| [chunk.column_index_range(), chunk.offset_index_range()]).flatten();
            let bytes = chunks().map(|chunk| chunk.compressed_size()).fold(0, i64::saturating_add);
            if bytes < WORTH_INDEX && !indexes.all(|range| tail.covers(&range)) {
                return Ok(None);
            }
        }
        let mask = |leaves| ColumnChunkMask::row_groups_and_columns(groups.iter().copied(), leaves);
        let mut reader = ParquetMetaDataReader::new_with_metadata(file.metadata.metadata().as_ref().clone())
            .with_page_index_policy(PageIndexPolicy::Optional)
            .with_column_index_mask(mask(leaves))
            .with_offset_index_mask(mask(located));
        reader.read_page_indexes(&file.storage()?)?;
        Ok(Some(reader.finish()?))
    }

    /// Cuts a row group into ranges of `step` rows, and leaves out those whose pages cannot have wanted rows.
    pub fn wanted_rows(&self, group: usize, rows: usize, step: usize) -> Vec<Range<usize>> {
        let count = rows.div_ceil(step);
        let candidates = prune::candidates(&self.context, count, &|path, test| {
            let indexed = self.indexed.as_ref()?;
            let zones = self.leaf(path)?.pages(indexed, group)?;
            let (mut ranges, mut start) = (vec![false; count], 0);
            for (&length, wanted) in zones.rows.iter().zip(&test(&zones)?) {
                let end = start + length as usize;
                ranges[start / step..end.div_ceil(step)].iter_mut().for_each(|range| *range |= wanted);
                start = end;
            }
            Some(BooleanBuffer::from(ranges))
        });
        candidates.set_indices().map(|range| range * step..rows.min((range + 1) * step)).collect()
    }

    /// The same for a row group whose turn has come, which counts the rows left out.
    pub fn row_ranges(&self, group: usize, rows: usize, step: usize) -> Vec<Range<usize>> {
        let ranges = self.wanted_rows(group, rows, step);
        let skipped = rows - ranges.iter().map(Range::len).sum::<usize>();
        self.context.add_progress(skipped);
        self.context.query.metrics.count("rows skipped by page index", skipped);
        ranges
    }
}
