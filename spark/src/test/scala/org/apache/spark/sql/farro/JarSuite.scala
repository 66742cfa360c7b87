package org.apache.spark.sql.farro

import java.io.File
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.util.zip.ZipFile

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.scalatest.funsuite.AnyFunSuite

/** The other suites run the compiled classes. This one looks at the jar. */
class JarSuite extends AnyFunSuite {

  /** Each class's bytes as text, by its file's name. */
  private lazy val classes: Map[String, String] = {
    val Array(file) = new File(".").listFiles.filter(_.getName.endsWith(".jar")): @unchecked
    Using.resource(new ZipFile(file)) { jar =>
      val entries = jar.entries.asScala.filter(_.getName.endsWith(".class"))
      entries.map(entry => entry.getName -> new String(jar.getInputStream(entry).readAllBytes, ISO_8859_1)).toMap
    }
  }

  test("the jar neither has nor uses protobuf's or Substrait's classes under their own names") {
    for (library <- Seq("com/google/protobuf", "io/substrait/proto"))
      assert(classes.filter(_._2.contains(library)).keys.isEmpty)
  }

  test("of other projects' packages the jar has only the part of Arrow that Spark lacks") {
    val foreign = classes.keys.filterNot(_.contains("farro/"))
    assert(
      foreign.nonEmpty && foreign.forall(_.matches("org/apache/arrow/(c/.*|vector/StructVector(Unl|L)oader.class)"))
    )
  }
}
