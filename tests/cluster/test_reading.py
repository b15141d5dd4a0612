"""Files on HDFS and S3, and a table in PostgreSQL."""

import gzip
import json

import pyarrow.compute as pc
import pytest
from pyarrow import csv, fs

import sparkmine as sm
from tests.cluster.answers import expected, rows_of
from tests.cluster.sessions import STORES, upload
from tests.cluster.stack import postgres, s3
from tests.cluster.till import MINING, READING, TILL, mined, till_rows

pytestmark = pytest.mark.cluster

FILES = {"csv": "till.csv", "gzip": "till.csv.gz", "parquet": "till.parquet", "jsonl": "till.jsonl"}


@pytest.fixture(scope="module")
def files(tmp_path_factory, till_parquet):
    folder, rows = tmp_path_factory.mktemp("files"), till_rows()
    (folder / "till.csv").write_bytes(TILL.read_bytes())
    (folder / "till.csv.gz").write_bytes(gzip.compress(TILL.read_bytes()))
    (folder / "till.parquet").write_bytes(till_parquet.read_bytes())
    (folder / "till.jsonl").write_text(
        "".join(json.dumps(row, default=str) + "\n" for row in rows.to_pylist())
    )
    for store in pc.unique(rows["store"]).to_pylist():
        part = folder / "by-store" / f"store={store}" / "till.csv"
        part.parent.mkdir(parents=True)
        csv.write_csv(rows.filter(pc.field("store") == store).drop_columns("store"), part)
    return folder


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("store", STORES)
def test_a_file(session, files, unique, store, kind):
    local = files / FILES[kind]
    url = upload(session, local, f"{STORES[store]}/{unique}/{local.name}")

    assert mined(session, url) == expected(local, READING, MINING)


@pytest.mark.parametrize("store", STORES)
def test_csv_in_key_value_folders_with_a_condition(session, files, unique, store):
    url = upload(session, files / "by-store", f"{STORES[store]}/{unique}")
    where = "store != 'Harbour' AND date >= '2026-04-15'"

    assert mined(session, url, where=where) == expected(TILL, READING | {"where": where}, MINING)


@pytest.mark.parametrize("store", STORES)
def test_avro(session, till_parquet, unique, store):
    url = f"{STORES[store]}/{unique}"
    session.read.parquet(str(till_parquet)).repartition(2).write.format("avro").save(url)

    assert mined(session, url) == expected(till_parquet, READING, MINING)


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl"])
def test_s3_keys_given_only_in_read_options(session, files, unique, kind):
    local = files / FILES[kind]
    path = f"{s3.PRIVATE_BUCKET}/{unique}/{local.name}"
    fs.copy_files(str(local), path, destination_filesystem=s3.as_user("admin"))
    # Hadoop would otherwise keep the first keys that it used for the bucket.
    options = s3.s3a_keys("owner") | {"fs.s3a.impl.disable.cache": "true"}

    with pytest.raises(sm.InputError):
        mined(session, f"s3a://{path}")
    result = sm.mine(sm.read_baskets(session, f"s3a://{path}", **READING, read_options=options), **MINING)
    assert rows_of(result) == expected(local, READING, MINING)
    assert s3.secret_of("owner") not in json.dumps(result.manifest)


@pytest.fixture
def database(session, till_parquet, unique):
    options = {"dbtable": unique, "user": postgres.USER, "password": postgres.PASSWORD}
    session.read.parquet(str(till_parquet)).write.format("jdbc").options(url=postgres.URL, **options).save()
    return options


def test_jdbc_with_a_condition(session, till_parquet, database):
    where = "date >= '2026-04-15'"
    answer = mined(session, postgres.URL, read_options=database, where=where)

    assert answer == expected(till_parquet, READING | {"where": where}, MINING)


def test_jdbc_keeps_a_password_in_the_url_out_of_the_manifest_and_errors(session, till_parquet, database):
    url = f"{postgres.URL}?user={postgres.USER}&password={postgres.PASSWORD}"
    options = {"dbtable": database["dbtable"]}
    result = sm.mine(sm.read_baskets(session, url, **READING, read_options=options), **MINING)
    assert rows_of(result) == expected(till_parquet, READING, MINING)
    assert postgres.PASSWORD not in json.dumps(result.manifest)

    with pytest.raises(sm.InputError, match="cannot read jdbc:postgresql") as refusal:
        mined(session, url + "-mistyped", read_options=options)
    assert postgres.PASSWORD not in str(refusal.value)
