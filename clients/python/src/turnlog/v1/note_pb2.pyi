import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NoteScope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NOTE_SCOPE_UNSPECIFIED: _ClassVar[NoteScope]
    NOTE_SCOPE_SESSION: _ClassVar[NoteScope]
    NOTE_SCOPE_END_USER: _ClassVar[NoteScope]
    NOTE_SCOPE_WORKSPACE: _ClassVar[NoteScope]
    NOTE_SCOPE_NONE: _ClassVar[NoteScope]
NOTE_SCOPE_UNSPECIFIED: NoteScope
NOTE_SCOPE_SESSION: NoteScope
NOTE_SCOPE_END_USER: NoteScope
NOTE_SCOPE_WORKSPACE: NoteScope
NOTE_SCOPE_NONE: NoteScope

class Note(_message.Message):
    __slots__ = ("note_id", "text", "scope", "session_id", "agent", "end_user", "workspace", "create_time")
    NOTE_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    note_id: str
    text: str
    scope: NoteScope
    session_id: str
    agent: str
    end_user: str
    workspace: str
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, note_id: _Optional[str] = ..., text: _Optional[str] = ..., scope: _Optional[_Union[NoteScope, str]] = ..., session_id: _Optional[str] = ..., agent: _Optional[str] = ..., end_user: _Optional[str] = ..., workspace: _Optional[str] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class NoteFilter(_message.Message):
    __slots__ = ("note_ids", "session_id", "agent", "end_user", "workspace")
    NOTE_IDS_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    note_ids: _containers.RepeatedScalarFieldContainer[str]
    session_id: str
    agent: str
    end_user: str
    workspace: str
    def __init__(self, note_ids: _Optional[_Iterable[str]] = ..., session_id: _Optional[str] = ..., agent: _Optional[str] = ..., end_user: _Optional[str] = ..., workspace: _Optional[str] = ...) -> None: ...

class ListNotesRequest(_message.Message):
    __slots__ = ("filter", "page_size", "page_token")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    filter: NoteFilter
    page_size: int
    page_token: str
    def __init__(self, filter: _Optional[_Union[NoteFilter, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListNotesResponse(_message.Message):
    __slots__ = ("notes", "next_page_token")
    NOTES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    notes: _containers.RepeatedCompositeFieldContainer[Note]
    next_page_token: str
    def __init__(self, notes: _Optional[_Iterable[_Union[Note, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteNotesRequest(_message.Message):
    __slots__ = ("filter", "all")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    filter: NoteFilter
    all: bool
    def __init__(self, filter: _Optional[_Union[NoteFilter, _Mapping]] = ..., all: bool = ...) -> None: ...

class DeleteNotesResponse(_message.Message):
    __slots__ = ("deleted_count",)
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    deleted_count: int
    def __init__(self, deleted_count: _Optional[int] = ...) -> None: ...
