"""Inputs that can take a miner past any machine's memory, each in a process that is ended if it grows."""

import random
import signal
import sys
import textwrap
import time
from collections import Counter
from itertools import combinations

import psutil
import pytest

from tests.deployment.tools import ROOT, SPARKMINE, run, started, wait_until

pytestmark = pytest.mark.slow

MOST_BYTES = 2 * 2**30
MOST_SECONDS = 90  # of processor time, which leaves room for compiling
SCRIPT = """
import random, sys
import numpy as np, pyarrow as pa, sparkmine as sm
rng = random.Random(0)
sparse = [rng.sample(range(5000), 5) for _ in range(50_000)]
try:
{}
    print(result.manifest["itemsets"])
except sm.TooManyResults:
    print("refused")
"""


def outcome(code, most_bytes=MOST_BYTES):
    script = SCRIPT.format(textwrap.indent(textwrap.dedent(code), "    "))
    with started(sys.executable, "-c", script, cwd=ROOT) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            assert watched.memory_info().rss < most_bytes
            assert sum(watched.cpu_times()[:2]) < MOST_SECONDS
            time.sleep(0.05)
        out, err = process.communicate()
    assert process.returncode == 0, err
    return out.strip(), err


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("30 * [list(range(1000))], itemsets='closed', taxonomy={0: 1000}", "2"),
        ("[list(range(7000))], min_count=1, itemsets='closed', rules='none'", "1"),
        ("[list(range(7000))], min_count=1, itemsets='maximal', rules='none'", "1"),
        ("5 * [list(range(400))], itemsets='closed', max_consequent=None", "refused"),
        ("sparse + 30 * [list(range(300))], min_count=25", "refused"),
    ],
)
def test_huge_baskets(call, expected):
    assert outcome(f"result = sm.mine({call})")[0] == expected


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_a_wholesale_order_among_sparse_baskets(kind):
    found, _ = outcome(f"""
        result = sm.mine(sparse + 30 * [list(range(300))], min_count=25, itemsets={kind!r})
        assert list(range(300)) in result.table("itemsets")["items"].to_pylist()
    """)
    rng = random.Random(0)
    sparse = [frozenset(rng.sample(range(5000), 5)) for _ in range(50_000)]
    counts = Counter(item for basket in sparse for item in basket)
    alone = sum(count >= 25 for item, count in counts.items() if item >= 300)
    # Inside the order, what it shares with any other baskets is closed.
    shared = {basket & frozenset(range(300)) for basket in sparse}
    longer = [each for each in shared if len(each) > 1]
    shared |= {first & second for first, second in combinations(longer, 2)}
    assert int(found) == alone + 1 + (len(shared - {frozenset()}) if kind == "closed" else 0)


def test_long_names_in_many_itemsets():
    code = "result = sm.mine([[chr(65 + n) * 2000 for n in range(17)]], min_count=1, rules='none')"
    # The table alone is 2.2 GB of text.
    assert (
        outcome(f"{code}; assert len(result.table('itemsets')) == 2**17 - 1", 3 * MOST_BYTES)[0] == "131071"
    )


def test_one_receipt_key_on_every_line():
    found, warnings = outcome("""
        lines = pa.table({"receipt": np.zeros(20_000_000, np.int32), "sku": np.arange(20_000_000) % 20_000})
        result = sm.mine(sm.to_baskets(lines, basket_col="receipt", item_col="sku"), min_count=2)
    """)
    assert found == "0"
    assert "20,000" in warnings


@pytest.mark.parametrize(
    ("options", "expected"),
    [("taxonomy={'1': 'opening'}", "refused"), ("itemsets='maximal', rules='none'", "392891")],
)
def test_dense_data_at_a_low_threshold(public_data, options, expected):
    code = f"result = sm.mine({str(public_data / 'chess.dat')!r}, min_count=700, {options})"
    assert outcome(code)[0] == expected


def test_an_interrupt_ends_a_long_kernel_at_once(public_data, tmp_path):
    mine = [*SPARKMINE, "mine", public_data / "chess.dat", "--itemsets", "maximal", "--rules", "none"]
    run(*mine, "--min-count", 3000, cwd=tmp_path)  # to compile
    with started(*mine, "--min-count", 100, "--max-results", 10**9, cwd=tmp_path) as process:
        wait_until(lambda: psutil.Process(process.pid).cpu_times().user > 5)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=2)
    assert "interrupted" in err and "Traceback" not in err
