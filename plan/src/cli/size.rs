//! Sizes on the command line.

/// Parses a positive number of bytes such as `64MiB`, `1.5GB` or `4096`. As in Spark, `64m` and `64MB` are 64 MiB too.
pub fn parse(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .map_err(|error| format!("{error}; write a size like 64MiB"))?;
    usize::try_from(bytes).ok().filter(|&bytes| bytes > 0).ok_or_else(|| "the size is out of range".to_owned())
}
