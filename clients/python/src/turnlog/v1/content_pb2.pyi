from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ItemKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ITEM_KIND_UNSPECIFIED: _ClassVar[ItemKind]
    ITEM_KIND_MESSAGE: _ClassVar[ItemKind]
    ITEM_KIND_REASONING: _ClassVar[ItemKind]
    ITEM_KIND_TOOL_CALL: _ClassVar[ItemKind]
    ITEM_KIND_TOOL_RESULT: _ClassVar[ItemKind]
    ITEM_KIND_ARTIFACT: _ClassVar[ItemKind]
    ITEM_KIND_STATUS: _ClassVar[ItemKind]
    ITEM_KIND_DATA: _ClassVar[ItemKind]
    ITEM_KIND_ACTION: _ClassVar[ItemKind]

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROLE_UNSPECIFIED: _ClassVar[Role]
    ROLE_USER: _ClassVar[Role]
    ROLE_ASSISTANT: _ClassVar[Role]
    ROLE_SYSTEM: _ClassVar[Role]
    ROLE_TOOL: _ClassVar[Role]

class Phase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PHASE_UNSPECIFIED: _ClassVar[Phase]
    PHASE_COMMENTARY: _ClassVar[Phase]
    PHASE_FINAL_ANSWER: _ClassVar[Phase]
ITEM_KIND_UNSPECIFIED: ItemKind
ITEM_KIND_MESSAGE: ItemKind
ITEM_KIND_REASONING: ItemKind
ITEM_KIND_TOOL_CALL: ItemKind
ITEM_KIND_TOOL_RESULT: ItemKind
ITEM_KIND_ARTIFACT: ItemKind
ITEM_KIND_STATUS: ItemKind
ITEM_KIND_DATA: ItemKind
ITEM_KIND_ACTION: ItemKind
ROLE_UNSPECIFIED: Role
ROLE_USER: Role
ROLE_ASSISTANT: Role
ROLE_SYSTEM: Role
ROLE_TOOL: Role
PHASE_UNSPECIFIED: Phase
PHASE_COMMENTARY: Phase
PHASE_FINAL_ANSWER: Phase

class Part(_message.Message):
    __slots__ = ("part_id", "text", "json", "tool_call", "tool_result", "artifact", "data", "provider_data", "overflow")
    PART_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    TOOL_RESULT_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_DATA_FIELD_NUMBER: _ClassVar[int]
    OVERFLOW_FIELD_NUMBER: _ClassVar[int]
    part_id: str
    text: str
    json: str
    tool_call: ToolCall
    tool_result: ToolResult
    artifact: Artifact
    data: str
    provider_data: ProviderData
    overflow: Overflow
    def __init__(self, part_id: _Optional[str] = ..., text: _Optional[str] = ..., json: _Optional[str] = ..., tool_call: _Optional[_Union[ToolCall, _Mapping]] = ..., tool_result: _Optional[_Union[ToolResult, _Mapping]] = ..., artifact: _Optional[_Union[Artifact, _Mapping]] = ..., data: _Optional[str] = ..., provider_data: _Optional[_Union[ProviderData, _Mapping]] = ..., overflow: _Optional[_Union[Overflow, _Mapping]] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("parts",)
    PARTS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    def __init__(self, parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ...) -> None: ...

class ToolCall(_message.Message):
    __slots__ = ("call_id", "name", "arguments", "arguments_complete")
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_COMPLETE_FIELD_NUMBER: _ClassVar[int]
    call_id: str
    name: str
    arguments: str
    arguments_complete: bool
    def __init__(self, call_id: _Optional[str] = ..., name: _Optional[str] = ..., arguments: _Optional[str] = ..., arguments_complete: bool = ...) -> None: ...

class ToolResult(_message.Message):
    __slots__ = ("call_id", "text", "json", "is_error")
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    IS_ERROR_FIELD_NUMBER: _ClassVar[int]
    call_id: str
    text: str
    json: str
    is_error: bool
    def __init__(self, call_id: _Optional[str] = ..., text: _Optional[str] = ..., json: _Optional[str] = ..., is_error: bool = ...) -> None: ...

class Artifact(_message.Message):
    __slots__ = ("artifact_id", "name", "media_type", "blob_id", "uri", "content", "data")
    ARTIFACT_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MEDIA_TYPE_FIELD_NUMBER: _ClassVar[int]
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    URI_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    artifact_id: str
    name: str
    media_type: str
    blob_id: str
    uri: str
    content: bytes
    data: str
    def __init__(self, artifact_id: _Optional[str] = ..., name: _Optional[str] = ..., media_type: _Optional[str] = ..., blob_id: _Optional[str] = ..., uri: _Optional[str] = ..., content: _Optional[bytes] = ..., data: _Optional[str] = ...) -> None: ...

class Overflow(_message.Message):
    __slots__ = ("blob_id", "size_bytes")
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    blob_id: str
    size_bytes: int
    def __init__(self, blob_id: _Optional[str] = ..., size_bytes: _Optional[int] = ...) -> None: ...

class ProviderData(_message.Message):
    __slots__ = ("provider", "json")
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    provider: str
    json: str
    def __init__(self, provider: _Optional[str] = ..., json: _Optional[str] = ...) -> None: ...

class ClientMessage(_message.Message):
    __slots__ = ("id", "metadata", "part_types", "request_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    PART_TYPES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    metadata: str
    part_types: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    def __init__(self, id: _Optional[str] = ..., metadata: _Optional[str] = ..., part_types: _Optional[_Iterable[str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class Source(_message.Message):
    __slots__ = ("framework", "protocol", "native_event_id", "native_cursor", "native_run_id", "native_item_id", "metadata")
    FRAMEWORK_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    NATIVE_EVENT_ID_FIELD_NUMBER: _ClassVar[int]
    NATIVE_CURSOR_FIELD_NUMBER: _ClassVar[int]
    NATIVE_RUN_ID_FIELD_NUMBER: _ClassVar[int]
    NATIVE_ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    framework: str
    protocol: str
    native_event_id: str
    native_cursor: str
    native_run_id: str
    native_item_id: str
    metadata: str
    def __init__(self, framework: _Optional[str] = ..., protocol: _Optional[str] = ..., native_event_id: _Optional[str] = ..., native_cursor: _Optional[str] = ..., native_run_id: _Optional[str] = ..., native_item_id: _Optional[str] = ..., metadata: _Optional[str] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message", "detail")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    detail: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens", "cost_usd", "cost_estimated")
    INPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    CACHE_READ_TOKENS_FIELD_NUMBER: _ClassVar[int]
    CACHE_WRITE_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    REASONING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_USD_FIELD_NUMBER: _ClassVar[int]
    COST_ESTIMATED_FIELD_NUMBER: _ClassVar[int]
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost_usd: float
    cost_estimated: bool
    def __init__(self, input_tokens: _Optional[int] = ..., cache_read_tokens: _Optional[int] = ..., cache_write_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ..., reasoning_tokens: _Optional[int] = ..., cost_usd: _Optional[float] = ..., cost_estimated: bool = ...) -> None: ...
