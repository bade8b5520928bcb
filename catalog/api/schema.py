"""Describes each endpoint to drf-spectacular, from the same forms and types that it runs on."""

import inspect
from functools import cache
from typing import Any, get_args, get_origin

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import OpenApiParameter
from pydantic import TypeAdapter

from catalog.api.endpoint import camel_case
from catalog.api.problems import Problem


def _field_schema(field: forms.Field) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string", "description": f"{field.label or ''}. {field.help_text}".strip(". ")}
    if isinstance(field, forms.BooleanField):
        schema["type"] = "boolean"
    elif isinstance(field, forms.IntegerField):
        schema |= {"type": "integer", "minimum": 1}
    elif isinstance(field, forms.FileField):
        schema["format"] = "binary"
    elif isinstance(field, forms.ChoiceField):
        choices: Any = field.choices
        schema["enum"] = [value for value, _ in choices if value]
    return schema


class EndpointSchema(AutoSchema):
    @property
    def function(self) -> Any:
        view: Any = self.view
        return view.functions[self.method.lower()]

    @property
    def inputs(self) -> tuple[Any, ...]:
        return getattr(self.function, "inputs", ())

    def _schema_of(self, shape: Any) -> dict[str, Any]:
        schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}")
        for name, definition in schema.pop("$defs", {}).items():
            self.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, definition, name))
        return schema

    def get_operation_id(self) -> str:
        return camel_case(self.function.__name__)

    def get_description(self, *_: Any) -> str:
        scope = getattr(self.function, "scope", "")
        return (inspect.getdoc(self.function) or "") + (f"\n\nA token needs the scope `{scope}`." if scope else "")

    def get_tags(self) -> list[str]:
        return [self.function.__module__.rpartition(".")[2]]

    def get_summary(self) -> str:
        return self.function.__name__.replace("_", " ").capitalize()

    def get_override_parameters(self) -> list[Any]:
        fields = {name: field for form in self.inputs if self.method == "GET" for name, field in form().fields.items()}
        return [
            OpenApiParameter(name, _field_schema(field), description=field.label or "")
            for name, field in fields.items()
        ]

    def get_request_serializer(self) -> Any:
        if self.method == "GET":
            return None
        if not issubclass(self.inputs[0], forms.Form):
            return {"application/json": self._schema_of(self.inputs[0])}
        fields = {camel_case(name): field for form in self.inputs for name, field in form().fields.items()}
        needs_file = any(isinstance(field, forms.FileField) and field.required for field in fields.values())
        shown = {
            n: f for n, f in fields.items() if n != "website" and (needs_file or not isinstance(f, forms.FileField))
        }
        schema = {
            "type": "object",
            "properties": {name: _field_schema(field) for name, field in shown.items()},
            "required": [name for name, field in shown.items() if field.required],
            "additionalProperties": False,
        }
        return {"multipart/form-data" if needs_file else "application/json": schema}

    def get_response_serializers(self) -> Any:
        shape = self.function.__annotations__["return"]
        is_write = get_origin(shape) is tuple
        sent = self._schema_of(get_args(shape)[0] if is_write else shape)
        errors = {(status, "application/problem+json"): self._schema_of(Problem) for status in ("4XX", "503")}
        return {200: sent, **({201: sent} if is_write else {}), **errors}

    def get_auth(self) -> list[Any]:
        return [{"token": []}, {}] if getattr(self.function, "scope", "") else [{}]


@cache
def _rendered() -> bytes:
    schema = SchemaGenerator().get_schema(public=True)
    return OpenApiJsonRenderer().render(schema, renderer_context={"indent": None})


@require_safe
def document(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_rendered(), content_type=OpenApiJsonRenderer.media_type)
