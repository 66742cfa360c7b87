"""Seeded tables in the shapes of ClickBench's web hits, and of the h2o benchmark's group-by and join inputs."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Integers = NDArray[np.int64]

LATIN = "abcdefghijklmnopqrstuvwxyz"
CYRILLIC = "абвгдежзиклмнопрстуфхцчшыэюя"


class Source:
    """Draws columns of one length."""

    def __init__(self, rows: int, seed: int) -> None:
        self.rows, self.rng = rows, np.random.default_rng(seed)

    def uniform(self, count: int) -> Integers:
        return self.rng.integers(0, count, self.rows)

    def skewed(self, count: int) -> Integers:
        """Numbers below `count`, each about as frequent as the inverse of its rank."""
        return np.array(np.exp(self.rng.random(self.rows) * np.log(count + 1)) - 1, np.int64)

    def mostly_zero(self, values: Integers, share: float) -> Integers:
        return np.where(self.rng.random(self.rows) < share, values + 1, 0)

    def words(self, count: int, alphabets: list[str]) -> pa.Array:
        letters = (list(alphabets[word % len(alphabets)]) for word in range(count))
        return pa.array(["".join(self.rng.choice(of, self.rng.integers(3, 11))) for of in letters])

    def phrases(self, words: pa.Array, most: int, separator: str) -> pa.Array:
        offsets = np.concatenate([[0], np.cumsum(self.uniform(most) + 1)])
        picked = words.take(Source(int(offsets[-1]), int(self.rng.integers(2**32))).skewed(len(words)))
        return pc.binary_join(pa.ListArray.from_arrays(offsets, picked), separator)


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def labels(numbers: Integers, digits: int = 0) -> pa.Array:
    return join("id", pc.utf8_lpad(pa.array(numbers).cast(pa.string()), digits, "0"))


def or_empty(values: pa.Array, numbers: Integers) -> pa.Array:
    """Number 0 is the empty string."""
    return pa.concat_arrays([pa.array([""]), values]).take(numbers)


def hits(rows: int) -> pa.Table:
    """A month of page views, ordered by site and then by time."""
    draw, pages, searches = Source(rows, 1), Source(max(rows // 4, 9), 2), Source(max(rows // 12, 9), 3)
    latin, mixed = draw.words(20_000, [LATIN]), draw.words(20_000, [CYRILLIC, CYRILLIC, LATIN])
    latin, mixed = (pa.concat_arrays([of[:400], pa.array(["google"]), of[400:]]) for of in (latin, mixed))
    starts = pa.array(["http://", "https://www.", "https://"]).take(pages.uniform(3))
    hosts = join(latin.take(pages.skewed(5000)), pa.array([".com", ".ru", ".org"]).take(pages.uniform(3)))
    query = pa.array(pages.uniform(10**9)).cast(pa.string())
    urls, titles = join(starts, hosts, "/", pages.phrases(latin, 6, "/"), "?id=", query), pages.phrases(mixed, 9, " ")
    site, second = draw.skewed(2000), draw.uniform(30 * 86_400) + 1_719_792_000
    order = np.lexsort([second, site])
    site, second, page = site[order], second[order], draw.skewed(pages.rows)
    # Half of the views are by regular users, and the others by those who seldom come.
    user = np.where(draw.uniform(2) == 0, draw.skewed(rows // 5 + 1), draw.uniform(rows // 5 + 1))
    user_ids, search = draw.rng.integers(0, 2**63, rows // 5 + 1), draw.mostly_zero(draw.skewed(searches.rows), 0.13)
    phone = draw.mostly_zero(draw.skewed(160), 0.06)
    columns = {
        "watch_id": draw.uniform(2**63),
        "site": site.astype(np.int32),
        "event_time": pa.array(second * 10**6, pa.timestamp("us")),
        "event_date": pa.array((second // 86_400).astype(np.int32), pa.date32()),
        "user_id": user_ids[user],
        "client_ip": (user_ids[user] >> 33).astype(np.int32) + draw.uniform(2).astype(np.int32),
        "region": draw.skewed(9000).astype(np.int32),
        "url": urls.take(page),
        "title": titles.take(page),
        "referer": or_empty(urls, draw.mostly_zero(draw.skewed(pages.rows), 0.8)),
        "search_phrase": or_empty(searches.phrases(mixed, 5, " "), search),
        "search_engine": np.where(search > 0, draw.skewed(90) + 1, 0).astype(np.int16),
        "ad_engine": draw.mostly_zero(draw.skewed(18), 0.007).astype(np.int16),
        "phone": (phone % 40).astype(np.int16),
        "phone_model": or_empty(latin[:160], phone),
        "width": np.array([1920, 1366, 1280, 1536, 1440, 1024, 390, 360], np.int16)[draw.skewed(8)],
        "is_refresh": (draw.uniform(14) == 0).astype(np.int16),
        "is_link": (draw.uniform(12) == 0).astype(np.int16),
        "source": (draw.skewed(10) - 1).astype(np.int16),
        "load_millis": pa.array(draw.skewed(30_000).astype(np.int32), mask=draw.uniform(10) == 0),
    }
    return pa.table(columns)


def visits(rows: int) -> pa.Table:
    """Strings that repeat so often that Parquet keeps them in its dictionaries."""
    draw, pages = Source(rows, 6), Source(5000, 7)
    words = draw.words(2000, [LATIN])
    urls = join("https://www.", words.take(pages.skewed(500)), ".com/", pages.phrases(words, 6, "/"))
    columns = [urls.take(draw.uniform(pages.rows)), labels(draw.uniform(50_000), 8), draw.skewed(3600)]
    return pa.table(columns, ["landing", "campaign", "seconds"])


def measures(rows: int) -> pa.Table:
    """Keys with a hundred values, and keys with a hundred rows to each value, as strings and as integers."""
    draw, many = Source(rows, 4), max(rows // 100, 1)
    texts = [labels(draw.uniform(100) + 1, 3), labels(draw.uniform(100) + 1, 3), labels(draw.uniform(many) + 1, 10)]
    numbers = [(draw.uniform(count) + 1).astype(np.int32) for count in (100, 100, many, 5, 15)]
    names = ["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"]
    return pa.table([*texts, *numbers, np.round(draw.rng.random(rows) * 100, 6)], names)


def sides(rows: int) -> Iterator[tuple[str, pa.Table]]:
    """A fact table, and three that each have a row for nine tenths of one of its keys and for a tenth more."""
    rng = np.random.default_rng(5)
    keys = [rng.permutation(count + count // 10) + 1 for count in (10, max(rows // 1000, 10), rows)]

    def table(length: int, choices: list[Integers], value: str) -> pa.Table:
        ids = [rng.permutation(of) if len(of) == length else rng.choice(of, length) for of in choices]
        columns = {f"id{at + 1}": of.astype(np.int32) for at, of in enumerate(ids)}
        columns |= {f"id{at + 4}": labels(of) for at, of in enumerate(ids)}
        return pa.table(columns | {value: np.round(rng.random(length) * 100, 6)})

    yield "facts", table(rows, [of[: -(len(of) // 11)] for of in keys], "v1")
    others = [of[len(of) // 11 :] for of in keys]
    for count, name in enumerate(["small", "medium", "big"], 1):
        yield name, table(len(others[count - 1]), others[:count], "v2")


def every_table(rows: int) -> Iterator[tuple[str, pa.Table]]:
    yield "hits", hits(rows)
    yield "visits", visits(rows)
    yield "measures", measures(rows)
    yield from sides(rows)
