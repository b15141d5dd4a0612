"""Servers that outlive the command that starts them, and that a later command can find and end."""

import ipaddress
import json
import os
import socket
import subprocess
import time
from contextlib import suppress

import psutil

from tests.cluster.stack.places import HOST, RUNNING


def launch(name, command, user=None, **variables):
    with (RUNNING / f"{name}.log").open("w") as log:
        process = psutil.Popen(
            list(map(str, command)),
            cwd=RUNNING.resolve(),
            env=os.environ | variables,
            user=user,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    # A number alone could be another process's by the time that the stack is stopped.
    (RUNNING / f"{name}.pid").write_text(json.dumps([process.pid, process.create_time()]))
    return process


def servers():
    """The servers that are still alive, by name."""
    found = {}
    for record in RUNNING.glob("*.pid"):
        pid, born = json.loads(record.read_text())
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            if abs(process.create_time() - born) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                found[record.stem] = process
    return found


def family(parents):
    members = []
    for parent in parents:
        with suppress(psutil.NoSuchProcess):
            members += [parent, *parent.children(recursive=True)]
    return members


def java_with(parent, text):
    """The JVM under `parent` that has this text in its command line."""
    for member in family([parent]):
        with suppress(psutil.NoSuchProcess):
            if member.name() == "java" and text in " ".join(member.cmdline()):
                return member
    raise LookupError(f"no JVM has {text} in its command line")


def end_all():
    members = family(servers().values())
    for member in members:
        with suppress(psutil.NoSuchProcess):
            member.kill()  # their data is thrown away
    psutil.wait_procs(members, timeout=5)


def exposed(parents):
    """The addresses beyond loopback on which these processes or their children listen."""
    addresses = set()
    for member in family(parents):
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            addresses |= {each.laddr for each in member.net_connections() if each.status == "LISTEN"}
    return {
        each for each in addresses if not ipaddress.ip_address(each.ip.removeprefix("::ffff:")).is_loopback
    }


def wait_for(name, is_ready, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and name in servers():
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.3)
    raise SystemExit(f"{name} did not start:\n{(RUNNING / f'{name}.log').read_text()[-4000:]}")


def has_logged(name, text):
    return lambda: text in (RUNNING / f"{name}.log").read_text()


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
