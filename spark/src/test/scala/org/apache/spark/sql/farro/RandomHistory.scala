package org.apache.spark.sql.farro

import scala.util.Random

/**
 * Seeded statements that change a table and its schema. Each has `TABLE_NAME` for the table.
 *
 * @param renames says whether columns and fields may be renamed and dropped
 * @param widenings has the type that each narrow one may become
 * @param extras are the format's own statements, which keep the columns as they are
 */
final class RandomHistory(seed: Long, renames: Boolean, widenings: Map[String, String], extras: Seq[String]) {
  private val random = new Random(seed)
  private var (nextId, nextName) = (0, 0)

  /** Beside `id`, `p` and `s`, which keep their names. */
  private var columns = Vector("n" -> "INT", "money" -> "DECIMAL(7,2)", "text" -> "STRING", "f" -> "FLOAT")
  private var fields = Vector("x" -> "INT", "y" -> "STRING")
  private var dropped = Vector.empty[String]

  private val types = Seq("INT", "BIGINT", "STRING", "DATE", "TIMESTAMP", "FLOAT", "DECIMAL(7,2)", "ARRAY<INT>") ++
    Seq("MAP<STRING,INT>", "ARRAY<STRUCT<a:INT,b:STRING>>")

  /** The columns as they are now. `p` is for partitions. */
  def schema: String = all.map { case (name, kind) => s"$name $kind" }.mkString(", ")

  private def struct = fields.map { case (name, kind) => s"$name:$kind" }.mkString("STRUCT<", ",", ">")
  private def all = Vector("id" -> "BIGINT", "p" -> "INT", "s" -> struct) ++ columns

  private def pick[T](choices: Seq[T]): T = choices(random.nextInt(choices.size))

  /** A value for the row `id`, which is sometimes null. */
  private def value(kind: String, id: String): String = {
    val number = s"pmod(hash($id, ${random.nextInt(1000)}), ${pick(Seq(5, 90000))})"
    val some = kind match {
      case "DATE"                          => s"date_add(DATE '1960-01-01', $number)"
      case "TIMESTAMP"                     => s"timestamp_seconds($number * 9999L)"
      case "ARRAY<INT>"                    => s"array($number, NULL)"
      case "MAP<STRING,INT>"               => s"map(string($number), 1)"
      case "ARRAY<STRUCT<a:INT,b:STRING>>" => s"array(named_struct('a', $number, 'b', 'b'))"
      case "STRING"                        => s"concat('v', $number)"
      case _ if kind == struct             =>
        fields.map { case (name, own) => s"'$name', ${value(own, id)}" }.mkString("named_struct(", ", ", ")")
      case _ => s"CAST($number / 3 - 1 AS $kind)"
    }
    s"if(pmod(hash($id, ${random.nextInt(1000)}), 7) = 0, NULL, $some)"
  }

  private def rows(first: Int, count: Int, step: Int): String = {
    val values = all.drop(2).map { case (name, kind) => s"${value(kind, "id")} AS $name" }.mkString(", ")
    s"SELECT id, nullif(int(id % 4), 3) AS p, $values FROM range($first, ${first + count * step}, $step, 2)"
  }

  /** A test of the columns as they are now. */
  def condition(): String = {
    val (start, numbers) =
      (random.nextInt(nextId + 1), columns.filter(_._2.matches("(BIG)?INT|DOUBLE|FLOAT|DECIMAL.*")))
    pick(
      Seq(s"id % ${3 + random.nextInt(9)} = 1", s"id BETWEEN $start AND ${start + 150}", "p = 1 AND id % 3 = 0") ++
        Seq(s"s.${pick(fields)._1} IS NULL AND id > $start", s"p IS NULL AND id < $start") ++
        numbers.map(column => s"${column._1} < 0")
    )
  }

  def append(): String = {
    val count = 100 + random.nextInt(400)
    nextId += count
    s"INSERT INTO TABLE_NAME ${rows(nextId - count, count, 1)}"
  }

  def delete(): String = s"DELETE FROM TABLE_NAME WHERE ${condition()}"

  def update(): String = {
    val (name, kind) = pick(all.drop(2))
    val moved = if (random.nextInt(4) == 0) ", p = 2" else ""
    s"UPDATE TABLE_NAME SET $name = ${value(kind, "id")}$moved WHERE ${condition()}"
  }

  def merge(): String = {
    val (first, (name, kind)) = (random.nextInt(nextId + 1), pick(all.drop(2)))
    nextId = nextId.max(first + 600)
    val matched = pick(Seq("UPDATE SET *", s"UPDATE SET $name = u.$name", "DELETE"))
    val unmatched = pick(
      Seq("", s"WHEN NOT MATCHED BY SOURCE AND t.id % 13 = 0 THEN UPDATE SET $name = ${value(kind, "t.id")}")
    )
    s"MERGE INTO TABLE_NAME t USING (${rows(first, 200, 3)}) u ON t.id = u.id WHEN MATCHED AND u.id % 5 = 0 THEN DELETE " +
      s"WHEN MATCHED THEN $matched WHEN NOT MATCHED AND u.id % 7 > 0 THEN INSERT * $unmatched"
  }

  /** A name that a dropped column had must not bring back its values. */
  private def newName(): String = dropped.headOption.filter(_ => random.nextBoolean()) match {
    case Some(old) => dropped = dropped.tail; old
    case None      => nextName += 1; s"c$nextName"
  }

  def alter(): String = {
    val isNested = random.nextInt(3) == 0
    val (prefix, before) = if (isNested) ("s.", fields) else ("", columns)
    val at = random.nextInt(before.size)
    val (name, kind) = before(at)
    val kinds = Seq("add") ++ Option.when(widenings.contains(kind))(Seq("widen", "widen")).toSeq.flatten ++
      Option.when(renames)("rename") ++ Option.when(renames && before.size > 1)("drop")
    val (change, after) = pick(kinds) match {
      case "widen" =>
        (s"ALTER COLUMN $prefix$name TYPE ${widenings(kind)}", before.updated(at, name -> widenings(kind)))
      case "rename" =>
        val other = newName()
        dropped :+= name
        (s"RENAME COLUMN $prefix$name TO $other", before.updated(at, other -> kind))
      case "drop" =>
        dropped :+= name
        (s"DROP COLUMN $prefix$name", before.patch(at, Nil, 1))
      case _ =>
        val added = newName() -> pick(types)
        (s"ADD COLUMN $prefix${added._1} ${added._2}", before :+ added)
    }
    if (isNested) fields = after else columns = after
    s"ALTER TABLE TABLE_NAME $change"
  }

  /** Each kind of change comes once before any comes again. A statement is made only when it is asked for. */
  def statements: Iterator[String] = {
    val kinds = Seq[() => String](() => append(), () => delete(), () => update(), () => merge()) ++
      Seq.fill(3)(() => alter())
    val own = extras.take(1).map(_ => () => pick(extras))
    val rounds = Iterator.single(kinds) ++ Iterator.continually(kinds ++ own)
    (Iterator.single(kinds.head) ++ rounds.flatMap(random.shuffle(_))).map(_())
  }
}
