//! Calls from the JVM: their declaration, their arguments, and how a failure gets back.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use farro_plan::{ChecksumMismatch, SeveralMatches};
use jni::JNIEnv;
use jni::objects::{GlobalRef, JIntArray, JLongArray, JObjectArray, JString, JThrowable, JValue};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Plan(#[from] farro_plan::Error),
    #[error(transparent)]
    Shuffle(#[from] farro_shuffle::Error),
    #[error(transparent)]
    Kernel(#[from] farro_kernels::Error),
    #[error(transparent)]
    Arrow(#[from] farro_plan::arrow::schema::ArrowError),
    #[error(transparent)]
    Parquet(#[from] ::parquet::errors::ParquetError),
    #[error(transparent)]
    Jni(#[from] jni::errors::Error),
    #[error("{0} is not the handle of a live {1}")]
    Handle(i64, &'static str),
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Exports each function as the method of `Bridge` that has its name. Its body returns a [`Result`].
macro_rules! methods {
    ($(fn $name:ident($env:pat_param $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block)*) => {$(
        // SAFETY: no other symbol has this name, and the signature is the one that `Bridge` declares.
        #[unsafe(export_name = concat!("Java_org_apache_spark_sql_farro_jni_Bridge_", stringify!($name)))]
        #[allow(non_snake_case, reason = "the name is the JVM's")]
        extern "system" fn $name<'jvm>(
            mut env: jni::JNIEnv<'jvm>,
            _bridge: jni::objects::JObject<'jvm>,
            $($argument: $type),*
        ) -> $result {
            $crate::boundary::guard(&mut env, |$env| $body)
        }
    )*};
}
pub(crate) use methods;

thread_local! {
    /// What the JVM threw when it was called back. It is rethrown as it is, since Spark acts on its class.
    static THROWN: RefCell<Option<GlobalRef>> = const { RefCell::new(None) };
}

/// Sets aside the exception that a call of the JVM left pending.
pub fn keep_exception(env: &mut JNIEnv) -> Result<()> {
    let thrown = env.exception_occurred()?;
    if !thrown.is_null() {
        env.exception_clear()?;
        let thrown = env.new_global_ref(thrown)?;
        THROWN.with_borrow_mut(|first| _ = first.get_or_insert(thrown));
    }
    Ok(())
}

/// Runs what can be tried again later. It has no result if the JVM throws, and that exception is dropped.
pub fn attempt<T>(body: impl FnOnce() -> Option<T>) -> Option<T> {
    let outer = THROWN.take();
    let result = body();
    THROWN.replace(outer).map_or(result, |_| None)
}

/// Runs a method's body, and throws if that fails or panics.
pub fn guard<'jvm, T: Default>(env: &mut JNIEnv<'jvm>, body: impl FnOnce(&mut JNIEnv<'jvm>) -> Result<T>) -> T {
    let outer = THROWN.take();
    let result = catch_unwind(AssertUnwindSafe(|| body(env))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("a panic").to_owned()))
    });
    // A throw can only fail by leaving another exception pending, which does as well.
    _ = match (THROWN.replace(outer), result) {
        (None, Ok(value)) => return value,
        _ if env.exception_check().unwrap_or(true) => Ok(()),
        (Some(thrown), _) => env.throw(<&JThrowable>::from(thrown.as_obj())),
        (None, Err(error)) => throw(env, &error),
    };
    T::default()
}

fn throw(env: &mut JNIEnv, error: &Error) -> jni::errors::Result<()> {
    use farro_plan::Error::{Evaluation, File};
    const STRING: &str = "Ljava/lang/String;";

    let message = env.new_string(error.to_string())?;
    let path;
    // The class in `NativeFailure.scala`, and the type and value of any field that it has beside the message.
    let (class, field) = match error {
        Error::Plan(Evaluation { source: Some(source), .. }) if source.is::<crate::jvm::Thrown>() => {
            ("JvmFailure", None)
        }
        Error::Plan(Evaluation { call: Some(anchor), .. }) => ("CallFailure", Some(("I", JValue::Int(*anchor as i32)))),
        Error::Plan(Evaluation { source: Some(source), .. }) if source.is::<SeveralMatches>() => {
            ("SingleJoinFailure", None)
        }
        Error::Plan(File { path: file, source, .. }) => {
            path = env.new_string(file.display().to_string())?;
            let class = if source.is::<ChecksumMismatch>() { "ChecksumFailure" } else { "FileFailure" };
            (class, Some((STRING, (&path).into())))
        }
        Error::Shuffle(damage) if damage.offset().is_some() => ("DamagedBlock", None),
        _ => ("NativeFailure", None),
    };
    let (types, values): (String, Vec<JValue>) = [(STRING, (&message).into())].into_iter().chain(field).unzip();
    let thrown = env.new_object(format!("org/apache/spark/sql/farro/jni/{class}"), format!("({types})V"), &values)?;
    env.throw(JThrowable::from(thrown))
}

pub fn string(env: &mut JNIEnv, text: &JString) -> Result<String> {
    Ok(env.get_string(text)?.into())
}

pub fn strings(env: &mut JNIEnv, array: &JObjectArray) -> Result<Vec<String>> {
    let count = env.get_array_length(array)?;
    let each = |at| {
        env.with_local_frame(2, |env| {
            let text = env.get_object_array_element(array, at)?;
            string(env, &text.into())
        })
    };
    (0..count).map(each).collect()
}

pub fn indices(env: &JNIEnv, array: &JIntArray) -> Result<Vec<usize>> {
    let mut values = vec![0; env.get_array_length(array)? as usize];
    env.get_int_array_region(array, 0, &mut values)?;
    Ok(values.into_iter().map(|value| value as usize).collect())
}

pub fn words(env: &JNIEnv, array: &JLongArray) -> jni::errors::Result<Vec<u64>> {
    let mut values = vec![0; env.get_array_length(array)? as usize];
    env.get_long_array_region(array, 0, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

pub fn longs<'jvm>(env: &JNIEnv<'jvm>, values: &[u64]) -> Result<JLongArray<'jvm>> {
    let array = env.new_long_array(length(values.len())?)?;
    env.set_long_array_region(&array, 0, bytemuck::cast_slice(values))?;
    Ok(array)
}

/// The length of an array in the JVM.
pub fn length(len: usize) -> Result<i32> {
    len.try_into().map_err(|_| Error::Internal(format!("{len} values do not fit one array")))
}
