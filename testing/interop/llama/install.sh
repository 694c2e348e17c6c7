# shellcheck shell=bash
# What the `llama` scenario needs, kept under target/llama. scripts/interop sources it.

llama_source=${root:?}/testing/interop/llama
llama_cache=$root/target/llama

provide_llama() {
    provide llama-server
    export TURNLOG_LLAMA_MODEL=$llama_cache/model.gguf
    [[ -f $TURNLOG_LLAMA_MODEL ]] && return

    provide_python
    say "Downloading a model of 270 MB."
    mkdir -p "$llama_cache"
    HF_HUB_CACHE=$llama_cache/download "${TURNLOG_PYTHON:?}" "$llama_source/convert.py" "$TURNLOG_LLAMA_MODEL.partial"
    mv "$TURNLOG_LLAMA_MODEL.partial" "$TURNLOG_LLAMA_MODEL"
    rm -r "$llama_cache/download"
}
