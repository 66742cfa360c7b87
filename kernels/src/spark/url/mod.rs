//! URLs, as `java.net` takes them apart and escapes them.
//!
//! ```
//! use std::sync::Arc;
//!
//! use farro_kernels::arrow::array::{ArrayRef, StringViewArray, cast::AsArray};
//! use farro_kernels::spark::{Mode, url};
//!
//! let urls: ArrayRef = Arc::new(StringViewArray::from(vec!["https://example.com/mill?grain=spelt&kg=5"]));
//! assert_eq!(url::parse_url(&urls, url::Part::Host, Mode::Ansi)?.as_string_view().value(0), "example.com");
//! assert_eq!(url::parameter(&urls, "kg", Mode::Ansi)?.as_string_view().value(0), "5");
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod authority;
mod escape;
mod uri;

use std::ops::Range;

use arrow_array::{Array, ArrayRef};

pub use self::escape::{Escapes, decode, encode};
use self::uri::Uri;
use super::{Mode, utf8};
use crate::text::{Text, TextColumn};
use crate::{Error, Result, map};

/// A part of a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part {
    /// The scheme.
    Protocol,
    /// All between `//` and the path.
    Authority,
    /// What precedes the `@` of a server's authority.
    UserInfo,
    /// The name or address in a server's authority.
    Host,
    /// The path.
    Path,
    /// What follows the `?`.
    Query,
    /// The path and the query.
    File,
    /// What follows the `#`.
    Ref,
}

/// A part of each URL in an array of views, with its escapes left in, or null if it has none. One that `java.net.URI`
/// rejects is an error in ANSI mode, and otherwise null.
pub fn parse_url(urls: &ArrayRef, part: Part, mode: Mode) -> Result<ArrayRef> {
    pick(urls, mode, |_, uri| match part {
        Part::Protocol => uri.scheme,
        Part::Authority => uri.authority,
        Part::UserInfo => uri.server?.user_info,
        Part::Host => Some(uri.server?.host),
        Part::Path => uri.path,
        Part::Query => uri.query,
        Part::File => uri.path.map(|path| path.start..uri.query.map_or(path.end, |query| query.end)),
        Part::Ref => uri.fragment,
    })
}

/// Like [`parse_url`], for the value of the query's first parameter that is named `key`.
pub fn parameter(urls: &ArrayRef, key: &str, mode: Mode) -> Result<ArrayRef> {
    let named = format!("{key}=");
    pick(urls, mode, |url, uri| {
        let Range { start, end } = uri.query?;
        let (url, mut from) = (url.part(0..end), start);
        let value = loop {
            let found = url.find(named.as_bytes(), from)?;
            if found == start || url.bytes()[found - 1] == b'&' {
                break found + named.len();
            }
            from = found + 1;
        };
        Some(value..url.find(b"&", value).unwrap_or(end))
    })
}

fn pick(urls: &ArrayRef, mode: Mode, part: impl Fn(Text, Uri) -> Option<Range<usize>>) -> Result<ArrayRef> {
    let urls = utf8::decode_all(urls)?;
    map::substrings(
        TextColumn::unscanned(&urls)?,
        urls.len(),
        urls.nulls().cloned(),
        #[inline(always)]
        |_, url| match Uri::parse(url) {
            Some(uri) => Ok(part(url, uri)),
            None if mode == Mode::Ansi => Err(Error::malformed("the URL is malformed")),
            None => Ok(None),
        },
    )
}
