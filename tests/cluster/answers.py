"""What the local engine answers, which every store and cluster must match."""

import sparkmine as sm


def expected(path, reading, mining):
    return rows_of(sm.mine(sm.read_baskets(str(path), **reading), **mining))


def load_without_spark(path):
    return sm.load(str(path))


def rows_of(result):
    """A result in a form to compare. One with no rules would prove little."""
    assert len(result.table("rules")) > 0
    tables = {name: result.table(name).to_pylist() for name in result.tables}
    return tables | {"baskets": result.manifest["baskets"]}
