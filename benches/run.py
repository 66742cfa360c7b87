"""Runs the benchmarks, and writes docs/benchmarks.md and the README's headline from their results.

Each part's results are saved when it ends, so a run that was stopped goes on where it was. To start afresh, as on
another machine, remove the folder of results.
"""

import argparse
import time
from pathlib import Path

from runner import page
from runner.inputs import ROOT, Inputs
from runner.parts import PARTS
from runner.results import Results, describe_machine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} [default: those without results]")
    parser.add_argument("--prepare", action="store_true", help="only build, download and generate what they need")
    parser.add_argument("--write", action="store_true", help="only write the pages, even if parts are missing")
    parser.add_argument("--results", type=Path, default=ROOT / "benches/results", metavar="DIR")
    parser.add_argument("--work", type=Path, default=ROOT / "target/benchmarks", metavar="DIR", help="for the data")
    parser.add_argument("--queries", type=Path, metavar="DIR", help="qNN.sql and qNN.pb [default: by tpch/plans.py]")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"there is no part named {unknown[0]}")
    results = Results(args.results)
    names = [] if args.write else args.parts or [name for name in PARTS if name not in results.load()]
    if names:
        machine, inputs = describe_machine(), Inputs(args.work, args.queries)
        results.require_machine(machine)
        # Whatever can fail to build does so before anything is timed.
        measurements = {name: PARTS[name](inputs) for name in names}
        for name, measure in ({} if args.prepare else measurements).items():
            print(f"== {name}", flush=True)
            start = time.monotonic()
            results.save(name, machine, measure())
            print(f"== {name} took {(time.monotonic() - start) / 60:.1f} minutes", flush=True)
    if args.prepare:
        return
    saved = results.load()
    missing = [name for name in PARTS if name not in saved]
    if not saved or (missing and not args.write):
        print(f"The pages are not written, since these parts have no results: {' '.join(missing)}")
        return
    for path, text in page.render(saved, ROOT).items():
        path.write_text(text)
        print(f"Wrote {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
