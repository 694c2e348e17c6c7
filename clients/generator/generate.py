"""Writes the generated files of both packages and of the manual, under the folder that it is given."""

import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import manual
import python
import typescript
from contract import Contract
from grpc_tools import protoc

clients = Path(sys.argv[1])
source = clients / "python/src"
root = Path(__file__).resolve().parents[2]
protos = root / "proto"

for stale in source.glob("turnlog/v1/*_pb2*"):
    stale.unlink()

with tempfile.NamedTemporaryFile() as descriptors:
    inputs = [
        f"-I{protos}",
        f"-I{files('grpc_tools') / '_proto'}",
        *map(str, sorted(protos.glob("turnlog/v1/*.proto"))),
    ]
    outputs = [f"--python_out={source}", f"--pyi_out={source}", f"--descriptor_set_out={descriptors.name}"]
    if protoc.main(["protoc", "--include_source_info", *outputs, *inputs]) != 0:
        sys.exit(1)
    contract = Contract(Path(descriptors.name))

python.write(contract, source / "turnlog")
typescript.write(contract, clients / "typescript/src")
(clients / "methods.md").write_text(manual.page(contract))
(clients / "package.json").write_text(typescript.manifest_for_git(root / "clients/typescript/package.json"))
