from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from catalog.queries.moderation_log import public_acts
from catalog.views.common import window_of


@require_safe
def moderation_log(request: HttpRequest) -> HttpResponse:
    return render(request, "catalog/moderation_log.html", {"page": public_acts(window_of(request))})
