from turnlog.v1 import content_pb2 as _content_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ItemStarted(_message.Message):
    __slots__ = ("item_id", "kind", "role", "phase", "parts", "provider_data", "input_id", "client_messages")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_DATA_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    CLIENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    kind: _content_pb2.ItemKind
    role: _content_pb2.Role
    phase: _content_pb2.Phase
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    provider_data: _content_pb2.ProviderData
    input_id: str
    client_messages: _containers.RepeatedCompositeFieldContainer[_content_pb2.ClientMessage]
    def __init__(self, item_id: _Optional[str] = ..., kind: _Optional[_Union[_content_pb2.ItemKind, str]] = ..., role: _Optional[_Union[_content_pb2.Role, str]] = ..., phase: _Optional[_Union[_content_pb2.Phase, str]] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., provider_data: _Optional[_Union[_content_pb2.ProviderData, _Mapping]] = ..., input_id: _Optional[str] = ..., client_messages: _Optional[_Iterable[_Union[_content_pb2.ClientMessage, _Mapping]]] = ...) -> None: ...

class ItemUpdated(_message.Message):
    __slots__ = ("item_id", "kind", "append", "replace")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    kind: _content_pb2.ItemKind
    append: _content_pb2.Part
    replace: _content_pb2.Part
    def __init__(self, item_id: _Optional[str] = ..., kind: _Optional[_Union[_content_pb2.ItemKind, str]] = ..., append: _Optional[_Union[_content_pb2.Part, _Mapping]] = ..., replace: _Optional[_Union[_content_pb2.Part, _Mapping]] = ...) -> None: ...

class ItemSnapshotReplaced(_message.Message):
    __slots__ = ("item_id", "kind", "parts")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    kind: _content_pb2.ItemKind
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    def __init__(self, item_id: _Optional[str] = ..., kind: _Optional[_Union[_content_pb2.ItemKind, str]] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ...) -> None: ...

class ItemCompleted(_message.Message):
    __slots__ = ("item_id", "kind", "snapshot", "provider_data", "truncated")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_DATA_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    kind: _content_pb2.ItemKind
    snapshot: _content_pb2.Snapshot
    provider_data: _content_pb2.ProviderData
    truncated: bool
    def __init__(self, item_id: _Optional[str] = ..., kind: _Optional[_Union[_content_pb2.ItemKind, str]] = ..., snapshot: _Optional[_Union[_content_pb2.Snapshot, _Mapping]] = ..., provider_data: _Optional[_Union[_content_pb2.ProviderData, _Mapping]] = ..., truncated: bool = ...) -> None: ...

class ItemFailed(_message.Message):
    __slots__ = ("item_id", "kind", "error")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    kind: _content_pb2.ItemKind
    error: _content_pb2.Error
    def __init__(self, item_id: _Optional[str] = ..., kind: _Optional[_Union[_content_pb2.ItemKind, str]] = ..., error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ...) -> None: ...

class ItemRef(_message.Message):
    __slots__ = ("run_id", "scope_id", "item_id", "seq")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    scope_id: str
    item_id: str
    seq: int
    def __init__(self, run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., item_id: _Optional[str] = ..., seq: _Optional[int] = ...) -> None: ...
