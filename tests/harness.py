"""Runs the real passes with no JVM: a stand-in for Spark keeps their messages in a list for each task."""

import pickle
from contextlib import nullcontext
from dataclasses import dataclass

import pyarrow as pa

from sparkmine.kernels.taxonomy import Taxonomy
from sparkmine.mining.items import listed_items
from sparkmine.mining.job import Job
from sparkmine.options import Options
from sparkmine.passes.dataset import dataset_of
from sparkmine.passes.encode import Encoder
from sparkmine.passes.phases import Phases
from sparkmine.passes.totals import RunningTotal


def shipped(value):
    return pickle.loads(pickle.dumps(value, protocol=5))


@dataclass
class ListMessages:
    by_task: list

    def map(self, step):
        return ListMessages([shipped(list(shipped(step)(each for _, each in task))) for task in self.by_task])

    def map_all(self, steps):
        return ListMessages([self.routed_to_one().map(step).by_task[0] for step in steps])

    def routed_to_one(self):
        return ListMessages([[pair for task in self.by_task for pair in task]])

    def at(self, address):
        return ListMessages([[pair for pair in task if pair[0] == address] for task in self.by_task])

    def routed(self, tasks):
        return ListMessages([self.routed_to_one().at(task).by_task[0] for task in range(tasks)])

    def spread(self, tasks):
        return ListMessages([self.routed_to_one().by_task[0][task::tasks] for task in range(tasks)])

    def within(self, tasks):
        return self

    def collect(self):
        return [each for task in self.by_task for _, each in task]

    def total(self, each_bytes=1):
        return RunningTotal(self.collect()).value()

    def kept(self, scratch_dir):
        return nullcontext(self)


@dataclass
class Answer:
    tables: dict
    manifest: dict

    @property
    def itemsets(self):
        return itemsets_of(self.tables["itemsets"].to_pylist())

    @property
    def rules(self):
        return rules_of(self.tables["rules"].to_pylist())


def itemsets_of(rows):
    found = {frozenset(row["items"]): row["freq"] for row in rows}
    assert len(found) == len(rows)
    return found


def rules_of(rows):
    counts = ("freq", "antecedent_freq", "consequent_freq")
    found = {
        (frozenset(row["antecedent"]), frozenset(row["consequent"])): tuple(row[c] for c in counts)
        for row in rows
    }
    assert len(found) == len(rows)
    return found


def encoded(baskets, *, files=1, cores=2, groups=None, taxonomy=None):
    """A context with the baskets as a dataset. Baskets may be strings, whose letters are the items."""
    if not isinstance(baskets, pa.Array):
        baskets = pa.array([each if each is None else list(each) for each in baskets])
        if baskets.type in (pa.null(), pa.list_(pa.null())):
            baskets = pa.array(baskets.to_pylist(), pa.list_(pa.string()))
    table = pa.table({"items": baskets} | ({} if groups is None else {"store": pa.array(groups, pa.int64())}))
    encoder = Encoder(baskets.type.value_type, table.schema.remove(0), taxonomy=taxonomy)
    cuts = [len(table) * k // files for k in range(files + 1)]
    pieces = (table.take(pa.array(range(cuts[k], cuts[k + 1]), pa.int64())) for k in range(files))
    messages = ListMessages([list(encoder(iter(piece.to_batches()))) for piece in pieces])
    return dataset_of(messages, encoder.nothing(), cores, None, Phases())


def mine(baskets, *, files=1, cores=2, groups=None, taxonomy=(), **given):
    options = Options.of(given | ({} if groups is None else {"group_by": "store"}))
    hierarchy = None
    if taxonomy:
        edges = pa.table(list(map(list, zip(*taxonomy, strict=True))), names=["item", "parent"])
        hierarchy = Taxonomy.of(edges, listed_items(options.exclude, edges["item"].type))
    with encoded(baskets, files=files, cores=cores, groups=groups, taxonomy=hierarchy) as data:
        job = Job(data, options, hierarchy)
        tables = job.tables()
        return Answer(
            tables, job.manifest(tables) | {"totals": data.tally.totals, "warnings": job.warnings()}
        )


def sets(text):
    """`ab:2 c:3` as {itemset: count}."""
    return {frozenset(items): int(n) for items, n in (word.split(":") for word in text.split())}


def arrows(text):
    """`a>b bc>a` as a set of (antecedent, consequent)."""
    return {tuple(map(frozenset, word.split(">"))) for word in text.split()}
