"""One name for each data type, operation and axis, however people spell it."""

import re
from functools import lru_cache

_DTYPES = {
    "fp64": "float64 f64 double",
    "fp32": "float32 f32 float",
    "tf32": "tfloat32",
    "fp16": "float16 f16 half",
    "bf16": "bfloat16",
    "fp8": "float8 f8",
    "fp8_e4m3": "float8_e4m3fn float8_e4m3 e4m3",
    "fp8_e5m2": "float8_e5m2 e5m2",
    "fp4": "float4 f4",
    "int64": "long i64",
    "int32": "int i32",
    "int16": "short i16",
    "int8": "i8",
    "uint8": "u8",
    "bool": "",
}
DTYPE_SPELLINGS = {spelling: name for name, others in _DTYPES.items() for spelling in [name, *others.split()]}


@lru_cache(maxsize=256)
def dtype_name(text: str) -> str:
    bare = text.lower().removeprefix("torch.")
    return DTYPE_SPELLINGS.get(bare, bare)


_FUSED = "rms norm|layer norm|group norm|batch norm|instance norm|cross entropy|soft max|mat mul|kl div|swi glu|ge glu"
_SAME_WORD = {
    "matmul": "gemm mm matmuls sgemm hgemm",
    "conv": "convolution convolutions",
    "attention": "attn sdpa",
    "crossentropy": "xent ce",
    "rope": "rotary",
    "pooling": "pool",
    "silu": "swish",
    "norm": "normalization normalisation",
    "kldiv": "kl",
}
_WORDS = {spelling: word for word, others in _SAME_WORD.items() for spelling in others.split()}
_SAME_AXIS = {"seq": "sequence seqlen s", "batch": "bsz bs b", "vocab": "vocabulary", "tokens": "token"}
_AXES = {spelling: word for word, others in _SAME_AXIS.items() for spelling in others.split()}
_AXIS_FILLER = {"size", "dim", "dimension", "len", "length", "num", "total"}


def operation_words(text: str) -> list[str]:
    """ "RMSNorm", "rms norm" and "rms_norm" all give ["rmsnorm"]."""
    plain = re.sub(r"[\W_]+", " ", text.lower())
    plain = re.sub(r"\bmatrix mul\w*", "matmul", plain).replace("kl divergence", "kl div")
    plain = re.sub(r"\bflash ?att(?:entio)?n\b", "attention", plain)
    plain = re.sub(rf"\b(?:{_FUSED})\b", lambda match: match[0].replace(" ", ""), plain)
    return [_WORDS.get(word, word) for word in plain.split()]


def squashed(text: str) -> str:
    """ "Llama 3 8B" and "llama_3_8b" both give "llama38b"."""
    return re.sub(r"[\W_]+", "", text.lower())


@lru_cache(maxsize=4096)
def axis_key(name: str) -> str:
    """ "hidden", "hidden_size" and "Hidden size" all give "hidden"."""
    words = re.findall(r"[^\W_]+", name.lower())
    return " ".join([_AXES.get(word, word) for word in words if word not in _AXIS_FILLER] or words)
