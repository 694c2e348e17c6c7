import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import event_pb2 as _event_pb2
from turnlog.v1 import interaction_pb2 as _interaction_pb2
from turnlog.v1 import step_pb2 as _step_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MessageKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MESSAGE_KIND_UNSPECIFIED: _ClassVar[MessageKind]
    MESSAGE_KIND_MESSAGE: _ClassVar[MessageKind]
    MESSAGE_KIND_REASONING: _ClassVar[MessageKind]
    MESSAGE_KIND_TOOL_CALL: _ClassVar[MessageKind]
    MESSAGE_KIND_TOOL_RESULT: _ClassVar[MessageKind]
    MESSAGE_KIND_ARTIFACT: _ClassVar[MessageKind]
    MESSAGE_KIND_STATUS: _ClassVar[MessageKind]
    MESSAGE_KIND_DATA: _ClassVar[MessageKind]
    MESSAGE_KIND_ACTION: _ClassVar[MessageKind]
    MESSAGE_KIND_ERROR: _ClassVar[MessageKind]
    MESSAGE_KIND_INTERACTION: _ClassVar[MessageKind]
    MESSAGE_KIND_COMPACTION: _ClassVar[MessageKind]
    MESSAGE_KIND_CONTEXT_CLEARED: _ClassVar[MessageKind]
    MESSAGE_KIND_SUB_AGENT: _ClassVar[MessageKind]

class MessageStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MESSAGE_STATUS_UNSPECIFIED: _ClassVar[MessageStatus]
    MESSAGE_STATUS_OPEN: _ClassVar[MessageStatus]
    MESSAGE_STATUS_COMPLETED: _ClassVar[MessageStatus]
    MESSAGE_STATUS_FAILED: _ClassVar[MessageStatus]
    MESSAGE_STATUS_INTERRUPTED: _ClassVar[MessageStatus]
MESSAGE_KIND_UNSPECIFIED: MessageKind
MESSAGE_KIND_MESSAGE: MessageKind
MESSAGE_KIND_REASONING: MessageKind
MESSAGE_KIND_TOOL_CALL: MessageKind
MESSAGE_KIND_TOOL_RESULT: MessageKind
MESSAGE_KIND_ARTIFACT: MessageKind
MESSAGE_KIND_STATUS: MessageKind
MESSAGE_KIND_DATA: MessageKind
MESSAGE_KIND_ACTION: MessageKind
MESSAGE_KIND_ERROR: MessageKind
MESSAGE_KIND_INTERACTION: MessageKind
MESSAGE_KIND_COMPACTION: MessageKind
MESSAGE_KIND_CONTEXT_CLEARED: MessageKind
MESSAGE_KIND_SUB_AGENT: MessageKind
MESSAGE_STATUS_UNSPECIFIED: MessageStatus
MESSAGE_STATUS_OPEN: MessageStatus
MESSAGE_STATUS_COMPLETED: MessageStatus
MESSAGE_STATUS_FAILED: MessageStatus
MESSAGE_STATUS_INTERRUPTED: MessageStatus

class Message(_message.Message):
    __slots__ = ("seq", "last_seq", "run_id", "scope_id", "item_id", "kind", "role", "phase", "status", "parts", "error", "start_time", "end_time", "truncated", "request", "resolution", "compaction", "scope", "run_seq", "rewind_seq", "client_messages")
    SEQ_FIELD_NUMBER: _ClassVar[int]
    LAST_SEQ_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    COMPACTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    RUN_SEQ_FIELD_NUMBER: _ClassVar[int]
    REWIND_SEQ_FIELD_NUMBER: _ClassVar[int]
    CLIENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    seq: int
    last_seq: int
    run_id: str
    scope_id: str
    item_id: str
    kind: MessageKind
    role: _content_pb2.Role
    phase: _content_pb2.Phase
    status: MessageStatus
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    error: _content_pb2.Error
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    truncated: bool
    request: _interaction_pb2.InteractionRequested
    resolution: _interaction_pb2.InteractionResolved
    compaction: _step_pb2.CompactionCompleted
    scope: _event_pb2.ScopeStarted
    run_seq: int
    rewind_seq: int
    client_messages: _containers.RepeatedCompositeFieldContainer[_content_pb2.ClientMessage]
    def __init__(self, seq: _Optional[int] = ..., last_seq: _Optional[int] = ..., run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., item_id: _Optional[str] = ..., kind: _Optional[_Union[MessageKind, str]] = ..., role: _Optional[_Union[_content_pb2.Role, str]] = ..., phase: _Optional[_Union[_content_pb2.Phase, str]] = ..., status: _Optional[_Union[MessageStatus, str]] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., truncated: bool = ..., request: _Optional[_Union[_interaction_pb2.InteractionRequested, _Mapping]] = ..., resolution: _Optional[_Union[_interaction_pb2.InteractionResolved, _Mapping]] = ..., compaction: _Optional[_Union[_step_pb2.CompactionCompleted, _Mapping]] = ..., scope: _Optional[_Union[_event_pb2.ScopeStarted, _Mapping]] = ..., run_seq: _Optional[int] = ..., rewind_seq: _Optional[int] = ..., client_messages: _Optional[_Iterable[_Union[_content_pb2.ClientMessage, _Mapping]]] = ...) -> None: ...
