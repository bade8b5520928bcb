import time
from typing import Any

from django.core.cache import caches
from redis import RedisError
from rest_framework.throttling import BaseThrottle

from catalog.views.common import client_of

REQUESTS_A_MINUTE = 3000


class RequestThrottle(BaseThrottle):
    """A million runs are 2,000 pages, so this leaves room to read them all."""

    def allow_request(self, request: Any, view: Any) -> bool:
        key, counters = f"{int(time.time() // 60)} {client_of(request)}", caches["throttle"]
        try:
            return counters.add(key, 1, 120) or counters.incr(key) <= REQUESTS_A_MINUTE
        except (RedisError, ValueError):
            # Serving unthrottled is better than not serving.
            return True

    def wait(self) -> float:
        return 60 - int(time.time()) % 60
