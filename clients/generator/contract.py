"""The API as protoc describes it, with its comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
)

# The numbers of the fields by which protoc says what a comment is about.
MESSAGES, ENUMS, SERVICES, MEMBERS = 4, 5, 6, 2


@dataclass
class Method:
    service: str
    proto: MethodDescriptorProto
    comment: str
    request: DescriptorProto
    response: DescriptorProto

    @property
    def path(self) -> str:
        return f"{self.service}/{self.proto.name}"

    @property
    def words(self) -> list[str]:
        return [word.lower() for word in re.findall("[A-Z][a-z]*", self.proto.name)]

    @property
    def listed(self) -> FieldDescriptorProto | None:
        """The list that its pages hold, if it has pages and they are a list's."""
        is_paged = any(field.name == "next_page_token" for field in self.response.field)
        first = self.response.field[0] if is_paged else None
        return first if first and is_repeated(first) else None


class Contract:
    def __init__(self, descriptors: Path) -> None:
        self.files = list(FileDescriptorSet.FromString(descriptors.read_bytes()).file)
        self._messages = {message.name: message for file in self.files for message in file.message_type}
        self._comments = {
            (file.name, *place.path): " ".join(place.leading_comments.split())
            for file in self.files
            for place in file.source_code_info.location
        }

    def methods(self) -> Iterator[Method]:
        for file in self.files:
            for index, service in enumerate(file.service):
                for number, method in enumerate(service.method):
                    request, response = (
                        self._messages[short(name)] for name in (method.input_type, method.output_type)
                    )
                    yield Method(
                        service.name, method, self._comment(file, SERVICES, index, MEMBERS, number), request, response
                    )

    def messages(self) -> Iterator[tuple[DescriptorProto, str, list[str]]]:
        """Each with its comment, and those of its fields."""
        for file in self.files:
            for index, message in enumerate(file.message_type):
                of_fields = [
                    self._comment(file, MESSAGES, index, MEMBERS, number) for number in range(len(message.field))
                ]
                yield message, self._comment(file, MESSAGES, index), of_fields

    def enums(self) -> Iterator[tuple[EnumDescriptorProto, str]]:
        for file in self.files:
            for index, enum in enumerate(file.enum_type):
                yield enum, self._comment(file, ENUMS, index)

    def _comment(self, file: FileDescriptorProto, *path: int) -> str:
        return self._comments[(file.name, *path)]


def short(type_name: str) -> str:
    return type_name.rpartition(".")[2]


def is_repeated(field: FieldDescriptorProto) -> bool:
    return field.label == FieldDescriptorProto.LABEL_REPEATED


def kind(field: FieldDescriptorProto) -> str:
    """Such as `string`, `uint64` or `message`."""
    return FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()


def map_value(message: DescriptorProto, field: FieldDescriptorProto) -> FieldDescriptorProto | None:
    """The field of a map's values, if this is a map."""
    return next((entry.field[1] for entry in message.nested_type if entry.name == short(field.type_name)), None)
