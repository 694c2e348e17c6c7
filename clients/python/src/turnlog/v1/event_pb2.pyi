import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import access_pb2 as _access_pb2
from turnlog.v1 import agent_pb2 as _agent_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import interaction_pb2 as _interaction_pb2
from turnlog.v1 import item_pb2 as _item_pb2
from turnlog.v1 import step_pb2 as _step_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TaskStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TASK_STATUS_UNSPECIFIED: _ClassVar[TaskStatus]
    TASK_STATUS_DONE: _ClassVar[TaskStatus]
    TASK_STATUS_BLOCKED: _ClassVar[TaskStatus]
    TASK_STATUS_FAILED: _ClassVar[TaskStatus]
TASK_STATUS_UNSPECIFIED: TaskStatus
TASK_STATUS_DONE: TaskStatus
TASK_STATUS_BLOCKED: TaskStatus
TASK_STATUS_FAILED: TaskStatus

class Event(_message.Message):
    __slots__ = ("event_id", "run_id", "scope_id", "time", "source", "seq", "commit_time", "item_started", "item_updated", "item_snapshot_replaced", "item_completed", "item_failed", "run_started", "run_progress", "error_noted", "run_interrupted", "run_completed", "run_failed", "run_canceled", "scope_started", "scope_ended", "interaction_requested", "interaction_resolved", "continuation_created", "continuation_resumed", "compaction_started", "compaction_completed", "model_requested", "tool_starting", "usage_reported", "session_updated", "context_cleared", "session_ended", "rewound", "feedback_given", "lines_kept", "input_queued", "input_withdrawn")
    EVENT_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    COMMIT_TIME_FIELD_NUMBER: _ClassVar[int]
    ITEM_STARTED_FIELD_NUMBER: _ClassVar[int]
    ITEM_UPDATED_FIELD_NUMBER: _ClassVar[int]
    ITEM_SNAPSHOT_REPLACED_FIELD_NUMBER: _ClassVar[int]
    ITEM_COMPLETED_FIELD_NUMBER: _ClassVar[int]
    ITEM_FAILED_FIELD_NUMBER: _ClassVar[int]
    RUN_STARTED_FIELD_NUMBER: _ClassVar[int]
    RUN_PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ERROR_NOTED_FIELD_NUMBER: _ClassVar[int]
    RUN_INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    RUN_COMPLETED_FIELD_NUMBER: _ClassVar[int]
    RUN_FAILED_FIELD_NUMBER: _ClassVar[int]
    RUN_CANCELED_FIELD_NUMBER: _ClassVar[int]
    SCOPE_STARTED_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ENDED_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_REQUESTED_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_RESOLVED_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_CREATED_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_RESUMED_FIELD_NUMBER: _ClassVar[int]
    COMPACTION_STARTED_FIELD_NUMBER: _ClassVar[int]
    COMPACTION_COMPLETED_FIELD_NUMBER: _ClassVar[int]
    MODEL_REQUESTED_FIELD_NUMBER: _ClassVar[int]
    TOOL_STARTING_FIELD_NUMBER: _ClassVar[int]
    USAGE_REPORTED_FIELD_NUMBER: _ClassVar[int]
    SESSION_UPDATED_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_CLEARED_FIELD_NUMBER: _ClassVar[int]
    SESSION_ENDED_FIELD_NUMBER: _ClassVar[int]
    REWOUND_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_GIVEN_FIELD_NUMBER: _ClassVar[int]
    LINES_KEPT_FIELD_NUMBER: _ClassVar[int]
    INPUT_QUEUED_FIELD_NUMBER: _ClassVar[int]
    INPUT_WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    event_id: str
    run_id: str
    scope_id: str
    time: _timestamp_pb2.Timestamp
    source: _content_pb2.Source
    seq: int
    commit_time: _timestamp_pb2.Timestamp
    item_started: _item_pb2.ItemStarted
    item_updated: _item_pb2.ItemUpdated
    item_snapshot_replaced: _item_pb2.ItemSnapshotReplaced
    item_completed: _item_pb2.ItemCompleted
    item_failed: _item_pb2.ItemFailed
    run_started: RunStarted
    run_progress: RunProgress
    error_noted: ErrorNoted
    run_interrupted: RunInterrupted
    run_completed: RunCompleted
    run_failed: RunFailed
    run_canceled: RunCanceled
    scope_started: ScopeStarted
    scope_ended: ScopeEnded
    interaction_requested: _interaction_pb2.InteractionRequested
    interaction_resolved: _interaction_pb2.InteractionResolved
    continuation_created: _step_pb2.ContinuationCreated
    continuation_resumed: _step_pb2.ContinuationResumed
    compaction_started: _step_pb2.CompactionStarted
    compaction_completed: _step_pb2.CompactionCompleted
    model_requested: _step_pb2.ModelRequested
    tool_starting: _step_pb2.ToolStarting
    usage_reported: _step_pb2.UsageReported
    session_updated: SessionUpdated
    context_cleared: ContextCleared
    session_ended: SessionEnded
    rewound: Rewound
    feedback_given: Feedback
    lines_kept: LinesKept
    input_queued: InputQueued
    input_withdrawn: InputWithdrawn
    def __init__(self, event_id: _Optional[str] = ..., run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., source: _Optional[_Union[_content_pb2.Source, _Mapping]] = ..., seq: _Optional[int] = ..., commit_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., item_started: _Optional[_Union[_item_pb2.ItemStarted, _Mapping]] = ..., item_updated: _Optional[_Union[_item_pb2.ItemUpdated, _Mapping]] = ..., item_snapshot_replaced: _Optional[_Union[_item_pb2.ItemSnapshotReplaced, _Mapping]] = ..., item_completed: _Optional[_Union[_item_pb2.ItemCompleted, _Mapping]] = ..., item_failed: _Optional[_Union[_item_pb2.ItemFailed, _Mapping]] = ..., run_started: _Optional[_Union[RunStarted, _Mapping]] = ..., run_progress: _Optional[_Union[RunProgress, _Mapping]] = ..., error_noted: _Optional[_Union[ErrorNoted, _Mapping]] = ..., run_interrupted: _Optional[_Union[RunInterrupted, _Mapping]] = ..., run_completed: _Optional[_Union[RunCompleted, _Mapping]] = ..., run_failed: _Optional[_Union[RunFailed, _Mapping]] = ..., run_canceled: _Optional[_Union[RunCanceled, _Mapping]] = ..., scope_started: _Optional[_Union[ScopeStarted, _Mapping]] = ..., scope_ended: _Optional[_Union[ScopeEnded, _Mapping]] = ..., interaction_requested: _Optional[_Union[_interaction_pb2.InteractionRequested, _Mapping]] = ..., interaction_resolved: _Optional[_Union[_interaction_pb2.InteractionResolved, _Mapping]] = ..., continuation_created: _Optional[_Union[_step_pb2.ContinuationCreated, _Mapping]] = ..., continuation_resumed: _Optional[_Union[_step_pb2.ContinuationResumed, _Mapping]] = ..., compaction_started: _Optional[_Union[_step_pb2.CompactionStarted, _Mapping]] = ..., compaction_completed: _Optional[_Union[_step_pb2.CompactionCompleted, _Mapping]] = ..., model_requested: _Optional[_Union[_step_pb2.ModelRequested, _Mapping]] = ..., tool_starting: _Optional[_Union[_step_pb2.ToolStarting, _Mapping]] = ..., usage_reported: _Optional[_Union[_step_pb2.UsageReported, _Mapping]] = ..., session_updated: _Optional[_Union[SessionUpdated, _Mapping]] = ..., context_cleared: _Optional[_Union[ContextCleared, _Mapping]] = ..., session_ended: _Optional[_Union[SessionEnded, _Mapping]] = ..., rewound: _Optional[_Union[Rewound, _Mapping]] = ..., feedback_given: _Optional[_Union[Feedback, _Mapping]] = ..., lines_kept: _Optional[_Union[LinesKept, _Mapping]] = ..., input_queued: _Optional[_Union[InputQueued, _Mapping]] = ..., input_withdrawn: _Optional[_Union[InputWithdrawn, _Mapping]] = ...) -> None: ...

