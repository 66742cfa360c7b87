package org.apache.spark.sql.farro

import java.nio.file.{Files, Paths}

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.farro.substrait.{Buffer, Functions}

class ManualSuite extends AnyFunSuite {
  private def table(title: String, rows: Seq[(String, String)]): String = {
    val lines = rows.map(_._2).distinct.map { limits =>
      val names = rows.filter(_._2 == limits).map(row => s"`${row._1}`").distinct
      s"| ${names.mkString(", ")} | ${if (limits.isEmpty) "All uses" else limits.capitalize} |\n"
    }
    s"## $title\n\n| Spark's classes, or functions | What is covered |\n|---|---|\n${lines.mkString}"
  }

  test("the manual lists what the code covers") {
    assume(SparkVersion.is("4.1"), "the manual is for the default version")
    val tables = Seq(
      table("Expressions", Functions.entries.map(entry => (entry.subject.name, entry.limits))),
      table("Aggregate functions", Buffer.entries.map(entry => (entry.kind.getSimpleName, entry.limits)))
    )
    val path = Paths.get(sys.props("farro.project"), "docs/spark-support.md")
    val manual = Files.readString(path)
    val expected = manual.take(manual.indexOf("## Expressions")) + tables.mkString("\n")
    if (manual != expected) fail(s"${Files.writeString(path, expected)} was out of date, and has been written anew")
  }
}
