"""moto's server, with two corrections that make it act as Route 53 does.

A zone created with a VPC is private. moto wants `PrivateZone` in the request too, which the AWS
provider does not send, so Terraform would plan to attach the VPC for ever.

One batch may delete a record and create it again. moto refuses to create any record that it has
ever created with the same values, before it has looked at the deletions.
"""

from typing import Any

from moto.route53.models import ChangeList
from moto.route53.responses import Route53
from moto.server import main

read_flag = Route53._get_bool_param


def read_flag_or_infer_privacy(request: Route53, name: str, *args: Any, **kwargs: Any) -> Any:
    if name.endswith("PrivateZone"):
        return bool(request._get_param("VPC.VPCId"))
    return read_flag(request, name, *args, **kwargs)


if __name__ == "__main__":
    Route53._get_bool_param = read_flag_or_infer_privacy  # type: ignore[assignment]
    ChangeList.__contains__ = lambda *_: False  # type: ignore[method-assign]
    main()
