"""The chart, as helm, kube-apiserver and the binary see it."""

import json
import re
import tomllib
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import pytest
import yaml

from harness import deploy, loopback, paths, process, wait
from harness.deploy import CHART
from harness.fence import Fence
from harness.servers import kubernetes, postgres
from harness.zonedrift import Json

LEAST: Json = {
    "image": {"repository": "zonedrift"},
    "database": {"secretName": "database"},
    "apiToken": {"secretName": "api"},
    "config": {"from": ["s3://states/dns.tfstate"]},
}
EXAMPLES = [
    f"--values={CHART}/examples/{name}.yaml" for name in ["irsa", "workload-identity", "git-sync"]
]
EVERYTHING = yaml.safe_load("""
    image: {repository: zonedrift, tag: "1"}
    imagePullSecrets: [{name: registry}]
    database: {secretName: database}
    apiToken: {secretName: api}
    secretFiles: [tokens.v1]
    env: [{name: AWS_REGION, value: eu-west-1}]
    envFrom: [{secretRef: {name: slack}}]
    config:
      log_level: debug
      interval: 1s
      name_server_port: 53
      limits: {route53_requests_per_second: 3, google_requests_per_second: 1000000}
      state: [{from: /git/dns.tfstate, terraform_dir: /git/current, labels: {tier: "1"}}]
      ignore: [{name: "*.example.com", reason: "Two\\nlines, \\"quoted\\"", expires: "2099-01-31"}]
      api: {token: [{name: grafana, secret: {file: /secrets/tokens.v1/grafana}}]}
    ingress:
      {enabled: true, host: dns.example.com, className: a, tlsSecretName: a, annotations: {a: b}}
    networkPolicy: {enabled: true, egress: [{ports: [{port: 443}]}]}
    serviceMonitor: {enabled: true, labels: {release: prometheus}}
    prometheusRule: {enabled: true, labels: {release: prometheus}, without: [ZonedriftLocksStuck]}
    podLabels: {team: platform}
    podAnnotations: {team: platform}
    tolerations: [{key: spot, operator: Exists}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: Exists}]}]
""")


class Helm:
    def __init__(self, folder: Path, env: process.Env) -> None:
        self.values, self.env = folder / "values.json", env

    def run(self, command: list[str], values: Json, expect: int = 0) -> str:
        self.values.write_text(json.dumps(values))
        helm = paths.conda("bin", "helm")
        done = process.run([helm, *command, CHART, "-f", self.values], self.env, expect=expect)
        return done.stderr if expect else done.stdout

    def render(self, values: Json, *options: str) -> dict[str, Json]:
        text = self.run(["template", "--namespace=dns", *options, "prod"], values)
        return {each["kind"]: each for each in yaml.safe_load_all(text)}


@pytest.fixture
def helm(tmp_path: Path, tool_fence: Fence) -> Helm:
    return Helm(tmp_path, tool_fence.env)


def test_the_chart_passes_lint_and_has_the_binarys_version(helm: Helm, fence: Fence) -> None:
    assert "0 chart(s) failed" in helm.run(["lint", "--strict"], LEAST)
    assert "0 chart(s) failed" in helm.run(["lint", "--strict", *EXAMPLES], EVERYTHING)
    version = process.run([paths.zonedrift(), "--version"], fence.env).stdout.split()[1]
    pod = helm.render(LEAST)["Deployment"]["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"] == f"zonedrift:{version}"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"image": {}}, "Set image.repository"),
        ({"database": {}}, "Set database.secretName"),
        ({"apiToken": {}}, "Set apiToken.secretName"),
        ({"config": {}}, "config.from or config.state"),
        ({"ingress": {"enabled": True}}, "Set ingress.host"),
        ({"prometheusRule": {"enabled": True}}, "Set serviceMonitor.enabled"),
        ({"replicaCount": 3}, "'replicaCount' not allowed"),
        ({"replicas": "two"}, "/replicas"),
        ({"database": {"url": "postgres://"}}, "'url' not allowed"),
        ({"config": {"database_url": "postgres://"}}, "/config/database_url"),
        ({"config": {"listen": "0.0.0.0:80"}}, "/config/listen"),
        ({"networkPolicy": {"enabled": True, "from": []}}, "/networkPolicy/from"),
    ],
)
def test_bad_values_are_refused_by_name(helm: Helm, change: Json, complaint: str) -> None:
    assert complaint in helm.run(["template"], LEAST | change, expect=1)


