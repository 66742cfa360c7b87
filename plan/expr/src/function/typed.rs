//! Declares a function by the Rust types of its body, from which its signature and its nulls and errors follow.
//!
//! ```text
//! Declaration::spark("left", "The first `count` characters.")
//!     .parameters::<(Text, i64)>(["text", "count"])
//!     .substring(|(text, count)| text::left(text, count))
//! ```
//!
//! A body that returns an `Option` adds nulls, and one that returns an [`Outcome`] can fail.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use farro_kernels::text::{Text, TextWriter};

use super::adapter::{self, Arguments, Output, TextFirst};
use super::context::{BindContext, Bound};
use super::registry::Function;
use crate::expr::{Call, Kernel, Nulls, Outcome};
use crate::signature::{Declaration, Type};

/// What a body returns for one row: a value, maybe in an `Option`, maybe in an [`Outcome`].
pub(super) trait RowResult {
    type Value;
    const CAN_FAIL: bool = false;
    const ADDS_NULLS: bool = false;

    fn outcome(self) -> Outcome<Option<Self::Value>>;
}

/// A value that stands in no `Option` or `Outcome`.
trait Plain {}

impl<R: Output> Plain for R {}
impl Plain for Range<usize> {}
impl Plain for () {}

impl<R: Plain> RowResult for R {
    type Value = R;

    #[inline(always)]
    fn outcome(self) -> Outcome<Option<R>> {
        Ok(Some(self))
    }
}

impl<R> RowResult for Option<R> {
    type Value = R;
    const ADDS_NULLS: bool = true;

    #[inline(always)]
    fn outcome(self) -> Outcome<Option<R>> {
        Ok(self)
    }
}

impl<R: RowResult> RowResult for Outcome<R> {
    type Value = R::Value;
    const CAN_FAIL: bool = true;
    const ADDS_NULLS: bool = R::ADDS_NULLS;

    #[inline(always)]
    fn outcome(self) -> Outcome<Option<R::Value>> {
        self?.outcome()
    }
}

/// A declaration that awaits a body with the arguments `A`.
pub(super) struct Typed<A: Arguments> {
    declaration: Declaration,
    names: A::Names,
}

/// The context of such a function's binder, which makes the body.
pub(super) struct TypedContext<'a, A>(&'a BindContext<'a>, PhantomData<A>);

/// A call whose body returns `R`, which has values of the kind `K`.
pub(super) struct Body<K, R>(Call, PhantomData<(K, R)>);

/// What a body makes.
pub(super) trait Kind {
    const TYPE: Type;
}

impl<R: Output> Kind for R {
    const TYPE: Type = R::TYPE;
}

impl Kind for Text<'_> {
    const TYPE: Type = Type::Text;
}

impl<K, R: RowResult> Body<K, R> {
    fn new(call: Call) -> Self {
        Self(call.can_fail(R::CAN_FAIL).adds_nulls(R::ADDS_NULLS), PhantomData)
    }

    /// For a body whose errors the call's constants or options may rule out.
    pub fn can_fail(self, can_fail: bool) -> Self {
        Self(self.0.can_fail(can_fail), PhantomData)
    }

    /// For a body whose added nulls they may rule out.
    pub fn adds_nulls(self, adds: bool) -> Self {
        Self(self.0.nulls(if adds { Nulls::Added } else { Nulls::Passed }), PhantomData)
    }

    /// For a body that a kernel on whole columns can stand in for, given the call's constants.
    pub fn or_kernel(mut self, kernel: Option<impl Kernel>) -> Self {
        if let Some(kernel) = kernel {
            self.0.kernel = Arc::new(kernel);
        }
        self
    }
}

impl Declaration {
    pub(super) fn parameters<A: Arguments>(self, names: A::Names) -> Typed<A> {
        Typed { declaration: self, names }
    }
}

impl<'a, A> Deref for TypedContext<'a, A> {
    type Target = BindContext<'a>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl<A: Arguments> TypedContext<'_, A> {
    /// A body whose result is not a string.
    pub fn map<R: RowResult<Value: Output>>(
        &self,
        body: impl Fn(A::Row<'_>) -> R + Copy + Send + Sync + 'static,
    ) -> Body<R::Value, R> {
        Body::new(self.call(move |args, rows| {
            adapter::values::<A, _>(
                args,
                rows,
                #[inline(always)]
                move |row| body(row).outcome(),
            )
        }))
    }

    /// A body that picks a range of the first argument's bytes.
    pub fn substring<R: RowResult<Value = Range<usize>>>(
        &self,
        body: impl Fn(A::Row<'_>) -> R + Copy + Send + Sync + 'static,
    ) -> Body<Text<'static>, R>
    where
        A: TextFirst,
    {
        Body::new(self.call(move |args, rows| {
            adapter::substrings::<A>(
                args,
                rows,
                #[inline(always)]
                move |row| body(row).outcome(),
            )
        }))
    }

    /// A body that writes a new string.
    pub fn write<R: RowResult<Value = ()>>(
        &self,
        body: impl Fn(A::Row<'_>, &mut TextWriter) -> R + Copy + Send + Sync + 'static,
    ) -> Body<Text<'static>, R> {
        let result = Type::Text.data_type(self.dialect).expect("a dialect has one type of strings");
        Body::new(self.call(move |args, rows| {
            adapter::written_or_null::<A>(
                args,
                rows,
                &result,
                #[inline(always)]
                move |row, out| body(row, out).outcome(),
            )
        }))
    }
}

impl<A: Arguments + 'static> Typed<A> {
    /// For a body that depends on the call's options or constants.
    pub fn bind<K: Kind, R: RowResult>(
        self,
        binder: impl Fn(TypedContext<A>) -> Bound<Body<K, R>> + Send + Sync + 'static,
    ) -> Function {
        let declaration = self.declaration.takes(self.names.into_iter().zip(A::TYPES.iter().copied()), K::TYPE);
        declaration.nulls(if R::ADDS_NULLS { Nulls::Added } else { Nulls::Passed }).bind(move |context| {
            let Body(call, _) = binder(TypedContext(context, PhantomData))?;
            let wide = if K::TYPE == Type::Count { Type::Int64 } else { K::TYPE };
            let value =
                call.apply(context.args.clone(), wide.data_type(context.dialect).expect("a body yields one type"));
            Ok(if K::TYPE == Type::Count { value.wrapped_to(&context.count_type()) } else { value })
        })
    }

    /// See [`TypedContext::map`].
    pub fn map<R: RowResult<Value: Output>>(
        self,
        body: impl Fn(A::Row<'_>) -> R + Copy + Send + Sync + 'static,
    ) -> Function {
        self.bind(move |context| Ok(context.map(body)))
    }

    /// See [`TypedContext::substring`].
    pub fn substring<R: RowResult<Value = Range<usize>>>(
        self,
        body: impl Fn(A::Row<'_>) -> R + Copy + Send + Sync + 'static,
    ) -> Function
    where
        A: TextFirst,
    {
        self.bind(move |context| Ok(context.substring(body)))
    }

    /// See [`TypedContext::write`].
    pub fn write<R: RowResult<Value = ()>>(
        self,
        body: impl Fn(A::Row<'_>, &mut TextWriter) -> R + Copy + Send + Sync + 'static,
    ) -> Function {
        self.bind(move |context| Ok(context.write(body)))
    }
}
