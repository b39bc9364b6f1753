"""The alert rules and the dashboard, against promtool and a scrape of the demo."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from harness import deploy, process, wait
from harness.fence import Fence, raised

DASHBOARD = json.loads((deploy.DEPLOY / "grafana" / "zonedrift.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
GROUPS = yaml.safe_load(deploy.RULES.read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]
ADDED_BY_PROMETHEUS = {"job", "namespace"}


@pytest.fixture(scope="module")
def series(tmp_path_factory: pytest.TempPathFactory) -> list[str]:
    """The samples that the demo exports, once it has sent an alert and read twice."""
    folder = tmp_path_factory.mktemp("demo")
    with raised(folder) as fence, deploy.container(folder / "zonedrift.log") as container:
        container.mount_tmp()
        with container.run(["demo", "--listen=127.0.0.1:8080"], 8080, fence.env) as daemon:
            late = ["zonedrift_messages_total{", "zonedrift_source_period_seconds{"]
            wait.until(str(late), lambda: all(x in daemon.request("/metrics")[1] for x in late))
            lines = daemon.request("/metrics")[1].splitlines()
        assert fence.refused == []
    return [line for line in lines if not line.startswith("#")]


def test_the_rules_are_valid_and_fire_when_they_should(fence: Fence) -> None:
    checked = process.run([deploy.promtool(), "check", "rules", deploy.RULES], fence.env)
    assert f"{len(RULES)} rules found" in checked.stdout
    cases = deploy.DEPLOY / "prometheus" / "rules.test.yaml"
    assert "SUCCESS" in process.run([deploy.promtool(), "test", "rules", cases], fence.env).stdout


def test_every_metric_and_label_is_exported(series: list[str]) -> None:
    exported: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for line in series:
        exported[re.split("[{ ]", line)[0]] |= set(re.findall(r'(\w+)="(.*?)"', line))

    uses = [(rule["expr"], json.dumps(rule["annotations"])) for rule in RULES]
    uses += [(target["expr"], target.get("legendFormat", "")) for target in TARGETS]
    variables = DASHBOARD["templating"]["list"]
    uses += [(each["query"], "") for each in variables if each["type"] == "query"]
    for query, text in uses:
        metrics = re.findall(r"(zonedrift_\w+)(\{.*?\})?", query)
        grouped = set(re.findall(r"\w+", " ".join(re.findall(r"\bby \((.*?)\)", query))))
        assert metrics, query
        assert set(re.findall(r"\{\{(?: \$labels\.)?(\w+) ?\}\}", text)) <= grouped, query
        for name, selector in metrics:
            assert name in exported, query
            labels = {label for label, _ in exported[name]}
            assert grouped <= labels | ADDED_BY_PROMETHEUS, query
            for label, value in re.findall(r'(\w+)[=!~]+"(.*?)"', selector):
                assert label in ADDED_BY_PROMETHEUS or (label, value) in exported[name], query


def test_every_rule_keeps_to_its_job() -> None:
    """The chart finds the selectors by this text."""
    for rule in RULES:
        assert not re.search(r'zonedrift_\w+\b(?!\{job="zonedrift")', rule["expr"]), rule["alert"]


def test_every_panel_has_data(series: list[str], fence: Fence, tmp_path: Path) -> None:
    inputs = []
    for line in series:
        name, value = line.rsplit(" ", 1)
        name = (name if "{" in name else name + "{}").replace("{", '{job="zonedrift",', 1)
        inputs.append({"series": name, "values": f"{value}+0x5"})

    def is_answered(query: str) -> object:
        for variable, value in [
            ("job", "zonedrift"),
            ("namespace", ".*"),
            ("__rate_interval", "5m"),
        ]:
            query = query.replace(f"${variable}", value)
        return {"expr": f"group({query})", "eval_time": "5m", "exp_samples": [{"value": 1}]}

    queries = [is_answered(target["expr"]) for target in TARGETS]
    cases = tmp_path / "dashboard.test.yaml"
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": queries}
    cases.write_text(json.dumps({"tests": [test]}))
    assert "SUCCESS" in process.run([deploy.promtool(), "test", "rules", cases], fence.env).stdout
