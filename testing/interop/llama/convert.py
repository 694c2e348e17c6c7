"""Downloads a small chat model and writes it as GGUF, with no need of PyTorch.

Usage: convert.py OUTPUT
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0

Json = dict[str, Any]
Tensor = NDArray[np.float32]


def download(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def add_architecture(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_name(MODEL)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def add_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    ids = tokenizer["model"]["vocab"]
    special_ids = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    types = [gguf.TokenType.CONTROL if index in special_ids else gguf.TokenType.NORMAL for index in range(len(ids))]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)


def read_tensors(safetensors: bytes) -> Iterator[tuple[str, Tensor]]:
    """Widens each tensor by hand, since NumPy has no bfloat16."""
    (header_bytes,) = struct.unpack_from("<Q", safetensors)
    data_start = 8 + header_bytes
    header = json.loads(safetensors[8:data_start])
    header.pop("__metadata__", None)

    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, not BF16")
        start, end = entry["data_offsets"]
        halves = np.frombuffer(safetensors, "<u2", (end - start) // 2, data_start + start)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(tensor: Tensor, head_count: int) -> Tensor:
    """Puts the two halves of each rotary pair side by side, as llama.cpp wants them."""
    return tensor.reshape(head_count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def add_weights(writer: gguf.GGUFWriter, config: Json, safetensors: bytes) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

    for name, tensor in read_tensors(safetensors):
        if ".q_proj." in name:
            tensor = interleave(tensor, config["num_attention_heads"])
        if ".k_proj." in name:
            tensor = interleave(tensor, config["num_key_value_heads"])

        gguf_name = names.get_name(name, try_suffixes=(".weight",)) or sys.exit(f"{name} has no name in GGUF")
        if tensor.ndim == 2:
            writer.add_tensor(gguf_name, gguf.quantize(tensor, QUANTIZATION), raw_dtype=QUANTIZATION)
        else:
            writer.add_tensor(gguf_name, tensor)


def main(output: str) -> None:
    config = json.loads(download("config.json"))
    writer = gguf.GGUFWriter(output, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, config, json.loads(download("tokenizer.json")))
    add_weights(writer, config, download("model.safetensors"))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
