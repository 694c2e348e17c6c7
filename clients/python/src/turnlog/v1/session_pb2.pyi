import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import event_pb2 as _event_pb2
from turnlog.v1 import interaction_pb2 as _interaction_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TitleSource(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TITLE_SOURCE_UNSPECIFIED: _ClassVar[TitleSource]
    TITLE_SOURCE_FIRST_MESSAGE: _ClassVar[TitleSource]
    TITLE_SOURCE_SUGGESTED: _ClassVar[TitleSource]
    TITLE_SOURCE_STATED: _ClassVar[TitleSource]

class SessionStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SESSION_STATUS_UNSPECIFIED: _ClassVar[SessionStatus]
    SESSION_STATUS_IDLE: _ClassVar[SessionStatus]
    SESSION_STATUS_BUSY: _ClassVar[SessionStatus]
    SESSION_STATUS_WAITING: _ClassVar[SessionStatus]
    SESSION_STATUS_ENDED: _ClassVar[SessionStatus]

class RunStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RUN_STATUS_UNSPECIFIED: _ClassVar[RunStatus]
    RUN_STATUS_RUNNING: _ClassVar[RunStatus]
    RUN_STATUS_INTERRUPTED: _ClassVar[RunStatus]
    RUN_STATUS_COMPLETED: _ClassVar[RunStatus]
    RUN_STATUS_FAILED: _ClassVar[RunStatus]
    RUN_STATUS_CANCELED: _ClassVar[RunStatus]

class WaitKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WAIT_KIND_UNSPECIFIED: _ClassVar[WaitKind]
    WAIT_KIND_PRODUCER: _ClassVar[WaitKind]
    WAIT_KIND_INTERACTION: _ClassVar[WaitKind]
    WAIT_KIND_TOOL: _ClassVar[WaitKind]
    WAIT_KIND_WORKER: _ClassVar[WaitKind]
TITLE_SOURCE_UNSPECIFIED: TitleSource
TITLE_SOURCE_FIRST_MESSAGE: TitleSource
TITLE_SOURCE_SUGGESTED: TitleSource
TITLE_SOURCE_STATED: TitleSource
SESSION_STATUS_UNSPECIFIED: SessionStatus
SESSION_STATUS_IDLE: SessionStatus
SESSION_STATUS_BUSY: SessionStatus
SESSION_STATUS_WAITING: SessionStatus
SESSION_STATUS_ENDED: SessionStatus
RUN_STATUS_UNSPECIFIED: RunStatus
RUN_STATUS_RUNNING: RunStatus
RUN_STATUS_INTERRUPTED: RunStatus
RUN_STATUS_COMPLETED: RunStatus
RUN_STATUS_FAILED: RunStatus
RUN_STATUS_CANCELED: RunStatus
WAIT_KIND_UNSPECIFIED: WaitKind
WAIT_KIND_PRODUCER: WaitKind
WAIT_KIND_INTERACTION: WaitKind
WAIT_KIND_TOOL: WaitKind
WAIT_KIND_WORKER: WaitKind

class Session(_message.Message):
    __slots__ = ("session_id", "title", "end_user", "agent", "labels", "framework", "status", "last_run_status", "head_seq", "create_time", "update_time", "run_count", "usage", "forked_from", "queue", "title_source")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    FRAMEWORK_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    LAST_RUN_STATUS_FIELD_NUMBER: _ClassVar[int]
    HEAD_SEQ_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    UPDATE_TIME_FIELD_NUMBER: _ClassVar[int]
    RUN_COUNT_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    FORKED_FROM_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    TITLE_SOURCE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    title: str
    end_user: str
    agent: str
    labels: _containers.ScalarMap[str, str]
    framework: str
    status: SessionStatus
    last_run_status: RunStatus
    head_seq: int
    create_time: _timestamp_pb2.Timestamp
    update_time: _timestamp_pb2.Timestamp
    run_count: int
    usage: _content_pb2.Usage
    forked_from: _event_pb2.ForkOrigin
    queue: _containers.RepeatedCompositeFieldContainer[QueuedMessage]
    title_source: TitleSource
    def __init__(self, session_id: _Optional[str] = ..., title: _Optional[str] = ..., end_user: _Optional[str] = ..., agent: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., framework: _Optional[str] = ..., status: _Optional[_Union[SessionStatus, str]] = ..., last_run_status: _Optional[_Union[RunStatus, str]] = ..., head_seq: _Optional[int] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., update_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., run_count: _Optional[int] = ..., usage: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ..., forked_from: _Optional[_Union[_event_pb2.ForkOrigin, _Mapping]] = ..., queue: _Optional[_Iterable[_Union[QueuedMessage, _Mapping]]] = ..., title_source: _Optional[_Union[TitleSource, str]] = ...) -> None: ...

class QueuedMessage(_message.Message):
    __slots__ = ("input_id", "seq", "preview", "steered_run_id")
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    STEERED_RUN_ID_FIELD_NUMBER: _ClassVar[int]
    input_id: str
    seq: int
    preview: str
    steered_run_id: str
    def __init__(self, input_id: _Optional[str] = ..., seq: _Optional[int] = ..., preview: _Optional[str] = ..., steered_run_id: _Optional[str] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("run_id", "agent", "status", "first_seq", "last_seq", "start_time", "end_time", "error", "reason", "task_status", "discarded", "usage", "wait", "pending_interactions", "lease_holder", "lease_expire_time", "trace_id", "agent_version", "rewind_seq", "feedback", "output")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    FIRST_SEQ_FIELD_NUMBER: _ClassVar[int]
    LAST_SEQ_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TASK_STATUS_FIELD_NUMBER: _ClassVar[int]
    DISCARDED_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    PENDING_INTERACTIONS_FIELD_NUMBER: _ClassVar[int]
    LEASE_HOLDER_FIELD_NUMBER: _ClassVar[int]
    LEASE_EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    TRACE_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    REWIND_SEQ_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    agent: str
    status: RunStatus
    first_seq: int
    last_seq: int
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    error: _content_pb2.Error
    reason: str
    task_status: _event_pb2.TaskStatus
    discarded: bool
    usage: _content_pb2.Usage
    wait: Wait
    pending_interactions: _containers.RepeatedCompositeFieldContainer[PendingInteraction]
    lease_holder: str
    lease_expire_time: _timestamp_pb2.Timestamp
    trace_id: str
    agent_version: int
    rewind_seq: int
    feedback: _containers.RepeatedCompositeFieldContainer[_event_pb2.Feedback]
    output: str
    def __init__(self, run_id: _Optional[str] = ..., agent: _Optional[str] = ..., status: _Optional[_Union[RunStatus, str]] = ..., first_seq: _Optional[int] = ..., last_seq: _Optional[int] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ..., reason: _Optional[str] = ..., task_status: _Optional[_Union[_event_pb2.TaskStatus, str]] = ..., discarded: bool = ..., usage: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ..., wait: _Optional[_Union[Wait, _Mapping]] = ..., pending_interactions: _Optional[_Iterable[_Union[PendingInteraction, _Mapping]]] = ..., lease_holder: _Optional[str] = ..., lease_expire_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., trace_id: _Optional[str] = ..., agent_version: _Optional[int] = ..., rewind_seq: _Optional[int] = ..., feedback: _Optional[_Iterable[_Union[_event_pb2.Feedback, _Mapping]]] = ..., output: _Optional[str] = ...) -> None: ...

class Wait(_message.Message):
    __slots__ = ("kind", "since_time", "deadline_time")
    KIND_FIELD_NUMBER: _ClassVar[int]
    SINCE_TIME_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_TIME_FIELD_NUMBER: _ClassVar[int]
    kind: WaitKind
    since_time: _timestamp_pb2.Timestamp
    deadline_time: _timestamp_pb2.Timestamp
    def __init__(self, kind: _Optional[_Union[WaitKind, str]] = ..., since_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., deadline_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PendingInteraction(_message.Message):
    __slots__ = ("scope_id", "interaction_id", "kind", "call_id", "prompt", "claimed", "staff_only")
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    CLAIMED_FIELD_NUMBER: _ClassVar[int]
    STAFF_ONLY_FIELD_NUMBER: _ClassVar[int]
    scope_id: str
    interaction_id: str
    kind: _interaction_pb2.InteractionKind
    call_id: str
    prompt: str
    claimed: bool
    staff_only: bool
    def __init__(self, scope_id: _Optional[str] = ..., interaction_id: _Optional[str] = ..., kind: _Optional[_Union[_interaction_pb2.InteractionKind, str]] = ..., call_id: _Optional[str] = ..., prompt: _Optional[str] = ..., claimed: bool = ..., staff_only: bool = ...) -> None: ...
