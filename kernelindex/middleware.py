from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from django.urls import is_valid_path

from kernelindex import errors

View = Callable[[HttpRequest], HttpResponse]


def forgiving_addresses(get_response: View) -> View:
    """Makes the trailing slash optional, without a redirect, which would drop a POST's body."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        # PostgreSQL refuses even to compare with such text.
        if "\0" in path:
            return errors.not_found(request)
        if "%00" in request.META.get("QUERY_STRING", ""):
            request.META["QUERY_STRING"] = request.META["QUERY_STRING"].replace("%00", "")
            request.__dict__.pop("GET", None)
        other = path.removesuffix("/") if path.endswith("/") else f"{path}/"
        if not is_valid_path(path) and is_valid_path(other):
            request.path_info = other
        return get_response(request)

    return middleware


def readable_from_anywhere(get_response: View) -> View:
    """CORS for the API. It knows no cookies, so another site's script gains nothing that curl lacks."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/v1/"):
            return get_response(request)
        if request.method == "OPTIONS":
            methods = "GET, HEAD, POST" if request.path.rstrip("/").endswith("/resolve") else "GET, HEAD"
            allowed = {
                "Access-Control-Allow-Methods": methods,
                "Access-Control-Allow-Headers": "Content-Type, If-None-Match",
            }
            response = HttpResponse(status=204, headers=allowed)
        else:
            response = get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        return response

    return middleware


class CompressText(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: Any) -> Any:
        is_compressed = response.get("Content-Type") == "application/zstd"
        return response if is_compressed else super().process_response(request, response)
