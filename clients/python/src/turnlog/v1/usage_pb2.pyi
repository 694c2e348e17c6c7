from turnlog.v1 import content_pb2 as _content_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UsageDimension(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    USAGE_DIMENSION_UNSPECIFIED: _ClassVar[UsageDimension]
    USAGE_DIMENSION_DAY: _ClassVar[UsageDimension]
    USAGE_DIMENSION_MODEL: _ClassVar[UsageDimension]
    USAGE_DIMENSION_SESSION: _ClassVar[UsageDimension]
    USAGE_DIMENSION_END_USER: _ClassVar[UsageDimension]
    USAGE_DIMENSION_AGENT: _ClassVar[UsageDimension]
    USAGE_DIMENSION_LABEL: _ClassVar[UsageDimension]
USAGE_DIMENSION_UNSPECIFIED: UsageDimension
USAGE_DIMENSION_DAY: UsageDimension
USAGE_DIMENSION_MODEL: UsageDimension
USAGE_DIMENSION_SESSION: UsageDimension
USAGE_DIMENSION_END_USER: UsageDimension
USAGE_DIMENSION_AGENT: UsageDimension
USAGE_DIMENSION_LABEL: UsageDimension

class UsageSum(_message.Message):
    __slots__ = ("day", "model", "session_id", "usage", "report_count", "unpriced_count", "end_user", "agent", "label", "request_count")
    DAY_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    REPORT_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNPRICED_COUNT_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_COUNT_FIELD_NUMBER: _ClassVar[int]
    day: str
    model: str
    session_id: str
    usage: _content_pb2.Usage
    report_count: int
    unpriced_count: int
    end_user: str
    agent: str
    label: str
    request_count: int
    def __init__(self, day: _Optional[str] = ..., model: _Optional[str] = ..., session_id: _Optional[str] = ..., usage: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ..., report_count: _Optional[int] = ..., unpriced_count: _Optional[int] = ..., end_user: _Optional[str] = ..., agent: _Optional[str] = ..., label: _Optional[str] = ..., request_count: _Optional[int] = ...) -> None: ...

class TenantUsage(_message.Message):
    __slots__ = ("tenant", "usage", "report_count", "unpriced_count")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    REPORT_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNPRICED_COUNT_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    usage: _content_pb2.Usage
    report_count: int
    unpriced_count: int
    def __init__(self, tenant: _Optional[str] = ..., usage: _Optional[_Union[_content_pb2.Usage, _Mapping]] = ..., report_count: _Optional[int] = ..., unpriced_count: _Optional[int] = ...) -> None: ...
