//! Floats as text, as Java prints them and Spark reads them.
//!
//! ```
//! use farro_kernels::spark::float::{self, Digits};
//! use farro_kernels::text::TextWriter;
//!
//! let mut out = TextWriter::default();
//! float::print_double(2e23, Digits::Shortest, &mut out);
//! assert_eq!(out.into_bytes(), b"2.0E23");
//! assert_eq!(float::parse_double(b" 0x1.8p1d "), Some(3.0));
//! ```

mod parse;

pub use self::parse::{parse_double, parse_float};
pub use crate::slice::cast::Digits;
use crate::slice::cast::java::{Float, Scientific, shortest};
use crate::text::TextWriter;

/// What `Double.toString` gives.
#[inline]
pub fn print_double(value: f64, digits: Digits, out: &mut TextWriter) {
    print(value, digits, out);
}

/// What `Float.toString` gives.
#[inline]
pub fn print_float(value: f32, digits: Digits, out: &mut TextWriter) {
    print(value, digits, out);
}

fn print<F: Float>(value: F, digits: Digits, out: &mut TextWriter) {
    let (wide, out): (f64, _) = (value.into(), &mut out.bytes);
    if wide.is_nan() {
        return out.extend_from_slice(b"NaN");
    } else if wide.is_sign_negative() {
        out.push(b'-');
    }
    let magnitude = F::nearest(wide.abs());
    match wide.abs() {
        0.0 => out.extend_from_slice(b"0.0"),
        f64::INFINITY => out.extend_from_slice(b"Infinity"),
        _ if let Some(number) = digits.unless_shortest(magnitude) => lay_out(number, out),
        // Here the library's notation is Java's.
        1e-3..1e7 => out.extend_from_slice(zmij::Buffer::new().format_finite(magnitude).as_bytes()),
        _ => lay_out(shortest(magnitude), out),
    }
}

/// Plain from a thousandth to below ten million, and otherwise scientific. Both have a digit after the point.
fn lay_out((digits, exponent): Scientific, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    let whole = digits.len() as i32 + exponent;
    let mut with_point_after = |count: usize| {
        let (before, after) = digits.split_at(count.min(digits.len()));
        out.extend_from_slice(before);
        out.resize(out.len() + count - before.len(), b'0');
        out.push(b'.');
        out.extend_from_slice(if after.is_empty() { b"0" } else { after });
    };
    match whole {
        1..=7 => with_point_after(whole as usize),
        -2..=0 => {
            out.extend_from_slice(&b"0.00"[..(2 - whole) as usize]);
            out.extend_from_slice(digits);
        }
        _ => {
            with_point_after(1);
            out.push(b'E');
            out.extend_from_slice(itoa::Buffer::new().format(whole - 1).as_bytes());
        }
    }
}
