//! Digests and encodings.

use farro_kernels::spark::encoding::{self, Charset};
use farro_kernels::spark::{Mode, digest, utf8};
use farro_kernels::text::{Text, TextWriter};

use super::string::or_null;
use super::{mode, with_mode};
use crate::expr::Outcome;
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Choice, Declaration};

choice!(enum Chunked = "chunked" { True = "TRUE", False = "FALSE" });

choice!(enum OnFault = "on_fault" { Error = "ERROR", Replace = "REPLACE" });

impl Choice for Charset {
    const NAME: &str = "charset";
    const VALUES: &[(&str, Self)] = &[
        ("US_ASCII", Self::Ascii),
        ("ISO_8859_1", Self::Latin1),
        ("UTF_8", Self::Utf8),
        ("UTF_16", Self::Utf16),
        ("UTF_16BE", Self::Utf16Be),
        ("UTF_16LE", Self::Utf16Le),
    ];
}

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    vec![
        spark("md5", "MD5, in hexadecimal.")
            .parameters::<(Text,)>(["bytes"])
            .write(|(bytes,), out| digest::md5(bytes.bytes(), out)),
        spark("sha1", "SHA-1, in hexadecimal.")
            .parameters::<(Text,)>(["bytes"])
            .write(|(bytes,), out| digest::sha1(bytes.bytes(), out)),
        spark(
            "sha2",
            "SHA-2 of 224, 256, 384 or 512 bits, in hexadecimal. 0 stands for 256, and any other gives null.",
        )
        .parameters::<(Text, i32)>(["bytes", "bits"])
        .write(|(bytes, bits), out| digest::sha2(bytes.bytes(), bits, out)),
        spark("crc32", "The CRC-32.")
            .parameters::<(Text,)>(["bytes"])
            .map(|(bytes,)| i64::from(digest::crc32(bytes.bytes()))),
        spark("hex_integer", "A number in capital hexadecimal digits.")
            .parameters::<(i64,)>(["x"])
            .write(|(number,), out| encoding::hex(number, out)),
        parse(with_mode("unhex", "The bytes that hexadecimal digits spell."), |text, out| {
            encoding::unhex(text.bytes(), out)
        }),
        spark("base64", "Base 64, by default in lines of 76 digits.")
            .option::<Chunked>()
            .parameters::<(Text,)>(["bytes"])
            .bind(|context| {
                let is_chunked = context.option() != Some(Chunked::False);
                Ok(context.write(move |(bytes,), out| encoding::base64(bytes.bytes(), is_chunked, out)))
            }),
        parse(with_mode("unbase64", "The bytes that base 64 spells. All that is no digit is skipped."), |text, out| {
            encoding::unbase64(text.bytes(), out)
        }),
        parse(
            with_mode("unbase64_strictly", "The same, but only white space is skipped."),
            encoding::unbase64_strictly,
        ),
        recode(
            spark("encode", "`text` in a character set, by default UTF-8."),
            encoding::encode,
            encoding::encode_lossy,
        ),
        recode(
            spark("decode", "The string that `text` spells in a character set, by default UTF-8."),
            encoding::decode,
            encoding::decode_lossy,
        ),
        spark("is_valid_utf8", "Whether `text` is UTF-8.")
            .parameters::<(Text,)>(["text"])
            .map(|(text,)| utf8::is_valid(text)),
        spark("make_valid_utf8", "`text` with U+FFFD for all that is not UTF-8.")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| utf8::make_valid(text, out)),
        with_mode("validate_utf8", "`text`, if it is UTF-8.").parameters::<(Text,)>(["text"]).bind(|context| {
            let raises = mode(&context) == Mode::Ansi;
            let body = context.substring(move |(text,)| -> Outcome<_> {
                match utf8::is_valid(text) {
                    false if raises => Err("the string is not UTF-8".into()),
                    is_valid => Ok(is_valid.then_some(0..text.len())),
                }
            });
            Ok(body.can_fail(raises).adds_nulls(!raises))
        }),
    ]
}

/// A function that raises an error on a malformed text in ANSI mode, and otherwise gives null.
fn parse(
    declaration: Declaration,
    kernel: impl Fn(Text, &mut TextWriter) -> farro_kernels::Result<()> + Copy + Send + Sync + 'static,
) -> Function {
    declaration.parameters::<(Text,)>(["text"]).bind(move |context| {
        let mode = mode(&context);
        let body = context.write(move |(text,), out| or_null(mode, kernel(text, out)));
        Ok(body.can_fail(mode == Mode::Ansi).adds_nulls(mode != Mode::Ansi))
    })
}

fn recode(
    declaration: Declaration,
    kernel: fn(Text, Charset, &mut TextWriter) -> farro_kernels::Result<()>,
    lossy: fn(Text, Charset, &mut TextWriter),
) -> Function {
    declaration.option::<Charset>().option::<OnFault>().parameters::<(Text,)>(["text"]).bind(move |context| {
        let (charset, replaces) =
            (context.option().unwrap_or(Charset::Utf8), context.option() == Some(OnFault::Replace));
        let body = context.write(move |(text,), out| -> Outcome<()> {
            match replaces {
                true => lossy(text, charset, out),
                false => kernel(text, charset, out)?,
            }
            Ok(())
        });
        Ok(body.can_fail(!replaces))
    })
}
