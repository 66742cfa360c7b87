//! Parquet's encodings, against encoders that follow the specification a bit at a time.

use std::fmt::Debug;
use std::ops::Range;

use farro_kernels::arrow::array::BinaryViewArray;
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::slice::parquet::*;
use farro_kernels::{Error, Pod};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::noise;
use crate::guard::Guarded;
use crate::support::{at_every_level, bits, nulls, properties};

properties! {
    runs_give_their_values_by_range_and_by_position = 150,
    runs_of_one_bit_give_a_bitmap = 100,
    plain_numbers_and_decimals_decode_at_any_alignment = 100,
    byte_arrays_become_valid_views = 100,
    deltas_give_their_greatest_value = 100,
    deltas_give_their_values_by_range = 150,
    both_delta_encodings_give_their_byte_arrays = 150,
    codes_give_their_dictionarys_values = 150,
    split_streams_give_their_values = 100,
    damaged_deltas_give_the_same_values_or_error_at_every_level = 300,
    timestamps_become_a_julian_day_and_its_nanoseconds = 60,
    a_bitmap_becomes_definition_levels = 40,
    rows_are_found_among_a_pages_values = 100,
    short_runs_of_one_bit_give_a_bitmap = 100,
    any_bytes_give_the_same_values_or_error_at_every_level = 300,
}

fn push_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn push_zigzag(value: i64, out: &mut Vec<u8>) {
    push_varint(if value < 0 { 2 * !value as u64 + 1 } else { 2 * value as u64 }, out);
}

fn push_packed(values: &[u32], width: u8, out: &mut Vec<u8>) {
    let bits = Vec::from_iter(values.iter().flat_map(|value| (0..width).map(move |bit| (value >> bit & 1) as u8)));
    out.extend(bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit)));
}

/// Runs of both kinds, and their values. A last run that is packed lacks its padding.
fn runs(rows: usize, width: u8, rng: &mut Random) -> (Vec<u8>, Vec<u32>) {
    let (mut bytes, mut values) = (Vec::new(), Vec::new());
    let value = |rng: &mut Random| (rng.random::<u64>() % (1 << width)) as u32;
    while values.len() < rows {
        let (most, left) = (*[2, 9, 70, 300].choose(rng).unwrap(), rows - values.len());
        let length = rng.random_range(1..=most);
        if rng.random() {
            let repeated = value(rng);
            push_varint(2 * length.min(left) as u64, &mut bytes);
            bytes.extend(&repeated.to_le_bytes()[..width.div_ceil(8).into()]);
            values.resize(values.len() + length.min(left), repeated);
        } else {
            let packed = Vec::from_iter((0..length.next_multiple_of(8).min(left)).map(|_| value(rng)));
            push_varint(2 * packed.len().div_ceil(8) as u64 + 1, &mut bytes);
            push_packed(&packed, width, &mut bytes);
            values.extend(packed);
        }
    }
    (bytes, values)
}

fn runs_give_their_values_by_range_and_by_position(rows: usize, rng: &mut Random) {
    let width = rng.random_range(0..=32);
    let (bytes, values) = runs(rows, width, rng);
    let (bytes, slack) = (Guarded::new(&bytes), *[0, 5, 128].choose(rng).unwrap());
    let mut cuts = [(); 4].map(|()| rng.random_range(0..=rows));
    cuts.sort();
    let density = *[0.02, 0.5, 1.0].choose(rng).unwrap();
    let chosen = Vec::from_iter((0..rows as u32).filter(|_| rng.random_bool(density)));
    at_every_level(|_| {
        let mut decoder = RleDecoder::new(&bytes[..], width).unwrap();
        for range in [0..cuts[0], cuts[1]..cuts[2], cuts[2]..cuts[3], cuts[3]..rows] {
            if !range.is_empty() {
                let constant = decoder.constant(range.clone()).unwrap();
                assert!(constant.is_none_or(|constant| values[range.clone()].iter().all(|&value| value == constant)));
            }
            let mut out = Guarded::output(range.len() + slack);
            decoder.read(range.clone(), &mut out).unwrap();
            assert_eq!(out[..range.len()], values[range]);
        }
        assert!(matches!(decoder.read(rows + 8..rows + 9, &mut [0]), Err(Error::Malformed { .. })));

        let mut gathered = Guarded::new(&chosen);
        RleDecoder::new(&bytes[..], width).unwrap().gather(&mut gathered).unwrap();
        assert!(gathered.iter().eq(chosen.iter().map(|&row| &values[row as usize])));
    });
}

