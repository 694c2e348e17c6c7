from turnlog.v1 import agent_pb2 as _agent_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import ingest_service_pb2 as _ingest_service_pb2
from turnlog.v1 import session_pb2 as _session_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClaimRunRequest(_message.Message):
    __slots__ = ("agent", "holder", "wait_ms", "lease_period_ms")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    LEASE_PERIOD_MS_FIELD_NUMBER: _ClassVar[int]
    agent: str
    holder: str
    wait_ms: int
    lease_period_ms: int
    def __init__(self, agent: _Optional[str] = ..., holder: _Optional[str] = ..., wait_ms: _Optional[int] = ..., lease_period_ms: _Optional[int] = ...) -> None: ...

class ClaimRunResponse(_message.Message):
    __slots__ = ("claimed",)
    CLAIMED_FIELD_NUMBER: _ClassVar[int]
    claimed: ClaimedRun
    def __init__(self, claimed: _Optional[_Union[ClaimedRun, _Mapping]] = ...) -> None: ...

class ClaimedRun(_message.Message):
    __slots__ = ("session_id", "run", "lease", "lease_period_ms", "agent", "assignment", "input_id", "parts", "trace_parent")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    LEASE_PERIOD_MS_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    TRACE_PARENT_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run: _session_pb2.Run
    lease: _ingest_service_pb2.Lease
    lease_period_ms: int
    agent: _agent_pb2.Agent
    assignment: _agent_pb2.Assignment
    input_id: str
    parts: _containers.RepeatedCompositeFieldContainer[_content_pb2.Part]
    trace_parent: str
    def __init__(self, session_id: _Optional[str] = ..., run: _Optional[_Union[_session_pb2.Run, _Mapping]] = ..., lease: _Optional[_Union[_ingest_service_pb2.Lease, _Mapping]] = ..., lease_period_ms: _Optional[int] = ..., agent: _Optional[_Union[_agent_pb2.Agent, _Mapping]] = ..., assignment: _Optional[_Union[_agent_pb2.Assignment, _Mapping]] = ..., input_id: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[_content_pb2.Part, _Mapping]]] = ..., trace_parent: _Optional[str] = ...) -> None: ...

class TakeSteeringRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "lease_token", "input_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    lease_token: int
    input_id: str
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., lease_token: _Optional[int] = ..., input_id: _Optional[str] = ...) -> None: ...

class TakeSteeringResponse(_message.Message):
    __slots__ = ("head_seq",)
    HEAD_SEQ_FIELD_NUMBER: _ClassVar[int]
    head_seq: int
    def __init__(self, head_seq: _Optional[int] = ...) -> None: ...
