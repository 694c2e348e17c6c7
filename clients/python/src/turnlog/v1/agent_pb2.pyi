import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ToolPlace(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_PLACE_UNSPECIFIED: _ClassVar[ToolPlace]
    TOOL_PLACE_SANDBOX: _ClassVar[ToolPlace]
    TOOL_PLACE_CLIENT: _ClassVar[ToolPlace]

class ToolPolicy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_POLICY_UNSPECIFIED: _ClassVar[ToolPolicy]
    TOOL_POLICY_ALLOW: _ClassVar[ToolPolicy]
    TOOL_POLICY_ASK: _ClassVar[ToolPolicy]
    TOOL_POLICY_DENY: _ClassVar[ToolPolicy]
    TOOL_POLICY_ASK_STAFF: _ClassVar[ToolPolicy]

class AgentMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AGENT_MODE_UNSPECIFIED: _ClassVar[AgentMode]
    AGENT_MODE_NORMAL: _ClassVar[AgentMode]
    AGENT_MODE_READ_ONLY: _ClassVar[AgentMode]
    AGENT_MODE_DRY_RUN: _ClassVar[AgentMode]

class ToolCalling(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_CALLING_UNSPECIFIED: _ClassVar[ToolCalling]
    TOOL_CALLING_AUTO: _ClassVar[ToolCalling]
    TOOL_CALLING_NATIVE: _ClassVar[ToolCalling]
    TOOL_CALLING_TEXT: _ClassVar[ToolCalling]
TOOL_PLACE_UNSPECIFIED: ToolPlace
TOOL_PLACE_SANDBOX: ToolPlace
TOOL_PLACE_CLIENT: ToolPlace
TOOL_POLICY_UNSPECIFIED: ToolPolicy
TOOL_POLICY_ALLOW: ToolPolicy
TOOL_POLICY_ASK: ToolPolicy
TOOL_POLICY_DENY: ToolPolicy
TOOL_POLICY_ASK_STAFF: ToolPolicy
AGENT_MODE_UNSPECIFIED: AgentMode
AGENT_MODE_NORMAL: AgentMode
AGENT_MODE_READ_ONLY: AgentMode
AGENT_MODE_DRY_RUN: AgentMode
TOOL_CALLING_UNSPECIFIED: ToolCalling
TOOL_CALLING_AUTO: ToolCalling
TOOL_CALLING_NATIVE: ToolCalling
TOOL_CALLING_TEXT: ToolCalling

class Agent(_message.Message):
    __slots__ = ("name", "version", "spec", "create_time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    spec: AgentSpec
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., spec: _Optional[_Union[AgentSpec, _Mapping]] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class AgentSpec(_message.Message):
    __slots__ = ("description", "provider", "base_url", "model", "api_key_secret", "system_prompt", "tools", "tool_place", "mcp_servers", "policy", "mode", "tool_calling", "limits", "model_options", "prices", "writes_title", "agents", "http_tools", "output_schema")
    class PolicyEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: ToolPolicy
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[ToolPolicy, str]] = ...) -> None: ...
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    BASE_URL_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    API_KEY_SECRET_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_PROMPT_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    TOOL_PLACE_FIELD_NUMBER: _ClassVar[int]
    MCP_SERVERS_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALLING_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    MODEL_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PRICES_FIELD_NUMBER: _ClassVar[int]
    WRITES_TITLE_FIELD_NUMBER: _ClassVar[int]
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    HTTP_TOOLS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    description: str
    provider: str
    base_url: str
    model: str
    api_key_secret: str
    system_prompt: str
    tools: _containers.RepeatedScalarFieldContainer[str]
    tool_place: ToolPlace
    mcp_servers: _containers.RepeatedCompositeFieldContainer[McpServer]
    policy: _containers.ScalarMap[str, ToolPolicy]
    mode: AgentMode
    tool_calling: ToolCalling
    limits: AgentLimits
    model_options: str
    prices: Prices
    writes_title: bool
    agents: _containers.RepeatedScalarFieldContainer[str]
    http_tools: _containers.RepeatedCompositeFieldContainer[HttpTool]
    output_schema: str
    def __init__(self, description: _Optional[str] = ..., provider: _Optional[str] = ..., base_url: _Optional[str] = ..., model: _Optional[str] = ..., api_key_secret: _Optional[str] = ..., system_prompt: _Optional[str] = ..., tools: _Optional[_Iterable[str]] = ..., tool_place: _Optional[_Union[ToolPlace, str]] = ..., mcp_servers: _Optional[_Iterable[_Union[McpServer, _Mapping]]] = ..., policy: _Optional[_Mapping[str, ToolPolicy]] = ..., mode: _Optional[_Union[AgentMode, str]] = ..., tool_calling: _Optional[_Union[ToolCalling, str]] = ..., limits: _Optional[_Union[AgentLimits, _Mapping]] = ..., model_options: _Optional[str] = ..., prices: _Optional[_Union[Prices, _Mapping]] = ..., writes_title: bool = ..., agents: _Optional[_Iterable[str]] = ..., http_tools: _Optional[_Iterable[_Union[HttpTool, _Mapping]]] = ..., output_schema: _Optional[str] = ...) -> None: ...

class McpServer(_message.Message):
    __slots__ = ("name", "url", "token_secret", "headers")
    class HeadersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    TOKEN_SECRET_FIELD_NUMBER: _ClassVar[int]
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    url: str
    token_secret: str
    headers: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., url: _Optional[str] = ..., token_secret: _Optional[str] = ..., headers: _Optional[_Mapping[str, str]] = ...) -> None: ...

