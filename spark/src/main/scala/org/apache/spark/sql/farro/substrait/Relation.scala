package org.apache.spark.sql.farro.substrait

import scala.jdk.CollectionConverters._

import io.substrait.proto.{NamedStruct, ReadRel, Rel, RelCommon}
import io.substrait.proto.Type.Nullability.NULLABILITY_REQUIRED

import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.types.StructType

/**
 * A relation, and the attributes that its columns stand for.
 *
 * @param build makes its message. Each kind of relation holds the common fields itself, and those are known last.
 */
private[farro] final class Relation private (val output: Seq[Attribute], common: RelCommon, build: Relation.Build) {
  def toProto: Rel = build(Rel.newBuilder, common).build

  /** Gives it the alias under which its metrics are reported. */
  def alias(name: String): Relation =
    new Relation(output, common.toBuilder.setHint(RelCommon.Hint.newBuilder.setAlias(name)).build, build)

  /** Keeps the columns at these positions, which stand for `attributes`. */
  def emit(positions: Seq[Int], attributes: Seq[Attribute]): Relation = {
    val mapping = RelCommon.Emit.newBuilder.addAllOutputMapping(positions.map(Int.box).asJava)
    new Relation(attributes, common.toBuilder.setEmit(mapping).build, build)
  }
}

private[farro] object Relation {
  type Build = (Rel.Builder, RelCommon) => Rel.Builder

  def apply(output: Seq[Attribute])(build: Build): Relation = new Relation(output, RelCommon.getDefaultInstance, build)

  def read(table: String, columns: StructType, output: Seq[Attribute]): Relation = {
    val schema = NamedStruct.newBuilder
      .addAllNames(Types.fieldNames(columns).asJava)
      .setStruct(Types.struct(columns).setNullability(NULLABILITY_REQUIRED))
    val read = ReadRel.newBuilder.setNamedTable(ReadRel.NamedTable.newBuilder.addNames(table)).setBaseSchema(schema)
    Relation(output)((rel, common) => rel.setRead(read.setCommon(common)))
  }
}
