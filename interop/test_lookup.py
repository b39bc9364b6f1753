"""On random trees of zones, zonedrift finds what a real resolver finds, and nothing else."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pytest

from harness import real_dns, zone_trees, zonedrift
from harness.fence import Fence
from harness.real_dns import Question, Reply
from harness.transcript import heading, say
from harness.zone_trees import ALLOWED, Tree, is_within

FIRST_SEED = int(os.environ.get("LOOKUP_SEED", "0"))
TREES = int(os.environ.get("LOOKUP_TREES", "300"))

Replies = Mapping[Question, Reply]


@dataclass(frozen=True)
class Outcome:
    trees: list[Tree]
    replies: Replies
    findings: list[zonedrift.Json]


@pytest.fixture(scope="module")
def outcome(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence) -> Outcome:
    heading("Names are looked up by zonedrift, and by Unbound in NSD")
    folder = tmp_path_factory.mktemp("lookup")
    trees = [zone_trees.grow(seed) for seed in range(FIRST_SEED, FIRST_SEED + TREES)]
    kinds = ["A", "CAA", "CNAME", "MX", "TXT"]
    names = [name for tree in trees for name in tree.names]
    # No zone has the label `c`, so those names show what the wildcards give.
    questions = [(n, kind) for name in names for n in [name, f"c.{name}"] for kind in kinds]
    replies = real_dns.ask(zone_trees.zone_files(trees), questions, folder)
    say("unbound", f"{len(questions)} questions about {len(trees)} trees")

    (folder / "state").write_text(zone_trees.state(trees))
    (folder / "config").write_text("limits.google_requests_per_second = 1000\n")
    with zone_trees.google(trees) as google:
        env = {**tool_fence.env, **google, "ZONEDRIFT_CONFIG": str(folder / "config")}
        report = zonedrift.scan(str(folder / "state"), env, expect=1).report
    return Outcome(trees, replies, report["findings"])


def without_address(tree: Tree, replies: Replies) -> Iterator[str]:
    for name in tree.names:
        if not replies[name, "A"].values and not replies[name, "CNAME"].values:
            yield name


def forbidden_by_caa(tree: Tree, replies: Replies) -> Iterator[str]:
    """RFC 8659, section 3. The resolver follows the CNAMEs."""
    for name in tree.names:
        above = sorted((n for n in tree.names if is_within(name, n)), key=len, reverse=True)
        climb = (replies[each, "CAA"] for each in above)
        deciding = next((each for each in climb if each.values or each.code == "SERVFAIL"), None)
        if deciding and deciding.values and ALLOWED not in deciding.values:
            yield name


def not_delegated(tree: Tree, replies: Replies) -> Iterator[str]:
    for name in {zone.name for zone in tree.zones}:
        marks = {zone.mark for zone in tree.zones if zone.name == name and zone.is_watched}
        is_alias = replies[name, "CNAME"].values
        if marks and (is_alias or marks.isdisjoint(replies[name, "TXT"].values)):
            yield name


def dangling(tree: Tree, replies: Replies) -> Iterator[str]:
    """The CNAME records that are served, and whose target has no records or leads back to them."""
    served = [zone for zone in tree.zones if zone.is_delegated]

    def source(name: str) -> str:
        """The owner of the CNAME record that answers for `name`."""
        zone = max((z for z in served if is_within(name, z.name)), key=lambda z: len(z.name))
        above = sorted((n for n in tree.names if is_within(name, n) and n != name), key=len)
        owners = [name, *(f"*.{each}" for each in reversed(above))]
        return next(owner for owner in owners if (owner, "CNAME") in zone.records)

    for name in [*tree.names, *(f"c.{name}" for name in tree.names)]:
        for target in replies[name, "CNAME"].values:
            if not any(replies[target, kind].values for kind in ["A", "CAA", "CNAME", "MX", "TXT"]):
                yield source(name)
            chain = [target]
            while (onward := replies[chain[-1], "CNAME"].values) and onward[0] not in chain:
                chain += onward
            if onward and source(name) in map(source, chain):
                assert replies[name, "A"].values == []
                yield source(name)


@pytest.mark.parametrize(
    ("kind", "oracle"),
    [
        ("cert_validation", without_address),
        ("cert_caa", forbidden_by_caa),
        ("delegation", not_delegated),
        ("dangling", dangling),
    ],
)
def test_findings_agree_with_the_resolver(
    outcome: Outcome, kind: str, oracle: Callable[[Tree, Replies], Iterator[str]]
) -> None:
    found = {
        f"{each['domain'] or each['name']}." for each in outcome.findings if each["kind"] == kind
    }
    for tree in outcome.trees:
        reported = {name for name in found if is_within(name, tree.apex)}
        wrong = set(oracle(tree, outcome.replies))
        zones = "\n".join(f"; {zone.id}\n{zone.as_file()}" for zone in tree.zones)
        # What lies in a zone that is not watched cannot be known, so it may go unreported.
        assert reported == wrong if tree.is_watched else reported <= wrong, zones
    assert len(found) > TREES / 10
    say("zonedrift", f"{len(found)} {kind} findings, each confirmed")