class RunStarted(_message.Message):
    __slots__ = ("agent", "idle_timeout_ms", "input_id", "assignment")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    agent: str
    idle_timeout_ms: int
    input_id: str
    assignment: _agent_pb2.Assignment
    def __init__(self, agent: _Optional[str] = ..., idle_timeout_ms: _Optional[int] = ..., input_id: _Optional[str] = ..., assignment: _Optional[_Union[_agent_pb2.Assignment, _Mapping]] = ...) -> None: ...

class RunProgress(_message.Message):
    __slots__ = ("progress", "message")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    progress: float
    message: str
    def __init__(self, progress: _Optional[float] = ..., message: _Optional[str] = ...) -> None: ...

class ErrorNoted(_message.Message):
    __slots__ = ("error",)
    ERROR_FIELD_NUMBER: _ClassVar[int]
    error: _content_pb2.Error
    def __init__(self, error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ...) -> None: ...

class RunInterrupted(_message.Message):
    __slots__ = ("reason", "interaction_id", "continuation_id", "input_ended")
    REASON_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_ID_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_ID_FIELD_NUMBER: _ClassVar[int]
    INPUT_ENDED_FIELD_NUMBER: _ClassVar[int]
    reason: str
    interaction_id: str
    continuation_id: str
    input_ended: bool
    def __init__(self, reason: _Optional[str] = ..., interaction_id: _Optional[str] = ..., continuation_id: _Optional[str] = ..., input_ended: bool = ...) -> None: ...