fn runs_of_one_bit_give_a_bitmap(rows: usize, rng: &mut Random) {
    let (bytes, values) = runs(rows + rng.random_range(0..20), 1, rng);
    let word = |bits: &[u32]| bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit));
    let (bytes, expected) = (Guarded::new(&bytes), Vec::from_iter(values[..rows].chunks(64).map(word)));
    at_every_level(|_| {
        let mut out = Guarded::output(expected.len());
        let set = RleDecoder::new(&bytes[..], 1).unwrap().read_bits(rows, &mut out).unwrap();
        assert_eq!((set, &out[..]), (values[..rows].iter().sum::<u32>() as usize, &expected[..]));
    });
}

#[test]
fn a_decoder_refuses_wrong_arguments() {
    at_every_level(|_| {
        let mut decoder = RleDecoder::new(&[4, 1, 4, 2][..], 2).unwrap();
        assert_eq!([0..2, 1..3].map(|range| decoder.constant(range).unwrap()), [Some(1), None]);
        assert!(matches!(decoder.read(0..2, &mut [0]), Err(Error::LengthMismatch { .. })));
        assert!(matches!(decoder.read_bits(2, &mut [0]), Err(Error::InvalidArgument { .. })));
        assert!(matches!(decoder.gather(&mut [3, 0]), Err(Error::InvalidArgument { .. })));
        assert!(matches!(RleDecoder::new(&[][..], 33), Err(Error::Malformed { .. })));
        for width in [0, 17] {
            assert!(plain_decimals(&[0; 20], DecimalStorage::Bytes(width), Rows::Range(0..1), &mut vec![]).is_err());
        }
    });
}

fn plain_numbers_and_decimals_decode_at_any_alignment(rows: usize, rng: &mut Random) {
    let any = DecimalStorage::Bytes(rng.random_range(1..=16));
    let storage = *[DecimalStorage::Int32, DecimalStorage::Int64, any].choose(rng).unwrap();
    let width = storage.width();
    let values = Vec::from_iter((0..rows).map(|_| rng.random::<i128>() >> (128 - 8 * width)));
    let stored = |value: &i128| match storage {
        DecimalStorage::Bytes(_) => value.to_be_bytes()[16 - width..].to_vec(),
        _ => value.to_le_bytes()[..width].to_vec(),
    };
    // The page ends at its guard, so a part of one more value shifts its start.
    let page = values.iter().flat_map(stored).chain(std::iter::repeat_n(0xEE, rng.random_range(0..width)));
    let (page, start) = (Guarded::new(&Vec::from_iter(page)), rng.random_range(0..=rows));
    let indices = Vec::from_iter((0..rows).map(|_| rng.random_range(0..rows as u32)));
    let gathered = Vec::from_iter(indices.iter().map(|&index| values[index as usize]));
    at_every_level(|_| {
        for (wanted, expected) in [(Rows::Range(start..rows), &values[start..]), (Rows::Indices(&indices), &gathered)] {
            let mut out = vec![7];
            plain_decimals(&page, storage, wanted.clone(), &mut out).unwrap();
            assert_eq!((out[0], &out[1..]), (7, expected));
            if storage == DecimalStorage::Int64 {
                let mut out = Vec::<i64>::new();
                plain_values(&page, wanted, &mut out).unwrap();
                assert!(out.into_iter().map(i128::from).eq(expected.iter().copied()));
            }
        }
        for past in [Rows::Range(start..rows + 1), Rows::Indices(&[rows as u32]), Rows::Indices(&[u32::MAX])] {
            assert!(matches!(plain_decimals(&page, storage, past, &mut Vec::new()), Err(Error::Malformed { .. })));
        }
    });
}

