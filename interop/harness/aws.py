"""moto in place of AWS, with boto3 clients for changing it behind Terraform's back."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import boto3
from mypy_boto3_route53.literals import RRTypeType
from mypy_boto3_route53.type_defs import ResourceRecordSetOutputTypeDef

from harness import loopback, process


class Aws:
    def __init__(self, url: str, fenced: process.Env) -> None:
        #: What to add to a fenced environment for a program to use this cloud.
        self.env = {"AWS_ENDPOINT_URL": url}
        # Each client takes its profile, credentials and proxies from the environment, once.
        with mock.patch.dict(os.environ, {**fenced, **self.env}, clear=True):
            session = boto3.Session()
            self.s3 = session.client("s3", endpoint_url=url)
            self.dynamodb = session.client("dynamodb", endpoint_url=url)
            self.events = session.client("events", endpoint_url=url)
            self.route53 = session.client("route53", endpoint_url=url)

    def zone_id(self, zone: str) -> str:
        zones = self.route53.list_hosted_zones()["HostedZones"]
        [zone_id] = [each["Id"] for each in zones if each["Name"] == f"{zone}."]
        return zone_id

    def records(self, zone: str) -> list[ResourceRecordSetOutputTypeDef]:
        listing = self.route53.list_resource_record_sets(HostedZoneId=self.zone_id(zone))
        return listing["ResourceRecordSets"]

    def delete(self, zone: str, sets: list[ResourceRecordSetOutputTypeDef]) -> None:
        self.route53.change_resource_record_sets(
            HostedZoneId=self.zone_id(zone),
            ChangeBatch={"Changes": [{"Action": "DELETE", "ResourceRecordSet": s} for s in sets]},
        )

    def upsert(self, zone: str, name: str, kind: RRTypeType, ttl: int, values: list[str]) -> None:
        self.route53.change_resource_record_sets(
            HostedZoneId=self.zone_id(zone),
            ChangeBatch={
                "Changes": [
                    {
                        "Action": "UPSERT",
                        "ResourceRecordSet": {
                            "Name": name,
                            "Type": kind,
                            "TTL": ttl,
                            "ResourceRecords": [{"Value": value} for value in values],
                        },
                    }
                ]
            },
        )


@contextmanager
def moto(folder: Path, fenced: process.Env) -> Iterator[Aws]:
    port = loopback.free_port()
    command = [sys.executable, "-m", "harness.moto_main", "-H", loopback.HOST, "-p", str(port)]
    env = {
        **fenced,
        "PYTHONPATH": str(Path(__file__).parents[1]),
        # Seconds until a certificate is issued. The default is 60.
        "MOTO_ACM_VALIDATION_WAIT": "5",
    }
    with process.server(command, env, port, folder / "moto.log") as server:
        yield Aws(server.url, fenced)
