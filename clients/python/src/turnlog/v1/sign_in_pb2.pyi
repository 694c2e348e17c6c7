from turnlog.v1 import access_pb2 as _access_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class IdentityProvider(_message.Message):
    __slots__ = ("issuer", "client_id", "client_secret_name", "audiences", "oauth_scopes", "staff", "end_users", "name_claim")
    ISSUER_FIELD_NUMBER: _ClassVar[int]
    CLIENT_ID_FIELD_NUMBER: _ClassVar[int]
    CLIENT_SECRET_NAME_FIELD_NUMBER: _ClassVar[int]
    AUDIENCES_FIELD_NUMBER: _ClassVar[int]
    OAUTH_SCOPES_FIELD_NUMBER: _ClassVar[int]
    STAFF_FIELD_NUMBER: _ClassVar[int]
    END_USERS_FIELD_NUMBER: _ClassVar[int]
    NAME_CLAIM_FIELD_NUMBER: _ClassVar[int]
    issuer: str
    client_id: str
    client_secret_name: str
    audiences: _containers.RepeatedScalarFieldContainer[str]
    oauth_scopes: _containers.RepeatedScalarFieldContainer[str]
    staff: _containers.RepeatedCompositeFieldContainer[StaffRule]
    end_users: EndUserRule
    name_claim: str
    def __init__(self, issuer: _Optional[str] = ..., client_id: _Optional[str] = ..., client_secret_name: _Optional[str] = ..., audiences: _Optional[_Iterable[str]] = ..., oauth_scopes: _Optional[_Iterable[str]] = ..., staff: _Optional[_Iterable[_Union[StaffRule, _Mapping]]] = ..., end_users: _Optional[_Union[EndUserRule, _Mapping]] = ..., name_claim: _Optional[str] = ...) -> None: ...

class StaffRule(_message.Message):
    __slots__ = ("claim", "value", "scope")
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    claim: str
    value: str
    scope: _access_pb2.KeyScope
    def __init__(self, claim: _Optional[str] = ..., value: _Optional[str] = ..., scope: _Optional[_Union[_access_pb2.KeyScope, str]] = ...) -> None: ...

class EndUserRule(_message.Message):
    __slots__ = ("claim", "rights", "agents", "client_tools", "context_claims")
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    CLIENT_TOOLS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_CLAIMS_FIELD_NUMBER: _ClassVar[int]
    claim: str
    rights: _containers.RepeatedScalarFieldContainer[_access_pb2.TokenRight]
    agents: _containers.RepeatedScalarFieldContainer[str]
    client_tools: _containers.RepeatedScalarFieldContainer[str]
    context_claims: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, claim: _Optional[str] = ..., rights: _Optional[_Iterable[_Union[_access_pb2.TokenRight, str]]] = ..., agents: _Optional[_Iterable[str]] = ..., client_tools: _Optional[_Iterable[str]] = ..., context_claims: _Optional[_Iterable[str]] = ...) -> None: ...

class SetIdentityProviderRequest(_message.Message):
    __slots__ = ("provider",)
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    provider: IdentityProvider
    def __init__(self, provider: _Optional[_Union[IdentityProvider, _Mapping]] = ...) -> None: ...

class SetIdentityProviderResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetIdentityProviderRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetIdentityProviderResponse(_message.Message):
    __slots__ = ("provider",)
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    provider: IdentityProvider
    def __init__(self, provider: _Optional[_Union[IdentityProvider, _Mapping]] = ...) -> None: ...

class BeginSignInRequest(_message.Message):
    __slots__ = ("tenant",)
    TENANT_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    def __init__(self, tenant: _Optional[str] = ...) -> None: ...

class BeginSignInResponse(_message.Message):
    __slots__ = ("authorization_url", "client_id", "oauth_scope")
    AUTHORIZATION_URL_FIELD_NUMBER: _ClassVar[int]
    CLIENT_ID_FIELD_NUMBER: _ClassVar[int]
    OAUTH_SCOPE_FIELD_NUMBER: _ClassVar[int]
    authorization_url: str
    client_id: str
    oauth_scope: str
    def __init__(self, authorization_url: _Optional[str] = ..., client_id: _Optional[str] = ..., oauth_scope: _Optional[str] = ...) -> None: ...

class FinishSignInRequest(_message.Message):
    __slots__ = ("tenant", "code", "code_verifier", "redirect_uri", "refresh_token")
    TENANT_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    CODE_VERIFIER_FIELD_NUMBER: _ClassVar[int]
    REDIRECT_URI_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tenant: str
    code: str
    code_verifier: str
    redirect_uri: str
    refresh_token: str
    def __init__(self, tenant: _Optional[str] = ..., code: _Optional[str] = ..., code_verifier: _Optional[str] = ..., redirect_uri: _Optional[str] = ..., refresh_token: _Optional[str] = ...) -> None: ...

class FinishSignInResponse(_message.Message):
    __slots__ = ("id_token", "refresh_token")
    ID_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TOKEN_FIELD_NUMBER: _ClassVar[int]
    id_token: str
    refresh_token: str
    def __init__(self, id_token: _Optional[str] = ..., refresh_token: _Optional[str] = ...) -> None: ...

class GetCallerRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetCallerResponse(_message.Message):
    __slots__ = ("actor", "tenant", "scope", "grant")
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    TENANT_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    actor: _access_pb2.Actor
    tenant: str
    scope: _access_pb2.KeyScope
    grant: _access_pb2.TokenGrant
    def __init__(self, actor: _Optional[_Union[_access_pb2.Actor, _Mapping]] = ..., tenant: _Optional[str] = ..., scope: _Optional[_Union[_access_pb2.KeyScope, str]] = ..., grant: _Optional[_Union[_access_pb2.TokenGrant, _Mapping]] = ...) -> None: ...
