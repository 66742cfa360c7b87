"""How the jars are packed and picked. check_wheel.py tests the rest, on real Spark."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import farro
import hatch_build
from farro import _jars, _session

LIBRARY = "farro/native/Linux-amd64/libfarro_spark.so"


class Package(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.packed = self.folder / "jars"
        self.packed.mkdir()
        self.enterContext(patch.object(_jars, "FOLDER", self.packed))

    def jar(self, spark: str, library: bytes = b"\0GLIBC_2.2.5\0GLIBC_2.17\0", version: str = "1.2.3") -> Path:
        path, scala = self.folder / f"farro-spark-{spark}.jar", "2.12" if spark == "3.5" else "2.13"
        with ZipFile(path, "w") as jar:
            jar.writestr("farro/build.properties", f"version={version}\nspark={spark}\nscala={scala}\n")
            jar.writestr("farro/native/", "")
            jar.writestr(LIBRARY, library)
            jar.writestr("Plugin.class", spark)
        return path

    def pack(self, *jars: Path) -> None:
        hatch_build.split(list(jars or map(self.jar, hatch_build.SPARKS)), "1.2.3", self.packed)

    def jars_in_home(self, core: str) -> list[Path]:
        home = Path(tempfile.mkdtemp(dir=self.folder))
        (home / "jars").mkdir()
        (home / "jars" / core).touch()
        with patch.dict(os.environ, SPARK_HOME=str(home)):
            return farro.jars()

    def test_each_spark_has_its_own_classes_and_all_share_one_library(self) -> None:
        self.pack()
        self.assertEqual(len(list(self.packed.iterdir())), len(hatch_build.SPARKS) + 1)
        for spark in hatch_build.SPARKS:
            plugin, native = (self.enterContext(ZipFile(jar)) for jar in farro.jars(f"{spark}.1"))
            self.assertEqual(plugin.namelist(), ["farro/build.properties", "Plugin.class"])
            self.assertEqual((plugin.read("Plugin.class").decode(), native.namelist()), (spark, [LIBRARY]))

    def test_jars_of_other_builds_are_not_packed(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "the same as the other jars"):
            self.pack(self.jar("4.0"), self.jar("4.1", library=b"other"))
        with self.assertRaisesRegex(RuntimeError, "has version 1.2.2"):
            self.pack(self.jar("4.2", version="1.2.2"))

    def test_a_portable_library_makes_a_manylinux2014_wheel(self) -> None:
        self.pack()
        self.assertEqual(hatch_build.platform_tag(self.packed), "manylinux2014_x86_64.manylinux_2_17_x86_64")

    def test_another_library_makes_a_wheel_for_the_glibc_that_it_needs(self) -> None:
        self.pack(self.jar("4.1", library=b"\0GLIBC_2.34\0GLIBC_2.4\0"))
        self.assertEqual(hatch_build.platform_tag(self.packed), "manylinux_2_34_x86_64")

    def test_spark_home_picks_the_jar(self) -> None:
        self.pack()
        self.assertEqual(self.jars_in_home("spark-core_2.12-3.5.1-amzn-0.jar"), farro.jars("3.5"))
        self.assertEqual(self.jars_in_home("spark-core_2.13-4.3.0.jar"), farro.jars("4.3"))

    def test_another_spark_or_scala_is_refused(self) -> None:
        self.pack()
        refusals = {
            "spark-core_2.12-3.4.4.jar": "Spark 3.5, 4.0, 4.1, 4.2, 4.3, and not 3.4.4",
            "spark-core_2.13-4.10.0.jar": "and not 4.10.0",
            "spark-core_2.13-3.5.1.jar": "Spark 3.5 on Scala 2.12, as pip has it, and not on 2.13",
            "other.jar": "finds no jars of Spark",
        }
        for core, message in refusals.items():
            with self.assertRaisesRegex(farro.SetupError, message):
                self.jars_in_home(core)

    def test_a_list_of_the_users_is_added_to(self) -> None:
        self.assertEqual(_session.merged(None, ["ours"]), "ours")
        self.assertEqual(_session.merged(" a, ours ,b,", ["ours", "more"]), "a,ours,b,more")
