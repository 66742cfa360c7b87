//! Calls back into the JVM: for a task's memory, a stage's input, and the files that Hadoop reads and writes.

use std::io::{self, Write};
use std::sync::Arc;

use farro_plan::arrow::array::RecordBatch;
use farro_plan::arrow::schema::SchemaRef;
use farro_plan::{BatchSource, Batches, BoxError, Budget};
use jni::objects::{GlobalRef, JByteArray, JObject};
use jni::{JNIEnv, JavaVM};

use crate::boundary::{Result, keep_exception};
use crate::handles;

/// An object of the JVM's. It is only called on a thread that has called us.
pub struct Host {
    jvm: JavaVM,
    object: GlobalRef,
}

impl Host {
    pub fn new(env: &JNIEnv, object: &JObject) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { jvm: env.get_java_vm()?, object: env.new_global_ref(object)? }))
    }

    /// Calls a method from a long to a long.
    pub fn call(&self, method: &str, argument: usize) -> Result<i64> {
        self.with(|env| env.call_method(&self.object, method, "(J)J", &[(argument as i64).into()])?.j())
    }

    /// Calls a method from two longs to a long.
    pub fn call_with(&self, method: &str, first: i64, second: i64) -> Result<i64> {
        self.with(|env| env.call_method(&self.object, method, "(JJ)J", &[first.into(), second.into()])?.j())
    }

    /// Calls a method from three longs to an array of them, or to null.
    pub fn call_for_words(&self, method: &str, arguments: [u64; 3]) -> Result<Option<Vec<u64>>> {
        self.with(|env| {
            let arguments = arguments.map(|argument| (argument as i64).into());
            let array = env.call_method(&self.object, method, "(JJJ)[J", &arguments)?.l()?;
            (!array.is_null()).then(|| crate::boundary::words(env, &array.into())).transpose()
        })
    }

    /// Asks `Files` for the id that a file's table maps a field's path to.
    pub fn field_id(&self, file: usize, path: &str) -> Result<Option<i32>> {
        self.with(|env| {
            let path = env.new_string(path)?;
            let arguments = [(file as i64).into(), (&path).into()];
            Ok(env.call_method(&self.object, "fieldId", "(JLjava/lang/String;)J", &arguments)?.j()?.try_into().ok())
        })
    }

    pub fn push(&self, partition: u32, block: &[u8]) -> Result<()> {
        self.with(|env| {
            let block = env.byte_array_from_slice(block)?;
            env.call_method(&self.object, "push", "(I[B)V", &[(partition as i32).into(), (&block).into()])?.v()
        })
    }

    /// Asks `TimeZones` for the rules of a zone, which has none if there is no such zone.
    pub fn zone_rules(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.with(|env| {
            let name = env.new_string(name)?;
            let rules = env.call_method(&self.object, "find", "(Ljava/lang/String;)[B", &[(&name).into()])?.l()?;
            (!rules.is_null()).then(|| env.convert_byte_array(JByteArray::from(rules))).transpose()
        })
    }

    pub fn object(&self) -> &GlobalRef {
        &self.object
    }

    pub fn with<T>(&self, calls: impl FnOnce(&mut JNIEnv) -> jni::errors::Result<T>) -> Result<T> {
        let mut env = self.jvm.get_env()?;
        env.with_local_frame(4, |env| calls(env).or_else(|error| keep_exception(env).and(Err(error.into()))))
    }
}

/// An exception counts as a refusal until the call that led here returns and throws it.
impl Budget for Host {
    fn try_reserve(&self, bytes: usize) -> bool {
        self.call("reserve", bytes).is_ok_and(|granted| granted as usize == bytes)
    }

    fn try_reserve_essential(&self, bytes: usize) -> bool {
        self.call("require", bytes).is_ok()
    }

    fn release(&self, bytes: usize) {
        if bytes > 0 {
            _ = self.call("release", bytes);
        }
    }
}

/// The batches of one of a task's iterators.
pub struct Input {
    pub host: Arc<Host>,
    /// Which of the host's iterators it is.
    pub index: usize,
    pub schema: SchemaRef,
    pub rows: Option<u64>,
}

impl BatchSource for Input {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn estimated_rows(&self) -> Option<u64> {
        self.rows
    }

    fn read(&self, _partition: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let (host, index, columns) = (self.host.clone(), self.index, columns.to_vec());
        let next = move || match host.call("next", index)? {
            0 => Ok(None),
            batch => Ok(Some(handles::get::<RecordBatch>(batch)?.project(&columns)?)),
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

/// Bytes cross in arrays of at most this size.
const PIECE: usize = 4 << 20;

/// An `OutputStream`.
pub struct Output(pub Arc<Host>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        let written = self.0.with(|env| {
            let array = env.byte_array_from_slice(piece)?;
            env.call_method(&self.0.object, "write", "([B)V", &[(&array).into()])?.v()
        });
        written.map(|()| piece.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
