"""Where the server is, and the two kinds of connection to it: for threads, and for asyncio."""

import asyncio
import os
import ssl
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit

import grpc
import httpx
from google.protobuf.message import Message

from ._errors import LONGEST_PAUSE_SECONDS

CALL_TIMEOUT_SECONDS = 90

# A keepalive notices a stream whose server has vanished.
_OPTIONS = [
    ("grpc.max_reconnect_backoff_ms", LONGEST_PAUSE_SECONDS * 1000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]
# A second call would make a second one of these.
_UNREPEATABLE = ("CreateKey", "CreateTenant", "CreateWebhook", "RotateWebhookSecret")


@dataclass(frozen=True)
class Settings:
    url: str
    api_key: str = field(repr=False)
    tenant: str | None
    ca_file: str | None
    patience_seconds: float

    @classmethod
    def read(
        cls, url: str | None, api_key: str | None, tenant: str | None, ca_file: str | None, patience: float
    ) -> Self:
        url = (url or _variable("TURNLOG_URL")).rstrip("/")
        address = urlsplit(url)
        if address.scheme not in ("http", "https"):
            raise ValueError(f"the address must begin with http:// or https://, and {url!r} does not")
        if address.path or not address.hostname:
            raise ValueError(f"the address must have a host and no path, unlike {url!r}")

        api_key = (api_key or _variable("TURNLOG_API_KEY")).strip()
        return cls(url, api_key, tenant, ca_file or os.environ.get("TURNLOG_CA_FILE") or None, patience)

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        tenant = [("turnlog-tenant", quote(self.tenant, safe=""))] if self.tenant else []
        return (("authorization", f"Bearer {self.api_key}"), *tenant)

    def channel(self, api: Any) -> Any:
        """`api` is `grpc` or `grpc.aio`."""
        address = urlsplit(self.url)
        if address.scheme == "http":
            return api.insecure_channel(f"{address.netloc}{'' if address.port else ':80'}", _OPTIONS)
        roots = Path(self.ca_file).read_bytes() if self.ca_file else None
        return api.secure_channel(address.netloc, grpc.ssl_channel_credentials(roots), _OPTIONS)

    def http_options(self) -> dict[str, Any]:
        verify = ssl.create_default_context(cafile=self.ca_file) if self.ca_file else True
        return {"base_url": self.url, "headers": self.metadata, "verify": verify, "timeout": CALL_TIMEOUT_SECONDS}


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(f"the variable {name!r} is not set")
    return os.environ[name]


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.channel = settings.channel(grpc)
        self.http = httpx.Client(**settings.http_options())
        self.sleep: Callable[[float], None] = time.sleep

    def close(self) -> None:
        self.channel.close()
        self.http.close()


class AsyncConnection:
    def __init__(self, settings: Settings) -> None:
        self.channel = settings.channel(grpc.aio)
        self.http = httpx.AsyncClient(**settings.http_options())
        self.sleep: Callable[[float], Awaitable[None]] = asyncio.sleep

    async def close(self) -> None:
        await self.channel.close()
        await self.http.aclose()


def make_repeatable(path: str, request: Message) -> bool:
    """Gives a request the ids by which the server knows a retry, and tells whether it is then safe to send twice."""
    fields: Any = request
    if "idempotency_key" in request.DESCRIPTOR.fields_by_name:
        fields.idempotency_key = fields.idempotency_key or new_id()
    if path.endswith("/Append"):
        for event in fields.events:
            event.event_id = event.event_id or new_id()

    # With no run named, a second cancel could stop a later run.
    return bool(fields.run_id) if path.endswith("/Cancel") else not path.endswith(_UNREPEATABLE)


def new_id() -> str:
    """Random ids cannot collide with those of an earlier writer."""
    return str(uuid.uuid4())


def session_path(session_id: str, route: str) -> str:
    """A dot is escaped too, or `..` would name another path."""
    return f"/v1/sessions/{quote(session_id, safe='').replace('.', '%2E')}/{route}"
