"""Asks Unbound about zones that NSD serves.

Referrals carry no port, so the servers must listen on port 53. They do so in a network namespace
of their own, which needs no privileges and has no route out.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import dns.exception
import dns.message
import dns.query
import dns.rcode

from harness import process, wait

RESOLVER = "127.53.1.1"
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1

#: A name and a type.
Question = tuple[str, str]


@dataclass(frozen=True)
class Reply:
    code: str
    #: The data of the records of the type that was asked for.
    values: list[str]


def address(server: int) -> str:
    """Server 0 must have the root zone."""
    return f"127.53.0.{server + 1}"


def ask(
    servers: Sequence[Mapping[str, str]], questions: Sequence[Question], folder: Path
) -> dict[Question, Reply]:
    """Each server is given as its zones' names and their zone files."""
    for number, zones in enumerate(servers):
        config = (
            f"server:\n ip-address: {address(number)}\n username: ''\n chroot: ''\n"
            f" zonesdir: {folder}\n database: ''\n pidfile: ''\n xfrdfile: ''\n xfrdir: {folder}\n"
            f" zonelistfile: {number}.list\n rrl-ratelimit: 0\n"
            "remote-control:\n control-enable: no\n"
        ).replace("''", '""')
        for index, (name, text) in enumerate(zones.items()):
            (folder / f"{number}-{index}.zone").write_text(text)
            config += f"zone:\n name: {name}\n zonefile: {number}-{index}.zone\n"
        (folder / f"nsd-{number}.conf").write_text(config)
    (folder / "unbound.conf").write_text(
        f'server:\n interface: {RESOLVER}\n username: ""\n chroot: ""\n pidfile: ""\n'
        f" directory: {folder}\n use-syslog: no\n do-ip6: no\n do-not-query-localhost: no\n"
        ' module-config: "iterator"\n local-zone: "test." nodefault\n'
        f'stub-zone:\n name: "."\n stub-addr: {address(0)}\n'
    )
    (folder / "questions.json").write_text(json.dumps(questions))
    env = {"PATH": f"{os.environ['PATH']}:/usr/sbin", "PYTHONPATH": str(Path(__file__).parents[1])}
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-m", __name__]
    replies = json.loads(process.run(command, env, folder=folder).stdout)
    return {each: Reply(*reply) for each, reply in zip(questions, replies, strict=True)}


def _query(server: str, name: str, kind: str, seconds: float = 30) -> tuple[str, list[str]]:
    query = dns.message.make_query(name, kind)
    response = dns.query.udp(query, server, timeout=seconds)
    sets = [each for each in response.answer if each.rdtype == query.question[0].rdtype]
    return dns.rcode.to_text(response.rcode()), [str(data) for each in sets for data in each]


@contextmanager
def _running(command: list[str], server: str) -> Iterator[None]:
    def answers() -> bool:
        try:
            return bool(_query(server, ".", "SOA", 0.2))
        except (dns.exception.Timeout, ConnectionRefusedError):
            return False

    log = Path(f"{server}.log").resolve()
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as child:
        try:
            wait.until(f"{command[0]}, which writes {log}", answers, 20)
            yield
        finally:
            child.terminate()


def _main() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with ExitStack() as stack:
        for number in range(len(list(Path().glob("nsd-*.conf")))):
            stack.enter_context(
                _running(["nsd", "-d", "-c", f"nsd-{number}.conf"], address(number))
            )
        stack.enter_context(_running(["unbound", "-d", "-c", "unbound.conf"], RESOLVER))
        questions = json.loads(Path("questions.json").read_text())
        json.dump([_query(RESOLVER, name, kind) for name, kind in questions], sys.stdout)


if __name__ == "__main__":
    _main()
