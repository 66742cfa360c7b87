//! What a kernel can refuse or fail with.

use arrow_schema::{ArrowError, DataType};

use crate::Level;
use crate::formula::Mode;

/// The result of a kernel.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a kernel gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A row has no result. No earlier row failed.
    #[error("{kind} in row {row}")]
    #[non_exhaustive]
    Row {
        /// What went wrong.
        kind: Failure,
        /// The row, counted from the start of the input.
        row: usize,
    },
    /// The kernel is not defined for this type.
    #[error("{operation} does not support the type {data_type}")]
    #[non_exhaustive]
    UnsupportedType {
        /// The kernel's name.
        operation: &'static str,
        /// The type that it was given.
        data_type: DataType,
    },
    /// The kernel is not defined for this pair of types.
    #[error("{operation} does not support {left} with {right}")]
    #[non_exhaustive]
    TypeMismatch {
        /// The kernel's name.
        operation: &'static str,
        /// The first operand's type.
        left: DataType,
        /// The second operand's type.
        right: DataType,
    },
    /// An input or an output does not have the length that the others call for.
    #[error("{what} has length {actual}, where {expected} is needed")]
    #[non_exhaustive]
    LengthMismatch {
        /// The argument at fault.
        what: &'static str,
        /// The length that it needs.
        expected: usize,
        /// The length that it has.
        actual: usize,
    },
    /// An index, offset or partition id points outside what it indexes.
    #[error("index {index} in row {row} is out of range for length {len}")]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The index.
        index: i128,
        /// The row that holds it.
        row: usize,
        /// The length of what it indexes.
        len: usize,
    },
    /// A parameter is outside the values that the kernel takes.
    #[error("{name} is {value}, but must be {allowed}")]
    #[non_exhaustive]
    InvalidArgument {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: i128,
        /// The values that it may have.
        allowed: &'static str,
    },
    /// Encoded bytes are damaged or cut short.
    #[error("{reason}")]
    #[non_exhaustive]
    Malformed {
        /// What is wrong with them.
        reason: &'static str,
    },
    /// The strings that one call would make are longer in all than this limit.
    #[error("the results for one batch would be over {0} bytes")]
    TooLong(usize),
    /// The lists that one call would make have more items in all than this limit. Fewer rows at a time may fit.
    #[error("the results for one batch would have over {0} items")]
    TooManyItems(usize),
    /// A name, such as the value of `FARRO_SIMD`, is not that of a level.
    #[error("unknown SIMD level {0:?}: FARRO_SIMD takes scalar, portable, avx2 or avx512")]
    UnknownLevel(String),
    /// The level that was asked for needs instructions that this CPU lacks.
    #[error("this CPU does not support the SIMD level {0}")]
    UnavailableLevel(Level),
    /// arrow-rs failed on a cold path.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
}

impl Error {
    pub(crate) fn unsupported(operation: &'static str, data_type: &DataType) -> Self {
        Self::UnsupportedType { operation, data_type: data_type.clone() }
    }

    pub(crate) fn malformed(reason: &'static str) -> Self {
        Self::Malformed { reason }
    }

    pub(crate) fn mismatch(operation: &'static str, left: &DataType, right: &DataType) -> Self {
        Self::TypeMismatch { operation, left: left.clone(), right: right.clone() }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error {
            Error::Arrow(inner) => inner,
            other => ArrowError::ExternalError(Box::new(other)),
        }
    }
}

