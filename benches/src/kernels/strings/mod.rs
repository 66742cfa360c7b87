//! The group `strings`.

use crate::race::Track;

pub fn cases(_: &mut dyn Track) {}