fn byte_arrays_become_valid_views(rows: usize, rng: &mut Random) {
    let (usual, odd) = (rng.random_range(0..20), [0.0, 0.01, 1.0][rng.random_range(0..3)]);
    let value = |_| {
        let length = if rng.random_bool(odd) { rng.random_range(0..20) } else { usual };
        Vec::from_iter((0..length).map(|_| rng.random::<u8>()))
    };
    let values = Vec::from_iter((0..rows).map(value));
    let stored = values.iter().flat_map(|value| [&(value.len() as u32).to_le_bytes()[..], value].concat());
    let page = Guarded::new(&Vec::from_iter(stored));
    let cut = rng.random_range(0..page.len().max(1));
    at_every_level(|_| {
        let mut views = Vec::new();
        assert_eq!(plain_views(&page, rows, &mut views).unwrap(), page.len());
        let array = BinaryViewArray::try_new(views.into(), vec![Buffer::from(&page[..])], None).unwrap();
        assert!(array.iter().flatten().eq(&values));
        assert_eq!(longest_byte_array(&page), values.iter().map(Vec::len).max().unwrap_or(0));
        assert_eq!(plain_views(&page[..cut], rows, &mut Vec::new()).is_err(), rows > 0);
    });
}

fn deltas_give_their_greatest_value(rows: usize, rng: &mut Random) {
    let shift = rng.random_range(0..32);
    let values = Vec::from_iter((0..=rows).map(|_| rng.random::<i32>() >> shift));
    let deltas = Vec::from_iter(values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])));
    let mut bytes = vec![0x80, 1, 4];
    push_varint(values.len() as u64, &mut bytes);
    push_zigzag(values[0].into(), &mut bytes);
    for block in deltas.chunks(128) {
        let least = *block.iter().min().unwrap();
        let mut above = Vec::from_iter(block.iter().map(|delta| delta.wrapping_sub(least) as u32));
        above.resize(128, 0);
        let width = |part: &[u32]| (32 - part.iter().max().unwrap().leading_zeros()) as u8;
        push_zigzag(least.into(), &mut bytes);
        bytes.extend(above.chunks(32).map(width));
        above.chunks(32).for_each(|part| push_packed(part, width(part), &mut bytes));
    }
    let (bytes, limit) = (Guarded::new(&bytes), rng.random_range(1..rows + 5));
    at_every_level(|_| assert_eq!(delta_max(&bytes, limit as u32).ok(), values.iter().copied().take(limit).max()));
}

/// `DELTA_BINARY_PACKED`. With `narrow`, deltas wrap at 32 bits.
fn deltas(values: &[i64], narrow: bool, rng: &mut Random) -> Vec<u8> {
    let (block, miniblocks) = *[(128, 4), (128, 1), (256, 4), (2048, 8)].choose(rng).unwrap();
    let (wrap, mut out) = (|value: i64| if narrow { value as i32 as i64 } else { value }, Vec::new());
    [block, miniblocks, values.len()].into_iter().for_each(|size| push_varint(size as u64, &mut out));
    push_zigzag(values.first().copied().unwrap_or(0), &mut out);
    for deltas in Vec::from_iter(values.windows(2).map(|pair| wrap(pair[1].wrapping_sub(pair[0])))).chunks(block) {
        let least = *deltas.iter().min().unwrap();
        push_zigzag(least, &mut out);
        let deltas = Vec::from_iter(deltas.iter().map(|delta| delta.wrapping_sub(least) as u64));
        let parts = Vec::from_iter(
            deltas.chunks(block / miniblocks).map(|part| (part, 64 - part.iter().max().unwrap().leading_zeros())),
        );
        // The widths of miniblocks without values may be anything.
        out.extend((0..miniblocks).map(|part| parts.get(part).map_or_else(|| rng.random(), |part| part.1 as u8)));
        for (part, width) in parts {
            let mut bits =
                Vec::from_iter(part.iter().flat_map(|delta| (0..width).map(move |bit| (delta >> bit & 1) as u32)));
            bits.resize_with(block / miniblocks * width as usize, || rng.random_range(0..2));
            push_packed(&bits, 1, &mut out);
        }
    }
    out
}

/// Ascending ranges with gaps.
fn ranges(rows: usize, rng: &mut Random) -> Vec<Range<usize>> {
    let mut bounds = Vec::from_iter((0..rng.random_range(0..6)).map(|_| rng.random_range(0..=rows)).chain([0, rows]));
    bounds.sort();
    bounds.windows(2).filter(|_| rng.random_ratio(3, 4)).map(|pair| pair[0]..pair[1]).collect()
}

fn walk(rows: usize, narrow: bool, rng: &mut Random) -> Vec<i64> {
    let (width, least, mut value) =
        (rng.random_range(0..=64), rng.random::<i64>() >> rng.random_range(0..64), rng.random::<i64>());
    let next = |_| {
        value = value.wrapping_add(least).wrapping_add(rng.random::<u64>().unbounded_shr(64 - width) as i64);
        if narrow { value as i32 as i64 } else { value }
    };
    (0..rows).map(next).collect()
}

