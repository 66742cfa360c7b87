package org.apache.spark.sql.farro.scan

import java.io.{Closeable, DataInputStream, InputStream}
import java.math.BigDecimal
import java.nio.ByteBuffer
import java.util.UUID
import java.util.function.{Function, LongConsumer, Supplier}

import scala.jdk.CollectionConverters._
import scala.util.{Try, Using}

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.types.{DataType, Decimal}
import org.apache.spark.unsafe.types.UTF8String

/** All that we call in Iceberg's library. */
private object Iceberg {
  private val Root = "org.apache.iceberg"
  val Sources = s"$Root.spark.source."

  /** A `SparkScan`. */
  final class Scan(scan: Reflected) {
    private def table = scan("table")

    def version: String = scan.static(s"$Root.IcebergBuild", "version").as[String]
    def isMetadataTable: Boolean = table.isA(s"$Root.BaseMetadataTable")
    def formatVersion: Int = table("operations")("current")("formatVersion").as[Int]
    def isEncrypted: Boolean = !table("encryption").isA(s"$Root.encryption.PlaintextEncryptionManager")
    def columns: Seq[Field] = fields(scan(if (scan.has("projection")) "projection" else "expectedSchema")("columns"))
    def tasks: Iterator[Task] = scan("taskGroups").items.flatMap(_("tasks").items).map(new Task(_))
    def sizeInBytes: Long = scan("taskGroups").items.map(_("sizeBytes").as[Long]).sum

    /** The ids of the fields that any of the table's specs partitions by, as they are. */
    def identityIds: Set[Int] = values(table("specs"))
      .flatMap(_("fields").items)
      .collect { case field if field("transform")("isIdentity").as[Boolean] => field("sourceId").as[Int] }
      .toSet

    /** The columns of all its schemas, from the current one back. */
    def allColumns: Seq[Field] =
      (table("schema") +: values(table("schemas")).sortBy(-_("schemaId").as[Int])).flatMap(at => fields(at("columns")))

    private def values(map: Reflected) = map.as[java.util.Map[_, AnyRef]].values.asScala.toList.map(new Reflected(_))
  }

  /** A `NestedField`. */
  final class Field(val raw: Reflected) {
    def id: Int = raw("fieldId").as[Int]
    def name: String = raw("name").as[String]
    def isOptional: Boolean = raw("isOptional").as[Boolean]
    def dataType: DataType = raw.static(s"$Root.spark.SparkSchemaUtil", "convert", raw("type").value).as[DataType]
    def initialDefault: Option[AnyRef] = Option(raw("initialDefault").value)

    /** A struct's fields, a list's element, or a map's key and value. */
    def children: Seq[Field] = if (raw("type")("isNestedType").as[Boolean]) fields(raw("type")("fields")) else Nil
  }

  private def fields(list: Reflected): Seq[Field] = list.items.map(new Field(_)).toList

  /** A `ContentFile`, of data or of deletes. */
  final class File(val raw: Reflected) {
    def location: String = raw(if (raw.has("location")) "location" else "path").value.toString
    def format: String = raw("format").value.toString
    def size: Long = raw("fileSizeInBytes").as[Long]
    def rows: Long = raw("recordCount").as[Long]
    def isEncrypted: Boolean = raw("keyMetadata").value != null

    /** In ascending order. Only equality deletes have any. */
    def equalityIds: Seq[Int] =
      if (raw("content").value.toString != "EQUALITY_DELETES") Nil
      else raw("equalityFieldIds").items.map(_.as[Int]).toList.distinct.sorted
  }

  /** A `FileScanTask`: a range of a data file's bytes, and the delete files that apply to it. */
  final class Task(val raw: Reflected) {
    def file: File = new File(raw("file"))
    def start: Long = raw("start").as[Long]
    def length: Long = raw("length").as[Long]
    def deletes: Seq[File] = raw("deletes").items.map(new File(_)).toList
  }

  def tasks(partition: InputPartition): Seq[Task] =
    new Reflected(partition)("taskGroup")("tasks").items.map(new Task(_)).toList

  /** A `BaseReader`, which has the table's `FileIO` and reads any of one partition's tasks. */
  final class Reader(reader: Reflected) {
    def input(file: File): InputFile = new InputFile(reader("getInputFile", file.location))

    /** The values that hold for a whole file, by their fields' ids and in Catalyst's form. */
    def constants(task: Task): collection.Map[Int, Any] =
      reader("constantsMap", task.raw.value, reader("expectedSchema").value).as[java.util.Map[Int, Any]].asScala

