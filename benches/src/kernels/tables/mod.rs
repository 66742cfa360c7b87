//! The group `tables`.

use crate::race::Track;

pub fn cases(_: &mut dyn Track) {}