class HttpTool(_message.Message):
    __slots__ = ("name", "description", "parameters", "url", "headers", "timeout_ms", "read_only", "safe_to_repeat")
    class HeadersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    READ_ONLY_FIELD_NUMBER: _ClassVar[int]
    SAFE_TO_REPEAT_FIELD_NUMBER: _ClassVar[int]
    name: str
    description: str
    parameters: str
    url: str
    headers: _containers.ScalarMap[str, str]
    timeout_ms: int
    read_only: bool
    safe_to_repeat: bool
    def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., parameters: _Optional[str] = ..., url: _Optional[str] = ..., headers: _Optional[_Mapping[str, str]] = ..., timeout_ms: _Optional[int] = ..., read_only: bool = ..., safe_to_repeat: bool = ...) -> None: ...

class AgentLimits(_message.Message):
    __slots__ = ("max_steps", "max_tokens", "max_cost_usd", "max_time_ms", "context_window", "max_output_tokens", "stall_timeout_ms", "max_retries", "tool_timeout_ms", "interaction_timeout_ms", "worker_timeout_ms", "idle_timeout_ms", "max_parallel_calls")
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    MAX_COST_USD_FIELD_NUMBER: _ClassVar[int]
    MAX_TIME_MS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_WINDOW_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    STALL_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_RETRIES_FIELD_NUMBER: _ClassVar[int]
    TOOL_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    INTERACTION_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    WORKER_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_PARALLEL_CALLS_FIELD_NUMBER: _ClassVar[int]
    max_steps: int
    max_tokens: int
    max_cost_usd: float
    max_time_ms: int
    context_window: int
    max_output_tokens: int
    stall_timeout_ms: int
    max_retries: int
    tool_timeout_ms: int
    interaction_timeout_ms: int
    worker_timeout_ms: int
    idle_timeout_ms: int
    max_parallel_calls: int
    def __init__(self, max_steps: _Optional[int] = ..., max_tokens: _Optional[int] = ..., max_cost_usd: _Optional[float] = ..., max_time_ms: _Optional[int] = ..., context_window: _Optional[int] = ..., max_output_tokens: _Optional[int] = ..., stall_timeout_ms: _Optional[int] = ..., max_retries: _Optional[int] = ..., tool_timeout_ms: _Optional[int] = ..., interaction_timeout_ms: _Optional[int] = ..., worker_timeout_ms: _Optional[int] = ..., idle_timeout_ms: _Optional[int] = ..., max_parallel_calls: _Optional[int] = ...) -> None: ...

class Prices(_message.Message):
    __slots__ = ("input", "cache_read", "cache_write", "output")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    CACHE_READ_FIELD_NUMBER: _ClassVar[int]
    CACHE_WRITE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    input: float
    cache_read: float
    cache_write: float
    output: float
    def __init__(self, input: _Optional[float] = ..., cache_read: _Optional[float] = ..., cache_write: _Optional[float] = ..., output: _Optional[float] = ...) -> None: ...

