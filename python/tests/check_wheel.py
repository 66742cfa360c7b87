"""Installs a wheel in a fresh environment outside the checkout, beside each pyspark, and uses it as documented."""

import argparse
import os
import re
import subprocess
import tempfile
import venv
from pathlib import Path
from zipfile import ZipFile

README = Path(__file__).resolve().parents[2] / "README.md"

IS_NATIVE = """
def check(spark):
    query = spark.sql("SELECT id % 3, sum(id) FROM range(0, 1000000, 1, 2) GROUP BY 1")
    assert sorted(map(tuple, query.collect())) == [(key, sum(range(key, 1000000, 3))) for key in range(3)]
    assert "FarroExchange" in query._jdf.queryExecution().executedPlan().toString()
"""

# Executors are processes of their own here. Spark's own settings come from spark-defaults.conf and the command line.
OWN_SETTINGS = """
import farro
from pyspark.sql import SparkSession

def refusal(builder):
    try:
        farro.session(builder)
    except farro.SetupError as error:
        return str(error)

assert "Spark Connect" in refusal(SparkSession.builder.config("spark.remote", "local"))
plain = SparkSession.builder.master("local[1]").getOrCreate()
assert "already running" in refusal(None)
plain.stop()

spark = farro.session(SparkSession.builder.master("local-cluster[1,1,1024]").appName("own"))
check(spark)
assert farro.session() is spark
conf = spark.sparkContext.getConf()
assert conf.get("spark.app.name") == "own" and "own.jar" in conf.get("spark.jars")
assert conf.get("spark.plugins") == "OwnPlugin,farro.spark.FarroPlugin"
spark.stop()
"""

OWN_PLUGIN = """
import org.apache.spark.api.plugin.*;

public class OwnPlugin implements SparkPlugin {
  public DriverPlugin driverPlugin() { return null; }
  public ExecutorPlugin executorPlugin() { return null; }
}
"""


def run(*command: str | Path, folder: Path, **settings: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if not re.match("(PY)?SPARK_|PYTHONPATH", name)}
    environment = inherited | {"PATH": f"{folder}/venv/bin:{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(command, cwd=folder, env=environment | settings, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}\n{done.stderr[-10000:]}")
    return done.stdout


def check_readme(folder: Path) -> None:
    section = README.read_text().split("## In Spark")[1]
    shown = run("python", "-c", section.split("```python\n")[1].split("```")[0], folder=folder)
    if not all(str(sum(range(key, 1000000, 3))) in shown for key in range(3)) or "FarroHashAggregate" not in shown:
        raise SystemExit(f"The README's query printed:\n{shown}")


def check_own_settings(folder: Path) -> None:
    (home,) = folder.glob("venv/lib/*/site-packages/pyspark")
    (core,) = home.glob("jars/spark-core_*.jar")
    (folder / "OwnPlugin.java").write_text(OWN_PLUGIN)
    run("javac", "-proc:none", "-cp", core, "OwnPlugin.java", folder=folder)
    with ZipFile(folder / "own.jar", "w") as jar:
        jar.write(folder / "OwnPlugin.class", "OwnPlugin.class")
    (folder / "spark-defaults.conf").write_text("spark.plugins OwnPlugin\nspark.ui.enabled false\n")
    settings = {
        "SPARK_CONF_DIR": str(folder),
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": core.name.split("_")[1].split("-")[0],
        "PYSPARK_SUBMIT_ARGS": "--jars own.jar pyspark-shell",
    }
    run("python", "-c", IS_NATIVE + OWN_SETTINGS, folder=folder, **settings)


def check_spark_submit(folder: Path) -> None:
    jars = run("python", "-m", "farro", folder=folder).strip()
    flags = ["--jars", jars, "--conf", "spark.plugins=farro.spark.FarroPlugin"]
    jobs = {
        "from pyspark.sql import SparkSession\ncheck(SparkSession.builder.getOrCreate())": flags,
        "import farro\ncheck(farro.session())": [],
    }
    for job, own in jobs.items():
        (folder / "job.py").write_text(IS_NATIVE + job)
        run("spark-submit", *own, "job.py", folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("pyspark", nargs="+", help="versions")
    args = parser.parse_args()
    for version in args.pyspark:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            venv.create(folder / "venv", with_pip=True)
            run("pip", "install", "--no-compile", f"pyspark=={version}", args.wheel.resolve(), folder=folder)
            for check in (check_readme, check_own_settings, check_spark_submit):
                check(folder)
        print(f"wheel: runs on pyspark {version}", flush=True)


if __name__ == "__main__":
    main()
