package org.apache.spark.sql.farro.task

import java.lang.reflect.InvocationTargetException
import java.nio.ByteBuffer
import java.util.{Collections, List => JavaList}
import java.util.concurrent.Future
import java.util.function.IntFunction

import scala.util.Try

import org.apache.hadoop.fs.FSDataInputStream

/** Hadoop has these from 3.3.5 on. They are found by name, since any Spark can be run with a cluster's own Hadoop. */
private object VectoredRead {

  /** A stream without it reads the ranges one after another, on the caller's thread. */
  val Capability = "in:readvectored"

  private val methods = Try {
    val stream = classOf[FSDataInputStream]
    val range = stream.getClassLoader.loadClass("org.apache.hadoop.fs.FileRange")
    val read = stream.getMethod("readVectored", classOf[JavaList[_]], classOf[IntFunction[_]])
    (range.getMethod("createFileRange", classOf[Long], classOf[Int]), read, range.getMethod("getData"))
  }

  def exists: Boolean = methods.isSuccess

  def start(stream: FSDataInputStream, offset: Long, length: Int): Future[ByteBuffer] = {
    val (createFileRange, readVectored, getData) = methods.get
    val allocate: IntFunction[ByteBuffer] = ByteBuffer.allocate(_)
    try {
      val range = createFileRange.invoke(null, Long.box(offset), Int.box(length))
      readVectored.invoke(stream, Collections.singletonList(range), allocate)
      getData.invoke(range).asInstanceOf[Future[ByteBuffer]]
    } catch { case error: InvocationTargetException => throw error.getCause }
  }
}
