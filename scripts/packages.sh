#!/usr/bin/env bash
# Sourced by the scripts that need Node's and Python's packages, or build Turnlog's own.

# shellcheck source=scripts/install.sh
. "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# A Node from conda-forge must win over an older one of the system's.
PATH=$tools/bin:$PATH

install_packages() {
    provide node npm
    if [[ ! $1/node_modules/.package-lock.json -nt $1/package-lock.json ]]; then
        npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    fi
}

pip_install() {
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "${@:2}" >&2
}

# One environment serves the package, its generator, the examples, the SDKs that call Turnlog and the linters.
provide_python() {
    local folder=$root/target/python wanted
    export TURNLOG_PYTHON=$folder/bin/python
    wanted=$(cd "$root" && cat testing/interop/{,llama/}requirements.txt examples/*/requirements.txt \
        clients/generator/requirements.txt clients/python/pyproject.toml)

    if [[ ! -f $folder/installed.txt || $wanted != "$(<"$folder/installed.txt")" ]]; then
        provide python3
        python3 -m venv --clear "$folder"
        pip_install "$folder" --only-binary :all: --requirement "$root/testing/interop/requirements.txt" \
            --editable "$root/clients/python"
        echo "$wanted" >"$folder/installed.txt"
    fi
}

ruff() {
    "$TURNLOG_PYTHON" -m ruff "$1" --no-cache --config "$root/testing/interop/pyproject.toml" "${@:2}"
}

prettier() {
    "$root/testing/interop/node_modules/.bin/prettier" --config "$root/testing/interop/package.json" "$@"
}

build_typescript() {
    install_packages "$root/clients/typescript"
    rm -rf "$root/clients/typescript/dist"
    npm run --prefix "$root/clients/typescript" --silent prepare >&2
}

# Builds the wheel and the npm tarball in the folder $1.
build_packages() {
    provide python3
    build_typescript
    npm pack "$root/clients/typescript" --pack-destination "$1" --ignore-scripts --silent >&2
    python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$1" "$root/clients/python" >&2
}
