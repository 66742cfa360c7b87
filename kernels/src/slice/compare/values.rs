//! Tests on fixed-width values.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::order::{Job, Order};
use super::{Comparable, Comparison, FloatOrder, row_by_row};
use crate::Result;
use crate::bitmap::{BLOCK, push_words};
use crate::error::check_room;
use crate::formula::{Blocks, Operand};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

#[derive(Clone, Copy)]
pub(crate) enum ValueTest<'a, T> {
    Compare(Comparison, Operand<'a, T>),
    Between(T, T),
    In(&'a [T]),
}

/// Appends a bit for each of `rows` values.
pub(crate) fn test_values<T: Comparable>(
    values: Operand<T>,
    test: ValueTest<T>,
    order: FloatOrder,
    rows: usize,
    out: &mut Writer<'_, u64>,
) -> Result<()> {
    let (values, test) = match test {
        ValueTest::Compare(greater @ (Comparison::Gt | Comparison::GtEq), right) => {
            (right, ValueTest::Compare(greater.mirrored(), values))
        }
        _ => (values, test),
    };
    values.check(rows)?;
    if let ValueTest::Compare(_, right) = test {
        right.check(rows)?;
    }
    check_room("the output", out.room(), rows.div_ceil(BLOCK))?;
    T::with_order(order, Test { values, test, rows, out })
}

struct Test<'a, 'w, T> {
    values: Operand<'a, T>,
    test: ValueTest<'a, T>,
    rows: usize,
    out: &'a mut Writer<'w, u64>,
}

impl<T: Pod> Job<T> for Test<'_, '_, T> {
    type Output = Result<()>;

    #[inline]
    fn run<O: Order<Value = T>>(mut self) -> Result<()> {
        dispatch(TestIn::<O>(&mut self, PhantomData))
    }
}

/// A test in one order.
struct TestIn<'t, 'a, 'w, O: Order>(&'t mut Test<'a, 'w, O::Value>, PhantomData<O>);

impl<O: Order> TestIn<'_, '_, '_, O> {
    /// Appends the word of each block, whose masks come from `test`, with `flip` toggled.
    #[inline(always)]
    fn sweep<S: Simd>(
        self,
        simd: S,
        flip: u64,
        test: impl Fn(&[O::Value], &[O::Value]) -> Vector<S, O::Lane>,
        (left, right): (Blocks<'_, O::Value>, Blocks<'_, O::Value>),
    ) {
        push_words(
            self.0.rows,
            self.0.out,
            #[inline(always)]
            |start, _| {
                let (left, right) = (left.at(start), right.at(start));
                flip ^ Vector::block_sign_bits(
                    simd,
                    #[inline(always)]
                    |row| test(&left[row..], &right[row..]),
                )
            },
        );
    }
}

impl<O: Order> Kernel for TestIn<'_, '_, '_, O> {
    type Output = ();

    fn scalar(self) {
        let Test { values, test, rows, out } = self.0;
        let holds = |comparison: Comparison, a, b| {
            O::compare(a, b).map_or(comparison == Comparison::NotEq, |ordering| comparison.holds(ordering))
        };
        row_by_row(*rows, out, |row| match (values.get(row), *test) {
            (value, ValueTest::Compare(comparison, right)) => holds(comparison, value, right.get(row)),
            (value, ValueTest::Between(low, high)) => {
                holds(Comparison::LtEq, low, value) && holds(Comparison::LtEq, value, high)
            }
            (value, ValueTest::In(list)) => list.iter().any(|&item| holds(Comparison::Eq, value, item)),
        });
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn vector<S: Simd>(self, simd: S) {
        let (values, test, mut left_spare, mut right_spare) = (self.0.values, self.0.test, None, None);
        let left = values.blocks(&mut left_spare);
        let alone = (left, left);
        let both = if let ValueTest::Compare(_, right) = &test { (left, right.blocks(&mut right_spare)) } else { alone };
        match test {
            ValueTest::Compare(Comparison::Lt, _) => {
                self.sweep(simd, 0, #[inline(always)] |a, b| O::lt(O::load(simd, a), O::load(simd, b)), both);
            }
            ValueTest::Compare(Comparison::LtEq, _) => {
                self.sweep(simd, 0, #[inline(always)] |a, b| O::le(O::load(simd, a), O::load(simd, b)), both);
            }
            ValueTest::Compare(equality, _) => {
                let flip = if equality == Comparison::NotEq { u64::MAX } else { 0 };
                self.sweep(simd, flip, #[inline(always)] |a, b| O::eq(O::load(simd, a), O::load(simd, b)), both);
            }
            ValueTest::Between(low, high) => {
                let (low, high) = (O::splat(simd, low), O::splat(simd, high));
                self.sweep(simd, 0, #[inline(always)] |a, _| O::le(low, O::load(simd, a)) & O::le(O::load(simd, a), high), alone);
            }
            ValueTest::In(list) => self.sweep(simd, 0, #[inline(always)] |a, _| {
                let (values, mut found) = (O::load(simd, a), Vector::zero(simd));
                for &item in list {
                    found |= O::eq(values, O::splat(simd, item));
                }
                found
            }, alone),
        }
    }
}
