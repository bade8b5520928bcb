"""What all endpoints share: declaring one, and paging a list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar

from django import forms
from rest_framework.decorators import api_view
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from catalog.queries.paging import PAGE_SIZE, Page, Window
from catalog.views.common import site_url

MAX_LIMIT = 500
T = TypeVar("T")


class Results(TypedDict, Generic[T]):
    next: str | None
    results: list[T]


class PageParameters(forms.Form):
    limit = forms.IntegerField(required=False, min_value=1, label=f"Rows in a page; at most {MAX_LIMIT} are sent")
    cursor = forms.CharField(required=False, label="Taken from the `next` of the page before")


@dataclass(frozen=True)
class Description:
    """What the OpenAPI document says of an endpoint. The function's annotations and docstring supply the rest."""

    function: Callable[..., Any]
    parameters: tuple[type[forms.Form], ...]


def read(*parameters: type[forms.Form]) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        @wraps(function)
        def respond(request: Request, **path: Any) -> Response:
            return Response(function(request, **path))

        view: Any = api_view(["GET", "HEAD"])(respond)
        view.description = Description(function, parameters)
        return view

    return decorate


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError({name: [str(error) for error in errors] for name, errors in form.errors.items()})
    return form.cleaned_data


def limit_of(request: Request) -> int:
    return min(cleaned(PageParameters(request.query_params))["limit"] or PAGE_SIZE, MAX_LIMIT)


def window_of(request: Request) -> Window:
    return Window.at(request.query_params.get("cursor") or request.query_params.get("page"), limit_of(request))


def next_url(request: Request, page: Page[Any]) -> str | None:
    query = request.query_params.copy()
    query["cursor"] = page.next
    return f"{site_url(request)}{request.path}?{query.urlencode()}" if page.next else None


def results(request: Request, page: Page[Any], items: list[T]) -> Results[T]:
    return {"next": next_url(request, page), "results": items}
