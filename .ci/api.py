#!/usr/bin/env python3
"""Fails on a break of the last release's API that has no upgrade step in CHANGELOG.md. Needs cargo-semver-checks.

A break is what that tool reports, or an example of the released docs that does not compile against today's crates.
Its step is an item under "Upgrade steps" that is new since the release, and names in backticks what broke.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CRATES = {"farro-kernels": "kernels", "farro-shuffle": "shuffle", "farro-expr": "plan/expr", "farro-plan": "plan"}
# The crates that the examples name.
NAMED = re.compile(r"farro_\w+|tempfile|tokio|zstd")

# What the manual's fragments leave to the reader.
CONTEXT = """
use farro_kernels::arrow::{array::{ArrayRef, RecordBatch}, schema::SchemaRef};
use {farro_plan::*, farro_shuffle::*};
fn any<T>() -> T { unimplemented!() }
let [price, quantity, customer, array]: [ArrayRef; 4] = any();
let (path, range, table_schema, deleted): (&str, std::ops::Range<u64>, SchemaRef, Vec<u64>) = any();
let (values, mut out, mut ids): (Vec<i64>, Vec<i64>, Vec<u32>) = any();
let validity: farro_kernels::slice::Bitmap = any();
let (bytes, schema, batches, consume): (Vec<u8>, SchemaRef, Vec<RecordBatch>, fn(RecordBatch)) = any();
"""


class Break(NamedTuple):
    report: str
    names: set[str]


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)


def program(body: str, context: str = "") -> str:
    """A closure lets the body use `?`, as a doctest does."""
    end = "" if body.rstrip().endswith("(())") else "std::result::Result::<(), Box<dyn std::error::Error>>::Ok(())"
    return f"fn main() {{ {context} let _ = || {{\n{body}\n{end} }}; }}"


def examples(path: str, text: str) -> Iterator[str]:
    """The programs in a page of the manual, a file of `examples`, or the comments of a source file."""
    if path.endswith(".md"):
        for body in re.findall(r"^```rust\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
            yield program(body, CONTEXT)
    elif "/examples/" in path:
        yield text
    else:
        comments = "\n".join(re.findall(r"^\s*//[/!] ?(.*)$", text, re.MULTILINE))
        for tag, body in re.findall(r"^```(\S*)\n(.*?)^```$", comments, re.MULTILINE | re.DOTALL):
            if tag in ("", "rust", "no_run", "should_panic"):
                yield program(re.sub(r"^\s*#( |$)", "", body, flags=re.MULTILINE))


def is_documentation(path: str) -> bool:
    return bool(re.fullmatch(rf"README\.md|docs/.*\.md|({'|'.join(CRATES.values())})/(src|examples)/.*\.rs", path))


class Compiler:
    """Type-checks programs against today's crates, and what their examples depend on."""

    def __init__(self) -> None:
        command = ["cargo", "check", "--locked", "--examples", "--message-format", "json-render-diagnostics"]
        messages = map(json.loads, subprocess.check_output(command, cwd=ROOT, text=True).splitlines())
        files = {each["target"]["name"]: each["filenames"][0] for each in messages if each.get("filenames")}
        self.flags = ["-L", f"dependency={Path(files['farro_plan']).parent}"]
        self.flags += [f"--extern={name}={file}" for name, file in files.items() if NAMED.fullmatch(name)]

    def errors(self, source: str) -> list[Any]:
        with tempfile.TemporaryDirectory() as scratch:
            command = ["rustc", "-", "--edition=2024", "--emit=metadata", "--error-format=json", "--cap-lints=allow"]
            command += ["--out-dir", scratch, *self.flags]
            variables = os.environ | {"CARGO_MANIFEST_DIR": scratch}
            done = subprocess.run(command, cwd=ROOT, env=variables, input=source, capture_output=True, text=True)
        errors = [each for each in map(json.loads, done.stderr.splitlines()) if each["level"] == "error"]
        return [error for error in errors if error["spans"]] or errors


