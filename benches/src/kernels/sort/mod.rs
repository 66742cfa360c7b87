//! The group `sort`.

use crate::race::Track;

pub fn cases(_: &mut dyn Track) {}