@pytest.mark.parametrize(
    "guard", [{"no_auth": True}, {"api": {"token": [{"name": "a", "secret": {"file": "/a"}}]}}]
)
def test_the_config_can_stand_in_for_both_secrets(helm: Helm, guard: Json) -> None:
    config = LEAST["config"] | guard | {"database_url": {"file": "/vault/url"}}
    deployment = helm.render({"image": LEAST["image"], "config": config})["Deployment"]
    assert not deployment["spec"]["template"]["spec"]["containers"][0]["env"]


def test_only_settings_that_need_a_restart_replace_the_pods(helm: Helm) -> None:
    def deployment(**config: str) -> Json:
        return helm.render(LEAST | {"config": LEAST["config"] | config})["Deployment"]

    assert deployment() == deployment(interval="5m") != deployment(log_level="debug")


def test_the_rules_are_those_of_the_file_for_this_release(helm: Helm) -> None:
    objects = helm.render(EVERYTHING)
    job = objects["Service"]["metadata"]["name"]
    text = deploy.RULES.read_text().replace('job="zonedrift"', f'job="{job}", namespace="dns"')
    expected = yaml.safe_load(text)
    assert expected["groups"][-1]["rules"].pop()["alert"] == "ZonedriftLocksStuck"
    assert objects["PrometheusRule"]["spec"] == expected


