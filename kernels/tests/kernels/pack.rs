//! Each kernel against its definition, at every level, with slices from exact to fully padded.

use bytemuck::Pod;
use farro_kernels::Error;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::pack::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::Rng;

use crate::Random;
use crate::any_array::noise;
use crate::guard::Guarded;
use crate::support::{at_every_level, properties};

properties! {
    any_values_pack_and_unpack_with_any_slack = 50,
}

/// `values`, followed by junk and then a guard page.
pub fn padded<T: Pod>(values: &[T], slack: usize, junk: T) -> Guarded<T> {
    Guarded::new(&Vec::from_iter(values.iter().copied().chain(std::iter::repeat_n(junk, slack))))
}

fn slack() -> impl Strategy<Value = usize> {
    prop_oneof![Just(0), 0..SLACK, Just(SLACK)]
}

/// Codes with many nulls and extremes.
fn codes() -> impl Strategy<Value = Vec<u32>> {
    vec(prop_oneof![Just(0), Just(u32::MAX), 0..300u32, any::<u32>()], 0..300)
}

fn to_bytes(bits: impl Iterator<Item = bool>) -> Vec<u8> {
    Vec::from_iter(bits).chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
}

fn check_pack_and_unpack(values: &[u32], width: u32, base: u32, slack: usize) {
    let codes = values.iter().map(|value| (u64::from(value.wrapping_sub(base)) % (1 << width)) as u32);
    let expected = to_bytes(codes.clone().flat_map(|code| (0..width).map(move |bit| code >> bit & 1 == 1)));
    let (restored, len) = (Vec::from_iter(codes.map(|code| code.wrapping_add(base))), values.len());
    at_every_level(|_| {
        let mut bytes = Guarded::output(packed_len(len, width) + 4 * slack);
        pack(&padded(values, slack, u32::MAX), len, width, base, &mut bytes).unwrap();
        assert_eq!(bytes[..packed_len(len, width)], expected, "{len} values of {width} bits");
        let mut out = Guarded::output(len + slack);
        unpack(&padded(&expected, 4 * slack, 0xff), len, width, base, &mut out).unwrap();
        assert_eq!(out[..len], restored, "{len} values of {width} bits");
    });
}

#[test]
fn every_width_and_length_packs_lowest_bit_first_and_unpacks() {
    let all = Vec::from_iter((1..=270u32).map(|index| index.wrapping_mul(0x9E37_79B9).rotate_left(index)));
    for width in 0..=32 {
        for len in (0..20).chain([31, 32, 33, 63, 64, 65, 127, 128, 129, 270]) {
            [0, 9, SLACK].into_iter().for_each(|slack| check_pack_and_unpack(&all[..len], width, all[len / 2], slack));
        }
    }
}

fn any_values_pack_and_unpack_with_any_slack(rows: usize, rng: &mut Random) {
    check_pack_and_unpack(&noise(rows, rng), rng.random_range(0..=32), rng.random(), rng.random_range(0..=SLACK));
}

fn check_gather_and_rebase<T: Code + std::fmt::Debug>(codes: &[u32], rows: &[u32], shift: u32, slack: usize) {
    let shifted = |code: u32| if code == 0 { 0 } else { code.wrapping_add(shift) };
    let expected = Vec::from_iter(rows.iter().map(|&row| T::truncate(shifted(codes[row as usize]))));
    at_every_level(|_| {
        let mut stored = vec![T::truncate(9); rows.len() + slack];
        gather(&Guarded::new(codes), rows, shift, &mut stored).unwrap();
        assert_eq!(stored[..rows.len()], expected);
        let mut out = vec![9; rows.len() + slack];
        rebase(&stored, rows.len(), shift, &mut out).unwrap();
        assert!(out.iter().zip(&expected).all(|(&out, &code)| out == shifted(code.into())));
    });
}

