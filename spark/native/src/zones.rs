//! Regions by name, with the rules that this JVM has for them.

use farro_kernels::spark::datetime::{Zone, set_zone_provider};
use farro_plan::arrow::schema::ArrowError;
use jni::objects::JObject;

use crate::boundary::methods;
use crate::host::Host;

methods! {
    fn setTimeZones(env, zones: JObject<'jvm>) -> () {
        let host = Host::new(env, &zones)?;
        set_zone_provider(Box::new(move |name| {
            let rules = host.zone_rules(name).map_err(|error| ArrowError::ComputeError(error.to_string()))?;
            rules.map(|rules| Zone::from_bytes(&rules)).transpose()
        }));
        Ok(())
    }
}
