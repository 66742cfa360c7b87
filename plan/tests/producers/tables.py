"""The tables that the queries read: small, seeded, and with nulls in every column but the keys."""

import math
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

import pyarrow as pa

NAMES = ("Ann", "ann", "Bob", "Émile", "Zoë", "", " Cy ", "Mary Ann o'Neill-Richardson")
CODES = ("12", "-7", "3.25", "1e2", "x", "50%", "A%", "2020-02-29", "true", "")
DAYS = (date(2020, 2, 29), date(2019, 12, 31), date(2016, 1, 1), date(2021, 1, 31), date(1969, 7, 20))
TEXTS = ("", " ", "a", "a,b,,c", ",a,", "www.apache.org", "aaa", "o'neil mcDONALD-x_y 3rd", "ßtraße ǆ İ ΟΔΟΣ", "añb😀a")
PARTS = ("", ",", "a", "aa", ".", "ñb", "😀", "abca")
REALS = (0.0, -0.0, 0.5, -2.5, 1.0, 100.0, 1e-7, 1e21, math.inf, -math.inf, math.nan)
STAMPS = ("2020-02-29", "2020-02-29 13:04:05", "1969-12-31T23:59:59.123456789", "2024-03-10T23:30:00-05:00")
WRITTEN = ("29/02/2020 13:04", "31/12/1969 23:59", "2021.01.31", "03-10-2024 23:30:00.25 -0500")


