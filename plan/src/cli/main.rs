//! The `farro` command.

mod demo;
#[cfg(target_os = "linux")]
mod huge_pages;
mod print;
mod progress;
mod run;
mod shuffle;
mod size;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use farro_kernels::Level;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static FIRST_PANIC: OnceLock<String> = OnceLock::new();

/// What a subcommand returns. Its error is shown as one line.
type Outcome<T = ()> = Result<T, farro_plan::BoxError>;

/// Runs Substrait plans and shuffles on SIMD kernels.
#[derive(Parser)]
#[command(name = "farro", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Examples:
  farro demo
  farro run q01.pb --data tpch/ --output result.parquet
  farro shuffle write lineitem.parquet --by l_orderkey --partitions 200 --output map0

Exit status: 0 done, 1 failed on the data or the system, 2 wrong usage, 3 plan not supported.";

#[derive(Subcommand)]
enum Command {
    /// Generate TPC-H data, run its pricing summary query through a shuffle, and print the result and timings
    #[command(after_help = "Examples:
  farro demo
  farro demo --scale 1 --threads 4")]
    Demo(demo::Demo),
    /// Run a Substrait plan
    #[command(after_help = "Examples:
  farro run q01.pb --data tpch/
  farro run q01.json --table lineitem=li.parquet --output result.arrow --memory-limit 1GiB")]
    Run(run::Run),
    /// Print a plan's operator tree, or each reason why it cannot run
    #[command(after_help = "Examples:
  farro explain q01.pb
  farro explain q01.pb --analyze --data tpch/")]
    Explain(run::Explain),
    /// Write, read or inspect the output of a shuffle
    #[command(subcommand)]
    Shuffle(shuffle::Shuffle),
    /// Print the SIMD level in use, then the levels that this CPU has
    Cpu,
    /// Print a script that completes farro's arguments in a shell
    #[command(after_help = "Examples:
  source <(farro completions bash)
  farro completions fish > ~/.config/fish/completions/farro.fish")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    // A panic is caught, and becomes the one line of error, unless its backtrace was asked for.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|wanted| wanted == "0") {
        std::panic::set_hook(Box::new(|panic| _ = FIRST_PANIC.set(panic.to_string())));
    }
    // A FARRO_SIMD that cannot be honoured stops every command before it starts.
    let outcome = std::panic::catch_unwind(|| execute(command, Level::current()?));
    let panicked = |_| Err(farro_plan::Error::Internal(FIRST_PANIC.get().cloned().unwrap_or_default()).into());
    let Err(error) = outcome.unwrap_or_else(panicked) else { return ExitCode::SUCCESS };
    // A reader such as `head` that has seen enough is not a failure.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("farro: {}", error.to_string().replace(['\n', '\r'], " "));
    ExitCode::from(if matches!(error.downcast_ref(), Some(farro_plan::Error::Unsupported(_))) { 3 } else { 1 })
}

fn execute(command: Command, level: Level) -> Outcome {
    #[cfg(target_os = "linux")]
    if matches!(command, Command::Shuffle(_)) {
        huge_pages::restore();
    }
    match command {
        Command::Demo(demo) => demo.execute(level),
        Command::Run(run) => run.execute(),
        Command::Explain(explain) => explain.execute(),
        Command::Shuffle(shuffle) => shuffle.execute(),
        Command::Completions { shell } => {
            // Written through a buffer, since the generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "farro", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Cpu => {
            let available: Vec<_> = Level::available().iter().map(Level::to_string).collect();
            Ok(writeln!(io::stdout(), "{level}\navailable: {}", available.join(" "))?)
        }
    }
}
