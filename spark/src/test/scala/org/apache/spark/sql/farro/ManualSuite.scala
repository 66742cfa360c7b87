package org.apache.spark.sql.farro

import java.nio.file.{Files, Paths}

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.farro.substrait.{Buffer, Functions}

class ManualSuite extends AnyFunSuite {
  private def table(title: String, rows: Seq[(Class[_], String)]): String = {
    val lines = rows.map(_._2).distinct.map { limits =>
      val names = rows.filter(_._2 == limits).map(row => s"`${row._1.getSimpleName}`")
      s"| ${names.mkString(", ")} | ${if (limits.isEmpty) "All uses" else limits.capitalize} |\n"
    }
    s"## $title\n\n| Spark's classes | What is covered |\n|---|---|\n${lines.mkString}"
  }

  test("the manual lists what the code covers") {
    val tables = Seq(
      table("Expressions", Functions.entries.map(entry => (entry.kind, entry.limits))),
      table("Aggregate functions", Buffer.entries.map(entry => (entry.kind, entry.limits)))
    )
    val expected = Files.writeString(Paths.get("spark-support.md"), tables.mkString("\n"))
    val manual = Files.readString(Paths.get("../../docs/spark-support.md"))
    assert(manual.endsWith(tables.mkString("\n")), s"The manual must end with ${expected.toAbsolutePath}")
  }
}
