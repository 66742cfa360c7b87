//! URLs.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::Mode;
use farro_kernels::spark::url::{self, Escapes, Part};
use farro_kernels::text::Text;

use super::string::{STRING, TEXT, constant, or_null};
use super::{mode, with_mode};
use crate::function::registry::Function;
use crate::signature::{Choice, Declaration, Type};

impl Choice for Part {
    const NAME: &str = "part";
    const VALUES: &[(&str, Self)] = &[
        ("HOST", Self::Host),
        ("PATH", Self::Path),
        ("QUERY", Self::Query),
        ("REF", Self::Ref),
        ("PROTOCOL", Self::Protocol),
        ("FILE", Self::File),
        ("AUTHORITY", Self::Authority),
        ("USERINFO", Self::UserInfo),
    ];
}

impl Choice for Escapes {
    const NAME: &str = "escapes";
    const VALUES: &[(&str, Self)] = &[("DIGITS", Self::Digits), ("INTEGER", Self::Integer)];
}

pub fn functions() -> Vec<Function> {
    const URL: (&str, Type) = ("url", Type::Binary);
    vec![
        with_mode("parse_url", "A part of `url`, by default its host, as `java.net.URI` finds it.")
            .option::<Part>()
            .takes([URL], Type::Binary)
            .bind(|context| {
                let (part, mode) = (context.option().unwrap_or(Part::Host), mode(context));
                let call = context.call(move |args, _| Ok(url::parse_url(args[0].array(), part, mode)?));
                Ok(call.can_fail(mode == Mode::Ansi).adds_nulls(true).apply(context.args.clone(), DataType::BinaryView))
            }),
        with_mode("url_parameter", "The value of the first parameter named `key` in the query of `url`.")
            .takes([URL, ("key", STRING)], Type::Binary)
            .bind(|context| {
                let (key, mode) = (constant(context, 1)?.to_owned(), mode(context));
                let call = context.call(move |args, _| Ok(url::parameter(args[0].array(), &key, mode)?));
                Ok(call.can_fail(mode == Mode::Ansi).adds_nulls(true).apply(&context.args[..1], DataType::BinaryView))
            }),
        Declaration::spark("url_encode", "`text` with the escapes of an HTML form.").takes([TEXT], Type::Binary).bind(
            |context| {
                let call = context.call(|args, _| Ok(url::encode(args[0].array())?));
                Ok(call.apply(context.args.clone(), DataType::BinaryView))
            },
        ),
        with_mode(
            "url_decode",
            "`text` without those. An escape is two hexadecimal digits, or in Java 17 any integer.",
        )
        .option::<Escapes>()
        .parameters::<(Text,)>(["text"])
        .bind(|context| {
            let (escapes, mode) = (context.option().unwrap_or(Escapes::Digits), mode(&context));
            let body = context.write(move |(text,), out| or_null(mode, url::decode(text, escapes, out)));
            Ok(body.can_fail(mode == Mode::Ansi).adds_nulls(mode != Mode::Ansi))
        }),
    ]
}