def culprit(error: Any) -> set[str]:
    """The function that is called wrongly, or else the last name that the compiler underlines."""
    called = [span for span in error["spans"] if re.match("arguments to this|.* by this call", span["label"] or "")]
    spans = called or [span for span in error["spans"] if span["is_primary"]]
    lines = [line["text"][line["highlight_start"] - 1 : line["highlight_end"] - 1] for s in spans for line in s["text"]]
    return set(re.findall(r"[A-Za-z_]\w*", " ".join(lines))[-1:])


def broken_examples(compiler: Compiler, files: dict[str, str]) -> Iterator[Break]:
    programs = [(path, source) for path, text in files.items() for source in examples(path, text)]
    print(f"api: compiling {len(programs)} examples", flush=True)
    for path, source in programs:
        yield from (Break(f"{path}: {error['rendered']}", culprit(error)) for error in compiler.errors(source))


def reported_items(report: str) -> Iterator[tuple[str, str]]:
    """Each lint that failed in a report of cargo-semver-checks, with each of its items, less the item's location."""
    for lint, items in re.findall(r"^--- failure (\w+):.*?^Failed in:\n((?: +[^\n]+\n)+)", report, re.M | re.S):
        for item in items.splitlines():
            yield lint, re.sub(r",? ((previously|now) )?((in|at) )?(file )?\S*\.rs:\d+", "", item).strip()


def names_in(item: str) -> set[str]:
    """The types in an item's report, and the last name of each path or field."""
    last = re.findall(r"(?:(?<=\w)::?|(?<=\w)\.|\bfield |\bfunction |\bmacro |\bfeature )(\w+)\b(?!::?\w|\.\w)", item)
    return {*last, *re.findall(r"\b[A-Z]\w+", item)}


def broken_items(compiler: Compiler, release: str, crates: list[str]) -> Iterator[Break]:
    for crate in crates:
        command = ["cargo", "semver-checks", "--color=never", "--release-type=minor", "--baseline-rev", release]
        done = subprocess.run([*command, "-p", crate], cwd=ROOT, stdout=subprocess.PIPE, text=True)
        items = list(reported_items(done.stdout))
        if done.returncode and not items:
            raise SystemExit(f"{done.stdout}api: cargo-semver-checks could not check {crate}")
        for lint, item in items:
            # The tool takes an item for removed when it is re-exported from another crate.
            path = re.fullmatch(r"\w+ (farro_[\w:]+)", item) if lint.endswith("_missing") else None
            if not path or compiler.errors(program(f"use {path[1]};")):
                yield Break(f"{crate}: {lint}: {item}", names_in(item))


def upgrade_steps(changelog: str) -> set[str]:
    sections = re.findall(r"^### Upgrade steps\n(.*?)(?=^#|\Z)", changelog, re.MULTILINE | re.DOTALL)
    return {step for section in sections for step in re.findall(r"^- .*(?:\n +.*)*", section, re.MULTILINE)}


def is_explained(found: Break, steps: set[str]) -> bool:
    named = (set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", step)))) for step in steps)
    return bool(found.names) and any(found.names <= names for names in named)


def main() -> int:
    release = (ROOT / ".ci/released").read_text().strip()
    paths = git("ls-tree", "-r", "--name-only", release).splitlines()
    released = {path: git("show", f"{release}:{path}") for path in paths if is_documentation(path)}
    steps = upgrade_steps((ROOT / "CHANGELOG.md").read_text())
    steps -= upgrade_steps(git("show", f"{release}:CHANGELOG.md")) if "CHANGELOG.md" in paths else set()
    compiler = Compiler()

    manual = {str(page.relative_to(ROOT)): page.read_text() for page in ROOT.glob("docs/*.md")}
    faults = [f"Today's {found.report}" for found in broken_examples(compiler, manual)]
    crates = [crate for crate, folder in CRATES.items() if f"{folder}/Cargo.toml" in paths]
    breaks = [*broken_examples(compiler, released), *broken_items(compiler, release, crates)]
    for found in breaks:
        if not is_explained(found, steps):
            names = " and ".join(f"`{name}`" for name in sorted(found.names))
            faults.append(
                f"CHANGELOG.md needs an upgrade step that names {names}:\n{textwrap.indent(found.report, '  ')}"
            )
    print(*faults, f"api: {len(breaks)} breaks since {release[:7]}, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