class RunOptions(_message.Message):
    __slots__ = ("system_prompt", "mode", "max_steps", "tool_calling", "policy", "client_tools", "workspace", "elide_earlier_results", "forget_if_unanswered", "forget_if_failed", "context", "output_schema", "model", "instructions", "model_options", "max_output_tokens", "tool_choice", "hands_over_calls")
    class PolicyEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: ToolPolicy
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[ToolPolicy, str]] = ...) -> None: ...
    class ContextEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SYSTEM_PROMPT_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALLING_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    CLIENT_TOOLS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    ELIDE_EARLIER_RESULTS_FIELD_NUMBER: _ClassVar[int]
    FORGET_IF_UNANSWERED_FIELD_NUMBER: _ClassVar[int]
    FORGET_IF_FAILED_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    MODEL_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    TOOL_CHOICE_FIELD_NUMBER: _ClassVar[int]
    HANDS_OVER_CALLS_FIELD_NUMBER: _ClassVar[int]
    system_prompt: str
    mode: AgentMode
    max_steps: int
    tool_calling: ToolCalling
    policy: _containers.ScalarMap[str, ToolPolicy]
    client_tools: _containers.RepeatedCompositeFieldContainer[ClientTool]
    workspace: str
    elide_earlier_results: bool
    forget_if_unanswered: bool
    forget_if_failed: bool
    context: _containers.ScalarMap[str, str]
    output_schema: str
    model: str
    instructions: str
    model_options: str
    max_output_tokens: int
    tool_choice: ToolChoice
    hands_over_calls: bool
    def __init__(self, system_prompt: _Optional[str] = ..., mode: _Optional[_Union[AgentMode, str]] = ..., max_steps: _Optional[int] = ..., tool_calling: _Optional[_Union[ToolCalling, str]] = ..., policy: _Optional[_Mapping[str, ToolPolicy]] = ..., client_tools: _Optional[_Iterable[_Union[ClientTool, _Mapping]]] = ..., workspace: _Optional[str] = ..., elide_earlier_results: bool = ..., forget_if_unanswered: bool = ..., forget_if_failed: bool = ..., context: _Optional[_Mapping[str, str]] = ..., output_schema: _Optional[str] = ..., model: _Optional[str] = ..., instructions: _Optional[str] = ..., model_options: _Optional[str] = ..., max_output_tokens: _Optional[int] = ..., tool_choice: _Optional[_Union[ToolChoice, _Mapping]] = ..., hands_over_calls: bool = ...) -> None: ...

class ToolChoice(_message.Message):
    __slots__ = ("none", "required", "name", "single")
    NONE_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SINGLE_FIELD_NUMBER: _ClassVar[int]
    none: bool
    required: bool
    name: str
    single: bool
    def __init__(self, none: bool = ..., required: bool = ..., name: _Optional[str] = ..., single: bool = ...) -> None: ...

class ClientTool(_message.Message):
    __slots__ = ("name", "description", "parameters", "read_only", "strict")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    READ_ONLY_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    name: str
    description: str
    parameters: str
    read_only: bool
    strict: bool
    def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., parameters: _Optional[str] = ..., read_only: bool = ..., strict: bool = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("run_id", "agent_version", "hosted", "options", "compact_only", "steered_run_id", "worker_timeout_ms", "idle_timeout_ms", "given_item_count", "response_record")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    HOSTED_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    COMPACT_ONLY_FIELD_NUMBER: _ClassVar[int]
    STEERED_RUN_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    GIVEN_ITEM_COUNT_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_RECORD_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    agent_version: int
    hosted: bool
    options: RunOptions
    compact_only: bool
    steered_run_id: str
    worker_timeout_ms: int
    idle_timeout_ms: int
    given_item_count: int
    response_record: str
    def __init__(self, run_id: _Optional[str] = ..., agent_version: _Optional[int] = ..., hosted: bool = ..., options: _Optional[_Union[RunOptions, _Mapping]] = ..., compact_only: bool = ..., steered_run_id: _Optional[str] = ..., worker_timeout_ms: _Optional[int] = ..., idle_timeout_ms: _Optional[int] = ..., given_item_count: _Optional[int] = ..., response_record: _Optional[str] = ...) -> None: ...
