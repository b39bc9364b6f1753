"""Random trees of zones, written both as zone files and as Cloud DNS with its Terraform state."""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from itertools import product

from harness import loopback, real_dns
from harness.zonedrift import Json

PROJECT = "trees"
ALLOWED, FORBIDDEN = '0 issue "pki.goog"', '0 issue "ca.example.net"'
#: Each zone of a tree has a server to itself, so that only a referral leads to it.
MOST_ZONES = 5


@dataclass
class Zone:
    name: str
    server: int
    #: Whether resolvers are sent to it.
    is_delegated: bool
    is_watched: bool = True
    #: The value of each name and type. Names end in a dot.
    records: dict[tuple[str, str], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.records[self.name, "SOA"] = f"{self.host} admin.test. 1 60 60 60 60"
        self.records[self.name, "NS"] = self.host
        self.records[self.name, "TXT"] = self.mark

    @property
    def host(self) -> str:
        return f"ns{self.server}.test."

    @property
    def id(self) -> str:
        return f"{self.name}{self.server}".replace(".", "-")

    @property
    def mark(self) -> str:
        """Shows which of several zones of one name has answered."""
        return f'"{self.id}"'

    def add(self, name: str, kind: str, value: str) -> None:
        """Leaves out what cannot stand beside the name's other records."""
        kinds = {other for owner, other in self.records if owner == name}
        if not kinds or "CNAME" not in {kind, *kinds}:
            self.records.setdefault((name, kind), value)

    def as_file(self) -> str:
        return "".join(f"{name} 60 IN {kind} {v}\n" for (name, kind), v in self.records.items())


@dataclass
class Tree:
    apex: str
    names: list[str]
    zones: list[Zone]

    @property
    def is_watched(self) -> bool:
        return all(zone.is_watched for zone in self.zones)


def is_within(name: str, zone: str) -> bool:
    return f".{name}".endswith(f".{zone}")


def grow(seed: int) -> Tree:
    chance, apex = random.Random(seed), f"t{seed}.test."
    labels = [each for depth in range(4) for each in product("ab", repeat=depth)]
    names = [".".join([*each, apex]) for each in labels]
    zones = [Zone(apex, 1, is_delegated=True)]
    children = chance.choices(names[1:7], k=chance.randrange(MOST_ZONES))
    for name in sorted(children, key=len):
        above = [z for z in zones if z.is_delegated and z.name != name and is_within(name, z.name)]
        parent = max(above, key=lambda zone: len(zone.name))
        is_delegated = (name, "NS") not in parent.records and chance.random() < 0.7
        child = Zone(name, len(zones) + 1, is_delegated, is_watched=chance.random() < 0.9)
        if is_delegated:
            parent.records[name, "NS"] = child.host
        elif not parent.is_watched:
            # Nothing shows that it is not delegated, so zonedrift would take it to answer.
            child.is_watched = False
        zones.append(child)
    for zone in zones:
        # Names below a delegation too, as a parent keeps them when a child is split off.
        own = [name for name in names if is_within(name, zone.name)]
        for _ in range(chance.randrange(8)):
            name = chance.choice(["", "", "*."]) + chance.choice(own)
            kind, value = chance.choice(
                [
                    ("A", "192.0.2.1"),
                    ("CAA", chance.choice([ALLOWED, FORBIDDEN])),
                    ("CNAME", chance.choice(names)),
                    ("MX", "10 mail.example.net."),
                ]
            )
            zone.add(name, kind, value)
    return Tree(apex, names, zones)


def zone_files(trees: Sequence[Tree]) -> list[dict[str, str]]:
    """For each server. The root zone delegates to each tree."""
    root = Zone(".", 0, is_delegated=True)
    servers: list[dict[str, str]] = [{} for _ in range(MOST_ZONES + 1)]
    for number in range(len(servers)):
        root.records[f"ns{number}.test.", "A"] = real_dns.address(number)
    for tree in trees:
        root.records[tree.apex, "NS"] = tree.zones[0].host
        for zone in tree.zones:
            servers[zone.server][zone.name] = zone.as_file()
    servers[0]["."] = root.as_file()
    return servers


def _objects(trees: Sequence[Tree]) -> Iterator[tuple[str, Json, dict[str, Json]]]:
    """Each resource's type, its attributes, and Google's answers about it by their paths' ends."""
    for tree in trees:
        for zone in (zone for zone in tree.zones if zone.is_watched):
            sets = [
                {"name": name, "type": kind, "ttl": 60, "rrdatas": [value]}
                for (name, kind), value in zone.records.items()
            ]
            details = {"name": zone.id, "dnsName": zone.name, "nameServers": [zone.host]}
            answers: dict[str, Json] = {zone.id: details, f"{zone.id}/rrsets": {"rrsets": sets}}
            yield "google_dns_managed_zone", {"name": zone.id, "dns_name": zone.name}, answers
        name, managed = tree.apex.replace(".", ""), {"domains": tree.names}
        yield (
            "google_compute_managed_ssl_certificate",
            {"name": name, "managed": [managed]},
            {name: {"name": name, "managed": {**managed, "status": "ACTIVE"}}},
        )


def state(trees: Sequence[Tree]) -> str:
    """The watched zones, and for each tree a certificate for all of its names."""
    resources = [
        {
            "mode": "managed",
            "type": kind,
            "name": attributes["name"],
            "instances": [{"attributes": {"project": PROJECT, **attributes}}],
        }
        for kind, attributes, _ in _objects(trees)
    ]
    return json.dumps({"version": 4, "lineage": "trees", "resources": resources})


@contextmanager
def google(trees: Sequence[Tree]) -> Iterator[dict[str, str]]:
    """Yields the variables that send zonedrift there."""
    answers = {path: body for *_, each in _objects(trees) for path, body in each.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path.partition("?")[0].replace("sslCertificates", "managedZones")
            body = json.dumps(answers[path.partition("/managedZones/")[2]]).encode()
            self.send_response_only(HTTPStatus.OK)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with loopback.serving(Handler) as address:
        yield {
            "GOOGLE_OAUTH_ACCESS_TOKEN": "test",
            "GOOGLE_DNS_CUSTOM_ENDPOINT": f"http://{address}/dns/v1/",
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"http://{address}/compute/v1/",
        }
