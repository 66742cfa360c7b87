//! Parquet's encodings, against encoders that follow the specification a bit at a time.

use farro_kernels::Error;
use farro_kernels::arrow::array::BinaryViewArray;
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::slice::parquet::*;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::Guarded;
use crate::support::{at_every_level, bits, nulls, properties};

properties! {
    runs_give_their_values_by_range_and_by_position = 150,
    runs_of_one_bit_give_a_bitmap = 100,
    plain_numbers_and_decimals_decode_at_any_alignment = 100,
    byte_arrays_become_valid_views = 100,
    deltas_give_their_greatest_value = 100,
    timestamps_become_a_julian_day_and_its_nanoseconds = 60,
    a_bitmap_becomes_definition_levels = 40,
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
    let value = |_| Vec::from_iter((0..rng.random_range(0..20)).map(|_| rng.random::<u8>()));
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
