//! The native half of the Spark plugin: the methods of the Scala class `Bridge`, which documents them.
//!
//! The JVM holds only numbers, which [`handles`] checks. Every entry point runs under [`boundary::guard`], so errors
//! and panics leave as exceptions.

mod allocator;
mod batches;
mod blocks;
mod boundary;
mod cache;
mod cipher;
mod export;
mod handles;
mod host;
mod ipc;
mod jvm;
mod parquet;
mod plans;
mod remote;
mod resize;
mod stage;
mod writer;
mod zones;

boundary::methods! {
    fn version(env) -> jni::objects::JString<'jvm> {
        // Fails here, where the plugin can still step aside, if `FARRO_SIMD` names a level that the CPU lacks.
        farro_kernels::Level::current()?;
        Ok(env.new_string(env!("CARGO_PKG_VERSION"))?)
    }
}
