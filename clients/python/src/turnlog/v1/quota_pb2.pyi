import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Quotas(_message.Message):
    __slots__ = ("events_per_second", "bytes_per_second", "stored_bytes", "open_streams", "concurrent_runs")
    EVENTS_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    BYTES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    OPEN_STREAMS_FIELD_NUMBER: _ClassVar[int]
    CONCURRENT_RUNS_FIELD_NUMBER: _ClassVar[int]
    events_per_second: int
    bytes_per_second: int
    stored_bytes: int
    open_streams: int
    concurrent_runs: int
    def __init__(self, events_per_second: _Optional[int] = ..., bytes_per_second: _Optional[int] = ..., stored_bytes: _Optional[int] = ..., open_streams: _Optional[int] = ..., concurrent_runs: _Optional[int] = ...) -> None: ...

class SetQuotasRequest(_message.Message):
    __slots__ = ("tenant", "limits")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    limits: Quotas
    def __init__(self, tenant: _Optional[str] = ..., limits: _Optional[_Union[Quotas, _Mapping]] = ...) -> None: ...

class SetQuotasResponse(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: QuotaReport
    def __init__(self, report: _Optional[_Union[QuotaReport, _Mapping]] = ...) -> None: ...

class GetQuotasRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetQuotasResponse(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: QuotaReport
    def __init__(self, report: _Optional[_Union[QuotaReport, _Mapping]] = ...) -> None: ...

class QuotaReport(_message.Message):
    __slots__ = ("limits", "used", "measure_time")
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    MEASURE_TIME_FIELD_NUMBER: _ClassVar[int]
    limits: Quotas
    used: Quotas
    measure_time: _timestamp_pb2.Timestamp
    def __init__(self, limits: _Optional[_Union[Quotas, _Mapping]] = ..., used: _Optional[_Union[Quotas, _Mapping]] = ..., measure_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...
