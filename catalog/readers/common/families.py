"""An operation's family, from its name."""

import re

# KernelBench's digests depend on these rules and on their order.
_RULES = [
    (re.compile(pattern), family)
    for pattern, family in [
        *((word, word) for word in ("attention", "layernorm", "rmsnorm", "groupnorm", "batchnorm", "instancenorm")),
        ("norm", "normalization"),
        ("matmul|matrix|gemm|linear|^b?mm$", "gemm"),
        ("conv", "conv"),
        ("softmax", "softmax"),
        ("pool", "pooling"),
        ("crossentropy", "cross-entropy"),
        ("^kl", "kl-divergence"),
        ("cosine", "cosine-similarity-loss"),
        ("loss|mse|hinge|huber|triplet|smoothl1", "loss"),
        ("cumsum|cumprod|scan|exclusive", "scan"),
        ("^(sum|mean|max|min|argmax|argmin|product|reduction|reduce)$", "reduction"),
        ("elu|sigmoid|tanh|swish|silu|softplus|softsign|mish|swiglu|geglu", "activation"),
    ]
]
_MORE_FAMILIES = {
    "cross-entropy": "cross.?entropy",
    "rope": r"(\b|_)m?rope(\b|_)|rotary",
    "moe": r"(\b|_)moe(\b|_)",
    "embedding": "embedding",
    "loss": r"(\b|_)(loss|jsd|tvd|log.probs)(\b|_)",
    "softmax": "sparsemax",
}


def family_of_words(words: list[str]) -> str:
    return next((family for word in words for rule, family in _RULES if rule.search(word)), "other")


def family_of_name(name: str) -> str:
    """For sources whose digests are ours to define, where `rms_norm` may mean what `RMSNorm` does."""
    text = re.sub(r"(rms|layer|group|batch|instance)[\W_]norm", r"\1norm", name.lower())
    known = next((family for family, pattern in _MORE_FAMILIES.items() if re.search(pattern, text)), "")
    return known or family_of_words(re.split(r"[\W_]+", text))
