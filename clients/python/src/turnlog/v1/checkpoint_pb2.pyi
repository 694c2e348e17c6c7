import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Checkpoint(_message.Message):
    __slots__ = ("checkpoint_id", "seq", "time", "run_id", "scope_id", "framework", "reference", "next_node", "resumable", "obstacle")
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    FRAMEWORK_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    NEXT_NODE_FIELD_NUMBER: _ClassVar[int]
    RESUMABLE_FIELD_NUMBER: _ClassVar[int]
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    seq: int
    time: _timestamp_pb2.Timestamp
    run_id: str
    scope_id: str
    framework: str
    reference: str
    next_node: str
    resumable: bool
    obstacle: str
    def __init__(self, checkpoint_id: _Optional[str] = ..., seq: _Optional[int] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., run_id: _Optional[str] = ..., scope_id: _Optional[str] = ..., framework: _Optional[str] = ..., reference: _Optional[str] = ..., next_node: _Optional[str] = ..., resumable: bool = ..., obstacle: _Optional[str] = ...) -> None: ...
