import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnlog.v1 import event_pb2 as _event_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReceiptStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RECEIPT_STATUS_UNSPECIFIED: _ClassVar[ReceiptStatus]
    RECEIPT_STATUS_STORED: _ClassVar[ReceiptStatus]
    RECEIPT_STATUS_DUPLICATE: _ClassVar[ReceiptStatus]
    RECEIPT_STATUS_VIOLATED: _ClassVar[ReceiptStatus]
    RECEIPT_STATUS_REFUSED: _ClassVar[ReceiptStatus]
    RECEIPT_STATUS_NOT_ATTEMPTED: _ClassVar[ReceiptStatus]
RECEIPT_STATUS_UNSPECIFIED: ReceiptStatus
RECEIPT_STATUS_STORED: ReceiptStatus
RECEIPT_STATUS_DUPLICATE: ReceiptStatus
RECEIPT_STATUS_VIOLATED: ReceiptStatus
RECEIPT_STATUS_REFUSED: ReceiptStatus
RECEIPT_STATUS_NOT_ATTEMPTED: ReceiptStatus

class AppendRequest(_message.Message):
    __slots__ = ("session_id", "events", "lease_token", "expected_seq", "refuse_violations", "recorded", "receipts_on_failure")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_SEQ_FIELD_NUMBER: _ClassVar[int]
    REFUSE_VIOLATIONS_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    RECEIPTS_ON_FAILURE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    events: _containers.RepeatedCompositeFieldContainer[_event_pb2.Event]
    lease_token: int
    expected_seq: int
    refuse_violations: bool
    recorded: bool
    receipts_on_failure: bool
    def __init__(self, session_id: _Optional[str] = ..., events: _Optional[_Iterable[_Union[_event_pb2.Event, _Mapping]]] = ..., lease_token: _Optional[int] = ..., expected_seq: _Optional[int] = ..., refuse_violations: bool = ..., recorded: bool = ..., receipts_on_failure: bool = ...) -> None: ...

