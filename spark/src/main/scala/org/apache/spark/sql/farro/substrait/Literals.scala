package org.apache.spark.sql.farro.substrait

import java.math.RoundingMode

import scala.jdk.CollectionConverters._

import com.google.protobuf.ByteString
import io.substrait.proto.Expression.Literal

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Writes values that are in Catalyst's form. */
private[farro] object Literals {
  def apply(value: Any, dataType: DataType): Literal = {
    val literal = Literal.newBuilder
    val written = (value, Types.stored(dataType)) match {
      case (null, _)                            => literal.setNull(Types(dataType))
      case (flag: Boolean, BooleanType)         => literal.setBoolean(flag)
      case (number: Number, ByteType)           => literal.setI8(number.intValue)
      case (number: Number, ShortType)          => literal.setI16(number.intValue)
      case (number: Number, IntegerType)        => literal.setI32(number.intValue)
      case (number: Number, LongType)           => literal.setI64(number.longValue)
      case (number: Number, FloatType)          => literal.setFp32(number.floatValue)
      case (number: Number, DoubleType)         => literal.setFp64(number.doubleValue)
      case (number: Decimal, kind: DecimalType) => literal.setDecimal(decimal(number, kind))
      case (text: UTF8String, BinaryType)       => literal.setBinary(ByteString.copyFrom(text.getBytes))
      case (bytes: Array[Byte], BinaryType)     => literal.setBinary(ByteString.copyFrom(bytes))
      case (days: Int, DateType)                => literal.setDate(days)
      case (micros: Long, TimestampType)        => literal.setPrecisionTimestampTz(timestamp(micros))
      case (micros: Long, TimestampNTZType)     => literal.setPrecisionTimestamp(timestamp(micros))
      case (row: InternalRow, kind: StructType) =>
        val fields = kind.indices.map(at => element(row, at, kind(at).dataType))
        literal.setStruct(Literal.Struct.newBuilder.addAllFields(fields.asJava))
      case (array: ArrayData, ArrayType(item, _)) if array.numElements() > 0 =>
        literal.setList(Literal.List.newBuilder.addAllValues(elements(array, item).asJava))
      case (map: MapData, kind: MapType) if map.numElements() > 0 =>
        val pairs = elements(map.keyArray(), kind.keyType).zip(elements(map.valueArray(), kind.valueType)).map {
          case (key, item) => Literal.Map.KeyValue.newBuilder.setKey(key).setValue(item).build
        }
        literal.setMap(Literal.Map.newBuilder.addAllKeyValues(pairs.asJava))
      case (_: ArrayData, _: ArrayType) => literal.setEmptyList(Types(dataType).getList)
      case (_: MapData, _: MapType)     => literal.setEmptyMap(Types(dataType).getMap)
      case _                            => unsupported(s"a constant of type ${dataType.sql}")
    }
    written.build
  }

  private def element(values: SpecializedGetters, at: Int, dataType: DataType): Literal =
    apply(if (values.isNullAt(at)) null else values.get(at, dataType), dataType)

  private def elements(array: ArrayData, item: DataType): Seq[Literal] =
    Seq.tabulate(array.numElements())(element(array, _, item))

  private def timestamp(micros: Long): Literal.PrecisionTimestamp.Builder =
    Literal.PrecisionTimestamp.newBuilder.setPrecision(Types.Micros).setValue(micros)

  private def decimal(number: Decimal, kind: DecimalType): Literal.Decimal.Builder = {
    val unscaled = number.toJavaBigDecimal.setScale(kind.scale, RoundingMode.HALF_UP).unscaledValue
    val littleEndian = ByteString.copyFrom(Array.tabulate(16)(at => unscaled.shiftRight(8 * at).byteValue))
    Literal.Decimal.newBuilder.setValue(littleEndian).setPrecision(kind.precision).setScale(kind.scale)
  }
}
