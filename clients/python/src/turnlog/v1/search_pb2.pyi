import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import content_pb2 as _content_pb2
from turnlog.v1 import message_pb2 as _message_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SearchOrder(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEARCH_ORDER_UNSPECIFIED: _ClassVar[SearchOrder]
    SEARCH_ORDER_NEWEST: _ClassVar[SearchOrder]
    SEARCH_ORDER_RELEVANCE: _ClassVar[SearchOrder]
SEARCH_ORDER_UNSPECIFIED: SearchOrder
SEARCH_ORDER_NEWEST: SearchOrder
SEARCH_ORDER_RELEVANCE: SearchOrder

class SearchHit(_message.Message):
    __slots__ = ("session_id", "seq", "run_id", "kind", "role", "start_time", "snippet", "matches")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    SNIPPET_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    seq: int
    run_id: str
    kind: _message_pb2.MessageKind
    role: _content_pb2.Role
    start_time: _timestamp_pb2.Timestamp
    snippet: str
    matches: _containers.RepeatedCompositeFieldContainer[TextRange]
    def __init__(self, session_id: _Optional[str] = ..., seq: _Optional[int] = ..., run_id: _Optional[str] = ..., kind: _Optional[_Union[_message_pb2.MessageKind, str]] = ..., role: _Optional[_Union[_content_pb2.Role, str]] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., snippet: _Optional[str] = ..., matches: _Optional[_Iterable[_Union[TextRange, _Mapping]]] = ...) -> None: ...

class TextRange(_message.Message):
    __slots__ = ("start_bytes", "end_bytes")
    START_BYTES_FIELD_NUMBER: _ClassVar[int]
    END_BYTES_FIELD_NUMBER: _ClassVar[int]
    start_bytes: int
    end_bytes: int
    def __init__(self, start_bytes: _Optional[int] = ..., end_bytes: _Optional[int] = ...) -> None: ...
