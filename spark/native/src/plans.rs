//! Plans and schemas, which both arrive as Substrait. A schema is that of a plan which only reads a table.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use farro_plan::arrow::schema::SchemaRef;
use farro_plan::{Error, Functions, Plan};
use jni::JNIEnv;
use jni::objects::{JByteArray, JString};

use crate::boundary::{Result, methods};
use crate::handles::lock;

/// Every task of a stage brings the same plan, so the latest are kept, up to this many bytes of their messages.
/// The loaded plans take some tens of times that, which no task is charged for.
const KEPT_BYTES: usize = 1 << 17;

type Plans = HashMap<Vec<u8>, Plan>;

static KEPT: LazyLock<Mutex<(Plans, usize)>> = LazyLock::new(Mutex::default);

fn load(message: Vec<u8>) -> farro_plan::Result<Plan> {
    if let Some(plan) = lock(&KEPT).0.get(&message) {
        return Ok(plan.clone());
    }
    let plan = Plan::load_physical(&message, &Functions::default())?;
    let (plans, bytes) = &mut *lock(&KEPT);
    if *bytes > KEPT_BYTES {
        (*plans, *bytes) = Default::default();
    }
    *bytes += message.len();
    plans.insert(message, plan.clone());
    Ok(plan)
}

pub fn plan(env: &JNIEnv, message: &JByteArray) -> Result<Plan> {
    Ok(load(env.convert_byte_array(message)?)?)
}

pub fn schema(env: &JNIEnv, message: &JByteArray) -> Result<SchemaRef> {
    Ok(plan(env, message)?.schema())
}

methods! {
    fn refusal(env, message: JByteArray<'jvm>, expected: JByteArray<'jvm>) -> JString<'jvm> {
        let loaded = (load(env.convert_byte_array(message)?), load(env.convert_byte_array(expected)?));
        let reason = match loaded {
            (Ok(plan), Ok(expected)) => {
                let (found, expected) = (plan.schema(), expected.schema());
                let pairs = found.fields().iter().zip(expected.fields());
                let mut types = pairs.map(|(found, expected)| (found.data_type(), expected.data_type()));
                let Some((found, expected)) = types.find(|(found, expected)| found != expected) else {
                    return Ok(JString::default());
                };
                format!("a column would be {found}, where Spark's is {expected}")
            }
            (Err(Error::Unsupported(refusals)), _) => {
                refusals.into_iter().map(|refusal| refusal.cause).collect::<Vec<_>>().join("; ")
            }
            (Err(other), _) | (_, Err(other)) => other.to_string(),
        };
        Ok(env.new_string(reason)?)
    }
}
