"""One name for each data type, however a source spells it."""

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


def dtype_name(text: str) -> str:
    bare = text.lower().removeprefix("torch.")
    return DTYPE_SPELLINGS.get(bare, bare)