/// Why one row has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// An integer result does not fit its type.
    #[error("integer overflow")]
    Overflow,
    /// A sum, difference or product of 8- or 16-bit integers does not fit its type.
    #[error("integer overflow")]
    ShortOverflow,
    /// The divisor of a division is zero.
    #[error("division by zero")]
    DivideByZero,
    /// The divisor of a remainder or `pmod` is zero.
    #[error("remainder by zero")]
    RemainderByZero,
    /// A decimal result has more digits than its type.
    #[error("decimal overflow")]
    DecimalOverflow,
    /// Rounding a decimal to 34 digits, as Spark's negation does, carries it past its type.
    #[error("decimal overflow")]
    DecimalCarry,
    /// The whole quotient inside a decimal `div`, `%` or `pmod` has more significant digits than the 39 that Spark
    /// computes with. This is an error in every mode.
    #[error("division impossible: the quotient has more than 39 digits")]
    DivisionImpossible,
    /// A list has no item at an index, which counts from 0.
    #[error("index out of bounds")]
    InvalidIndex,
    /// A list has no item at a position, which counts from 1.
    #[error("position out of bounds")]
    InvalidPosition,
    /// A position in a list is 0.
    #[error("position 0")]
    ZeroPosition,
    /// A slice starts at position 0, or has a negative length.
    #[error("invalid slice")]
    InvalidSlice,
    /// The step of a sequence does not lead to its end.
    #[error("illegal sequence boundaries")]
    IllegalSequence,
    /// A list would have more items than an array of the JVM's can.
    #[error("too many items")]
    ListTooLong,
    /// A map's key is null.
    #[error("null map key")]
    NullKey,
    /// A map has a key twice.
    #[error("duplicate map key")]
    DuplicateKey,
    /// A map's keys and values differ in number.
    #[error("unequal numbers of keys and values")]
    UnpairedKeys,
    /// A value does not fit the integer type that it is cast to.
    #[error("cast overflow")]
    CastOverflow,
    /// A string is no value of the type that it is cast to.
    #[error("invalid text for the cast")]
    InvalidText,
}

impl Failure {
    /// Whether Spark raises this in a mode, where otherwise the row is null.
    pub(crate) fn raises(self, mode: Mode) -> bool {
        match self {
            Self::DivisionImpossible => true,
            Self::DecimalCarry => mode != Mode::Try,
            _ => mode == Mode::Ansi,
        }
    }

    /// The name of the error condition that Spark raises for this failure, or of the exception where it has none.
    pub fn condition(self) -> &'static str {
        match self {
            Self::Overflow => "ARITHMETIC_OVERFLOW",
            Self::ShortOverflow => "BINARY_ARITHMETIC_OVERFLOW",
            Self::DivideByZero => "DIVIDE_BY_ZERO",
            Self::RemainderByZero => "REMAINDER_BY_ZERO",
            Self::DecimalOverflow => "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
            Self::DecimalCarry => "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
            Self::DivisionImpossible => "java.lang.ArithmeticException",
            Self::InvalidIndex => "INVALID_ARRAY_INDEX",
            Self::InvalidPosition => "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
            Self::ZeroPosition => "INVALID_INDEX_OF_ZERO",
            Self::InvalidSlice => "INVALID_PARAMETER_VALUE",
            Self::IllegalSequence => "_LEGACY_ERROR_TEMP_3243",
            Self::ListTooLong => "COLLECTION_SIZE_LIMIT_EXCEEDED",
            Self::NullKey => "NULL_MAP_KEY",
            Self::DuplicateKey => "DUPLICATED_MAP_KEY",
            Self::UnpairedKeys => "_LEGACY_ERROR_TEMP_2128",
            Self::CastOverflow => "CAST_OVERFLOW",
            Self::InvalidText => "CAST_INVALID_INPUT",
        }
    }
}

/// Fails unless `actual` is `expected`.
#[inline]
pub(crate) fn check_len(what: &'static str, actual: usize, expected: usize) -> Result<()> {
    if actual == expected { Ok(()) } else { Err(Error::LengthMismatch { what, expected, actual }) }
}

/// Fails unless `actual` is at least `expected`.
#[inline]
pub(crate) fn check_room(what: &'static str, actual: usize, expected: usize) -> Result<()> {
    check_len(what, actual.min(expected), expected)
}

/// Fails if `count` is above `most`, which `allowed` puts in words.
#[inline]
pub(crate) fn check_count(name: &'static str, count: usize, most: usize, allowed: &'static str) -> Result<()> {
    if count <= most { Ok(()) } else { Err(Error::InvalidArgument { name, value: count as i128, allowed }) }
}

/// Fails unless so many rows can be numbered in 32 bits.
#[inline]
pub(crate) fn check_row_count(rows: usize) -> Result<()> {
    check_count("the number of rows", rows, u32::MAX as usize, "below 2^32")
}
