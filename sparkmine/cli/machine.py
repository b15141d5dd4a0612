"""Settings for a local Spark, from what this machine or container allows."""

import hashlib
import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from sparkmine.caching import cache_folder

COLLECTOR = "-XX:+UseParallelGC"

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_HEAP_SHARE = 0.4  # Python's workers and the result live outside the JVM's heap
_SMALL_INPUT_BYTES = 4 * 2**20


def local_settings(inputs: Sequence[str]) -> dict[str, str]:
    java_options = [COLLECTOR]
    if (archive := class_archive()) and archive.exists():
        java_options.append(f'"-XX:SharedArchiveFile={archive.as_posix()}"')
    if _is_small(inputs):  # the job ends before Java's optimising compiler would pay for itself
        java_options.append("-XX:TieredStopAtLevel=1")
    return {
        "spark.driver.memory": f"{max(600, int(memory() * _HEAP_SHARE) >> 20)}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraJavaOptions": " ".join(java_options),
        "spark.python.daemon.module": "sparkmine.cli.daemon",
        "spark.sql.shuffle.partitions": str(4 * cores()),
        "spark.ui.enabled": "false",
    }


def class_archive() -> Path | None:
    """Where `warm-up` keeps Spark's classes for this environment. Java ignores them once out of date."""
    folder = cache_folder()
    return folder and folder / f"spark-{hashlib.sha256(os.fsencode(sys.prefix)).hexdigest()[:12]}.jsa"


def cores() -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu.max"), *_limits("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")]
    return min([visible, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def memory() -> int:
    """In bytes."""
    limits = [*_limits("memory.max"), *_limits("memory/memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def _limits(*names: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each above it that sets them."""
    groups = {Path()}
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            groups |= {group, *group.parents}
    for group in groups:
        with suppress(OSError, ValueError):  # absent, or "max"
            files = [_CGROUPS / name.parent / group / name.name for name in map(Path, names)]
            yield [int(word) for file in files for word in file.read_text().split()]


def _is_small(inputs: Sequence[str]) -> bool:
    files = list(map(Path, inputs))
    return (
        bool(files)
        and all(map(os.path.isfile, files))
        and sum(map(os.path.getsize, files)) < _SMALL_INPUT_BYTES
    )
