//! The options that several families of functions share.

use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::float::Digits;

use crate::signature::Choice;

/// Declares an option's enum, from its name and those of its values in a plan.
macro_rules! choice {
    ($(#[$doc:meta])* $visibility:vis enum $type:ident = $name:literal { $($(#[$its_doc:meta])* $value:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $type {
            $($(#[$its_doc])* $value),*
        }

        impl $crate::signature::Choice for $type {
            const NAME: &str = $name;
            const VALUES: &[(&str, Self)] = &[$(($text, Self::$value)),*];
        }
    };
}
pub(crate) use choice;

choice! {
    /// What becomes of an integer or decimal result that does not fit.
    pub enum Overflow = "overflow" {
        /// It is an error.
        Error = "ERROR",
        /// It becomes the nearest value that does.
        Saturate = "SATURATE",
        /// Integers wrap, and decimals become null.
        Silent = "SILENT",
    }
}

choice! {
    /// What becomes of a result that has no real value.
    pub(super) enum DomainError = "on_domain_error" { Nan = "NAN", Null = "NULL", None = "NONE", Error = "ERROR" }
}

choice! {
    pub(super) enum CaseSensitivity = "case_sensitivity" {
        Sensitive = "CASE_SENSITIVE",
        Insensitive = "CASE_INSENSITIVE",
        InsensitiveAscii = "CASE_INSENSITIVE_ASCII",
    }
}

impl Choice for Rounding {
    const NAME: &str = "rounding";
    const VALUES: &[(&str, Self)] = &[
        ("TIE_AWAY_FROM_ZERO", Self::TieAwayFromZero),
        ("TIE_TO_EVEN", Self::TieToEven),
        ("TIE_TO_ODD", Self::TieToOdd),
        ("TIE_UP", Self::TieUp),
        ("TIE_DOWN", Self::TieDown),
        ("TIE_TOWARDS_ZERO", Self::TieTowardsZero),
        ("TRUNCATE", Self::Truncate),
        ("CEILING", Self::Ceiling),
        ("FLOOR", Self::Floor),
        ("AWAY_FROM_ZERO", Self::AwayFromZero),
    ];
}

impl Choice for Mode {
    const NAME: &str = "mode";
    const VALUES: &[(&str, Self)] = &[("ANSI", Self::Ansi), ("LEGACY", Self::Legacy), ("TRY", Self::Try)];
}

impl Choice for Digits {
    const NAME: &str = "digits";
    const VALUES: &[(&str, Self)] = &[("JAVA_17", Self::Java17), ("SHORTEST", Self::Shortest)];
}
