from django.urls import path

from catalog.api import runs

urlpatterns = [
    path("runs/<str:reference>", runs.get_run),
    path("runs", runs.list_runs),
]
