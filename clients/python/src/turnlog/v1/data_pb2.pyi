from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DifferenceKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIFFERENCE_KIND_UNSPECIFIED: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_LOG: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_RULE: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_BLOB: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_STATE: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_READ_MODEL: _ClassVar[DifferenceKind]
    DIFFERENCE_KIND_SET_ASIDE: _ClassVar[DifferenceKind]
DIFFERENCE_KIND_UNSPECIFIED: DifferenceKind
DIFFERENCE_KIND_LOG: DifferenceKind
DIFFERENCE_KIND_RULE: DifferenceKind
DIFFERENCE_KIND_BLOB: DifferenceKind
DIFFERENCE_KIND_STATE: DifferenceKind
DIFFERENCE_KIND_READ_MODEL: DifferenceKind
DIFFERENCE_KIND_SET_ASIDE: DifferenceKind

class DeleteSessionRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class DeleteSessionResponse(_message.Message):
    __slots__ = ("already_deleted",)
    ALREADY_DELETED_FIELD_NUMBER: _ClassVar[int]
    already_deleted: bool
    def __init__(self, already_deleted: bool = ...) -> None: ...

class ListEndUserSessionsRequest(_message.Message):
    __slots__ = ("end_user", "page_token")
    END_USER_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    end_user: str
    page_token: str
    def __init__(self, end_user: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListEndUserSessionsResponse(_message.Message):
    __slots__ = ("session_ids", "next_page_token")
    SESSION_IDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session_ids: _containers.RepeatedScalarFieldContainer[str]
    next_page_token: str
    def __init__(self, session_ids: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteEndUserRequest(_message.Message):
    __slots__ = ("end_user",)
    END_USER_FIELD_NUMBER: _ClassVar[int]
    end_user: str
    def __init__(self, end_user: _Optional[str] = ...) -> None: ...

class DeleteEndUserResponse(_message.Message):
    __slots__ = ("session_count", "erased")
    SESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    session_count: int
    erased: bool
    def __init__(self, session_count: _Optional[int] = ..., erased: bool = ...) -> None: ...

class DeleteTenantRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteTenantResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Retention(_message.Message):
    __slots__ = ("idle_seconds",)
    IDLE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    idle_seconds: int
    def __init__(self, idle_seconds: _Optional[int] = ...) -> None: ...

class GetRetentionRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetRetentionResponse(_message.Message):
    __slots__ = ("retention",)
    RETENTION_FIELD_NUMBER: _ClassVar[int]
    retention: Retention
    def __init__(self, retention: _Optional[_Union[Retention, _Mapping]] = ...) -> None: ...

class SetRetentionRequest(_message.Message):
    __slots__ = ("retention",)
    RETENTION_FIELD_NUMBER: _ClassVar[int]
    retention: Retention
    def __init__(self, retention: _Optional[_Union[Retention, _Mapping]] = ...) -> None: ...

class SetRetentionResponse(_message.Message):
    __slots__ = ("retention",)
    RETENTION_FIELD_NUMBER: _ClassVar[int]
    retention: Retention
    def __init__(self, retention: _Optional[_Union[Retention, _Mapping]] = ...) -> None: ...

class ArchiveSummary(_message.Message):
    __slots__ = ("session_count", "event_count")
    SESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    EVENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    session_count: int
    event_count: int
    def __init__(self, session_count: _Optional[int] = ..., event_count: _Optional[int] = ...) -> None: ...

class ExportTenantRequest(_message.Message):
    __slots__ = ("name", "transfer_key")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_KEY_FIELD_NUMBER: _ClassVar[int]
    name: str
    transfer_key: str
    def __init__(self, name: _Optional[str] = ..., transfer_key: _Optional[str] = ...) -> None: ...

class ExportTenantResponse(_message.Message):
    __slots__ = ("data", "summary")
    DATA_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    summary: ArchiveSummary
    def __init__(self, data: _Optional[bytes] = ..., summary: _Optional[_Union[ArchiveSummary, _Mapping]] = ...) -> None: ...

class ImportTenantRequest(_message.Message):
    __slots__ = ("data", "name", "transfer_key", "without_secrets")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_KEY_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_SECRETS_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    transfer_key: str
    without_secrets: bool
    def __init__(self, data: _Optional[bytes] = ..., name: _Optional[str] = ..., transfer_key: _Optional[str] = ..., without_secrets: bool = ...) -> None: ...

class ImportTenantResponse(_message.Message):
    __slots__ = ("name", "tenant_id", "exported_tenant_id", "api_key", "summary")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    EXPORTED_TENANT_ID_FIELD_NUMBER: _ClassVar[int]
    API_KEY_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    name: str
    tenant_id: str
    exported_tenant_id: str
    api_key: str
    summary: ArchiveSummary
    def __init__(self, name: _Optional[str] = ..., tenant_id: _Optional[str] = ..., exported_tenant_id: _Optional[str] = ..., api_key: _Optional[str] = ..., summary: _Optional[_Union[ArchiveSummary, _Mapping]] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("tenant", "session_id", "page_token")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    session_id: str
    page_token: str
    def __init__(self, tenant: _Optional[str] = ..., session_id: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("session_count", "event_count", "differences", "next_page_token")
    SESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    EVENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session_count: int
    event_count: int
    differences: _containers.RepeatedCompositeFieldContainer[Difference]
    next_page_token: str
    def __init__(self, session_count: _Optional[int] = ..., event_count: _Optional[int] = ..., differences: _Optional[_Iterable[_Union[Difference, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Difference(_message.Message):
    __slots__ = ("tenant", "session_id", "kind", "message")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    session_id: str
    kind: DifferenceKind
    message: str
    def __init__(self, tenant: _Optional[str] = ..., session_id: _Optional[str] = ..., kind: _Optional[_Union[DifferenceKind, str]] = ..., message: _Optional[str] = ...) -> None: ...