def make() -> dict[str, pa.Table]:
    random = Random(1)

    def table(rows: int, **columns: tuple[pa.DataType, Callable[[], Any]]) -> pa.Table:
        fields = [pa.field("id", pa.int64(), nullable=False), *(pa.field(n, of) for n, (of, _) in columns.items())]
        values = ([value() if random.random() > 0.15 else None for _ in range(rows)] for _, value in columns.values())
        return pa.table([list(range(1, rows + 1)), *values], schema=pa.schema(fields))

    def money(most: int) -> Decimal:
        return Decimal(random.choice([100050, 1000, random.randrange(100 * most)])).scaleb(-2)

    def instant() -> datetime:
        return datetime(2021, 1, 1, tzinfo=UTC) + timedelta(milliseconds=250 * random.randrange(10**8))

    def near_a_change_of_clocks() -> datetime:
        change = random.choice([datetime(2024, 3, 10, 7), datetime(2024, 11, 3, 6), datetime(2024, 1, 1)])
        return change.replace(tzinfo=UTC) + timedelta(minutes=random.randrange(-20, 20) * 50, milliseconds=250)

    def afternoon() -> datetime:
        return datetime(2024, 3, random.randrange(8, 12), random.randrange(12, 16), 30)

    def some(*items: Any) -> list[Any]:
        return random.choices([*items, None], k=random.choice([0, 1, 2, 3, 6]))

    def moment() -> datetime:
        time = random.choice([0, 1, 86_399_999_999, random.randrange(86_400_000_000)])
        return datetime.combine(random.choice(DAYS), datetime.min.time()) + timedelta(microseconds=time)

    york = pa.timestamp("us", "America/New_York")
    return {
        "emp": table(
            60,
            name=(pa.string(), lambda: random.choice(NAMES)),
            code=(pa.string(), lambda: random.choice(CODES)),
            dept=(pa.int32(), lambda: random.randrange(7)),
            boss=(pa.int32(), lambda: random.randrange(9)),
            age=(pa.int32(), lambda: random.randrange(20, 60)),
            salary=(pa.decimal128(10, 2), lambda: money(5000)),
            score=(pa.float64(), lambda: random.randrange(-40, 40) / 16),
            active=(pa.bool_(), lambda: random.random() < 0.6),
            hired=(pa.date32(), lambda: random.choice(DAYS) + timedelta(random.choice([0, random.randrange(999)]))),
        ),
        "dept": table(
            8,
            title=(pa.string(), lambda: random.choice(["Sales", "Research", "Law", "Post"])),
            budget=(pa.decimal128(12, 2), lambda: money(90000)),
        ),
        "sale": table(
            90,
            emp=(pa.int64(), lambda: random.randrange(70)),
            units=(pa.int16(), lambda: random.randrange(1, 9)),
            amount=(pa.decimal128(8, 3), lambda: money(100)),
            weight=(pa.float32(), lambda: random.randrange(80) / 8),
            sold=(pa.timestamp("us"), lambda: instant().replace(tzinfo=None)),
            paid=(pa.timestamp("us", "UTC"), instant),
        ),
        "site": table(
            20,
            address=(
                pa.struct([("city", pa.string()), ("zip", pa.int32())]),
                lambda: {"city": random.choice(["Oslo", "Lima", None]), "zip": random.randrange(9999)},
            ),
            kind=(pa.dictionary(pa.int32(), pa.string()), lambda: random.choice(["shop", "depot"])),
            floors=(pa.uint8(), lambda: random.randrange(256)),
            tags=(pa.list_(pa.string()), lambda: random.sample([*NAMES, None], random.randrange(4))),
        ),
        "call": table(
            90,
            york=(york, near_a_change_of_clocks),
            delhi=(pa.timestamp("ms", "+05:30"), near_a_change_of_clocks),
            utc=(pa.timestamp("us", "UTC"), near_a_change_of_clocks),
            booked=(york, lambda: afternoon().replace(tzinfo=UTC) + timedelta(hours=4)),
            wall=(pa.timestamp("us"), afternoon),
            noted=(pa.string(), lambda: str(afternoon())),
            day=(pa.date32(), lambda: afternoon().date()),
            leg=(pa.struct([("at", york)]), lambda: {"at": near_a_change_of_clocks()}),
            stops=(pa.list_(york), lambda: [near_a_change_of_clocks() for _ in range(random.randrange(3))]),
        ),
        "probe": table(
            40,
            gain=(pa.float16(), lambda: random.randrange(1, 2000) / 64),
            seen=(pa.date64(), lambda: random.choice(DAYS)),
            hits=(pa.uint32(), lambda: random.choice([7, 4_000_000_000])),
            stats=(pa.struct([("n", pa.uint32())]), lambda: {"n": random.choice([7, None, 4_000_000_000])}),
            bytes=(pa.list_(pa.uint8()), lambda: [random.randrange(256) for _ in range(random.randrange(3))]),
            ports=(pa.map_(pa.uint16(), pa.float16()), lambda: [(random.randrange(65536), 1.5)]),
            huge=(pa.decimal256(50, 2), lambda: money(100)),
        ),
        "odd": table(
            400,
            text=(pa.string(), lambda: random.choice(TEXTS)),
            part=(pa.string(), lambda: random.choice(PARTS)),
            raw=(pa.binary(), lambda: random.randbytes(random.choice([0, 1, 2, 3, 70]))),
            n=(pa.int64(), lambda: random.randrange(-7, 8)),
            k=(pa.int32(), lambda: random.randrange(-3, 5)),
            big=(pa.int64(), lambda: random.choice([0, -1, 255, 1_700_000_000, -86_401, 4_102_444_800])),
            x=(pa.float64(), lambda: random.choice(REALS)),
            y=(pa.float32(), lambda: random.choice(REALS)),
            moment=(pa.timestamp("us"), moment),
            clock=(pa.time64("us"), lambda: moment().time()),
            stamp=(pa.string(), lambda: random.choice(STAMPS)),
            written=(pa.string(), lambda: random.choice(WRITTEN)),
            ints=(pa.list_(pa.int64()), lambda: some(1, 2, 3, -1)),
            more=(pa.list_(pa.int64()), lambda: some(1, 2, 5)),
            small=(pa.list_(pa.int32()), lambda: some(1, 2, 7)),
            reals=(pa.list_(pa.float64()), lambda: some(*REALS)),
            words=(pa.list_(pa.string()), lambda: some(*PARTS, TEXTS[5])),
            grid=(pa.list_(pa.list_(pa.int64())), lambda: some([], [1], [2, None, 1])),
            pairs=(pa.map_(pa.string(), pa.int64()), lambda: [("a", 1), (",", None)][: random.randrange(3)]),
        ),
    }
