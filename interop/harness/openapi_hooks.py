"""Loaded by Schemathesis, in its own process."""

import re
from pathlib import Path
from typing import Any

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import Failure
from schemathesis.openapi.checks import RejectedPositiveData

#: Refusals of what fits the schema, for reasons that the document gives only in words.
BEYOND_THE_SCHEMA = re.compile(
    r"`cursor`: is not a `next_cursor`"
    r"|`rule`: "
    r"|`body`: (missing field|invalid type)"
    r"|`duration`: "
    r"|`at`: is in the future"
    r"|`expires_at`: must end in the future"
    r"|`matcher`: is empty"
    r"|`comment`: is empty"
    r"|`\w+`: holds a NUL"
)


@schemathesis.hook
def filter_failure(
    context: HookContext, failure: Failure, case: Case[Any], response: Response
) -> bool:
    if isinstance(failure, RejectedPositiveData) and response.status_code == 400:
        return not BEYOND_THE_SCHEMA.match(response.json()["detail"])
    return True


@schemathesis.hook
def after_call(context: HookContext, case: Case[Any], response: Response) -> None:
    with Path("calls.txt").open("a") as calls:
        # Not the operation's own method, since others are tried on its path too.
        print(response.status_code, response.request.method, case.operation.path, file=calls)
