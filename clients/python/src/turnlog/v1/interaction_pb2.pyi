from turnlog.v1 import access_pb2 as _access_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class InteractionKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    INTERACTION_KIND_UNSPECIFIED: _ClassVar[InteractionKind]
    INTERACTION_KIND_APPROVAL: _ClassVar[InteractionKind]
    INTERACTION_KIND_QUESTION: _ClassVar[InteractionKind]
    INTERACTION_KIND_CLIENT_TOOL: _ClassVar[InteractionKind]

class Decision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DECISION_UNSPECIFIED: _ClassVar[Decision]
    DECISION_APPROVED: _ClassVar[Decision]
    DECISION_REJECTED: _ClassVar[Decision]
    DECISION_CANCELED: _ClassVar[Decision]
    DECISION_ANSWERED: _ClassVar[Decision]
    DECISION_EXPIRED: _ClassVar[Decision]
INTERACTION_KIND_UNSPECIFIED: InteractionKind
INTERACTION_KIND_APPROVAL: InteractionKind
INTERACTION_KIND_QUESTION: InteractionKind
INTERACTION_KIND_CLIENT_TOOL: InteractionKind
DECISION_UNSPECIFIED: Decision
DECISION_APPROVED: Decision
DECISION_REJECTED: Decision
DECISION_CANCELED: Decision
DECISION_ANSWERED: Decision
DECISION_EXPIRED: Decision

class InteractionRequested(_message.Message):
    __slots__ = ("interaction_id", "kind", "call_id", "subject", "prompt", "detail", "schema", "timeout_ms", "staff_only")
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    STAFF_ONLY_FIELD_NUMBER: _ClassVar[int]
    interaction_id: str
    kind: InteractionKind
    call_id: str
    subject: str
    prompt: str
    detail: str
    schema: str
    timeout_ms: int
    staff_only: bool
    def __init__(self, interaction_id: _Optional[str] = ..., kind: _Optional[_Union[InteractionKind, str]] = ..., call_id: _Optional[str] = ..., subject: _Optional[str] = ..., prompt: _Optional[str] = ..., detail: _Optional[str] = ..., schema: _Optional[str] = ..., timeout_ms: _Optional[int] = ..., staff_only: bool = ...) -> None: ...

class InteractionResolved(_message.Message):
    __slots__ = ("interaction_id", "kind", "decision", "data", "actor", "client_messages")
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    CLIENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    interaction_id: str
    kind: InteractionKind
    decision: Decision
    data: str
    actor: _access_pb2.Actor
    client_messages: _containers.RepeatedCompositeFieldContainer[_content_pb2.ClientMessage]
    def __init__(self, interaction_id: _Optional[str] = ..., kind: _Optional[_Union[InteractionKind, str]] = ..., decision: _Optional[_Union[Decision, str]] = ..., data: _Optional[str] = ..., actor: _Optional[_Union[_access_pb2.Actor, _Mapping]] = ..., client_messages: _Optional[_Iterable[_Union[_content_pb2.ClientMessage, _Mapping]]] = ...) -> None: ...
