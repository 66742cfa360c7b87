package org.apache.spark.sql.farro.jni

import java.io.FileNotFoundException
import java.nio.file.{Files => LocalFiles, StandardCopyOption}
import java.util.Locale

import scala.util.Using
import scala.util.control.NonFatal

import _root_.farro.spark.FarroPlugin

import org.apache.spark.{SparkConf, SparkEnv}
import org.apache.spark.sql.farro.Settings

/** Loads the native library, once for each JVM. */
private[spark] object Native {
  private val bridge = new Bridge
  @volatile private var loaded = false

  /** The library, which must load. */
  def library: Bridge = {
    if (!loaded) load(SparkEnv.get.conf).foreach(reason => throw new IllegalStateException(s"farro: $reason"))
    bridge
  }

  /** Returns why the library cannot be used, if it cannot. */
  def load(conf: SparkConf): Option[String] = synchronized {
    try {
      conf.get(Settings.Library).fold(if (!loaded) loadPacked())(System.load)
      val (ours, theirs) = (FarroPlugin.built("version"), bridge.version())
      if (ours == theirs) bridge.setTimeZones(TimeZones)
      loaded = ours == theirs
      Option.unless(loaded)(s"the native library has version $theirs, and the jar $ours")
    } catch {
      case error @ (NonFatal(_) | _: LinkageError) => Some(s"the native library cannot load: ${error.getMessage}")
    }
  }

  private def loadPacked(): Unit = {
    val platform = s"${sys.props("os.name")}-${sys.props("os.arch")}"
    val name = System.mapLibraryName("farro_spark")
    val packed = Option(getClass.getResourceAsStream(s"/farro/native/$platform/$name"))
      .getOrElse(throw new FileNotFoundException(s"the jar has none for ${platform.toLowerCase(Locale.ROOT)}"))
    val file = LocalFiles.createTempFile("farro-", name)
    try {
      Using.resource(packed)(LocalFiles.copy(_, file, StandardCopyOption.REPLACE_EXISTING))
      System.load(file.toString)
    } finally LocalFiles.delete(file)
  }
}

/** A handle that is released by `close`. */
private[spark] final class Handle(val id: Long) extends AutoCloseable {
  override def close(): Unit = Native.library.release(id)
}
