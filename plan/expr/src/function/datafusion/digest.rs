//! Digests and encodings.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::digest::{self, Algorithm};
use farro_kernels::spark::encoding::Format;
use farro_kernels::text::{Text, TextWriter};

use crate::expr::{Call, Outcome};
use crate::function::adapter;
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::function::spark::string::{STRING, constant};
use crate::signature::{Declaration, Type};

const BYTES: (&str, Type) = ("bytes", Type::OneOf(&[Type::String, Type::Binary]));

pub fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let sha2 = |names, description| {
        standard(names, description).takes([BYTES], Type::Binary).bind(|context| digest(context, context.name))
    };
    vec![
        standard(&["md5"], "MD5, in hexadecimal.").takes([BYTES], Type::String).bind(|context| {
            let call = written(context, DataType::Utf8View, |bytes, out| {
                digest::md5(bytes, out);
                Ok(())
            });
            Ok(call.apply(context.args.clone(), DataType::Utf8View))
        }),
        sha2(&["sha224"], "SHA-224."),
        sha2(&["sha256"], "SHA-256."),
        sha2(&["sha384"], "SHA-384."),
        sha2(&["sha512"], "SHA-512."),
        standard(&["digest"], "The digest that `md5`, `sha224`, `sha256`, `sha384` or `sha512` names.")
            .takes([BYTES, ("algorithm", STRING)], Type::Binary)
            .bind(|context| digest(context, constant(context, 1)?)),
        standard(&["encode"], "The bytes in `hex`, in `base64`, which has no padding, or in `base64pad`.")
            .takes([BYTES, ("format", STRING)], Type::String)
            .bind(|context| {
                let format = format(context)?;
                let call = written(context, DataType::Utf8View, move |bytes, out| {
                    format.encode(bytes, out);
                    Ok(())
                });
                Ok(call.apply(&context.args[..1], DataType::Utf8View))
            }),
        standard(&["decode"], "The bytes that digits spell in such a format. Padding is optional in both.")
            .takes([("digits", BYTES.1), ("format", STRING)], Type::Binary)
            .bind(|context| {
                let format = format(context)?;
                let call = written(context, DataType::BinaryView, move |digits, out| Ok(format.decode(digits, out)?));
                Ok(call.can_fail(true).apply(&context.args[..1], DataType::BinaryView))
            }),
    ]
}

fn written(
    context: &BindContext,
    result: DataType,
    write: impl Fn(&[u8], &mut TextWriter) -> Outcome<()> + Send + Sync + 'static,
) -> Call {
    context.call(move |args, rows| {
        adapter::written::<(Text,)>(args, rows, &result, |(bytes,), out| write(bytes.bytes(), out))
    })
}

fn digest(context: &BindContext, name: &str) -> Bound {
    let algorithm = match name {
        "md5" => Algorithm::Md5,
        "sha224" => Algorithm::Sha224,
        "sha256" => Algorithm::Sha256,
        "sha384" => Algorithm::Sha384,
        "sha512" => Algorithm::Sha512,
        _ => return Err(format!("unknown algorithm {name}").into()),
    };
    let call = written(context, DataType::BinaryView, move |bytes, out| {
        algorithm.digest(bytes, out);
        Ok(())
    });
    Ok(call.apply(&context.args[..1], DataType::BinaryView))
}

fn format(context: &BindContext) -> Bound<Format> {
    match constant(context, 1)? {
        "hex" => Ok(Format::Hex),
        "base64" => Ok(Format::UnpaddedBase64),
        "base64pad" => Ok(Format::Base64),
        other => Err(format!("unknown format {other}").into()),
    }
}
