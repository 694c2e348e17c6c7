from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StatisticsSubject(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATISTICS_SUBJECT_UNSPECIFIED: _ClassVar[StatisticsSubject]
    STATISTICS_SUBJECT_TOOLS: _ClassVar[StatisticsSubject]
    STATISTICS_SUBJECT_MODELS: _ClassVar[StatisticsSubject]
    STATISTICS_SUBJECT_AGENTS: _ClassVar[StatisticsSubject]
STATISTICS_SUBJECT_UNSPECIFIED: StatisticsSubject
STATISTICS_SUBJECT_TOOLS: StatisticsSubject
STATISTICS_SUBJECT_MODELS: StatisticsSubject
STATISTICS_SUBJECT_AGENTS: StatisticsSubject

class Statistic(_message.Message):
    __slots__ = ("day", "name", "count", "failed_count", "duration", "first_token", "tokens_per_second", "outcomes", "token_count", "cost_usd", "feedback")
    DAY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FAILED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    FIRST_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOKENS_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    COST_USD_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    day: str
    name: str
    count: int
    failed_count: int
    duration: Percentiles
    first_token: Percentiles
    tokens_per_second: float
    outcomes: Outcomes
    token_count: int
    cost_usd: float
    feedback: _containers.RepeatedCompositeFieldContainer[FeedbackSum]
    def __init__(self, day: _Optional[str] = ..., name: _Optional[str] = ..., count: _Optional[int] = ..., failed_count: _Optional[int] = ..., duration: _Optional[_Union[Percentiles, _Mapping]] = ..., first_token: _Optional[_Union[Percentiles, _Mapping]] = ..., tokens_per_second: _Optional[float] = ..., outcomes: _Optional[_Union[Outcomes, _Mapping]] = ..., token_count: _Optional[int] = ..., cost_usd: _Optional[float] = ..., feedback: _Optional[_Iterable[_Union[FeedbackSum, _Mapping]]] = ...) -> None: ...

class Percentiles(_message.Message):
    __slots__ = ("p50_ms", "p95_ms")
    P50_MS_FIELD_NUMBER: _ClassVar[int]
    P95_MS_FIELD_NUMBER: _ClassVar[int]
    p50_ms: float
    p95_ms: float
    def __init__(self, p50_ms: _Optional[float] = ..., p95_ms: _Optional[float] = ...) -> None: ...

class Outcomes(_message.Message):
    __slots__ = ("completed_count", "canceled_count", "interrupted_count", "running_count")
    COMPLETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    CANCELED_COUNT_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    RUNNING_COUNT_FIELD_NUMBER: _ClassVar[int]
    completed_count: int
    canceled_count: int
    interrupted_count: int
    running_count: int
    def __init__(self, completed_count: _Optional[int] = ..., canceled_count: _Optional[int] = ..., interrupted_count: _Optional[int] = ..., running_count: _Optional[int] = ...) -> None: ...

class FeedbackSum(_message.Message):
    __slots__ = ("name", "count", "mean")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    name: str
    count: int
    mean: float
    def __init__(self, name: _Optional[str] = ..., count: _Optional[int] = ..., mean: _Optional[float] = ...) -> None: ...
