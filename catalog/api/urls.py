from django.urls import path

from catalog.api import boards, directory, imports, runs, schema, search
from catalog.api.endpoint import endpoint
from catalog.models import Environment, Implementation, Project, Protocol, Workload

urlpatterns = [
    path("", endpoint(directory.get_overview)),
    path("runs/<str:reference>", endpoint(runs.get_run)),
    path("runs", endpoint(runs.list_runs)),
    path("search", endpoint(search.search)),
    path("resolve", endpoint(post=search.resolve)),
    path("compare", endpoint(boards.compare)),
    path("groups", endpoint(boards.list_groups)),
    path("groups/<str:key>", endpoint(boards.get_group)),
    path("operations", endpoint(directory.list_operations)),
    path("operations/<str:slug>", endpoint(boards.get_operation)),
    path("leaderboards", endpoint(boards.list_leaderboards)),
    path("leaderboards/<str:key>", endpoint(boards.get_leaderboard)),
    path("records", endpoint(boards.list_records)),
    path("headroom", endpoint(boards.list_headroom)),
    path("gpus", endpoint(directory.list_gpus)),
    path("gpus/<str:slug>", endpoint(directory.get_gpu)),
    path("sources", endpoint(directory.list_sources)),
    path("sources/<str:slug>", endpoint(directory.get_source)),
    *(
        path(str(model._meta.verbose_name_plural), endpoint(directory.manifests_of(model)))
        for model in (Workload, Implementation, Project, Protocol, Environment)
    ),
    path("implementations/<str:slug>", endpoint(directory.get_implementation)),
    path("projects/<str:slug>", endpoint(directory.get_project)),
    path("manifests/<str:digest>", endpoint(directory.get_manifest)),
    path("schemas/<str:kind>", endpoint(directory.get_schema)),
    path("moderation", endpoint(directory.list_moderation)),
    path("methodology", endpoint(directory.get_methodology)),
    path("imports", endpoint(post=imports.create_import)),
    path("imports/<uuid:import_id>", endpoint(imports.get_import)),
    path("openapi.json", schema.document, name="openapi"),
]
