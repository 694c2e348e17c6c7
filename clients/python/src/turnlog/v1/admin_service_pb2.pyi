import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import access_pb2 as _access_pb2
from turnlog.v1 import agent_pb2 as _agent_pb2
from turnlog.v1 import budget_pb2 as _budget_pb2
from turnlog.v1 import data_pb2 as _data_pb2
from turnlog.v1 import note_pb2 as _note_pb2
from turnlog.v1 import quota_pb2 as _quota_pb2
from turnlog.v1 import sign_in_pb2 as _sign_in_pb2
from turnlog.v1 import webhook_pb2 as _webhook_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CreateTenantRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CreateTenantResponse(_message.Message):
    __slots__ = ("tenant", "api_key")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    API_KEY_FIELD_NUMBER: _ClassVar[int]
    tenant: _access_pb2.Tenant
    api_key: str
    def __init__(self, tenant: _Optional[_Union[_access_pb2.Tenant, _Mapping]] = ..., api_key: _Optional[str] = ...) -> None: ...

class ApplyAgentRequest(_message.Message):
    __slots__ = ("name", "spec")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    name: str
    spec: _agent_pb2.AgentSpec
    def __init__(self, name: _Optional[str] = ..., spec: _Optional[_Union[_agent_pb2.AgentSpec, _Mapping]] = ...) -> None: ...

class ApplyAgentResponse(_message.Message):
    __slots__ = ("agent", "changed")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    agent: _agent_pb2.Agent
    changed: bool
    def __init__(self, agent: _Optional[_Union[_agent_pb2.Agent, _Mapping]] = ..., changed: bool = ...) -> None: ...

class GetAgentRequest(_message.Message):
    __slots__ = ("name", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class GetAgentResponse(_message.Message):
    __slots__ = ("agent",)
    AGENT_FIELD_NUMBER: _ClassVar[int]
    agent: _agent_pb2.Agent
    def __init__(self, agent: _Optional[_Union[_agent_pb2.Agent, _Mapping]] = ...) -> None: ...

class ListAgentsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListAgentsResponse(_message.Message):
    __slots__ = ("agents", "next_page_token")
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    agents: _containers.RepeatedCompositeFieldContainer[_agent_pb2.Agent]
    next_page_token: str
    def __init__(self, agents: _Optional[_Iterable[_Union[_agent_pb2.Agent, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Secret(_message.Message):
    __slots__ = ("name", "update_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    UPDATE_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    update_time: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., update_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PutSecretRequest(_message.Message):
    __slots__ = ("name", "value", "end_user", "oauth")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    OAUTH_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: str
    end_user: str
    oauth: OauthRefresh
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ..., end_user: _Optional[str] = ..., oauth: _Optional[_Union[OauthRefresh, _Mapping]] = ...) -> None: ...

class OauthRefresh(_message.Message):
    __slots__ = ("token_url", "refresh_token", "client_id", "client_secret_name", "client_secret_in_body", "expire_time")
    TOKEN_URL_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CLIENT_ID_FIELD_NUMBER: _ClassVar[int]
    CLIENT_SECRET_NAME_FIELD_NUMBER: _ClassVar[int]
    CLIENT_SECRET_IN_BODY_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    token_url: str
    refresh_token: str
    client_id: str
    client_secret_name: str
    client_secret_in_body: bool
    expire_time: _timestamp_pb2.Timestamp
    def __init__(self, token_url: _Optional[str] = ..., refresh_token: _Optional[str] = ..., client_id: _Optional[str] = ..., client_secret_name: _Optional[str] = ..., client_secret_in_body: bool = ..., expire_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PutSecretResponse(_message.Message):
    __slots__ = ("secret",)
    SECRET_FIELD_NUMBER: _ClassVar[int]
    secret: Secret
    def __init__(self, secret: _Optional[_Union[Secret, _Mapping]] = ...) -> None: ...

class DeleteSecretRequest(_message.Message):
    __slots__ = ("name", "end_user")
    NAME_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    name: str
    end_user: str
    def __init__(self, name: _Optional[str] = ..., end_user: _Optional[str] = ...) -> None: ...

class DeleteSecretResponse(_message.Message):
    __slots__ = ("existed",)
    EXISTED_FIELD_NUMBER: _ClassVar[int]
    existed: bool
    def __init__(self, existed: bool = ...) -> None: ...

class ListSecretsRequest(_message.Message):
    __slots__ = ("end_user",)
    END_USER_FIELD_NUMBER: _ClassVar[int]
    end_user: str
    def __init__(self, end_user: _Optional[str] = ...) -> None: ...

class ListSecretsResponse(_message.Message):
    __slots__ = ("secrets",)
    SECRETS_FIELD_NUMBER: _ClassVar[int]
    secrets: _containers.RepeatedCompositeFieldContainer[Secret]
    def __init__(self, secrets: _Optional[_Iterable[_Union[Secret, _Mapping]]] = ...) -> None: ...

class StartRebuildRequest(_message.Message):
    __slots__ = ("tenant", "only_set_aside")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    ONLY_SET_ASIDE_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    only_set_aside: bool
    def __init__(self, tenant: _Optional[str] = ..., only_set_aside: bool = ...) -> None: ...

class StartRebuildResponse(_message.Message):
    __slots__ = ("session_count",)
    SESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    session_count: int
    def __init__(self, session_count: _Optional[int] = ...) -> None: ...

class GetRebuildRequest(_message.Message):
    __slots__ = ("tenant",)
    TENANT_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    def __init__(self, tenant: _Optional[str] = ...) -> None: ...

class GetRebuildResponse(_message.Message):
    __slots__ = ("remaining_count", "failed_count", "failures")
    REMAINING_COUNT_FIELD_NUMBER: _ClassVar[int]
    FAILED_COUNT_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    remaining_count: int
    failed_count: int
    failures: _containers.RepeatedCompositeFieldContainer[RebuildFailure]
    def __init__(self, remaining_count: _Optional[int] = ..., failed_count: _Optional[int] = ..., failures: _Optional[_Iterable[_Union[RebuildFailure, _Mapping]]] = ...) -> None: ...

class MoveBlobsRequest(_message.Message):
    __slots__ = ("tenant", "page_token")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    page_token: str
    def __init__(self, tenant: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class MoveBlobsResponse(_message.Message):
    __slots__ = ("blob_count", "size_bytes", "next_page_token")
    BLOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    blob_count: int
    size_bytes: int
    next_page_token: str
    def __init__(self, blob_count: _Optional[int] = ..., size_bytes: _Optional[int] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class RebuildFailure(_message.Message):
    __slots__ = ("tenant", "session_id", "message")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    session_id: str
    message: str
    def __init__(self, tenant: _Optional[str] = ..., session_id: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
