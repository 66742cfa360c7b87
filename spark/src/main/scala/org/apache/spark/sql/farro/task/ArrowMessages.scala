package org.apache.spark.sql.farro.task

import java.io.ByteArrayOutputStream
import java.nio.channels.Channels

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.arrow.vector.{FieldVector, VectorSchemaRoot, VectorUnloader}
import org.apache.arrow.vector.ipc.WriteChannel
import org.apache.arrow.vector.ipc.message.MessageSerializer
import org.apache.arrow.vector.types.pojo.{ArrowType, Field, FieldType, Schema}

import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The border between native batches and the Arrow streams that Spark exchanges with Python. */
private[farro] object ArrowMessages {

  /** A message for each batch, in a stream of `schema`. With `asStruct` its one field has the batch's columns. */
  def of(batches: Iterator[ColumnarBatch], schema: Schema, asStruct: Boolean): Iterator[Array[Byte]] = {
    val header = written(0)(writeSchema(_, schema.getFields.asScala.toSeq))
    batches.map(batch => Native.library.toArrow(header, NativeBatch.handle(batch), asStruct))
  }

  /** A native copy of the vectors, unless they hold a value that their types rule out. */
  def toBatches(vectors: Seq[FieldVector], rows: Int, columns: Columns): Option[Batches] = {
    var handle =
      if (vectors.forall(hasLawfulNulls)) Native.library.fromArrow(columns.native, stream(vectors, rows)) else 0L
    Option.when(handle != 0)(new Batches(columns) {
      override protected def fetch(): Long =
        try handle
        finally handle = 0

      override protected def release(): Unit = Native.library.release(handle)
    })
  }

  private def stream(vectors: Seq[FieldVector], rows: Int): Array[Byte] = {
    val fields = vectors.map(_.getField)
    val root = new VectorSchemaRoot(fields.asJava, vectors.asJava, rows)
    Using.resource(new VectorUnloader(root).getRecordBatch) { batch =>
      written(Math.toIntExact(batch.computeBodyLength())) { out =>
        writeSchema(out, fields)
        MessageSerializer.serialize(out, batch)
      }
    }
  }

  private def hasLawfulNulls(vector: FieldVector): Boolean =
    (vector.getField.isNullable || vector.getNullCount == 0) &&
      vector.getChildrenFromFields.asScala.forall(hasLawfulNulls)

  private def written(bodyBytes: Int)(write: WriteChannel => Unit): Array[Byte] = {
    val bytes = new ByteArrayOutputStream(bodyBytes + 4096)
    write(new WriteChannel(Channels.newChannel(bytes)))
    bytes.toByteArray
  }

  private def writeSchema(out: WriteChannel, fields: Seq[Field]): Unit =
    MessageSerializer.serialize(out, new Schema(fields.map(unchecked(_, isNullable = true)).asJava))

  /** A field of the same layout, which promises neither UTF-8 nor that there are no nulls, except among a map's keys. */
  private def unchecked(field: Field, isNullable: Boolean): Field = {
    def made(of: Field, kind: ArrowType, isNullable: Boolean, parts: Seq[Field]) =
      new Field(of.getName, new FieldType(isNullable, kind, null), parts.asJava)
    val parts = field.getChildren.asScala.toSeq
    field.getType match {
      case _: ArrowType.Utf8      => made(field, ArrowType.Binary.INSTANCE, isNullable, Nil)
      case _: ArrowType.LargeUtf8 => made(field, ArrowType.LargeBinary.INSTANCE, isNullable, Nil)
      case map: ArrowType.Map     =>
        val pair = parts.head.getChildren.asScala.toSeq.zip(Seq(false, true)).map((unchecked _).tupled)
        made(field, map, isNullable, Seq(made(parts.head, parts.head.getType, isNullable = false, pair)))
      case other => made(field, other, isNullable, parts.map(unchecked(_, isNullable = true)))
    }
  }
}
