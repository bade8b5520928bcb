from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from catalog.models import Group, Operation, Run
from catalog.queries import run_facts
from catalog.queries.board import find_board
from catalog.queries.groups import group_rows
from catalog.queries.paging import Window
from catalog.views.common import found


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    groups = group_rows(Group.objects.listed().order_by("-ranked_count", "pk")[:10])
    return render(request, "catalog/home.html", {"groups": groups, "run_count": Run.objects.listed().count()})


@require_safe
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    board = found(find_board(key, Window.at(request.GET.get("page"))))
    context = {
        "board": board,
        "group": board.group,
        "workload": run_facts.workload(board.group.workload),
        "protocol": run_facts.protocol(board.group.protocol),
        "environment": run_facts.environment(board.group.environment, board.group.host),
    }
    return render(request, "catalog/group.html", context)


@require_safe
def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation, window = get_object_or_404(Operation, slug=slug), Window.at(request.GET.get("page"))
    groups = Group.objects.listed().filter(operation=operation).order_by("pk")
    context = {"operation": operation, "page": window.page(group_rows(groups[window.rows]))}
    return render(request, "catalog/operation.html", context)
