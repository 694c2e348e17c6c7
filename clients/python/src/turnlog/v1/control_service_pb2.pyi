from turnlog.v1 import access_pb2 as _access_pb2
from turnlog.v1 import agent_pb2 as _agent_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import data_pb2 as _data_pb2
from turnlog.v1 import event_pb2 as _event_pb2
from turnlog.v1 import interaction_pb2 as _interaction_pb2
from turnlog.v1 import item_pb2 as _item_pb2
from turnlog.v1 import session_pb2 as _session_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BusyPolicy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BUSY_POLICY_UNSPECIFIED: _ClassVar[BusyPolicy]
    BUSY_POLICY_QUEUE: _ClassVar[BusyPolicy]
    BUSY_POLICY_STEER: _ClassVar[BusyPolicy]
    BUSY_POLICY_INTERRUPT: _ClassVar[BusyPolicy]
    BUSY_POLICY_REJECT: _ClassVar[BusyPolicy]
BUSY_POLICY_UNSPECIFIED: BusyPolicy
BUSY_POLICY_QUEUE: BusyPolicy
BUSY_POLICY_STEER: BusyPolicy
BUSY_POLICY_INTERRUPT: BusyPolicy
BUSY_POLICY_REJECT: BusyPolicy

class CancelRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "discard", "reason")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    discard: bool
    reason: str
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., discard: bool = ..., reason: _Optional[str] = ...) -> None: ...

class CancelResponse(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[_session_pb2.Run]
    def __init__(self, runs: _Optional[_Iterable[_Union[_session_pb2.Run, _Mapping]]] = ...) -> None: ...

class AnswerRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "scope_id", "interaction_id", "decision", "data", "idempotency_key", "actor", "client_messages")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    CLIENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    scope_id: str
    interaction_id: str
    decision: _interaction_pb2.Decision
    data: str
    idempotency_key: str
    actor: _access_pb2.Actor
    client_messages: _containers.RepeatedCompositeFieldContainer[_content_pb2.ClientMessage]
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., interaction_id: _Optional[str] = ..., decision: _Optional[_Union[_interaction_pb2.Decision, str]] = ..., data: _Optional[str] = ..., idempotency_key: _Optional[str] = ..., actor: _Optional[_Union[_access_pb2.Actor, _Mapping]] = ..., client_messages: _Optional[_Iterable[_Union[_content_pb2.ClientMessage, _Mapping]]] = ...) -> None: ...

class AnswerResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class SendMessageRequest(_message.Message):
    __slots__ = ("session_id", "parts", "agent", "busy_policy", "idempotency_key", "options", "end_user", "labels", "replace_run_id")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    BUSY_POLICY_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    REPLACE_RUN_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    agent: str
    busy_policy: BusyPolicy
    idempotency_key: str
    options: _agent_pb2.RunOptions
    end_user: str
    labels: _containers.ScalarMap[str, str]
    replace_run_id: str
    def __init__(self, session_id: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., agent: _Optional[str] = ..., busy_policy: _Optional[_Union[BusyPolicy, str]] = ..., idempotency_key: _Optional[str] = ..., options: _Optional[_Union[_agent_pb2.RunOptions, _Mapping]] = ..., end_user: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., replace_run_id: _Optional[str] = ...) -> None: ...

class SendMessageResponse(_message.Message):
    __slots__ = ("input_id", "run_id", "seq", "queued", "steered_run_id", "duplicate")
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    STEERED_RUN_ID_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    input_id: str
    run_id: str
    seq: int
    queued: bool
    steered_run_id: str
    duplicate: bool
    def __init__(self, input_id: _Optional[str] = ..., run_id: _Optional[str] = ..., seq: _Optional[int] = ..., queued: bool = ..., steered_run_id: _Optional[str] = ..., duplicate: bool = ...) -> None: ...

class WithdrawMessageRequest(_message.Message):
    __slots__ = ("session_id", "input_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    input_id: str
    def __init__(self, session_id: _Optional[str] = ..., input_id: _Optional[str] = ...) -> None: ...

class WithdrawMessageResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class ClearContextRequest(_message.Message):
    __slots__ = ("session_id", "idempotency_key")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ClearContextResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class RewindRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "items", "idempotency_key")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    items: _containers.RepeatedCompositeFieldContainer[_item_pb2.ItemRef]
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., items: _Optional[_Iterable[_Union[_item_pb2.ItemRef, _Mapping]]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class RewindResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class UpdateSessionRequest(_message.Message):
    __slots__ = ("session_id", "title", "labels", "remove_labels", "idempotency_key")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_LABELS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    title: str
    labels: _containers.ScalarMap[str, str]
    remove_labels: _containers.RepeatedScalarFieldContainer[str]
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., title: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., remove_labels: _Optional[_Iterable[str]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class UpdateSessionResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class PutFeedbackRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "name", "value", "comment", "person", "idempotency_key")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    name: str
    value: float
    comment: str
    person: str
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., name: _Optional[str] = ..., value: _Optional[float] = ..., comment: _Optional[str] = ..., person: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class PutFeedbackResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class CompactRequest(_message.Message):
    __slots__ = ("session_id", "agent", "idempotency_key")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    agent: str
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., agent: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class CompactResponse(_message.Message):
    __slots__ = ("input_id", "run_id", "seq")
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    input_id: str
    run_id: str
    seq: int
    def __init__(self, input_id: _Optional[str] = ..., run_id: _Optional[str] = ..., seq: _Optional[int] = ...) -> None: ...

class ClaimCallRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "scope_id", "interaction_id", "idempotency_key", "timeout_ms")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    scope_id: str
    interaction_id: str
    idempotency_key: str
    timeout_ms: int
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., interaction_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ..., timeout_ms: _Optional[int] = ...) -> None: ...

class ClaimCallResponse(_message.Message):
    __slots__ = ("seq",)
    SEQ_FIELD_NUMBER: _ClassVar[int]
    seq: int
    def __init__(self, seq: _Optional[int] = ...) -> None: ...

class ForkRequest(_message.Message):
    __slots__ = ("session_id", "at_seq", "new_session_id", "idempotency_key")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    AT_SEQ_FIELD_NUMBER: _ClassVar[int]
    NEW_SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    at_seq: int
    new_session_id: str
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., at_seq: _Optional[int] = ..., new_session_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ForkResponse(_message.Message):
    __slots__ = ("session_id", "forked_from")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    FORKED_FROM_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    forked_from: _event_pb2.ForkOrigin
    def __init__(self, session_id: _Optional[str] = ..., forked_from: _Optional[_Union[_event_pb2.ForkOrigin, _Mapping]] = ...) -> None: ...