fn check_narrow_and_widen<T: Integer + TryFrom<i128> + PartialEq + std::fmt::Debug>(
    origin: i64,
    distances: &[(i128, bool)],
    masked: bool,
    slack: usize,
) {
    let value = |distance: i128| T::try_from(distance + i128::from(origin)).unwrap_or(T::wrap(distance as i64));
    let values = Vec::from_iter(distances.iter().map(|&(distance, _)| value(distance)));
    let valid = Vec::from_iter(distances.iter().map(|&(_, valid)| valid || !masked));
    let bytes = to_bytes([false; 3].into_iter().chain(valid.iter().copied()));
    let mask = masked.then(|| Bitmap::new(&bytes, 3, values.len()).unwrap());
    let code = |(&value, &valid): (&T, &bool)| match valid {
        true => u32::try_from(value.into() - i128::from(origin)).ok().filter(|&code| code > 0),
        false => Some(0),
    };
    let expected: Option<Vec<u32>> = values.iter().zip(&valid).map(code).collect();
    at_every_level(|_| {
        let mut codes = vec![9; values.len() + slack];
        let range = narrow(&values, origin, mask, &mut codes).unwrap();
        let Some(expected) = &expected else { return assert_eq!(range, None) };
        let present = || expected.iter().copied().filter(|&code| code > 0);
        assert_eq!(range, Some((present().min().unwrap_or(0), present().max().unwrap_or(0))));
        assert_eq!(codes[..values.len()], *expected);
        let mut out = vec![T::wrap(9); values.len() + slack];
        widen(&codes, values.len(), origin, &mut out).unwrap();
        assert!((0..values.len()).all(|row| out[row] == if valid[row] { values[row] } else { T::wrap(origin) }));
    });
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn extents_are_the_least_the_greatest_and_the_greatest_step(mut values in codes(), sorted: bool, wide in vec(any::<i64>(), 0..70)) {
        if sorted {
            values.sort();
        }
        let (min, max) = (values.iter().min().copied().unwrap_or(0), values.iter().max().copied().unwrap_or(0));
        let step = values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).max().unwrap_or(0);
        let wide_range = (wide.iter().min().copied().unwrap_or(0), wide.iter().max().copied().unwrap_or(0));
        at_every_level(|_| {
            let found = extent(&values).unwrap();
            assert_eq!((found.min, found.max, found.step), (min, max, step));
            assert_eq!(wide_extent(&wide).unwrap(), wide_range);
        });
    }

    #[test]
    fn gather_and_rebase_shift_all_but_nulls(codes in codes(), picks in vec(any::<u32>(), 0..300), shift: u32, slack in slack()) {
        let rows = Vec::from_iter(picks.iter().filter_map(|pick| pick.checked_rem(codes.len() as u32)));
        check_gather_and_rebase::<u8>(&codes, &rows, shift, slack);
        check_gather_and_rebase::<u16>(&codes, &rows, shift, slack);
        check_gather_and_rebase::<u32>(&codes, &rows, shift, slack);
    }

    #[test]
    fn narrow_finds_every_value_that_does_not_fit_and_widen_undoes_it(
        origin in prop_oneof![Just(i64::MIN), Just(i64::MAX - i64::from(u32::MAX)), Just(-1i64 << 31), -200..200i64, any::<i64>().prop_map(|any| any / 2)],
        mut distances in vec((prop_oneof![1..100i128, 1..=i128::from(u32::MAX)], any::<bool>()), 0..200),
        outlier in proptest::sample::select(vec![1i128, 0, -1, 1 << 32, (1 << 32) - 1, 1 << 64, (1 << 64) + 5, (1 << 96) + 5, -1 << 64]),
        place: usize,
        masked: bool,
        slack in slack(),
    ) {
        if let Some(place) = place.checked_rem(distances.len()) {
            distances[place].0 = outlier;
        }
        check_narrow_and_widen::<i8>(origin, &distances, masked, slack);
        check_narrow_and_widen::<i16>(origin, &distances, masked, slack);
        check_narrow_and_widen::<i32>(origin, &distances, masked, slack);
        check_narrow_and_widen::<i64>(origin, &distances, masked, slack);
        check_narrow_and_widen::<i128>(origin, &distances, masked, slack);
    }

    #[test]
    fn compact_drops_nulls_and_expand_restores_them(codes in codes(), offset in 0..9usize, slack in slack()) {
        let expected = Vec::from_iter(codes.iter().copied().filter(|&code| code != 0));
        let valid = || codes.iter().map(|&code| code != 0);
        let shifted = to_bytes(std::iter::repeat_n(true, offset).chain(valid()).chain([true; 9]));
        at_every_level(|_| {
            let (mut bitmap, mut dense) = (vec![0xff; codes.len().div_ceil(8) + slack], vec![9; codes.len() + slack]);
            let kept = compact(&padded(&codes, slack, 1), codes.len(), &mut bitmap, &mut dense).unwrap();
            assert_eq!((&dense[..kept], &bitmap[..codes.len().div_ceil(8)]), (&expected[..], &to_bytes(valid())[..]));
            let mut out = vec![9; codes.len() + slack];
            expand(&padded(&expected, slack, 1), Bitmap::new(&shifted, offset, codes.len()).unwrap(), &mut out).unwrap();
            assert_eq!(out[..codes.len()], codes);
            let (wide, mut out) = (|&code: &u32| i64::from(code) * -0x7654_3211, vec![9; codes.len() + slack]);
            let dense = Vec::from_iter(expected.iter().map(wide).map(i64::to_ne_bytes));
            expand_wide(&padded(&dense, slack, [1; 8]), Bitmap::new(&shifted, offset, codes.len()).unwrap(), &mut out).unwrap();
            assert_eq!(out[..codes.len()], Vec::from_iter(codes.iter().map(wide)));
        });
    }

    #[test]
    fn nibbles_name_their_symbols_and_other_bytes_are_set_aside(
        symbols: Symbols,
        picks in vec((0..40usize, any::<u8>()), 0..400),
        reach in 1..40usize,
        slack in slack(),
    ) {
        let text = Vec::from_iter(picks.iter().map(|&(pick, other)| *symbols.get(pick % reach).unwrap_or(&other)));
        let nibble = |byte: &u8| symbols.iter().rposition(|symbol| symbol == byte).map_or(0, |index| index as u8 + 1);
        let nibbles = Vec::from_iter(text.chunks(2).map(|pair| nibble(&pair[0]) | pair.get(1).map_or(0, nibble) << 4));
        let escapes = Vec::from_iter(text.iter().copied().filter(|byte| nibble(byte) == 0));
        let (len, slack, alphabet) = (text.len(), 4 * slack, Alphabet::new(symbols));
        at_every_level(|_| {
            let (mut halves, mut rest) = (vec![9; nibbles.len() + slack], vec![9; len + slack]);
            let escaped = split_nibbles(&padded(&text, slack, symbols[0]), len, &alphabet, &mut halves, &mut rest).unwrap();
            assert_eq!((&halves[..nibbles.len()], &rest[..escaped]), (&nibbles[..], &escapes[..]));
            let (halves, mut out) = (padded(&nibbles, slack, 0), vec![9; len + slack]);
            assert_eq!(join_nibbles(&halves, len, &symbols, &padded(&escapes, slack, 1), &mut out).unwrap(), escaped);
            assert_eq!(out[..len], text);
            assert_eq!(join_nibbles(&halves, len, &symbols, &padded(&escapes[..escaped / 2], 0, 1), &mut out).unwrap(), escaped);
        });
    }

    #[test]
    fn rows_turn_into_columns_and_back(rows in 0..40usize, words in 0..20usize, gap in 0..9usize, absent in 0..60usize) {
        let (word, size, stride) = (|row, word| (row * 100 + word + 1) as u64 * 0x0101_0101_0101, 8 * words + gap, rows + gap);
        let row = |row| (0..words).flat_map(move |index| word(row, index).to_ne_bytes()).chain(vec![0; gap]);
        let bytes = Guarded::new(&Vec::from_iter((0..rows).flat_map(row)));
        let slices = Vec::from_iter((0..rows).map(|row| &bytes[row * size..][..8 * words]));
        let expected = Vec::from_iter((0..words * stride).map(|at| if at % stride < rows { word(at % stride, at / stride) } else { 7 }));
        let starts = Vec::from_iter((0..rows).map(|row| if row == absent { usize::MAX } else { row * size }));
        let kept = Vec::from_iter(bytes.iter().enumerate().map(|(at, &byte)| if at / size == absent { 0 } else { byte }));
        at_every_level(|_| {
            let (mut columns, mut out) = (vec![7; words * stride], vec![0; bytes.len()]);
            rows_to_columns(&slices, words, stride, &mut columns).unwrap();
            assert_eq!(columns, expected);
            columns_to_rows(&Guarded::new(&columns), words, stride, &starts, &mut out).unwrap();
            assert_eq!(out, kept);
        });
    }

    #[test]
    fn nulls_become_flags_and_back(valid in vec(any::<bool>(), 0..200), bit in 0..64u32, offset in 0..8usize, other: u64) {
        let (bits, flag) = (to_bytes(std::iter::repeat_n(true, offset).chain(valid.iter().copied())), 1u64 << bit);
        at_every_level(|_| {
            let (mut values, mut flags) = (vec![9; valid.len()], vec![other & !flag; valid.len()]);
            flag_nulls(Bitmap::new(&bits, offset, valid.len()).unwrap(), flag, &mut values, &mut flags).unwrap();
            let expected = valid.iter().map(|&valid| if valid { (9, other & !flag) } else { (0, other | flag) });
            assert!(values.into_iter().zip(flags.iter().copied()).eq(expected));
            let mut out = vec![u64::MAX; valid.len().div_ceil(64)];
            unflagged(&Guarded::new(&flags), flag, &mut out).unwrap();
            let all = (0..64 * out.len()).map(|row| valid.get(row) == Some(&true));
            assert_eq!(bytemuck::cast_slice::<_, u8>(&out), to_bytes(all));
        });
    }

    #[test]
    fn prefix_sum_and_differences_wrap_and_undo_each_other(values in codes(), start: u32, slack in slack()) {
        let mut sums = vec![start];
        values.iter().for_each(|value| sums.push(value.wrapping_add(sums[sums.len() - 1])));
        at_every_level(|_| {
            let mut out = vec![9; values.len() + slack];
            prefix_sum(&padded(&values, slack, 1), values.len(), start, &mut out).unwrap();
            assert_eq!(out[..values.len()], sums[1..]);
            differences(&padded(&sums, slack, 1), values.len(), &mut out).unwrap();
            assert_eq!(out[..values.len()], values);
        });
    }
}