fn deltas_give_their_values_by_range(rows: usize, rng: &mut Random) {
    let narrow = rng.random();
    let (values, ranges) = (walk(rows, narrow, rng), ranges(rows, rng));
    // Some writers take 33 bits for the deltas of 32-bit values.
    let page = Guarded::new(&deltas(&values, narrow && rng.random(), rng));
    let expected = Vec::from_iter(ranges.iter().flat_map(|range| &values[range.clone()]).copied());
    at_every_level(|level| {
        let (mut ints, mut longs) = (DeltaDecoder::new(&*page).unwrap(), DeltaDecoder::new(&*page).unwrap());
        let mut out = (Vec::<i32>::new(), Vec::<i64>::new());
        for range in ranges.iter().cloned() {
            if narrow { ints.read(range, &mut out.0) } else { longs.read(range, &mut out.1) }.unwrap();
        }
        out.1.extend(out.0.into_iter().map(i64::from));
        assert_eq!((&out.1, longs.len()), (&expected, rows), "{level}");
        assert!(matches!(longs.read(rows..rows + 1, &mut out.1), Err(Error::Malformed { .. })));
    });
}

/// Byte arrays that share their starts, and their page.
fn delta_strings(rows: usize, has_prefixes: bool, rng: &mut Random) -> (Vec<Vec<u8>>, Vec<u8>) {
    let (longest, mut value) = (*[0, 3, 12, 40, 100].choose(rng).unwrap(), Vec::<u8>::new());
    let (mut values, mut prefixes, mut lengths, mut own) = (vec![], vec![], vec![], vec![]);
    for _ in 0..rows {
        value.truncate(if has_prefixes { rng.random_range(0..=value.len()) } else { 0 });
        let shared = value.len();
        value.resize_with(shared + rng.random_range(0..=longest), || rng.random());
        prefixes.push(shared as i64);
        lengths.push((value.len() - shared) as i64);
        own.extend_from_slice(&value[shared..]);
        values.push(value.clone());
    }
    (
        values,
        [if has_prefixes { deltas(&prefixes, true, rng) } else { vec![] }, deltas(&lengths, true, rng), own].concat(),
    )
}

fn read_strings(page: &[u8], has_prefixes: bool, ranges: &[Range<usize>]) -> Result<Vec<Vec<u8>>, Error> {
    let mut decoder =
        if has_prefixes { DeltaStringDecoder::with_prefixes(page) } else { DeltaStringDecoder::with_lengths(page) }?;
    let (mut ends, mut bytes) = (vec![0], Vec::new());
    ranges.iter().try_for_each(|range| decoder.read(range.clone(), &mut ends, &mut bytes))?;
    Ok(ends.windows(2).map(|pair| bytes[pair[0] as usize..pair[1] as usize].to_vec()).collect())
}

fn both_delta_encodings_give_their_byte_arrays(rows: usize, rng: &mut Random) {
    let (has_prefixes, ranges) = (rng.random(), ranges(rows, rng));
    let (values, page) = delta_strings(rows, has_prefixes, rng);
    let (page, expected) =
        (Guarded::new(&page), Vec::from_iter(ranges.iter().flat_map(|range| values[range.clone()].to_vec())));
    at_every_level(|level| assert_eq!(read_strings(&page, has_prefixes, &ranges).unwrap(), expected, "{level}"));
}

fn damaged_deltas_give_the_same_values_or_error_at_every_level(rows: usize, rng: &mut Random) {
    let (has_prefixes, ranges) = (rng.random(), ranges(rows, rng));
    let mut page = delta_strings(rows, has_prefixes, rng).1;
    let at = rng.random_range(0..page.len().min(20 + rows));
    if rng.random() {
        page[at] = rng.random()
    } else {
        page.truncate(rng.random_range(0..page.len()))
    }
    let (page, mut first) = (Guarded::new(&page), None);
    at_every_level(|level| {
        let mut longs = Vec::<i64>::new();
        let read = DeltaDecoder::new(&*page).and_then(|mut decoder| decoder.read(0..rows, &mut longs));
        let outcome = (read.is_ok(), longs, read_strings(&page, has_prefixes, &ranges).ok());
        assert_eq!(&outcome, first.get_or_insert_with(|| outcome.clone()), "{level}");
    });
}

