"""The manual's page of methods."""

from itertools import groupby

from contract import Contract, Method

HEAD = """# API methods

This page is generated from [the protos](../../proto/turnlog/v1), which explain every field. Call a method by gRPC,
or if it does not stream, post JSON to `/turnlog.v1.SERVICE/METHOD`. [The API](api.md) covers retries, paging and the
HTTP routes.
"""


def page(contract: Contract) -> str:
    sections = [
        f"\n## {service}\n\n| Method | What it does | Request |\n|---|---|---|\n{''.join(map(_row, methods))}"
        for service, methods in groupby(contract.methods(), key=lambda method: method.service)
    ]
    return HEAD + "".join(sections)


def _row(method: Method) -> str:
    streams = " (streams)" if method.proto.client_streaming or method.proto.server_streaming else ""
    fields = " ".join(f"`{field.name}`" for field in method.request.field)
    return f"| `{method.proto.name}`{streams} | {method.comment} | {fields} |\n"
