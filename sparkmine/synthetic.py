"""Seeded synthetic baskets in the style of IBM's Quest generator (Agrawal and Srikant 1994), with no Spark.

Shoppers have a stock of patterns, which are sets of items bought together. A basket takes patterns until
it is full, and loses some of each pattern's items on the way.
"""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparkmine.errors import OptionError
from sparkmine.kernels.jit import allocating_kernel

_ITEMS_IN_A_BLOCK = 1 << 23  # a block is a Parquet row group, and all that is in memory at once
_TRIES_FOR_AN_ITEM = 10  # with few patterns, a basket may never fill


@dataclass(frozen=True, kw_only=True)
class Shape:
    """Sizes are means. The last pattern may overfill a basket, so default baskets hold about 10.5 items."""

    basket_size: int = 10
    pattern_size: int = 4
    items: int = 10_000
    patterns: int = 4_000


class _Patterns(NamedTuple):
    offsets: np.ndarray
    items: np.ndarray
    cumulative_weights: np.ndarray
    survival: np.ndarray  # the chance that an item of the pattern reaches the basket


def generate(
    folder: str | os.PathLike[str],
    baskets: int,
    *,
    files: int = 8,
    seed: int = 1,
    drift: bool = False,
    **sizes: int,
) -> None:
    """Write a new folder of Parquet files with an `items` column of integer arrays.

    With `drift`, each file has patterns of its own. `sizes` are the fields of `Shape`.
    """
    shape = Shape(**sizes)
    counts = {
        "baskets": baskets,
        "files": files,
        **{each.name: getattr(shape, each.name) for each in fields(shape)},
    }
    for name, count in counts.items():
        if count < 1:
            raise OptionError(f"{name} must be 1 or more, not {count}")
    if seed < 0:
        raise OptionError(f"seed must be 0 or more, not {seed}")
    target = _new_folder(Path(folder))
    try:
        for number in range(min(files, baskets)):
            patterns = _draw_patterns(np.random.default_rng([seed, 0, number * drift]), shape)
            share = baskets // files + (number < baskets % files)
            blocks = _blocks(np.random.default_rng([seed, 1, number]), patterns, shape, share)
            _write(target / f"part-{number:05}.parquet", blocks)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)  # a part would pass for the whole
        raise


def _new_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise OptionError(f"{folder} already exists: name a new folder") from None
    except OSError as error:
        raise OptionError(f"cannot make {folder}: {error.strerror}") from None
    return folder


def _write(path: Path, blocks: Iterator[pa.ListArray]) -> None:
    schema = pa.schema({"items": pa.list_(pa.int32())})
    with pq.ParquetWriter(path, schema) as writer:
        for block in blocks:
            writer.write_table(pa.table([block], schema=schema))


def _draw_patterns(rng: np.random.Generator, shape: Shape) -> _Patterns:
    popularity = np.arange(10, shape.items + 10, dtype=float) ** -0.8  # Zipf's long tail, with a blunt head
    offsets = np.append(0, rng.poisson(shape.pattern_size, shape.patterns).clip(min=1).cumsum())
    return _Patterns(
        offsets,
        rng.choice(shape.items, offsets[-1], p=popularity / popularity.sum()).astype(np.int32),
        rng.exponential(size=shape.patterns).cumsum(),
        rng.normal(0.75, 0.1, shape.patterns).clip(0.3, 1),
    )


def _blocks(
    rng: np.random.Generator, patterns: _Patterns, shape: Shape, baskets: int
) -> Iterator[pa.ListArray]:
    longest = np.diff(patterns.offsets).max()
    step = max(1, _ITEMS_IN_A_BLOCK // (shape.basket_size + longest))
    for done in range(0, baskets, step):
        sizes = rng.poisson(shape.basket_size - 1, min(step, baskets - done)).clip(min=1)
        offsets = np.zeros(len(sizes) + 1, np.int32)
        items = np.empty((sizes + longest).sum(), np.int32)
        _fill(rng, patterns, sizes, np.full(shape.items, -1, np.int32), offsets, items)
        yield pa.ListArray.from_arrays(offsets, items[: offsets[-1]])


@allocating_kernel
def _fill(
    rng: np.random.Generator,
    patterns: _Patterns,
    sizes: np.ndarray,
    last_basket: np.ndarray,
    offsets: np.ndarray,
    items: np.ndarray,
) -> None:
    """Write baskets of at least `sizes` distinct items. `last_basket` marks each item's latest basket."""
    weights, filled = patterns.cumulative_weights, 0
    for basket, size in enumerate(sizes):
        tries = _TRIES_FOR_AN_ITEM * size
        while filled - offsets[basket] < size and tries > 0:
            tries -= 1
            pattern = np.searchsorted(weights, rng.random() * weights[-1])
            for position in range(patterns.offsets[pattern], patterns.offsets[pattern + 1]):
                item = patterns.items[position]
                if last_basket[item] != basket and rng.random() < patterns.survival[pattern]:
                    last_basket[item] = basket
                    items[filled] = item
                    filled += 1
        offsets[basket + 1] = filled
