from django.utils.crypto import salted_hmac


def hashed_cache_key(key: str, prefix: str, version: int) -> str:
    return salted_hmac("cache key", f"{prefix}:{version}:{key}", algorithm="sha256").hexdigest()
