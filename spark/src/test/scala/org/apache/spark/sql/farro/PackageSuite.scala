package org.apache.spark.sql.farro

import java.io.{File, PrintWriter, StringWriter}
import java.util.spi.ToolProvider

import org.scalatest.funsuite.AnyFunSuite

class PackageSuite extends AnyFunSuite {

  /** Below `org.apache.spark`. Each may use only those before it. */
  private val layers = Seq(
    "sql.farro",
    "sql.farro.serialization",
    "sql.farro.jni",
    "sql.farro.memory",
    "sql.farro.substrait",
    "sql.farro.scan",
    "sql.farro.task",
    "shuffle.farro",
    "sql.farro.plan",
    "sql.farro.plugin"
  )

  test("the packages have no cycle") {
    val report = new StringWriter
    val classes = new File(Shim.getClass.getProtectionDomain.getCodeSource.getLocation.toURI).getPath
    val out = new PrintWriter(report, true)
    assert(ToolProvider.findFirst("jdeps").get.run(out, out, "-verbose:package", classes) == 0, report)
    val ours = raw"org\.apache\.spark\.(\w+\.farro\S*)"
    val uses = raw"$ours\s+-> $ours".r.findAllMatchIn(report.toString).map(use => (use.group(1), use.group(2))).toSeq
    assert(uses.flatMap { case (user, used) => Seq(user, used) }.toSet == layers.toSet)
    assert(uses.filter { case (user, used) => layers.indexOf(used) > layers.indexOf(user) }.isEmpty)
  }
}
