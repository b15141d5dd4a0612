"""The public data sets against answers that a brute-force miner gave."""

import csv
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from tests.harness import mine


@cache
def baskets_in(path):
    lines = path.read_text("utf-8").splitlines()
    rows = csv.reader(lines) if path.suffix == ".csv" else map(str.split, lines)
    return pa.array([[item.strip() for item in row if item.strip()] for row in rows if row])


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["fpgrowth", "close"])
@pytest.mark.parametrize("how", [{"partitions": 1}, {"partitions": 4}, {"strategy": "sample"}], ids=str)
def test_known_answers(public_data, algorithm, how):
    rows = list(csv.DictReader((public_data / "expected.csv").read_text().splitlines()))
    assert rows
    for expected in rows:
        found = {"file": expected["file"]}
        for kind in ("all", "closed", "maximal", "generators"):
            answer = mine(
                baskets_in(public_data / expected["file"]),
                min_count=int(expected["min_count"]),
                itemsets=kind,
                rules="all" if kind == "all" else "none",
                algorithm=algorithm,
                cells=2**16,
                **how,
            )
            manifest = answer.manifest
            found |= {
                kind: manifest["itemsets"],
                "baskets": manifest["baskets"],
                "min_count": manifest["min_count"],
            }
            found[f"{kind}_freq_sum"] = pc.sum(answer.tables["itemsets"]["freq"]).as_py()
            found.setdefault("rules_at_0.5", manifest["rules"])
            assert (manifest["plan"]["chunks"] > 1) == (how.get("partitions", 1) > 1), expected
        assert {name: str(found[name]) for name in expected} == expected


def test_groceries_as_arules_has_them(public_data):
    baskets = baskets_in(public_data / "groceries.csv")
    assert mine(baskets).manifest["rules"] == 15
    assert mine(baskets, min_support=0.006, min_confidence=0.25).manifest["rules"] == 463
