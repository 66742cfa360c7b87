package org.apache.spark.sql.farro.substrait

import scala.jdk.CollectionConverters._

import io.substrait.proto.Type
import io.substrait.proto.Type.Nullability.{NULLABILITY_NULLABLE => Nullable}

import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.types._

/** Why something stays on Spark. */
private[farro] final class Unsupported(val reason: String) extends RuntimeException(reason, null, false, false)

/** Spark's types in Substrait. */
private[farro] object Types {

  /** The precision of timestamps. */
  val Micros = 6

  /**
   * Whether native operators only carry its values, in the form that they have in Spark's rows. To compare, hash or read
   * them is left to Spark's code.
   */
  def isOpaque(dataType: DataType): Boolean = dataType.existsRecursively {
    case text: StringType => text != StringType
    case other            => other.isInstanceOf[UserDefinedType[_]] || isBlob(other)
  }

  /** Whether two values that are equal are also the same, unlike floats or strings in a collation. */
  def isPlainKey(dataType: DataType): Boolean = dataType match {
    case _: IntegralType | _: DecimalType | _: DatetimeType => true
    case _                                                  => dataType == StringType || dataType == BooleanType
  }

  /** Whether Spark's rows hold it as bytes of a layout of its own. Iceberg's `_partition` may be a struct of none. */
  private def isBlob(kind: DataType): Boolean =
    kind == CalendarIntervalType || kind == StructType(Nil) || Shim.isVariant(kind) || Shim.isSpatial(kind)

  /** The type that is stored alike, and that the native side knows. A string need not be UTF-8. */
  def stored(dataType: DataType): DataType = dataType match {
    case _: StringType                     => BinaryType
    case _ if isBlob(dataType)             => BinaryType
    case _ if Shim.isTime(dataType)        => LongType
    case own: UserDefinedType[_]           => stored(own.sqlType)
    case _: YearMonthIntervalType          => IntegerType
    case _: DayTimeIntervalType | NullType => LongType
    case other                             => other
  }

  /** All are nullable, since Spark's promise that a value is not null is not always kept. */
  def apply(dataType: DataType): Type = described(dataType)._2.build

  /** Refuses a type whose values native code cannot read. */
  def checkReadable(dataType: DataType): Unit = {
    refuse(isOpaque(dataType), s"type ${dataType.sql}")
    apply(dataType)
  }

  /** The reason for each of these whose values it cannot read. */
  def refusals(types: Seq[DataType]): Seq[String] = types.flatMap(dataType => refusal(checkReadable(dataType)))

  /** Its name in a function's signature. */
  def shortName(dataType: DataType): String = described(dataType)._1

  def struct(fields: StructType): Type.Struct.Builder =
    Type.Struct.newBuilder.addAllTypes(fields.map(field => apply(field.dataType)).asJava)

  private def described(dataType: DataType): (String, Type.Builder) = {
    val kind = Type.newBuilder
    stored(dataType) match {
      case BooleanType   => "bool" -> kind.setBool(Type.Boolean.newBuilder.setNullability(Nullable))
      case ByteType      => "i8" -> kind.setI8(Type.I8.newBuilder.setNullability(Nullable))
      case ShortType     => "i16" -> kind.setI16(Type.I16.newBuilder.setNullability(Nullable))
      case IntegerType   => "i32" -> kind.setI32(Type.I32.newBuilder.setNullability(Nullable))
      case LongType      => "i64" -> kind.setI64(Type.I64.newBuilder.setNullability(Nullable))
      case FloatType     => "fp32" -> kind.setFp32(Type.FP32.newBuilder.setNullability(Nullable))
      case DoubleType    => "fp64" -> kind.setFp64(Type.FP64.newBuilder.setNullability(Nullable))
      case BinaryType    => "vbin" -> kind.setBinary(Type.Binary.newBuilder.setNullability(Nullable))
      case DateType      => "date" -> kind.setDate(Type.Date.newBuilder.setNullability(Nullable))
      case TimestampType =>
        val instant = Type.PrecisionTimestampTZ.newBuilder.setPrecision(Micros)
        "ptstz" -> kind.setPrecisionTimestampTz(instant.setNullability(Nullable))
      case TimestampNTZType =>
        val local = Type.PrecisionTimestamp.newBuilder.setPrecision(Micros)
        "pts" -> kind.setPrecisionTimestamp(local.setNullability(Nullable))
      case number: DecimalType if number.scale >= 0 =>
        val decimal = Type.Decimal.newBuilder.setPrecision(number.precision).setScale(number.scale)
        "dec" -> kind.setDecimal(decimal.setNullability(Nullable))
      // Spark keeps room for a null interval there, and compares some structs by their bytes.
      case fields: StructType if fields.exists(_.dataType == CalendarIntervalType) =>
        unsupported(s"type ${dataType.sql}")
      case fields: StructType => "struct" -> kind.setStruct(struct(fields).setNullability(Nullable))
      case ArrayType(item, _) =>
        "list" -> kind.setList(Type.List.newBuilder.setType(apply(item)).setNullability(Nullable))
      case MapType(key, value, _) =>
        "map" -> kind.setMap(Type.Map.newBuilder.setKey(apply(key)).setValue(apply(value)).setNullability(Nullable))
      case _ => unsupported(s"type ${dataType.sql}")
    }
  }

  /** The names of all fields, depth first. */
  def fieldNames(dataType: DataType): Seq[String] = dataType match {
    case s: StructType => s.flatMap(field => field.name +: fieldNames(field.dataType))
    case a: ArrayType  => fieldNames(a.elementType)
    case m: MapType    => fieldNames(m.keyType) ++ fieldNames(m.valueType)
    case _             => Nil
  }

  /** Columns of these types with all fields named by their position, as they are wherever batches are handed on. */
  def positional(types: Seq[DataType]): StructType = {
    def renamed(dataType: DataType): DataType = dataType match {
      case s: StructType           => positional(s.map(_.dataType))
      case a: ArrayType            => ArrayType(renamed(a.elementType))
      case m: MapType              => MapType(renamed(m.keyType), renamed(m.valueType))
      case own: UserDefinedType[_] => renamed(own.sqlType)
      case other                   => other
    }
    StructType(types.zipWithIndex.map { case (dataType, index) => StructField(s"c$index", renamed(dataType)) })
  }
}
