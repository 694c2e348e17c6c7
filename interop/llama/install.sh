# shellcheck shell=bash
# What the `llama` scenario needs, kept under target/llama. scripts/interop sources it after scripts/install.sh.

llama_source=${root:?}/interop/llama
llama_cache=$root/target/llama
python=$llama_cache/python/bin/python

provide_python_packages() {
    cmp -s "$llama_source/requirements.txt" "$llama_cache/python/installed.txt" && return

    provide python3
    python3 -m venv --clear "$llama_cache/python"
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --requirement "$llama_source/requirements.txt" >&2
    cp "$llama_source/requirements.txt" "$llama_cache/python/installed.txt"
}

lint_python() (
    provide_python_packages
    cd "$llama_source" || return
    "$python" -m ruff format --no-cache --check
    "$python" -m ruff check --no-cache
    "$python" -m mypy --cache-dir "$llama_cache/mypy" .
)

provide_llama() {
    provide llama-server
    export TURNLOG_LLAMA_MODEL=$llama_cache/model.gguf
    [[ -f $TURNLOG_LLAMA_MODEL ]] && return

    provide_python_packages
    say "Downloading a model of 270 MB."
    HF_HUB_CACHE=$llama_cache/download "$python" "$llama_source/convert.py" "$TURNLOG_LLAMA_MODEL.partial"
    mv "$TURNLOG_LLAMA_MODEL.partial" "$TURNLOG_LLAMA_MODEL"
    rm -r "$llama_cache/download"
}
