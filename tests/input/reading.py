"""Reading as `mine` does it, without the mining."""

from collections import Counter

import pytest

import sparkmine as sm
from sparkmine.reading.source import Source

TILL = {"basket_col": "receipt", "item_col": "item", "quantity_col": "qty"}


def write(folder, content, name="input.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def scan(baskets):
    """The sorted baskets, and the manifest's account of the input, from one scan of the source."""
    source = Source.of(baskets)
    rows = source.frame.collect()
    totals = Counter(rows=len(rows), null_baskets=sum(row["items"] is None for row in rows))
    totals.update({name: sum(row[name] for row in rows) for name in source.counters})
    found = sorted(sorted(set(row["items"])) for row in rows if row["items"] is not None)
    return found, source.account(totals)


def read(spark, paths, **options):
    return scan(sm.read_baskets(spark, paths, **options))[0]


def refusal(spark, paths, **options):
    """The one line with which an input is refused before any scan."""
    with pytest.raises(sm.SparkmineError) as caught:
        sm.read_baskets(spark, paths, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
