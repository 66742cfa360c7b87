package org.apache.spark.sql.farro

import org.scalatest.tags.Slow

import org.apache.spark.sql.types._

@Slow
class EncodingSuite extends TextSuite {
  private lazy val raw = Values("x", BinaryType, (0 to 300).map(Array.fill(_)(random.nextInt().toByte)))
  private lazy val text = texts("t", 1000, 12, pieces("a|Z|0| |+|%|*|~|-|/|é|ÿ|€|😀|\uFEFF|\uFFFE"))

  test("digests are Spark's") {
    checkCalls(raw, values("bits", "INT", "0", "1", "224", "256", "384", "512"))(
      "array(md5(x), sha1(x), sha2(x, bits), string(crc32(x)))"
    )
  }

  test("bytes are written as digits, and read from them") {
    checkCalls(
      raw,
      texts("h", 1000, 7, pieces("0|9|a|F|0|9|a|F|g|é")),
      texts("b", 3000, 8, pieces("A|z|9|/|+Q|abcd|=|==| |\n|-|\u2003"))
    )(
      "array(base64(x), hex(x), hex(big), hex(i))",
      "unbase64(base64(x))",
      "unbase64(b)",
      "to_binary(b, 'base64')",
      "to_binary(h)",
      "array(unhex(h), try_to_binary(h), try_to_binary(b, 'base64'), try_to_binary(b, 'utf-8'))"
    )
    set("spark.sql.chunkBase64String.enabled" -> false)
    checkCalls(raw)("base64(x)")
  }

  test("character sets are Java's") {
    val units = Seq(0, 0x41, 0xd8, 0xdc, 0xfe, 0xff).map(_.toByte)
    val utf16 = Values("u", BinaryType, Seq.fill(2000)(Array.fill(pick(Seq(0, 1, 2, 4, 4, 6)))(pick(units))))
    checkCalls(text, binaries("x", text), utf16)(
      "array(encode(t, 'utf-8'), encode(t, 'UTF-16'), encode(t, 'utf-16be'), encode(t, 'UTF-16LE'))",
      "encode(t, 'us-ascii')",
      "encode(t, 'iso-8859-1')",
      "decode(x, 'utf-8')",
      "decode(x, 'us-ascii')",
      "decode(x, 'iso-8859-1')",
      "decode(u, 'utf-16')",
      "decode(u, 'utf-16be')",
      "decode(u, 'utf-16le')",
      "struct(is_valid_utf8(t), make_valid_utf8(t), try_validate_utf8(t))",
      "validate_utf8(t)"
    )
    checkRefused(text)("encode(t, 'utf-32')", "encode(t, s)")
  }

  test("the escapes of URLs are Java's") {
    checkCalls(text, texts("e", 3000, 5, pieces("%|%|a|+|-|0|F|g|%20|%C3|%a9|%E2%82|%ED%A0|%F0%9F|é|٣|Ａ|ｆ|😀")))(
      "url_encode(t)",
      "url_decode(url_encode(t))",
      "url_decode(e)",
      "try_url_decode(e)"
    )
  }

  test("URLs are taken apart as by java.net.URI") {
    val marks = pieces(":|/|//|?|#|@|[|]|%|%41|.|-|_|a|1|&|=|k=|é| |\u00a0|\u2003|😀|::|256|\"|~|{") ++ (0 to 127).map(
      Character.toString
    )
    val hosts = pieces(
      "a.com|a|1|a.1|a-b.c.|a-.b|a..b|a_b|1.2.3.4|1.2.3.256|001.2.3.4|1.2.3|é.fr||[::1]|[::]|[1::2%e0]"
    ) ++
      pieces("[1:2:3:4:5:6:7:8]|[1:2:3:4:5:6:1.2.3.4]|[::ffff:1.2.3.4]|[1:2:3:4:5:6:7::]|[::1%25]|[abcd::1:2:3:4:5:6]")
    val parts = Seq(
      pieces("http://|https://|https://|a+b://|//|file:|mailto:||1a://"),
      pieces("|||u@|u:p@|@|u@v@"),
      hosts,
      pieces("|||:80|:|:2147483647|:2147483648|:x"),
      pieces("|/|/a/b.html|/é;%20|/a/path/that/is/longer/than/a/chunk"),
      pieces("|?|?k=1|?a=k=2&k=3&k=4|?kk=1&k=|?k|?a[]=1&k=%41?"),
      pieces("|||#|#top|#a?k=5[]")
    )
    val urls = Seq.fill(30000) {
      (1 to random.nextInt(3)).foldLeft(parts.map(pick).mkString) { (url, _) =>
        url.patch(random.nextInt(url.length + 1), pick(pick(Seq(marks, marks.take(26)))), random.nextInt(2))
      }
    }
    val all = pieces("HOST|PATH|QUERY|REF|PROTOCOL|FILE|AUTHORITY|USERINFO").map(part => s"'$part'") :+ "'QUERY', 'k'"
    checkCalls(strings("url", urls: _*), strings("few", urls.take(300): _*))(
      all.map(part => s"try_parse_url(url, $part)").mkString("array(", ", ", ")"),
      "parse_url(few, 'HOST')",
      "parse_url(few, 'QUERY', 'k')",
      "parse_url(s, 'PATH')"
    )
    checkRefused()("parse_url(s, s)", "parse_url(s, 'QUERY', 'a.b')")
  }
}
