#!/usr/bin/env python3
"""Checks the kernels' machine code on x86-64. Needs objdump.

A lost `#[inline(always)]` still gives the right answer, through a call for each instruction, so no test would see it.
No kernel may make such a call. Those that the scoreboard races must also have a loop on wide registers with no calls.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target" / "symbols"
# A narrowing conversion from memory shows its width in a suffix.
WIDE = {"avx2": r"%ymm|^vcvt\w+y ", "avx512": "%zmm"}
ENTRY = re.compile(r"^[0-9a-f]+ <farro_kernels::simd::(avx2|avx512)::run::enter::<(.*)>>:$")

NARROW = [
    "^(take|interleave)::Values|^table::direct::Find",  # A gather is slower than plain loads.
    "^simd::Plain<(spark::group::(codes::replace|interner::by_code)|interleave::bits)",  # These gather too.
    "^simd::Plain<(aggregate::grouped::sum::(float|wrapping)_sum|<table::perfect::PerfectHash>::new)",  # They scatter.
    "^simd::Plain<(map::visit_valid|<spark::group::packer::Packer>::flag_nulls)",  # They step through set bits.
    "^simd::Plain<(spark::group::packer::zip|<text::spans::Spans>::pack)",  # Each row is a short copy of its own.
    "^simd::Plain<sort::pack::sort_rows.* at avx2",  # Longs are narrowed in 128 bits.
    "^simd::Plain<pack::multiples::.*<i128>",  # No vector has a 128-bit product.
    "^pack::symbols::decode::Decode at avx512",  # A symbol is half a register.
    "^filter::Bits",  # Bitmaps are filtered a word at a time.
    "^filter::Values<[12]> at avx2",  # AVX2 shuffles bytes only within 128 bits.
    "^filter::Values<(16> at avx2|32> at avx512)",  # Each value is moved by itself.
    "Converted<i64, f32>> at avx2",  # AVX2 cannot round longs to floats.
]
CALLING = [
    "^aggregate::grouped::sum::Sum",  # It calls the kernel for few groups on each narrowed piece.
    "^join::pairs::FindRuns",  # Its output can grow.
]
# They take one block of 64 rows, in straight-line code.
UNROLLED = ["^text::(spans::Gather|views::Narrow)"]


class Instruction(NamedTuple):
    address: int
    text: str


def build() -> None:
    """Builds the scoreboard and the command, with symbols that spell out their generic arguments."""
    command = ["cargo", "build", "--release", "--target-dir", str(TARGET)]
    command += ["-p", "farro-benches", "--bin", "scoreboard", "-p", "farro-plan", "--bin", "farro"]
    # Only our own code is read, and what it inlines from other crates is optimized along with it.
    command += ["--config", 'profile.release.package."*".opt-level=0']
    subprocess.run(command, cwd=ROOT, env=os.environ | {"RUSTFLAGS": "-Csymbol-mangling-version=v0"}, check=True)


def kernels(program: Path) -> Iterator[tuple[str, str, list[Instruction]]]:
    """The level, name and code of each compiled kernel."""
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", str(program)]
    for function in subprocess.check_output(command, text=True).split("\n\n"):
        head, *lines = function.splitlines() or [""]
        if entry := ENTRY.match(re.sub(r"\[[0-9a-f]{8,}\]", "", head)):
            parts = (line.split(":\t", 1) for line in lines if ":\t" in line)
            name = re.sub(r"farro_kernels::(slice::)?", "", entry[2])
            yield entry[1], name, [Instruction(int(at, 16), text) for at, text in parts]


def loops(code: list[Instruction]) -> Iterator[list[str]]:
    """The instructions from each backward jump's target to the jump."""
    for end, text in code:
        if (jump := re.match(r"j\w+\s+([0-9a-f]+) ", text)) and int(jump[1], 16) <= end:
            yield [line.text for line in code if int(jump[1], 16) <= line.address <= end]


def fault(level: str, name: str, code: list[Instruction], raced: bool) -> str | None:
    for line in code:
        if call := re.match(r"call\s+\w+ <(<?(core::core_arch|farro_kernels::simd)::.*)>", line.text):
            return f"calls {call[1]}"
    if not raced or any(re.search(pattern, f"{name} at {level}") for pattern in NARROW):
        return None
    bodies = [[line.text for line in code]] if any(re.search(pattern, name) for pattern in UNROLLED) else loops(code)
    wide = [loop for loop in bodies if any(re.search(WIDE[level], text) for text in loop)]
    may_call = any(re.search(pattern, name) for pattern in CALLING + UNROLLED)
    if any(may_call or not any(text.startswith("call") for text in loop) for loop in wide):
        return None
    return "has a call in each of its wide loops" if wide else "has no loop on wide registers"


def main() -> int:
    build()
    verdicts = []
    for program, raced in [("scoreboard", True), ("farro", False)]:
        found = list(kernels(TARGET / "release" / program))
        if not found:
            raise SystemExit(f"found no kernels in {program}")
        verdicts += [(level, name, fault(level, name, code, raced)) for level, name, code in found]
    faults = [f"{name} at {level} {problem}" for level, name, problem in verdicts if problem]
    print(*faults, f"{len(verdicts) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