fn codes_give_their_dictionarys_values(rows: usize, rng: &mut Random) {
    fn check<T: Pod + PartialEq + Debug>(rows: usize, rng: &mut Random) {
        let width = rng.random_range(0..9);
        let (page, codes) = runs(rows, width, rng);
        let (page, codes) = (Guarded::new(&page), &codes[..rows]);
        let dictionary = noise::<T>(codes.iter().max().map_or(0, |&last| last as usize + 1), rng);
        let expected = Vec::from_iter(codes.iter().map(|&code| dictionary[code as usize]));
        at_every_level(|level| {
            let read =
                |dictionary, out: &mut Vec<T>| RleDecoder::new(&*page, width)?.read_values(0..rows, dictionary, out);
            let mut out = Vec::new();
            read(&dictionary, &mut out).unwrap();
            if let Some((_, fewer)) = dictionary.split_last() {
                assert!(matches!(read(fewer, &mut out), Err(Error::Malformed { .. })), "{level}");
            }
            assert_eq!(out, expected, "{level}");
        });
    }
    [check::<u32>, check::<u64>, check::<u128>, check::<[u8; 3]>].choose(rng).unwrap()(rows, rng);
}

fn split_streams_give_their_values(rows: usize, rng: &mut Random) {
    let width = *[1, 2, 4, 4, 5, 8, 8, 16].choose(rng).unwrap();
    let (values, ranges) = (noise::<u8>(rows * width, rng), ranges(rows, rng));
    let page =
        Guarded::new(&Vec::from_iter((0..width).flat_map(|byte| values.iter().skip(byte).step_by(width).copied())));
    let expected =
        Vec::from_iter(ranges.iter().flat_map(|range| values[range.start * width..range.end * width].to_vec()));
    at_every_level(|level| {
        let mut out = Vec::<u8>::new();
        ranges.iter().for_each(|range| byte_stream_split(&page, width, range.clone(), &mut out).unwrap());
        assert!(byte_stream_split(&page, width, rows..rows + 1, &mut out).is_err());
        assert_eq!(out, expected, "{level}");
    });
}

fn timestamps_become_a_julian_day_and_its_nanoseconds(rows: usize, rng: &mut Random) {
    const DAY: i128 = 86_400_000_000_000;
    let (per_micro, valid) = (*[1, 1000].choose(rng).unwrap(), nulls(rows, rng));
    // In microseconds, that is after the first Julian day, and around the ends of nanoseconds.
    let shift = if per_micro == 1 { rng.random_range(6..12) } else { 0 };
    let timestamps = Guarded::new(&Vec::from_iter((0..rows).map(|_| rng.random::<i64>() >> shift)));
    let kept = (0..rows).filter(|&row| valid.as_ref().is_none_or(|valid| valid.is_valid(row)));
    let nanos = Vec::from_iter(kept.map(|row| i128::from(timestamps[row]) * i128::from(1000 / per_micro)));
    let expected = nanos.iter().map(|nanos| (nanos.div_euclid(DAY) + 2_440_588, nanos.rem_euclid(DAY)));
    let expected = Vec::from_iter(expected.map(|(day, nanos)| [nanos as u32, (nanos >> 32) as u32, day as u32]));
    at_every_level(|_| {
        let mut out = Vec::new();
        to_int96(&timestamps, per_micro, valid.as_ref().map(Into::into), &mut out).unwrap();
        assert_eq!(out, expected);
        for (values, nanos) in out.chunks(3).zip(nanos.chunks(3)) {
            assert_eq!(int96_fit_nanoseconds(values), nanos.iter().all(|&at| i64::try_from(at).is_ok()));
        }
    });
}

fn a_bitmap_becomes_definition_levels(rows: usize, rng: &mut Random) {
    let valid = bits(rows, 0.7, rng);
    at_every_level(|_| {
        let mut levels = Guarded::output(rows);
        definition_levels((&valid).into(), &mut levels).unwrap();
        assert!(levels.iter().copied().eq(valid.iter().map(i16::from)));
    });
}

