//! The integers of varying length in run headers, delta headers and Thrift's compact protocol.

/// Takes an unsigned LEB128 integer off the front of `bytes`. `None` if it is cut short or passes 64 bits.
///
/// ```
/// let mut bytes = &[0xAC, 0x02, 7][..];
/// assert_eq!(farro_kernels::slice::parquet::read_varint(&mut bytes), Some(300));
/// assert_eq!(bytes, [7]);
/// ```
#[inline(always)]
pub fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (mut value, mut shift) = (0, 0);
    loop {
        let byte = bytes.split_off_first().filter(|&&byte| shift < 63 || byte < 2)?;
        value |= u64::from(byte & 0x7F) << shift;
        if *byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

/// The same for a signed integer, whose sign is its lowest bit.
///
/// ```
/// assert_eq!(farro_kernels::slice::parquet::read_zigzag(&mut &[3][..]), Some(-2));
/// ```
#[inline(always)]
pub fn read_zigzag(bytes: &mut &[u8]) -> Option<i64> {
    let zigzag = read_varint(bytes)?;
    Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}