class RunCompleted(_message.Message):
    __slots__ = ("output_refs", "task_status", "reason", "limit_reached", "output", "budget_reached")
    OUTPUT_REFS_FIELD_NUMBER: _ClassVar[int]
    TASK_STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    LIMIT_REACHED_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    BUDGET_REACHED_FIELD_NUMBER: _ClassVar[int]
    output_refs: _containers.RepeatedCompositeFieldContainer[OutputRef]
    task_status: TaskStatus
    reason: str
    limit_reached: bool
    output: str
    budget_reached: bool
    def __init__(self, output_refs: _Optional[_Iterable[_Union[OutputRef, _Mapping]]] = ..., task_status: _Optional[_Union[TaskStatus, str]] = ..., reason: _Optional[str] = ..., limit_reached: bool = ..., output: _Optional[str] = ..., budget_reached: bool = ...) -> None: ...

class OutputRef(_message.Message):
    __slots__ = ("scope_id", "item_id", "part_id")
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    PART_ID_FIELD_NUMBER: _ClassVar[int]
    scope_id: str
    item_id: str
    part_id: str
    def __init__(self, scope_id: _Optional[str] = ..., item_id: _Optional[str] = ..., part_id: _Optional[str] = ...) -> None: ...

class RunFailed(_message.Message):
    __slots__ = ("error", "offending_event")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    OFFENDING_EVENT_FIELD_NUMBER: _ClassVar[int]
    error: _content_pb2.Error
    offending_event: Event
    def __init__(self, error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ..., offending_event: _Optional[_Union[Event, _Mapping]] = ...) -> None: ...

class RunCanceled(_message.Message):
    __slots__ = ("reason", "discard")
    REASON_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    reason: str
    discard: bool
    def __init__(self, reason: _Optional[str] = ..., discard: bool = ...) -> None: ...

class ScopeStarted(_message.Message):
    __slots__ = ("parent_scope_id", "name", "call_id", "agent_version")
    PARENT_SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    parent_scope_id: str
    name: str
    call_id: str
    agent_version: int
    def __init__(self, parent_scope_id: _Optional[str] = ..., name: _Optional[str] = ..., call_id: _Optional[str] = ..., agent_version: _Optional[int] = ...) -> None: ...

class ScopeEnded(_message.Message):
    __slots__ = ("error",)
    ERROR_FIELD_NUMBER: _ClassVar[int]
    error: _content_pb2.Error
    def __init__(self, error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ...) -> None: ...

