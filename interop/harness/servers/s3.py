"""moto's S3, with either sort of lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from harness import backends
from harness.backends import Served, Site


@contextmanager
def with_lock_file(site: Site) -> Iterator[Served]:
    yield _bucket(site, "lock-file", {})


@contextmanager
def with_dynamodb(site: Site) -> Iterator[Served]:
    site.aws.dynamodb.create_table(
        TableName="locks",
        KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    served = _bucket(site, "lock-table", {"dynamodb_table": "locks", "use_lockfile": False})
    yield replace(
        served,
        contents=lambda: [served.contents(), site.aws.dynamodb.scan(TableName="locks")["Items"]],
    )


def _bucket(site: Site, bucket: str, locking: dict[str, object]) -> Served:
    s3, backend = site.aws.s3, backends.s3(site.aws, bucket, "dns.tfstate")
    # With versions, even a lock that was taken and given back leaves a trace.
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    return Served(
        replace(backend, settings={**backend.settings, **locking}),
        reader=locking,
        contents=lambda: s3.list_object_versions(Bucket=bucket)["Versions"],
    )
