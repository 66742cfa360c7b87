//! The text encodings against their definitions, at every level, with slices from exact to fully padded.

use farro_kernels::slice::pack::*;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::Guarded;
use crate::pack::padded;
use crate::support::{at_every_level, properties};

properties! {
    digits_pack_as_rust_parses_them_and_any_other_byte_is_refused = 150,
    symbols_are_the_leftmost_matches_and_decode_in_any_pieces = 40,
    any_sequences_decode_as_defined_or_are_too_short = 150,
}

fn any_slack(rng: &mut Random) -> usize {
    *[0, rng.random_range(0..4 * SLACK), 4 * SLACK].choose(rng).unwrap()
}

fn digits_pack_as_rust_parses_them_and_any_other_byte_is_refused(rows: usize, rng: &mut Random) {
    // A fixed byte, or else a pair of digits.
    let fixed_share = *[0.0, 0.2, 0.9].choose(rng).unwrap();
    let mut parts =
        Vec::from_iter((0..rng.random_range(0..63)).map(|_| rng.random_bool(fixed_share).then(|| rng.random::<u8>())));
    parts.insert(rng.random_range(0..=parts.len()), None);
    let (upper, slack) = (rng.random::<bool>(), any_slack(rng));
    let (mut text, mut packed, mut fixed, mut period) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for part in &parts {
        fixed.extend(part.map(|byte| [period, byte]));
        period += if part.is_some() { 1 } else { 2 };
    }
    for part in parts.iter().cycle().take(parts.len() * (1 + rows / parts.len())) {
        let pair = rng.random::<u8>();
        match part {
            Some(byte) => text.push(*byte),
            None => text.extend(if upper { format!("{pair:02X}") } else { format!("{pair:02x}") }.bytes()),
        }
        packed.extend(part.is_none().then_some(pair));
    }
    let serialized = [&[period + 128 * u8::from(upper), fixed.len() as u8], fixed.as_flattened()].concat();
    let ((pattern, used), len) = (HexPattern::load(&serialized).unwrap(), text.len());
    assert_eq!((pattern.serialize(), HexPattern::measure(&serialized, len)), (serialized, Some((used, packed.len()))));

    let (mut flawed, place) = (text.clone(), rng.random_range(0..len));
    let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    flawed[place] = rng.random();
    let is_fixed = fixed.iter().any(|fixed| usize::from(fixed[0]) == place % usize::from(period));
    let still_fits = if is_fixed { flawed == text } else { digits.contains(&flawed[place]) };
    let start = rng.random_range(0..len);
    let end = rng.random_range(start..=len);
    at_every_level(|_| {
        let mut out = Guarded::output(packed.len() + slack);
        assert_eq!(pack_hex(&padded(&flawed, slack, b'0'), len, &pattern, &mut out).unwrap(), still_fits);
        assert!(!pack_hex(&text, len - 1, &pattern, &mut out).unwrap());
        assert!(pack_hex(&padded(&text, slack, b'?'), len, &pattern, &mut out).unwrap());
        assert_eq!(out[..packed.len()], packed);
        let mut out = Guarded::output(end - start + slack);
        unpack_hex(&padded(&packed, slack, 7), start, end - start, &pattern, &mut out).unwrap();
        assert_eq!(out[..end - start], text[start..end]);
        assert!(unpack_hex(&packed[1..], 0, len, &pattern, &mut vec![0; len]).is_err());
    });
}

#[test]
fn a_pattern_keeps_only_what_varies() {
    let packed =
        |values: &[&str]| HexPattern::learn(values.concat().as_bytes(), values[0].len())?.packed_len(values[0].len());
    assert_eq!(packed(&["3f2a9c10-77b1-4e0d-a1c2-0123456789ab", "c05d63ef-884e-41f2-9e3d-fedcba987654"]), Some(16));
    assert_eq!(packed(&["face_0xA1B2", "face_0x3C4D"]), Some(2));
    assert_eq!(packed(&["id=a12", "id=a34"]), Some(1));
    for values in [["123", "456"], ["aB", "Cd"], ["1g", "2h"], ["12", "12"]] {
        assert_eq!(packed(&values), None, "{values:?}");
    }
}

/// The text that sequences stand for, as far as there are literals.
fn spell(symbols: &[&[u8]], runs: &[u8], codes: &[u8], mut literals: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for (&run, &code) in runs.iter().zip(codes) {
        let Some(taken) = literals.split_off(..usize::from(run)) else { break };
        text.extend(taken.iter().chain(*symbols.get(usize::from(code)).unwrap_or(&&[][..])));
    }
    [&text, literals].concat()
}

fn symbols_of(serialized: &[u8]) -> Vec<&[u8]> {
    let (lengths, mut bytes) = serialized[1..].split_at(serialized[0].into());
    lengths.iter().map(|&len| bytes.split_off(..usize::from(len)).unwrap()).collect()
}

/// Decodes all of `text` in pieces, and returns the cursor.
fn check_decode(
    sequences: Sequences<&[u8]>,
    serialized: &[u8],
    text: &[u8],
    piece: usize,
    slack: usize,
) -> SymbolCursor {
    let (mut table, mut cursor) = (SymbolTable::default(), SymbolCursor::default());
    assert_eq!(table.load(&padded(serialized, slack, 9)), Some(serialized.len()));
    let (runs, codes, literals) =
        (Guarded::new(sequences.runs), Guarded::new(sequences.codes), padded(sequences.literals, slack, 9));
    let mut out = Guarded::output(piece.min(text.len()) + slack);
    for piece in text.chunks(piece) {
        let (sequences, start) =
            (Sequences { runs: &runs[..], codes: &codes, literals: &literals }, out.len() - slack - piece.len());
        assert!(decode_symbols(sequences, &table, &mut cursor, piece.len(), &mut out[start..]).unwrap());
        assert_eq!(out[start..][..piece.len()], *piece);
    }
    cursor
}