class SessionUpdated(_message.Message):
    __slots__ = ("title", "end_user", "agent", "labels", "forked_from", "set_labels", "remove_labels", "suggested_title")
    class SetLabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TITLE_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    FORKED_FROM_FIELD_NUMBER: _ClassVar[int]
    SET_LABELS_FIELD_NUMBER: _ClassVar[int]
    REMOVE_LABELS_FIELD_NUMBER: _ClassVar[int]
    SUGGESTED_TITLE_FIELD_NUMBER: _ClassVar[int]
    title: str
    end_user: str
    agent: str
    labels: Labels
    forked_from: ForkOrigin
    set_labels: _containers.ScalarMap[str, str]
    remove_labels: _containers.RepeatedScalarFieldContainer[str]
    suggested_title: str
    def __init__(self, title: _Optional[str] = ..., end_user: _Optional[str] = ..., agent: _Optional[str] = ..., labels: _Optional[_Union[Labels, _Mapping]] = ..., forked_from: _Optional[_Union[ForkOrigin, _Mapping]] = ..., set_labels: _Optional[_Mapping[str, str]] = ..., remove_labels: _Optional[_Iterable[str]] = ..., suggested_title: _Optional[str] = ...) -> None: ...

class ForkOrigin(_message.Message):
    __slots__ = ("session_id", "seq")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    seq: int
    def __init__(self, session_id: _Optional[str] = ..., seq: _Optional[int] = ...) -> None: ...

class Labels(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.ScalarMap[str, str]
    def __init__(self, values: _Optional[_Mapping[str, str]] = ...) -> None: ...

class ContextCleared(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Rewound(_message.Message):
    __slots__ = ("run_id", "items", "error", "from_seq")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    FROM_SEQ_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    items: _containers.RepeatedCompositeFieldContainer[_item_pb2.ItemRef]
    error: _content_pb2.Error
    from_seq: int
    def __init__(self, run_id: _Optional[str] = ..., items: _Optional[_Iterable[_Union[_item_pb2.ItemRef, _Mapping]]] = ..., error: _Optional[_Union[_content_pb2.Error, _Mapping]] = ..., from_seq: _Optional[int] = ...) -> None: ...

class Feedback(_message.Message):
    __slots__ = ("run_id", "name", "value", "comment", "actor")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    name: str
    value: float
    comment: str
    actor: _access_pb2.Actor
    def __init__(self, run_id: _Optional[str] = ..., name: _Optional[str] = ..., value: _Optional[float] = ..., comment: _Optional[str] = ..., actor: _Optional[_Union[_access_pb2.Actor, _Mapping]] = ...) -> None: ...

class LinesKept(_message.Message):
    __slots__ = ("transcript", "parts", "clears")
    TRANSCRIPT_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    CLEARS_FIELD_NUMBER: _ClassVar[int]
    transcript: str
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    clears: bool
    def __init__(self, transcript: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., clears: bool = ...) -> None: ...

class SessionEnded(_message.Message):
    __slots__ = ("reason",)
    REASON_FIELD_NUMBER: _ClassVar[int]
    reason: str
    def __init__(self, reason: _Optional[str] = ...) -> None: ...

class InputQueued(_message.Message):
    __slots__ = ("input_id", "parts", "agent", "assignment", "client_messages")
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    CLIENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    input_id: str
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    agent: str
    assignment: _agent_pb2.Assignment
    client_messages: _containers.RepeatedCompositeFieldContainer[_content_pb2.ClientMessage]
    def __init__(self, input_id: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., agent: _Optional[str] = ..., assignment: _Optional[_Union[_agent_pb2.Assignment, _Mapping]] = ..., client_messages: _Optional[_Iterable[_Union[_content_pb2.ClientMessage, _Mapping]]] = ...) -> None: ...

class InputWithdrawn(_message.Message):
    __slots__ = ("input_id",)
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    input_id: str
    def __init__(self, input_id: _Optional[str] = ...) -> None: ...