#[test]
fn an_index_out_of_range_is_an_error_that_names_its_row() {
    for (row, index) in [(0, 10), (70, 10), (70, u32::MAX), (199, 1 << 31)] {
        let mut rows = vec![9; 200];
        rows[row] = index;
        at_every_level(|_| {
            let error = gather(&[1; 10], &rows, 0, &mut [0u16; 200]).unwrap_err();
            assert!(matches!(error, Error::IndexOutOfRange { row: at, len: 10, .. } if at == row));
        });
    }
}

#[test]
fn short_slices_and_bad_arguments_are_errors() {
    let (values, mask) = ([1; 8], Bitmap::new(&[0xff], 0, 8).unwrap());
    assert!(pack(&values, 8, 33, 0, &mut [0; 64]).is_err());
    assert!(pack(&values, 9, 3, 0, &mut [0; 64]).is_err());
    assert!(pack(&values, 8, 3, 0, &mut [0; 2]).is_err());
    assert!(unpack(&[0; 2], 8, 3, 0, &mut [0; 8]).is_err());
    assert!(unpack(&[0; 3], usize::MAX, 3, 0, &mut [0; 8]).is_err());
    assert!(rebase(&values, 8, 0, &mut [0; 7]).is_err());
    assert!(gather(&values, &values, 0, &mut [0u8; 7]).is_err());
    assert!(narrow(&[0i64; 8], i64::MAX, None, &mut [0; 8]).is_err());
    assert!(narrow(&[0i64; 7], -1, Some(mask), &mut [0; 8]).is_err());
    assert!(widen(&values, 8, 0, &mut [0i64; 7]).is_err());
    assert!(compact(&values, 8, &mut [], &mut [0; 8]).is_err());
    assert!(expand(&values[..7], mask, &mut [0; 8]).is_err());
    assert!(split_nibbles(&[0; 8], 8, &Alphabet::new([0; 15]), &mut [0; 3], &mut [0; 8]).is_err());
    assert!(join_nibbles(&[0; 4], 9, &[0; 15], &[], &mut [0; 9]).is_err());
    assert!(rows_to_columns(&[&[0; 15]], 2, 1, &mut [0; 2]).is_err());
    assert!(columns_to_rows(&[0; 3], 2, 2, &[0], &mut [0; 16]).is_err());
    assert!(flag_nulls(mask, 1, &mut [0; 8], &mut [0; 7]).is_err());
    assert!(unflagged(&[0; 65], 1, &mut [0]).is_err());
    assert!(differences(&values, 8, &mut [0; 8]).is_err());
    assert!(prefix_sum(&values, 8, 0, &mut [0; 7]).is_err());
}