fn symbols_are_the_leftmost_matches_and_decode_in_any_pieces(rows: usize, rng: &mut Random) {
    let (letters, gap) = (*[1, 3, 255].choose(rng).unwrap(), *[0, 3, 40, 700].choose(rng).unwrap());
    let word = |rng: &mut Random, most: usize| {
        Vec::from_iter((0..rng.random_range(0..=most)).map(|_| rng.random_range(0..=letters)))
    };
    let words = Vec::from_iter((0..*[1, 8, 400].choose(rng).unwrap()).map(|_| word(rng, 45)));
    let (mut all, wanted) = (Vec::new(), 12 * rows);
    for _ in 0..wanted {
        if all.len() < wanted {
            all.extend([&words.choose(rng).unwrap()[..], &word(rng, gap)].concat());
        }
    }
    // The text may end inside a symbol, whose other bytes are then in the slack.
    let (slack, piece) = (any_slack(rng).min(all.len()), *[1, 50, 1000, usize::MAX].choose(rng).unwrap());
    let text = &all[..all.len() - slack];
    let train = || SymbolEncoder::train(&all, 4 << 10, 1 << 20).unwrap();
    let (encoder, len) = (train(), text.len());
    let (symbols, mut expected, mut done, mut run) =
        (symbols_of(encoder.serialized()), Sequences::<Vec<u8>>::default(), 0, 0);
    while done < len {
        let Some(code) = symbols.iter().position(|symbol| text[done..].starts_with(symbol)) else {
            expected.literals.push(text[done]);
            (done, run) = (done + 1, run + 1);
            continue;
        };
        while run > 255 {
            expected.runs.push(255);
            expected.codes.push(255);
            run -= 255;
        }
        expected.runs.push(std::mem::take(&mut run) as u8);
        expected.codes.push(code as u8);
        done += symbols[code].len();
    }
    at_every_level(|_| {
        assert_eq!(train().serialized(), encoder.serialized());
        let [runs, codes, literals] = &mut [len / 4, len / 4, len + slack].map(Guarded::output);
        let used = encode_symbols(&Guarded::new(&all), len, &encoder, Sequences { runs, codes, literals }).unwrap();
        let sequences =
            Sequences { runs: &runs[..used.runs], codes: &codes[..used.codes], literals: &literals[..used.literals] };
        assert!(
            sequences == Sequences { runs: &expected.runs[..], codes: &expected.codes, literals: &expected.literals }
        );
        assert_eq!(check_decode(sequences, encoder.serialized(), text, piece, slack).used(), used);
    });
}

fn any_sequences_decode_as_defined_or_are_too_short(rows: usize, rng: &mut Random) {
    let bytes = |rng: &mut Random, len: usize, most: u8| Vec::from_iter((0..len).map(|_| rng.random_range(0..=most)));
    let (count, len, longest) = (rng.random_range(0..20), rows % 200, *[0, 31, 33, 255].choose(rng).unwrap());
    let (lengths, runs, codes) = (bytes(rng, count, 32), bytes(rng, len, longest), bytes(rng, len, 22));
    let total = |lengths: &[u8]| lengths.iter().map(|&len| usize::from(len)).sum::<usize>();
    let serialized = [vec![count as u8], lengths.clone(), bytes(rng, total(&lengths), 255)].concat();
    let literals = total(&runs) * rng.random_range(3..6) / 4;
    let (literals, slack, piece) = (bytes(rng, literals, 255), any_slack(rng), rng.random_range(1..2000));
    let (text, sequences) = (
        spell(&symbols_of(&serialized), &runs, &codes, &literals),
        Sequences { runs: &runs[..], codes: &codes, literals: &literals },
    );
    let (mut table, mut cursors) = (SymbolTable::default(), Vec::new());
    assert_eq!(table.load(&serialized[..serialized.len() - 1]), None);
    table.load(&serialized).unwrap();
    at_every_level(|_| {
        cursors.push(check_decode(sequences, &serialized, &text, piece, slack));
        let mut out = Guarded::output(text.len() + 1 + slack);
        assert!(!decode_symbols(sequences, &table, &mut SymbolCursor::default(), text.len() + 1, &mut out).unwrap());
    });
    assert!(cursors.iter().all(|cursor| *cursor == cursors[0]));
}

#[test]
fn a_table_has_only_the_symbols_that_pay_in_its_block() {
    let line =
        |row: usize| format!("the usual words {row} {}", if row.is_multiple_of(50) { "a rare remark" } else { "" });
    let text = Vec::from_iter((0..2000).map(line)).concat();
    let has = |block_len, words: &[u8]| {
        let encoder = SymbolEncoder::train(text.as_bytes(), 16 << 10, block_len).unwrap();
        encoder.serialized().windows(words.len()).any(|window| window == words)
    };
    assert!(has(200, b"usual") && !has(200, b"remark") && has(20_000, b"remark"));
}