fn rows_are_found_among_a_pages_values(rows: usize, rng: &mut Random) {
    let present = bits(rows, *[0.0, 0.5, 0.95, 1.0].choose(rng).unwrap(), rng);
    let density = *[0.02, 0.5, 1.0].choose(rng).unwrap();
    let chosen = Guarded::new(&Vec::from_iter((0..rows as u32).filter(|_| rng.random_bool(density))));
    let is_present = |row: &&u32| present.value(**row as usize);
    let before = |row: &u32| present.slice(0, *row as usize).count_set_bits() as u32;
    let expected = Vec::from_iter(chosen.iter().filter(is_present).map(before));
    at_every_level(|_| {
        let (mut valid, mut out) = (Guarded::output(chosen.len().div_ceil(64)), Guarded::output(chosen.len()));
        let count = value_positions((&present).into(), &chosen, &mut valid, &mut out).unwrap();
        assert_eq!(out[..count], expected);
        assert!(chosen.iter().enumerate().all(|(at, row)| is_present(&row) == (valid[at / 64] >> (at % 64) & 1 == 1)));
        assert!(value_positions((&present).into(), &[rows as u32], &mut [0], &mut [0]).is_err());
    });
}

/// Runs as scattered nulls make them, and now and then a long one.
fn short_runs_of_one_bit_give_a_bitmap(rows: usize, rng: &mut Random) {
    let (mut bytes, mut values) = (Vec::new(), Vec::new());
    while values.len() < rows + 8 {
        if rng.random() {
            let (length, value) = (rng.random_range(0..70), rng.random_range(0..2));
            push_varint(2 * length as u64, &mut bytes);
            bytes.push(value as u8);
            values.resize(values.len() + length, value);
        } else {
            let packed = Vec::from_iter((0..8 * rng.random_range(0..10)).map(|_| rng.random_range(0..2)));
            push_varint(2 * (packed.len() / 8) as u64 + 1, &mut bytes);
            push_packed(&packed, 1, &mut bytes);
            values.extend(packed);
        }
    }
    let bytes = Guarded::new(&bytes);
    at_every_level(|_| {
        let (mut decoder, mut out) = (RleDecoder::new(&bytes[..], 1).unwrap(), Guarded::output(rows.div_ceil(64)));
        assert_eq!(decoder.read_bits(rows, &mut out).unwrap(), values[..rows].iter().sum::<u32>() as usize);
        assert!((0..rows).all(|row| out[row / 64] >> (row % 64) & 1 == u64::from(values[row])));
        let mut rest = [0; 8];
        decoder.read(rows..rows + 8, &mut rest).unwrap();
        assert_eq!(rest, values[rows..rows + 8]);
    });
}

fn any_bytes_give_the_same_values_or_error_at_every_level(rows: usize, rng: &mut Random) {
    let width = if rng.random() { 1 } else { rng.random_range(0..=32) };
    let mut bytes = runs(rows, width, rng).0;
    for _ in 0..bytes.len().min(3) {
        let at = rng.random_range(0..bytes.len());
        bytes[at] = *[0, 0xFF, rng.random()].choose(rng).unwrap();
    }
    bytes.truncate(bytes.len() - rng.random_range(0..=bytes.len().min(2)));
    let (bytes, mut outcomes) = (Guarded::new(&bytes), Vec::new());
    at_every_level(|_| {
        let decoder = || RleDecoder::new(&bytes[..], width).unwrap();
        let (mut values, mut words, mut views) = (Guarded::output(rows), Guarded::output(rows.div_ceil(64)), vec![]);
        let mut gathered = Vec::from_iter((0..rows as u32).step_by(7));
        let outcome = (
            decoder().read(0..rows, &mut values).map(|()| values.to_vec()),
            decoder().gather(&mut gathered).map(|()| gathered),
            decoder().read_bits(rows, &mut words).map(|set| (set, words.to_vec())),
            plain_views(&bytes, rows % 3, &mut views).map(|used| (used, views)),
            longest_byte_array(&bytes),
            delta_max(&bytes, rows as u32),
        );
        outcomes.push(format!("{outcome:?}"));
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:#?}");
}

#[test]
fn a_varint_has_at_most_64_bits() {
    for value in [0, 1, -1, 63, -64, 64, i64::MAX, i64::MIN] {
        let mut bytes = Vec::new();
        push_zigzag(value, &mut bytes);
        assert_eq!(read_zigzag(&mut &bytes[..]), Some(value));
        assert_eq!(read_zigzag(&mut &bytes[..bytes.len() - 1]), None);
    }
    assert_eq!(read_varint(&mut &[&[0xFF; 9][..], &[2]].concat()[..]), None);
    assert_eq!(read_varint(&mut &[0x80; 20][..]), None);
}