class AppendResponse(_message.Message):
    __slots__ = ("receipts", "head_seq")
    RECEIPTS_FIELD_NUMBER: _ClassVar[int]
    HEAD_SEQ_FIELD_NUMBER: _ClassVar[int]
    receipts: _containers.RepeatedCompositeFieldContainer[Receipt]
    head_seq: int
    def __init__(self, receipts: _Optional[_Iterable[_Union[Receipt, _Mapping]]] = ..., head_seq: _Optional[int] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("status", "seq", "reason", "message", "retry_after_ms")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    status: ReceiptStatus
    seq: int
    reason: str
    message: str
    retry_after_ms: int
    def __init__(self, status: _Optional[_Union[ReceiptStatus, str]] = ..., seq: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., retry_after_ms: _Optional[int] = ...) -> None: ...

class AppendStreamRequest(_message.Message):
    __slots__ = ("append", "request_id", "resume", "notices_after_seq")
    APPEND_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    NOTICES_AFTER_SEQ_FIELD_NUMBER: _ClassVar[int]
    append: AppendRequest
    request_id: int
    resume: bool
    notices_after_seq: int
    def __init__(self, append: _Optional[_Union[AppendRequest, _Mapping]] = ..., request_id: _Optional[int] = ..., resume: bool = ..., notices_after_seq: _Optional[int] = ...) -> None: ...

class AppendStreamResponse(_message.Message):
    __slots__ = ("session_id", "acknowledgement", "notice")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGEMENT_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    acknowledgement: Acknowledgement
    notice: _event_pb2.Event
    def __init__(self, session_id: _Optional[str] = ..., acknowledgement: _Optional[_Union[Acknowledgement, _Mapping]] = ..., notice: _Optional[_Union[_event_pb2.Event, _Mapping]] = ...) -> None: ...

class Acknowledgement(_message.Message):
    __slots__ = ("request_id", "receipts", "head_seq", "resend_from_event_id")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    RECEIPTS_FIELD_NUMBER: _ClassVar[int]
    HEAD_SEQ_FIELD_NUMBER: _ClassVar[int]
    RESEND_FROM_EVENT_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: int
    receipts: _containers.RepeatedCompositeFieldContainer[Receipt]
    head_seq: int
    resend_from_event_id: str
    def __init__(self, request_id: _Optional[int] = ..., receipts: _Optional[_Iterable[_Union[Receipt, _Mapping]]] = ..., head_seq: _Optional[int] = ..., resend_from_event_id: _Optional[str] = ...) -> None: ...

class ImportRequest(_message.Message):
    __slots__ = ("source", "session_id", "pace", "data", "replace", "idempotency_key")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    PACE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    source: str
    session_id: str
    pace: bool
    data: bytes
    replace: bool
    idempotency_key: str
    def __init__(self, source: _Optional[str] = ..., session_id: _Optional[str] = ..., pace: bool = ..., data: _Optional[bytes] = ..., replace: bool = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ImportResponse(_message.Message):
    __slots__ = ("session_id", "problem", "summary")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    problem: ImportProblem
    summary: ImportSummary
    def __init__(self, session_id: _Optional[str] = ..., problem: _Optional[_Union[ImportProblem, _Mapping]] = ..., summary: _Optional[_Union[ImportSummary, _Mapping]] = ...) -> None: ...

class ImportProblem(_message.Message):
    __slots__ = ("line", "reason", "message", "session_id")
    LINE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    line: int
    reason: str
    message: str
    session_id: str
    def __init__(self, line: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., session_id: _Optional[str] = ...) -> None: ...

class ImportSummary(_message.Message):
    __slots__ = ("source", "session_ids", "stored_count", "duplicate_count", "skipped", "problem_count", "problems", "outdated_session_ids")
    class SkippedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SESSION_IDS_FIELD_NUMBER: _ClassVar[int]
    STORED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_COUNT_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_SESSION_IDS_FIELD_NUMBER: _ClassVar[int]
    source: str
    session_ids: _containers.RepeatedScalarFieldContainer[str]
    stored_count: int
    duplicate_count: int
    skipped: _containers.ScalarMap[str, int]
    problem_count: int
    problems: _containers.RepeatedCompositeFieldContainer[ImportProblem]
    outdated_session_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, source: _Optional[str] = ..., session_ids: _Optional[_Iterable[str]] = ..., stored_count: _Optional[int] = ..., duplicate_count: _Optional[int] = ..., skipped: _Optional[_Mapping[str, int]] = ..., problem_count: _Optional[int] = ..., problems: _Optional[_Iterable[_Union[ImportProblem, _Mapping]]] = ..., outdated_session_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class AppendTranscriptRequest(_message.Message):
    __slots__ = ("session_id", "transcript", "lines", "clear", "end_user", "labels", "idempotency_key")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TRANSCRIPT_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    CLEAR_FIELD_NUMBER: _ClassVar[int]
    END_USER_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    transcript: str
    lines: _containers.RepeatedScalarFieldContainer[str]
    clear: bool
    end_user: str
    labels: _containers.ScalarMap[str, str]
    idempotency_key: str
    def __init__(self, session_id: _Optional[str] = ..., transcript: _Optional[str] = ..., lines: _Optional[_Iterable[str]] = ..., clear: bool = ..., end_user: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class AppendTranscriptResponse(_message.Message):
    __slots__ = ("problems",)
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    problems: _containers.RepeatedCompositeFieldContainer[ImportProblem]
    def __init__(self, problems: _Optional[_Iterable[_Union[ImportProblem, _Mapping]]] = ...) -> None: ...

class KeepAliveRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "lease_token")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    lease_token: int
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., lease_token: _Optional[int] = ...) -> None: ...

class KeepAliveResponse(_message.Message):
    __slots__ = ("deadline_time",)
    DEADLINE_TIME_FIELD_NUMBER: _ClassVar[int]
    deadline_time: _timestamp_pb2.Timestamp
    def __init__(self, deadline_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Lease(_message.Message):
    __slots__ = ("token", "expire_time")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    token: int
    expire_time: _timestamp_pb2.Timestamp
    def __init__(self, token: _Optional[int] = ..., expire_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class AcquireLeaseRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "holder", "idempotency_key", "period_ms")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    PERIOD_MS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    holder: str
    idempotency_key: str
    period_ms: int
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., holder: _Optional[str] = ..., idempotency_key: _Optional[str] = ..., period_ms: _Optional[int] = ...) -> None: ...

class AcquireLeaseResponse(_message.Message):
    __slots__ = ("lease",)
    LEASE_FIELD_NUMBER: _ClassVar[int]
    lease: Lease
    def __init__(self, lease: _Optional[_Union[Lease, _Mapping]] = ...) -> None: ...

class RenewLeaseRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "lease_token")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    lease_token: int
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., lease_token: _Optional[int] = ...) -> None: ...

class RenewLeaseResponse(_message.Message):
    __slots__ = ("lease",)
    LEASE_FIELD_NUMBER: _ClassVar[int]
    lease: Lease
    def __init__(self, lease: _Optional[_Union[Lease, _Mapping]] = ...) -> None: ...

class ReleaseLeaseRequest(_message.Message):
    __slots__ = ("session_id", "run_id", "lease_token")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    run_id: str
    lease_token: int
    def __init__(self, session_id: _Optional[str] = ..., run_id: _Optional[str] = ..., lease_token: _Optional[int] = ...) -> None: ...

class ReleaseLeaseResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class PutBlobRequest(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class PutBlobResponse(_message.Message):
    __slots__ = ("blob_id", "size_bytes")
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    blob_id: str
    size_bytes: int
    def __init__(self, blob_id: _Optional[str] = ..., size_bytes: _Optional[int] = ...) -> None: ...
