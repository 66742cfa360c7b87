//! Spark's strings as Java reads them.
//!
//! ```
//! use farro_kernels::spark::utf8;
//!
//! assert_eq!(utf8::decode(b"bl\xE9", &mut String::new()), "bl\u{FFFD}");
//! ```

/// The text of bytes that need not be UTF-8. If they are not, it is made in `scratch`, with U+FFFD for each fault.
#[inline]
pub fn decode<'a>(bytes: &'a [u8], scratch: &'a mut String) -> &'a str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| repaired(bytes, scratch))
}

#[cold]
fn repaired<'a>(mut rest: &[u8], text: &'a mut String) -> &'a str {
    text.clear();
    while let Some(chunk) = rest.utf8_chunks().next() {
        text.push_str(chunk.valid());
        rest = &rest[chunk.valid().len()..];
        // To Java an encoded surrogate is one fault, where to Unicode each of its bytes is.
        let fault = match rest {
            [] => break,
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        rest = &rest[fault..];
    }
    text
}
