"""moto's server, corrected so that a zone created with a VPC is private, as in Route 53.

moto wants `PrivateZone` in the request too, which the AWS provider does not send. The zone would
be public, and Terraform would plan to attach its VPC for ever.
"""

from typing import Any

from moto.route53.responses import Route53
from moto.server import main

read_flag = Route53._get_bool_param


def read_flag_or_infer_privacy(request: Route53, name: str, *args: Any, **kwargs: Any) -> Any:
    if name.endswith("PrivateZone"):
        return bool(request._get_param("VPC.VPCId"))
    return read_flag(request, name, *args, **kwargs)


if __name__ == "__main__":
    Route53._get_bool_param = read_flag_or_infer_privacy  # type: ignore[assignment]
    main()
