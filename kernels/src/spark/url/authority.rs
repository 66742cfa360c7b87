//! The authority of a server: a user, a host and a port.

use std::ops::Range;

/// Where the parts of such an authority are.
pub struct Server {
    pub user_info: Option<Range<usize>>,
    pub host: Range<usize>,
}

impl Server {
    /// `None` if the `authority` of `uri` is no server's. Its characters and escapes are already known to be a URI's.
    #[inline]
    pub fn parse(uri: &[u8], authority: Range<usize>) -> Option<Self> {
        let (Range { start, end }, bytes) = (authority.clone(), &uri[authority]);
        // Most have no user, and so are read just once.
        if let Some(len) = host_len(bytes) {
            return Some(Self { user_info: None, host: start..start + len });
        }
        let user = bytes.iter().position(|byte| b"@[]".contains(byte)).filter(|&found| bytes[found] == b'@')?;
        let host = start + user + 1;
        Some(Self { user_info: Some(start..start + user), host: host..host + host_len(&uri[host..end])? })
    }
}

/// The length of the host, if these bytes are one and maybe a port.
#[inline]
fn host_len(bytes: &[u8]) -> Option<usize> {
    let len = match bytes {
        [b'[', rest @ ..] => {
            rest.iter().position(|&byte| byte == b']').filter(|&end| is_scoped_ipv6(&rest[..end]))? + 2
        }
        _ => name_len(bytes)?,
    };
    match &bytes[len..] {
        [] => Some(len),
        [b':', port @ ..] if is_at_most(port, i32::MAX as u32) => Some(len),
        _ => None,
    }
}

/// The length of the host's name or IPv4 address that the bytes start with.
#[inline]
fn name_len(bytes: &[u8]) -> Option<usize> {
    let len = bytes.iter().position(|&byte| !(byte.is_ascii_alphanumeric() | (byte == b'-') | (byte == b'.')));
    let host = &bytes[..len.unwrap_or(bytes.len())];
    let labels = host.strip_suffix(b".").unwrap_or(host);
    // Of those bytes only `-` and `.` come before the digits. A dot must have neither beside it.
    let has_bad_dot = labels.windows(2).fold(false, |found, pair| found | (pair[0].max(pair[1]) == b'.'));
    let last_label = labels.iter().rposition(|&byte| byte == b'.').and_then(|dot| labels.get(dot + 1));
    let is_name = labels.first()?.is_ascii_alphanumeric()
        && labels.last()?.is_ascii_alphanumeric()
        && !has_bad_dot
        && last_label.is_none_or(u8::is_ascii_alphabetic);
    (is_name || is_ipv4(host)).then_some(host.len())
}

/// Whether these are digits, or none, of a number up to `most`.
fn is_at_most(digits: &[u8], most: u32) -> bool {
    let append = |value: u32, &digit: &u8| value.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?);
    digits.iter().try_fold(0, append).is_some_and(|value| value <= most)
}

fn is_ipv4(address: &[u8]) -> bool {
    let mut numbers = address.split(|&byte| byte == b'.');
    numbers.clone().count() == 4 && numbers.all(|digits| !digits.is_empty() && is_at_most(digits, 255))
}

#[cold]
fn is_scoped_ipv6(bytes: &[u8]) -> bool {
    let Some(percent) = bytes.iter().position(|&byte| byte == b'%') else { return is_ipv6(bytes) };
    let (address, scope) = (&bytes[..percent], &bytes[percent + 1..]);
    is_ipv6(address)
        && !scope.is_empty()
        && scope.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
}

fn is_ipv6(address: &[u8]) -> bool {
    match memchr::memmem::find(address, b"::") {
        Some(gap) => {
            let (before, after) = (count_groups(&address[..gap], false), count_groups(&address[gap + 2..], true));
            before.zip(after).is_some_and(|(before, after)| before + after < 8)
        }
        None => count_groups(address, true) == Some(8),
    }
}

/// How many groups of 16 bits these are. The last two of an address may be written as IPv4.
fn count_groups(groups: &[u8], end_address: bool) -> Option<usize> {
    if groups.is_empty() {
        return Some(0);
    }
    groups.rsplit(|&byte| byte == b':').try_fold(0, |count, group| match group.len() {
        1..=4 if group.iter().all(u8::is_ascii_hexdigit) => Some(count + 1),
        _ => (end_address && count == 0 && is_ipv4(group)).then_some(2),
    })
}
