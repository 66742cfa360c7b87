package org.apache.spark.sql.farro.task

import scala.util.Using

import org.apache.arrow.c.{ArrowArray, ArrowSchema, Data}
import org.apache.arrow.vector.FieldVector
import org.apache.arrow.vector.complex.ListVector

import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.types._
import org.apache.spark.sql.util.ArrowUtils.rootAllocator
import org.apache.spark.sql.vectorized._
import org.apache.spark.unsafe.types.UTF8String

/** A batch that native operators pass on by its handle. A column becomes an Arrow vector only if the JVM reads it. */
private[spark] final class NativeBatch private (
    val handle: Long,
    rows: Int,
    types: IndexedSeq[DataType],
    arrow: ImportedColumns
) extends ColumnarBatch(
      Array.tabulate[ColumnVector](types.size)(at => new ArrowView(types(at), arrow(at))),
      rows
    ) {

  def this(handle: Long, rows: Int, types: IndexedSeq[DataType]) =
    this(handle, rows, types, new ImportedColumns(handle))

  override def close(): Unit = {
    // In this order, no other thread can import a column that stays open.
    Native.library.release(handle)
    arrow.close()
  }
}

private[spark] object NativeBatch {
  def handle(batch: ColumnarBatch): Long = batch.asInstanceOf[NativeBatch].handle
}

/** Imports a batch's columns. Each vector keeps its native buffers until this is closed. */
private final class ImportedColumns(batch: Long) extends AutoCloseable {
  private var vectors = List.empty[FieldVector]

  def apply(column: Int): FieldVector = synchronized {
    Using.resource(new Handle(Native.library.exportColumn(batch, column))) { exported =>
      val addresses = Native.library.exportedAddresses(exported.id)
      val vector = Data.importField(rootAllocator, ArrowSchema.wrap(addresses(0)), null).createVector(rootAllocator)
      vectors ::= vector
      Data.importIntoVector(rootAllocator, ArrowArray.wrap(addresses(1)), vector, null)
      vector
    }
  }

  override def close(): Unit = synchronized {
    vectors.foreach(_.close())
    vectors = Nil
  }
}

/** Reads an Arrow vector as one of Spark's types. Spark's own class cannot, since our strings are binary. */
private final class ArrowView(kind: DataType, load: => FieldVector) extends ColumnVector(kind) {
  private lazy val vector = load
  private lazy val flat = new ArrowColumnVector(vector)

  private lazy val parts: IndexedSeq[ColumnVector] = {
    def views(parent: FieldVector, types: Seq[DataType]) =
      types.zipWithIndex.map { case (part, at) =>
        new ArrowView(part, parent.getChildrenFromFields.get(at))
      }.toIndexedSeq
    kind match {
      case ArrayType(item, _)     => views(vector, Seq(item))
      case MapType(key, value, _) => views(list.getDataVector, Seq(key, value))
      case struct: StructType     => views(vector, struct.map(_.dataType))
      case _                      => IndexedSeq.empty
    }
  }

  private def list: ListVector = vector.asInstanceOf[ListVector]
  private def start(row: Int): Int = list.getElementStartIndex(row)
  private def length(row: Int): Int = list.getElementEndIndex(row) - start(row)

  override def close(): Unit = ()
  override def hasNull: Boolean = numNulls > 0
  override def numNulls: Int = vector.getNullCount
  override def isNullAt(row: Int): Boolean = vector.isNull(row)
  override def getBoolean(row: Int): Boolean = flat.getBoolean(row)
  override def getByte(row: Int): Byte = flat.getByte(row)
  override def getShort(row: Int): Short = flat.getShort(row)
  override def getInt(row: Int): Int = flat.getInt(row)
  override def getLong(row: Int): Long = flat.getLong(row)
  override def getFloat(row: Int): Float = flat.getFloat(row)
  override def getDouble(row: Int): Double = flat.getDouble(row)
  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal = flat.getDecimal(row, precision, scale)
  override def getBinary(row: Int): Array[Byte] = flat.getBinary(row)
  override def getUTF8String(row: Int): UTF8String = UTF8String.fromBytes(getBinary(row))
  override def getChild(ordinal: Int): ColumnVector = parts(ordinal)

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(parts(0), start(row), length(row))

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null else new ColumnarMap(parts(0), parts(1), start(row), length(row))
}