def definition(kind: str, **spec: Json) -> Json:
    """As much of one of the Prometheus Operator's CRDs as the chart uses."""
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    schema = {"openAPIV3Schema": record(spec=record(**spec))}
    return {
        "metadata": {"name": f"{names['plural']}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": names,
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def records(**properties: Json) -> Json:
    return {"type": "array", "items": record(**properties)}


TEXT: Json = {"type": "string"}
TEXTS: Json = {"type": "object", "additionalProperties": TEXT}
RULE = {"alert": TEXT, "expr": TEXT, "for": TEXT, "labels": TEXTS, "annotations": TEXTS}
DEFINITIONS = [
    definition(
        "ServiceMonitor",
        selector=record(matchLabels=TEXTS),
        endpoints=records(port=TEXT, path=TEXT),
    ),
    definition("PrometheusRule", groups=records(name=TEXT, rules=records(**RULE))),
]


@pytest.fixture
def cluster(tmp_path: Path, tool_fence: Fence) -> Iterator[kubernetes.Cluster]:
    with kubernetes.cluster(tmp_path, tool_fence.env) as api:
        api.create_namespace("dns", {"pod-security.kubernetes.io/enforce": "restricted"})
        for each in DEFINITIONS:
            api.call("POST", "apis/apiextensions.k8s.io/v1/customresourcedefinitions", each)
        group = "apis/monitoring.coreos.com/v1"
        wait.until_accepted("the group", lambda: api.call("GET", group))
        wait.until("the CRDs", lambda: len(api.call("GET", group)["resources"]) == len(DEFINITIONS))
        yield api


def refusal(cluster: kubernetes.Cluster, manifest: Json) -> str | None:
    """What the server has against creating it. Nothing is stored."""
    version, kind = manifest["apiVersion"], manifest["kind"].lower()
    plural = re.sub("y$", "ie", re.sub("s$", "se", kind)) + "s"
    path = f"{'api' if version == 'v1' else 'apis'}/{version}/namespaces/dns/{plural}"
    try:
        cluster.call("POST", f"{path}?dryRun=All&fieldValidation=Strict", manifest)
    except HTTPError as error:
        return error.read().decode()
    return None


def test_kubernetes_accepts_every_option(helm: Helm, cluster: kubernetes.Cluster) -> None:
    objects = helm.render(EVERYTHING, *EXAMPLES)
    assert len(objects) == len(list(CHART.glob("templates/*.yaml")))
    for manifest in objects.values():
        assert refusal(cluster, manifest) is None
        assert "unknown field" in str(refusal(cluster, manifest | {"surplus": 1}))

    upgrade = ["upgrade", "--install", "--namespace=dns", f"--kubeconfig={cluster.kubeconfig}"]
    for options, values, note in [
        ([], LEAST, "port-forward service/prod-zonedrift 8080"),
        (EXAMPLES, EVERYTHING, "https://dns.example.com"),
    ]:
        assert note in helm.run([*upgrade, *options, "prod"], values)
        # Pod Security judges pods only, and no controller runs here to make them.
        stored = cluster.call("GET", "apis/apps/v1/namespaces/dns/deployments/prod-zonedrift")
        pod = {"apiVersion": "v1", "kind": "Pod", **stored["spec"]["template"]}
        pod["metadata"]["name"] = "replica"
        assert refusal(cluster, pod) is None
        del pod["spec"]["securityContext"]["seccompProfile"]
        assert "violates PodSecurity" in str(refusal(cluster, pod))


def test_the_binary_runs_as_the_pod_says(helm: Helm, fence: Fence, tmp_path: Path) -> None:
    objects = helm.render(EVERYTHING, *EXAMPLES)
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    [spec] = pod["containers"]
    [port] = spec["ports"]
    config = objects["ConfigMap"]["data"]["zonedrift.toml"]
    assert EVERYTHING["config"].items() <= tomllib.loads(config).items()
    assert tomllib.loads(config)["public_url"] == "https://dns.example.com"
    assert not any("subPath" in mount for mount in spec["volumeMounts"])
    mounted = {mount["name"]: mount["mountPath"] for mount in spec["volumeMounts"]}
    [secret] = [mounted[each["name"]] for each in pod["volumes"] if "secret" in each]

    with (
        postgres.server(tmp_path / "postgres.log", fence.env) as address,
        deploy.container(tmp_path / "zonedrift.log") as container,
    ):
        secrets = {
            ("database", "uri"): postgres.create_database(address, "zonedrift", fence.env),
            ("api", "token"): "the-token-in-a-variable",
        }

        def value(variable: Json) -> Any:
            reference = variable.get("valueFrom", {}).get("secretKeyRef")
            return secrets[reference["name"], reference["key"]] if reference else variable["value"]

        env = fence.env | {each["name"]: value(each) for each in spec["env"]}
        env["KUBERNETES_SERVICE_HOST"] = loopback.HOST
        moved = config.replace('"/', f'"{container.root}/')
        container.write(f"{mounted['config']}/zonedrift.toml", moved)
        container.write(f"{secret}/grafana", "the-token-in-a-file")
        container.write(f"{mounted['git']}/dns.tfstate", deploy.EMPTY_STATE)
        container.write(f"{mounted['git']}/current/main.tf", "locals {}")

        with container.run(spec["args"], port["containerPort"], env) as daemon:

            def findings(token: str) -> Any:
                url = f"{daemon.server.url}/api/v1/findings"
                return json.loads(loopback.call("GET", url, {"Authorization": f"Bearer {token}"}))

            [scrape] = objects["ServiceMonitor"]["spec"]["endpoints"]
            for get in [
                spec["livenessProbe"]["httpGet"],
                spec["readinessProbe"]["httpGet"],
                scrape,
            ]:
                assert get["port"] == port["name"]
                assert daemon.request(get["path"])[0] == HTTPStatus.OK
            assert daemon.request("/api/v1/findings")[0] == HTTPStatus.UNAUTHORIZED
            wait.until("a whole view", lambda: findings("the-token-in-a-variable")["complete"])
            assert findings("the-token-in-a-file")["items"] == []
            container.write(f"{secret}/grafana", "the-rotated-token")
            wait.until_accepted("the rotated token", lambda: findings("the-rotated-token"))
            assert daemon.server.terminate() == 0
    assert fence.refused == []
