"""Generates the typed stubs, as the package `turnlog.v1` beside this file."""

import subprocess
import sys
import sysconfig
from pathlib import Path

here = Path(__file__).resolve().parent
protos = here.parents[1] / "proto"
programs = Path(sysconfig.get_path("scripts"))

plugins = [f"--plugin={programs / name}" for name in ("protoc-gen-mypy", "protoc-gen-mypy_grpc")]
outputs = [f"--python_out={here}", f"--grpc_python_out={here}"]
types = [f"--mypy_out=quiet:{here}", f"--mypy_grpc_out=quiet:{here}"]
files = sorted(protos.glob("turnlog/v1/*.proto"))

protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}"]
subprocess.run([*protoc, *plugins, *outputs, *types, *files], check=True)
