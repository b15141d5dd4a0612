from itertools import combinations
from types import SimpleNamespace

import pytest

import sparkmine as sm
from sparkmine.reading.files import File
from sparkmine.spark import frames, places


def test_each_split_has_a_place_of_its_own_that_names_its_file_and_its_ends(spark, tmp_path):
    lines = {"long é%20.txt": 40, "as long.txt": 40, "short.txt": 3}
    for name, count in lines.items():
        (tmp_path / name).write_text("".join(f"{number:099}\n" for number in range(count)))
    files = [File.at(str(tmp_path / name)) for name in lines]
    spark.conf.set("spark.sql.files.maxPartitionBytes", 950)
    try:
        rows = frames.to_table(
            spark.read.text(str(tmp_path)).selectExpr("value", f"{places.OF_SPLIT} AS place")
        )
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    known = places.files_by_place(files, spark.read.format("binaryFile").load(str(tmp_path)))
    found = [
        (*place[:3], [int(line) for batch in own for line in batch["value"].to_pylist()])
        for place, own in places.by_place(known, iter(rows.to_batches(7)))
    ]
    # A split has the lines that start in it, or right at its end.
    cuts = [(True, False, 0, 10), (False, False, 10, 20), (False, False, 20, 29), (False, True, 39, 40)]
    cuts.append((False, False, 29, 39))
    expected = [(file, first, last, list(range(a, b))) for file in files[:2] for first, last, a, b in cuts]
    assert sorted(found) == sorted([*expected, (files[2], True, True, [0, 1, 2])])


def test_a_split_follows_only_earlier_ones_of_its_file():
    file, other = File("file:/a.csv", 1), File("file:/b.csv", 1)
    splits = [places.Place(file, at == 0, at == 3, at % 3) for at in range(4)]
    assert [(a, b) for a in range(4) for b in range(4) if splits[b].follows(splits[a])] == list(
        combinations(range(4), 2)
    )
    assert not splits[1]._replace(file=other).follows(splits[0])


def test_two_paths_with_one_hash_are_not_taken_for_one_file():
    files = [File("file:/a.csv", 1), File("file:/b.csv", 1)]
    rows = SimpleNamespace(collect=lambda: [(4096, file.uri) for file in files])
    with pytest.raises(sm.InputError, match=r"/b\.csv and /a\.csv have the same hash"):
        places.files_by_place(files, SimpleNamespace(selectExpr=lambda *_: rows))
