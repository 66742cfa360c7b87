//! Which instruction set the kernels use.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::{Error, Result, simd};

/// An instruction set that the kernels can run on. All levels give the same results.
///
/// A process uses the best level that its CPU has, or the one that the environment variable `FARRO_SIMD` names.
/// [`Level::run`] forces one for a call.
///
/// ```
/// use farro_kernels::Level;
///
/// assert_eq!(Level::Portable.run(Level::current)??, Level::Portable);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// One row at a time: the plain twin that every other level is tested against.
    Scalar,
    /// 128-bit vectors that every CPU of the target has: SSE2 or NEON.
    Portable,
    /// 256-bit vectors: AVX2, with BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// 512-bit vectors: AVX-512 F, BW, DQ, VL, VBMI and VBMI2 (Ice Lake, Zen 4 and later).
    Avx512,
}

const ALL: [Level; 4] = [Level::Scalar, Level::Portable, Level::Avx2, Level::Avx512];

thread_local! {
    /// The level that is forced, or else the process's once it has been looked up.
    static CURRENT: Cell<Option<Level>> = const { Cell::new(None) };
}

/// The level that the environment names or else the best one, or the text that is no level's name.
static REQUESTED: LazyLock<Result<Level, String>> =
    LazyLock::new(|| match std::env::var_os("FARRO_SIMD").filter(|name| !name.is_empty()) {
        Some(name) => name.to_string_lossy().parse().map_err(|_| name.to_string_lossy().into_owned()),
        None => Ok(ALL.into_iter().rfind(|&level| simd::supports(level)).unwrap_or(Level::Portable)),
    });

impl Level {
    /// The level that kernels use on this thread.
    ///
    /// Fails, as the kernels then do, if `FARRO_SIMD` names no level or one that the CPU lacks.
    #[inline]
    pub fn current() -> Result<Self> {
        match CURRENT.get() {
            Some(level) => Ok(level),
            None => Self::look_up(),
        }
    }

    #[cold]
    fn look_up() -> Result<Self> {
        REQUESTED.clone().map_err(Error::UnknownLevel)?.checked().inspect(|&level| CURRENT.set(Some(level)))
    }

    /// The levels that this CPU can run, from the narrowest to the widest.
    pub fn available() -> Vec<Self> {
        ALL.into_iter().filter(|&level| simd::supports(level)).collect()
    }

    /// Runs `work` with this level forced on the calling thread. Fails if the CPU lacks the level.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> Result<T> {
        struct Restore(Option<Level>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.checked()?)));
        Ok(work())
    }

    #[inline]
    fn checked(self) -> Result<Self> {
        if simd::supports(self) { Ok(self) } else { Err(Error::UnavailableLevel(self)) }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| Error::UnknownLevel(name.to_owned()))
    }
}
