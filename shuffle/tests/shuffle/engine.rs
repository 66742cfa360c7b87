//! What an engine needs around the blocks: arrow-rs's traits, a stream, and the schema as bytes.

use std::collections::HashMap;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use farro_shuffle::arrow::array::{RecordBatch, RecordBatchReader};
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::arrow::schema::{ArrowError, Field, Schema};
use farro_shuffle::{AsyncReader, Error, ReadOptions, Reader, WriteOptions, decode_schema, encode_schema};
use futures_util::{StreamExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncWriteExt, ReadBuf};

use crate::everyday::column;
use crate::format::reseal;
use crate::generate::{all_types, batch_of, dictionary, item, relayout, rng};
use crate::harness::*;

fn blocks() -> (Vec<u8>, RecordBatch) {
    let rng = &mut rng(1);
    let rows = [batch_of([0, 3, 9].map(|kind| column(rng, kind, 1500, 0.1, 0.0)).into(), 1500)];
    let ids = random_ids(rng, &rows, 3);
    (bytes_of(&write_with_ids(&rows, &ids, 3, WriteOptions::default()).0), sorted_by_id(&rows, &ids))
}

#[test]
fn a_reader_is_a_record_batch_reader_whose_errors_keep_their_cause() {
    let (bytes, rows) = blocks();
    let reader = |bytes| -> Box<dyn RecordBatchReader + Send> {
        Box::new(Reader::new(io::Cursor::new(bytes), rows.schema(), ReadOptions::default()).unwrap().into_arrow())
    };
    assert_eq!(reader(bytes.clone()).schema(), rows.schema());
    assert_same(&reader(bytes.clone()).next().unwrap().unwrap(), &rows, "whole");
    let Some(Err(ArrowError::ExternalError(error))) = reader(bytes[..100].to_vec()).next() else { panic!() };
    assert!(matches!(error.downcast_ref(), Some(Error::Truncated { length: 100, .. })));

    let full = ArrowError::from(Error::Io(io::ErrorKind::StorageFull.into()));
    assert!(matches!(full, ArrowError::IoError(_, error) if error.kind() == io::ErrorKind::StorageFull));
    assert!(matches!(Error::Arrow(ArrowError::DivideByZero).into(), ArrowError::DivideByZero));
}

#[tokio::test]
async fn a_stream_reads_from_a_pipe_that_is_often_empty() {
    let (bytes, rows) = blocks();
    let (mut sender, receiver) = tokio::io::duplex(999);
    let options = ReadOptions::default().with_batch_rows(400).with_expected_length(bytes.len() as u64);
    let reading = tokio::spawn(AsyncReader::new(receiver, rows.schema(), options).unwrap().try_fold(
        Vec::new(),
        |mut all, batch| async {
            all.push(batch);
            Ok(all)
        },
    ));
    sender.write_all(&bytes).await.unwrap();
    drop(sender);
    let batches = reading.await.unwrap().unwrap();
    assert_eq!(Vec::from_iter(batches.iter().map(RecordBatch::num_rows)), [400, 400, 400, 300]);
    assert_same(&concat(&rows.schema(), &batches), &rows, "piped");
}

#[test]
fn a_stream_ends_after_a_cut_or_its_sources_error_even_one_that_says_to_wait() {
    struct Failing<'a>(&'a [u8], Option<io::ErrorKind>);
    impl AsyncRead for Failing<'_> {
        fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, out: &mut ReadBuf) -> Poll<io::Result<()>> {
            match self.1 {
                Some(kind) if self.0.is_empty() => Poll::Ready(Err(kind.into())),
                _ => Pin::new(&mut self.0).poll_read(context, out),
            }
        }
    }
    let (bytes, rows) = blocks();
    for failure in [None, Some(io::ErrorKind::WouldBlock), Some(io::ErrorKind::ConnectionReset)] {
        let mut stream =
            AsyncReader::new(Failing(&bytes[..50_000], failure), rows.schema(), ReadOptions::default()).unwrap();
        let context = &mut Context::from_waker(Waker::noop());
        match stream.poll_next_unpin(context) {
            Poll::Ready(Some(Err(Error::Io(error)))) => assert_eq!(Some(error.kind()), failure),
            Poll::Ready(Some(Err(Error::Truncated { length: 50_000, .. }))) => assert_eq!(failure, None),
            other => panic!("{other:?}"),
        }
        assert!(matches!(stream.poll_next_unpin(context), Poll::Ready(None)));
    }
}

#[test]
fn a_schema_comes_back_with_its_names_layouts_and_metadata() {
    let (rng, metadata) = (&mut rng(2), HashMap::from([("clé".to_owned(), "value".to_owned())]));
    let field = |(index, data_type)| {
        Field::new(format!("c{index}"), relayout(rng, data_type), index % 2 == 0).with_metadata(metadata.clone())
    };
    let schema = Schema::new_with_metadata(Vec::from_iter(all_types().iter().enumerate().map(field)), metadata.clone());
    let bytes = encode_schema(&schema).unwrap();
    assert_eq!(*decode_schema(&bytes).unwrap(), schema);
    let stream = farro_shuffle::arrow::ipc::reader::StreamReader::try_new(&bytes[..bytes.len() - 4], None).unwrap();
    assert_eq!(*stream.schema(), schema);
    assert_eq!(*decode_schema(&encode_schema(&Schema::empty()).unwrap()).unwrap(), Schema::empty());
}

#[test]
fn a_schema_that_would_not_come_back_is_refused() {
    let deep = (0..64).fold(Int8, |inner, _| List(item(inner)));
    for data_type in [deep, dictionary(Int8, dictionary(Int8, Utf8))] {
        assert!(matches!(encode_schema(&Schema::new(vec![item(data_type)])), Err(Error::InvalidSchema { .. })));
    }
}

#[test]
fn a_damaged_schema_is_an_error_and_a_forged_one_no_panic() {
    let bytes =
        encode_schema(&Schema::new([List(item(Decimal128(9, 2))), dictionary(Int8, Utf8)].map(item).to_vec())).unwrap();
    let mut refused = 0;
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 1 << (place % 8);
        assert!(
            matches!(decode_schema(&damaged), Err(Error::InvalidSchema { .. }))
                && decode_schema(&bytes[..place]).is_err()
        );
        refused += usize::from(decode_schema(&reseal(damaged)).is_err());
    }
    assert!(refused > bytes.len() / 4);
}
