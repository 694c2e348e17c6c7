from turnlog.v1 import session_pb2 as _session_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NumberRange(_message.Message):
    __slots__ = ("min", "max")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    min: float
    max: float
    def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...

class RunFilter(_message.Message):
    __slots__ = ("status", "agent", "model", "tool", "tool_failed", "error_code", "end_user", "labels", "feedback", "feedback_value", "cost_usd", "duration_ms", "awaits_person")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    STATUS_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    TOOL_FAILED_FIELD_NUMBER: _ClassVar[int]
    ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_VALUE_FIELD_NUMBER: _ClassVar[int]
    COST_USD_FIELD_NUMBER: _ClassVar[int]
    DURATION_MS_FIELD_NUMBER: _ClassVar[int]
    AWAITS_PERSON_FIELD_NUMBER: _ClassVar[int]
    status: _session_pb2.RunStatus
    agent: str
    model: str
    tool: str
    tool_failed: bool
    error_code: str
    end_user: str
    labels: _containers.ScalarMap[str, str]
    feedback: str
    feedback_value: NumberRange
    cost_usd: NumberRange
    duration_ms: NumberRange
    awaits_person: bool
    def __init__(self, status: _Optional[_Union[_session_pb2.RunStatus, str]] = ..., agent: _Optional[str] = ..., model: _Optional[str] = ..., tool: _Optional[str] = ..., tool_failed: bool = ..., error_code: _Optional[str] = ..., end_user: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., feedback: _Optional[str] = ..., feedback_value: _Optional[_Union[NumberRange, _Mapping]] = ..., cost_usd: _Optional[_Union[NumberRange, _Mapping]] = ..., duration_ms: _Optional[_Union[NumberRange, _Mapping]] = ..., awaits_person: bool = ...) -> None: ...

class FoundRun(_message.Message):
    __slots__ = ("session_id", "end_user", "run")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    end_user: str
    run: _session_pb2.Run
    def __init__(self, session_id: _Optional[str] = ..., end_user: _Optional[str] = ..., run: _Optional[_Union[_session_pb2.Run, _Mapping]] = ...) -> None: ...