    def mappedId(path: String): Option[Int] =
      reader("nameMapping").optional.flatMap(_("find", Array(path)).optional).flatMap(_("id").optional).map(_.as[Int])

    /** Rows, or batches of them. */
    def open(task: Task): java.util.Iterator[AnyRef] with Closeable =
      reader("open", task.raw.value).as[java.util.Iterator[AnyRef] with Closeable]

    /** How many rows [[open]] has left out. */
    def deleted: Long = reader("counter")("get").as[Long]

    def deletes(task: Task): Deletes = {
      val arguments = Seq(reader.value, task.file.location, task.raw("deletes").value, reader("counter").value)
      def filter(more: Any*) = reader.create(s"${Sources}BaseReader$$SparkDeleteFilter", arguments ++ more: _*)
      // The flag came with 1.8.
      try new Deletes(filter(true), this)
      catch { case _: NoSuchMethodException => new Deletes(filter(), this) }
    }
  }

  /** A `SparkDeleteFilter`, which loads one data file's deletes through the executor's cache. */
  final class Deletes(filter: Reflected, reader: Reader) {
    def positions(each: LongConsumer): Unit = filter("deletedRowPositions").optional.foreach(_("forEach", each))

    /** The columns that Iceberg would read: those of the scan, and those of the equality deletes. */
    def columns: Seq[Field] = fields(filter("requiredSchema")("columns"))

    /** The cache has these under a key of our own, since Iceberg's entries have their columns in an order of its own. */
    def keys(file: File, columns: Seq[Field]): Seq[InternalRow] = {
      val (loader, types) = (filter("newDeleteLoader"), columns.map(_.dataType))
      val bytes = file.rows * types.map(_.defaultSize + BoxBytes).sum
      val load: Supplier[Seq[InternalRow]] = () => readKeys(file, columns)
      if (!loader("canCache", bytes).as[Boolean]) load.get
      else loader("getOrLoad", s"farro $types ${file.location}", load, bytes).as[Seq[InternalRow]]
    }

    private def readKeys(file: File, columns: Seq[Field]): Seq[InternalRow] = {
      val input: Function[AnyRef, AnyRef] = _ => reader.input(file).raw.value
      val (schema, width) = (filter.create(s"$Root.Schema", columns.map(_.raw.value).asJava), columns.size)
      // No pool: its workers may be waiting for the cache, which is locked while it loads.
      val loader = filter.create(s"$Root.data.BaseDeleteLoader", input, null)
      loader("loadEqualityDeletes", Seq(file.raw.value).asJava, schema.value).items.map { key =>
        new GenericInternalRow(Array.tabulate(width)(at => toCatalyst(key("get", at, classOf[AnyRef]).value)))
      }.toVector
    }
  }

  /** About what the JVM adds to a value in a row of objects. */
  private val BoxBytes = 32

  final class InputFile(val raw: Reflected) {

    /** Its whole path and what opens that, if it is no more than a file of Hadoop's. */
    def hadoop: Option[(Path, Configuration)] =
      Some(raw).filter(_.value.getClass.getName == s"$Root.hadoop.HadoopInputFile").map { file =>
        (
          file("getFileSystem").as[FileSystem].makeQualified(file("getPath").as[Path]),
          file("getConf").as[Configuration]
        )
      }

    /** Before Iceberg 1.10, each read of a range keeps a connection to S3 or Azure. */
    private def closesRanges = !raw.static(s"$Root.IcebergBuild", "version").as[String].matches("""1\.[0-9]\..*""")

    def read(offset: Long, length: Int): ByteBuffer = Using.resource(raw("newStream").as[InputStream]) { opened =>
      val (stream, bytes) = (new Reflected(opened), new Array[Byte](length))
      // Unlike a plain read, that of a range is not retried.
      val isRead = closesRanges && stream.isA(s"$Root.io.RangeReadable") &&
        Try(stream("readFully", offset, bytes, 0, length)).isSuccess
      if (!isRead) {
        stream("seek", offset)
        new DataInputStream(opened).readFully(bytes)
      }
      ByteBuffer.wrap(bytes)
    }
  }

  /** A value of a type that is not nested. Dates and timestamps are numbers in both forms. */
  def toCatalyst(value: AnyRef): Any = value match {
    case _: CharSequence | _: UUID => UTF8String.fromString(value.toString)
    case number: BigDecimal        => Decimal(number)
    case buffer: ByteBuffer        => Array.tabulate(buffer.remaining)(at => buffer.get(buffer.position() + at))
    case other                     => other
  }
}
