import random

import pyspark
import pytest
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.feature import Tokenizer
from pyspark.ml.linalg import Vectors
from pyspark.sql import types as T

import sparkmine as sm
from sparkmine.ml import FPGrowth, FPGrowthModel
from sparkmine.spark.cluster import is_connect

SHOP = [list(basket) for basket in ["abc", "abc", "ab", "ac", "a", "b"]]


@pytest.fixture
def with_mllib(spark):
    if is_connect(spark) and pyspark.__version__ < "4":
        pytest.skip("MLlib came to Connect's clients with Spark 4")


def frame(spark, baskets, item=None, nulls=True, name="items"):
    schema = T.StructType().add("id", "integer").add(name, T.ArrayType(item or T.StringType(), nulls))
    return spark.createDataFrame(list(enumerate(baskets)), schema)


def contents(frame):
    """The schema and the rows, whatever the order of the rows and of the items in them."""
    rows = [[sorted(cell) if isinstance(cell, list) else cell for cell in row] for row in frame.collect()]
    return frame.schema, sorted(rows, key=repr)


def answers(model, carts):
    return [contents(found) for found in (model.freqItemsets, model.associationRules, model.transform(carts))]


@pytest.mark.parametrize(
    ("seed", "item", "nulls", "support", "confidence"),
    [
        (1, T.StringType(), True, 0.1, 0.5),
        (2, T.IntegerType(), False, 0.07, 0.0),  # 0.07 * 100 is above 7, so MLlib asks for 8
        pytest.param(3, T.LongType(), True, 0.0, 1.0, marks=pytest.mark.slow),
        pytest.param(4, T.DoubleType(), False, 0.15, 2 / 3, marks=pytest.mark.slow),
        pytest.param(5, T.StringType(), False, 1.0, 0.8, marks=pytest.mark.slow),
    ],
)
def test_answers_are_those_of_mllib(spark, with_mllib, seed, item, nulls, support, confidence):
    draw = random.Random(seed)
    kind = {T.StringType(): str, T.DoubleType(): float}.get(item, int)
    baskets = [[kind(code) for code in draw.sample(range(8), draw.randint(0, 6))] for _ in range(90)]
    baskets += [[kind(8), kind(9)]] * 7 + [[]] * 3 + [None] * 5
    data = frame(spark, draw.sample(baskets, len(baskets)), item, nulls)
    ours, theirs = (
        make(minSupport=support, minConfidence=confidence).fit(data) for make in (FPGrowth, fpm.FPGrowth)
    )
    assert answers(ours, data) == answers(theirs, data)


def test_parameters_are_those_of_mllib(spark, with_mllib):
    assert FPGrowth().explainParams() == fpm.FPGrowth().explainParams()
    public = lambda kind: {name for name in dir(kind) if not name.startswith("_")}  # noqa: E731
    assert public(fpm.FPGrowth) <= public(FPGrowth)
    assert public(fpm.FPGrowthModel) <= public(FPGrowthModel)
    for wrong in ({"minSupport": 1.5}, {"minConfidence": -1}, {"numPartitions": 0}, {"itemsCol": "id"}):
        with pytest.raises(sm.SparkmineError):
            FPGrowth(**wrong).fit(frame(spark, SHOP))


def test_a_model_that_mllib_saved_loads_and_takes_a_new_confidence(spark, with_mllib, tmp_path):
    data = frame(spark, SHOP, name="cart")
    theirs = fpm.FPGrowth(itemsCol="cart", predictionCol="next", minConfidence=1).fit(data)
    theirs.save(str(tmp_path / "model"))
    ours = FPGrowthModel.load(str(tmp_path / "model"))
    assert (ours.uid, ours.associationRules.count()) == (theirs.uid, 2)
    lenient = ours.copy({ours.minConfidence: 0.6})
    assert [row.next for row in lenient.transform(data).collect()][4] == ["c", "b"]
    assert ours.associationRules.count() == 2

    expected = answers(fpm.FPGrowth(itemsCol="cart", minConfidence=0.6).fit(data), data)
    assert [rows for _, rows in answers(ours.setMinConfidence(0.6), data)] == [rows for _, rows in expected]
    with pytest.raises(sm.InputError, match="not a saved FPGrowth"):
        FPGrowth.load(str(tmp_path / "model"))


def test_a_pipeline_saves_and_loads(spark, with_mllib, tmp_path):
    texts = ["a b a", "a b", "a c", "b"]  # MLlib refuses the repeated item
    data = spark.createDataFrame(
        [(text, Vectors.dense(at)) for at, text in enumerate(texts)], ["text", "features"]
    )
    growth = FPGrowth(minSupport=0.5).setItemsCol("words").setMinConfidence(0.6)
    Pipeline(stages=[Tokenizer(inputCol="text", outputCol="words"), growth]).save(str(tmp_path / "pipeline"))
    model = Pipeline.load(str(tmp_path / "pipeline")).fit(data)
    model.save(str(tmp_path / "model"))
    rows = PipelineModel.load(str(tmp_path / "model")).transform(data).collect()
    assert [(row.features[0], row.prediction) for row in rows] == [(0, []), (1, []), (2, ["b"]), (3, ["a"])]


def test_a_saved_model_is_replaced_only_on_request(spark, tmp_path):
    path = str(tmp_path / "model")
    model = FPGrowth().fit(frame(spark, SHOP))
    model.save(path)
    with pytest.raises(Exception, match="already exists"):
        model.save(path)
    model.setMinConfidence(0.1).write().overwrite().save(path)
    assert FPGrowthModel.load(path).getMinConfidence() == 0.1
