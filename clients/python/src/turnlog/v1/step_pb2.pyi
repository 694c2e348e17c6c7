from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import item_pb2 as _item_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ContinuationKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTINUATION_KIND_UNSPECIFIED: _ClassVar[ContinuationKind]
    CONTINUATION_KIND_GRAPH_CHECKPOINT: _ClassVar[ContinuationKind]
    CONTINUATION_KIND_THREAD_RESUME: _ClassVar[ContinuationKind]
    CONTINUATION_KIND_TASK_RESUME: _ClassVar[ContinuationKind]
    CONTINUATION_KIND_INVOCATION_RESUME: _ClassVar[ContinuationKind]
CONTINUATION_KIND_UNSPECIFIED: ContinuationKind
CONTINUATION_KIND_GRAPH_CHECKPOINT: ContinuationKind
CONTINUATION_KIND_THREAD_RESUME: ContinuationKind
CONTINUATION_KIND_TASK_RESUME: ContinuationKind
CONTINUATION_KIND_INVOCATION_RESUME: ContinuationKind

class ContinuationCreated(_message.Message):
    __slots__ = ("continuation_id", "kind", "resumable", "reference")
    CONTINUATION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RESUMABLE_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    continuation_id: str
    kind: ContinuationKind
    resumable: bool
    reference: str
    def __init__(self, continuation_id: _Optional[str] = ..., kind: _Optional[_Union[ContinuationKind, str]] = ..., resumable: bool = ..., reference: _Optional[str] = ...) -> None: ...

class ContinuationResumed(_message.Message):
    __slots__ = ("continuation_id", "kind", "attempt_id")
    CONTINUATION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_ID_FIELD_NUMBER: _ClassVar[int]
    continuation_id: str
    kind: ContinuationKind
    attempt_id: str
    def __init__(self, continuation_id: _Optional[str] = ..., kind: _Optional[_Union[ContinuationKind, str]] = ..., attempt_id: _Optional[str] = ...) -> None: ...

class CompactionStarted(_message.Message):
    __slots__ = ("trigger",)
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    trigger: str
    def __init__(self, trigger: _Optional[str] = ...) -> None: ...

class CompactionCompleted(_message.Message):
    __slots__ = ("trigger", "summary", "covers_seq", "kept")
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    COVERS_SEQ_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    trigger: str
    summary: str
    covers_seq: int
    kept: _containers.RepeatedCompositeFieldContainer[_item_pb2.ItemRef]
    def __init__(self, trigger: _Optional[str] = ..., summary: _Optional[str] = ..., covers_seq: _Optional[int] = ..., kept: _Optional[_Iterable[_Union[_item_pb2.ItemRef, _Mapping]]] = ...) -> None: ...

class ModelRequested(_message.Message):
    __slots__ = ("request_id", "provider", "model", "history_seq", "settings")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    HISTORY_SEQ_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    provider: str
    model: str
    history_seq: int
    settings: str
    def __init__(self, request_id: _Optional[str] = ..., provider: _Optional[str] = ..., model: _Optional[str] = ..., history_seq: _Optional[int] = ..., settings: _Optional[str] = ...) -> None: ...

class ToolStarting(_message.Message):
    __slots__ = ("call_id", "timeout_ms", "interaction_id")
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    call_id: str
    timeout_ms: int
    interaction_id: str
    def __init__(self, call_id: _Optional[str] = ..., timeout_ms: _Optional[int] = ..., interaction_id: _Optional[str] = ...) -> None: ...

class UsageReported(_message.Message):
    __slots__ = ("model", "usage", "request_id", "response_id", "request_count", "session_total")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_COUNT_FIELD_NUMBER: _ClassVar[int]
    SESSION_TOTAL_FIELD_NUMBER: _ClassVar[int]
    model: str
    usage: _content_pb2.Usage
    request_id: str
    response_id: str
    request_count: int
    session_total: _content_pb2.Usage
    def __init__(self, model: _Optional[str] = ..., usage: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ..., request_id: _Optional[str] = ..., response_id: _Optional[str] = ..., request_count: _Optional[int] = ..., session_total: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ...) -> None: ...
