from collections.abc import Callable
from typing import Any

from django.contrib.sitemaps import Sitemap
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from catalog.models import Group, Operation, Run
from catalog.views.common import site_url


class Addresses(Sitemap):
    limit = 1000

    def __init__(self, prefix: str, names: Callable[[], Any]) -> None:
        self.prefix, self.names = prefix, names

    def items(self) -> Any:
        return self.names()

    def location(self, item: Any) -> str:
        return f"{self.prefix}{item}"


SITEMAPS = {
    "pages": Addresses(
        "/", lambda: ["", "operations", "leaderboards", "records", "headroom", "methodology", "gpus", "sources", "runs"]
    ),
    "operations": Addresses("/operations/", lambda: Operation.objects.order_by("slug").values_list("slug", flat=True)),
    "groups": Addresses("/groups/", lambda: Group.objects.listed().order_by("pk").values_list("key", flat=True)),
    # Withdrawn runs keep their pages, and not looking at states lets this be read from an index alone.
    "runs": Addresses("/runs/", lambda: Run.objects.order_by("pk").values_list("pk", flat=True)),
}


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    private = "".join(f"Disallow: /{path}\n" for path in ("admin/", "accounts/", "reports/", "compare", "search"))
    return HttpResponse(
        f"User-agent: *\n{private}Sitemap: {site_url(request)}/sitemap.xml\n", content_type="text/plain"
    )
