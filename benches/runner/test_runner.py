"""The results and the pages, on invented figures. Run with `python -m unittest discover -s benches`."""

import tempfile
import unittest
from pathlib import Path

from . import kernels as kernel_tables
from . import page
from .inputs import ROOT
from .leads import lead, leads, mean_and_least
from .parts import KERNELS, MORE_KERNELS
from .results import Measured, Results, Saved

MACHINE = {"cpu": "Some CPU", "cores": 2, "memory_gib": 8, "system": "Linux", "rust": "1.95.0"}


def saved(figures):
    return Saved({"DuckDB": "2.0"}, figures, MACHINE, "2030-01-01")


def kernels(peer_cost, groups=KERNELS + MORE_KERNELS):
    return saved({"avx2": {group: {"case": {"farro": 1, "arrow-rs": peer_cost}} for group in groups}})


class SavedResults(unittest.TestCase):
    def setUp(self):
        self.results = Results(Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.results.save("tpch", MACHINE, Measured({}, {"q01": {"farro": 1.5}}))

    def test_a_rerun_replaces_only_its_part(self):
        for seconds in (2.5, 3.5):
            self.results.save("spark-10", MACHINE, Measured({}, {"q01": {"farro": seconds}}))
        found = {name: part.figures["q01"]["farro"] for name, part in self.results.load().items()}
        self.assertEqual(found, {"tpch": 1.5, "spark-10": 3.5})

    def test_another_machine_is_refused(self):
        with self.assertRaisesRegex(SystemExit, "another machine"):
            self.results.save("spark-10", MACHINE | {"cores": 4}, Measured({}, {}))
        self.assertEqual(list(self.results.load()), ["tpch"])

    def test_a_file_copied_from_another_machine_is_refused(self):
        text = (self.results.folder / "tpch.json").read_text()
        (self.results.folder / "spark-10.json").write_text(text.replace("Some CPU", "Another CPU"))
        with self.assertRaisesRegex(SystemExit, "several machines"):
            self.results.load()


class Pages(unittest.TestCase):
    def test_a_lead_is_over_the_fastest_peer_but_memcpy(self):
        self.assertEqual(lead({"farro": 2, "arrow-rs": 8, "polars": 6, "memcpy": 1}), 3)

    def test_a_mean_includes_the_losses(self):
        cases = {"wins": {"farro": 1, "arrow-rs": 8}, "loses": {"farro": 2, "arrow-rs": 1}}
        self.assertEqual(mean_and_least(leads(cases)), "2.0x (**0.50x**)")

    def test_a_row_holds_a_case_with_nulls_and_at_each_size(self):
        def cases(costs):
            return {name: {"farro": 1, "arrow-rs": cost} for name, cost in costs.items()}

        groups = {
            "filter": cases({"i32, 1%, 8192 rows": 2, "i32, 1%, sliced with nulls, 8192 rows": 3}),
            "filter-extra": cases({"i32, 1%, 4194304 rows": 4, "i32, 1%, sliced with nulls, 4194304 rows": 0.5}),
        }
        native = {"filter": cases({"i32, 1%, 8192 rows": 2, "i32, 1%, 100 rows": 8})}
        lines = kernel_tables.cases({"AVX2": groups, "Native": native}, "filter").splitlines()
        self.assertEqual(lines[2], "| Case | Peer | ns/row | 8,192 rows | 4M rows | Native |")
        self.assertEqual(lines[4:6], ["| i32, 1% | arrow-rs | 1.00 | 2.0x (3.0x) | 4.0x (**0.50x**) | 4.0x |", ""])

    def test_a_summary_counts_only_its_size_and_its_peer(self):
        cases = {
            "add, 100 rows": {"farro": 1, "arrow-rs": 2, "polars": 1},
            "add, 1024 rows": {"farro": 1, "arrow-rs": 9},
        }
        self.assertEqual(kernel_tables.BY_SIZE[2].leads({"arithmetic": cases}), [2])

    def test_the_lead_on_queries_is_that_of_their_total(self):
        seconds = {
            "q01": {"farro": 1, "DataFusion": 1, "DuckDB": 0.5},
            "q02": {"farro": 1, "DataFusion": 1, "DuckDB": 9.5},
        }
        self.assertIn("| DuckDB | 5.0x | **0.50x** |", page.headline({"tpch": saved(seconds)}))

    def test_the_headline_has_what_the_native_build_measured(self):
        text = page.headline({"kernels": kernels(5), "native": kernels(0.5, KERNELS)})
        self.assertIn("| `compat`, 8,192 rows | arrow-rs | 5.0x | 5.0x | **0.50x** |", text)

    def test_a_part_without_results_is_named_as_not_measured(self):
        text = page.render({"kernels": kernels(5)}, ROOT)[ROOT / "docs/benchmarks.md"]
        self.assertIn("at scale 10.\n\nNot measured in this run.", text)

    def test_the_pages_are_those_of_the_committed_results(self):
        if not (results := Results(ROOT / "benches/results").load()):
            self.skipTest("there are no results")
        for path, text in page.render(results, ROOT).items():
            self.assertEqual(path.read_text(), text, "Run `python benches/run.py --write`.")
