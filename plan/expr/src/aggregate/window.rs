//! Aggregates over window frames. A frame is a range of row numbers, and neither of its ends ever moves back.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::buffer::ArrowNativeType;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::window::Slider;

use super::accumulator::native;
use super::refold::{Refolded, refold};
use super::{AggregateFunction, Input};
use crate::{Expr, Result};

/// Gives the rows of the page that has a row, and one column of that page, without a dictionary.
type Pages = dyn Fn(usize) -> Result<(Range<usize>, ArrayRef)> + Send + Sync;

/// One column of a window's input, which is held in pages.
///
/// A page may be gone once the frames have passed it: their start, or their end if their start has no bound.
#[derive(Clone)]
pub struct Column {
    /// The type of its values.
    pub data_type: DataType,
    /// Fetches a page, perhaps from disk.
    pub pages: Arc<Pages>,
}

impl Column {
    /// A cursor that reads the pages in the form that `decode` gives them, and keeps the last `capacity` that it used.
    pub fn cursor<T>(
        &self,
        capacity: usize,
        decode: impl Fn(ArrayRef) -> Result<T> + Send + Sync + 'static,
    ) -> Cursor<T> {
        Cursor { pages: self.pages.clone(), decode: Arc::new(decode), capacity, kept: Vec::new() }
    }

    /// Reads the values that are not null, once `convert` has given them the native type `T`.
    pub fn values<T: ArrowNativeType>(
        &self,
        capacity: usize,
        convert: fn(ArrayRef) -> Result<ArrayRef>,
    ) -> impl FnMut(usize) -> Result<Option<T>> + Clone + Send + use<T> {
        let mut cursor =
            self.cursor(capacity, move |page| convert(page).map(|page| (native::<T>(&page), page.nulls().cloned())));
        #[inline(always)]
        move |row| {
            let ((values, nulls), at) = cursor.seek(row)?;
            Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)).then(|| values[at]))
        }
    }

    /// Gives back the number of a row that is not null.
    pub fn valid_rows(&self) -> impl FnMut(usize) -> Result<Option<usize>> + Clone + Send + use<> {
        let mut cursor = self.cursor(1, |page| Ok(page.logical_nulls()));
        #[inline(always)]
        move |row| {
            let (nulls, at) = cursor.seek(row)?;
            Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)).then_some(row))
        }
    }
}

/// Reads a [`Column`]. The pages that it keeps outlive those of the column, and a clone starts with none.
pub struct Cursor<T> {
    pages: Arc<Pages>,
    decode: Arc<dyn Fn(ArrayRef) -> Result<T> + Send + Sync>,
    capacity: usize,
    /// The one that was used last comes first.
    kept: Vec<(Range<usize>, T)>,
}

impl<T> Clone for Cursor<T> {
    fn clone(&self) -> Self {
        Self { pages: self.pages.clone(), decode: self.decode.clone(), capacity: self.capacity, kept: Vec::new() }
    }
}

impl<T> Cursor<T> {
    /// The page that has `row`, and the row's place in it.
    #[inline(always)]
    pub fn seek(&mut self, row: usize) -> Result<(&T, usize)> {
        if !self.kept.first().is_some_and(|(rows, _)| rows.contains(&row)) {
            self.turn_to(row)?;
        }
        let (rows, page) = &self.kept[0];
        Ok((page, row - rows.start))
    }

    /// The same for two rows, if it keeps at least two pages.
    #[inline]
    pub fn seek_both(&mut self, rows: [usize; 2]) -> Result<[(&T, usize); 2]> {
        rows.iter().try_for_each(|&row| self.seek(row).map(drop))?;
        Ok(rows.map(|row| {
            let (rows, page) = &self.kept[usize::from(!self.kept[0].0.contains(&row))];
            (page, row - rows.start)
        }))
    }

    #[inline(never)]
    fn turn_to(&mut self, row: usize) -> Result<()> {
        if let Some(at) = self.kept.iter().position(|(rows, _)| rows.contains(&row)) {
            self.kept[..=at].rotate_right(1);
            return Ok(());
        }
        self.kept.truncate(self.capacity.saturating_sub(1));
        let (rows, page) = (self.pages)(row)?;
        self.kept.insert(0, (rows, (self.decode)(page)?));
        Ok(())
    }
}

/// Gives something for each of the next frames.
pub type PerFrame<T> = Box<dyn FnMut(&[Range<usize>]) -> Result<T> + Send>;

/// How to get the states or the results of frames.
pub enum Sliding<T> {
    /// As columns.
    Values(PerFrame<T>),
    /// As the number of the row whose first argument is the result, or none for a null. The numbers never
    /// fall from one frame to the next. So long values are not copied until the operator has room for them.
    Rows(PerFrame<Vec<Option<usize>>>),
}

/// The states of frames in constant time for each, by a [`Slider`] with these arguments.
pub fn slide<T: Copy + Send>(
    empty: T,
    value: impl FnMut(usize) -> Result<Option<T>> + Clone + Send,
    combine: impl FnMut(T, T) -> Result<T> + Send,
) -> impl FnMut(&[Range<usize>]) -> Result<Vec<T>> + Send {
    let mut slider = Slider::new(empty, value, combine);
    move |frames| {
        let mut states = vec![empty; frames.len()];
        slider.slide(frames, &mut states).map(|()| states)
    }
}

impl AggregateFunction {
    /// Its results over frames. `column` makes a column of any expression of the window's input.
    ///
    /// [`Sliding::Values`] may stop early, once it has about `max_bytes`, and is then to be given the other frames again.
    pub fn over_frames(
        &self,
        args: &[Expr],
        column: &mut dyn FnMut(&Expr) -> Column,
        max_bytes: usize,
    ) -> Result<Sliding<ArrayRef>> {
        let (mut inputs, mut sliders) = (Vec::new(), Vec::new());
        for Input { states, mut args, merges } in self.inputs(args, true) {
            if !merges && !states.reads_values() {
                // One flag stands for them all, so that no cursor holds a page of long values for the sake of its nulls.
                let read = args.iter().filter(|arg| arg.nullable() || arg.can_fail());
                let counts = Expr::and(read.map(|arg| arg.is_null().not()));
                let flag = |counts| Expr::if_else(counts, Expr::boolean(true), Expr::null(&DataType::Boolean));
                args = counts.map(flag).into_iter().collect();
            }
            let columns: Vec<_> = args.iter().map(&mut *column).collect();
            match if merges { None } else { states.sliding(&columns)? } {
                Some(Sliding::Values(slider)) => sliders.push(slider),
                Some(Sliding::Rows(rows)) if self.yields_its_one_state() => return Ok(Sliding::Rows(rows)),
                _ => {}
            }
            inputs.push(Refolded::new(states, &columns, merges));
        }
        let function = self.clone();
        Ok(Sliding::Values(if sliders.len() == inputs.len() {
            Box::new(move |frames| {
                let states = sliders.iter_mut().map(|slider| slider(frames));
                function.finish(&states.collect::<Result<Vec<_>>>()?.concat())
            })
        } else {
            refold(function, inputs, max_bytes)
        }))
    }

    fn yields_its_one_state(&self) -> bool {
        let own = &self.implementation;
        own.states.len() == 1 && own.finish.is_none() && !own.null_if_empty
    }
}
