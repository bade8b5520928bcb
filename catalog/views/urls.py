from django.urls import path

from catalog.views import boards, log, runs

urlpatterns = [
    path("runs/<str:reference>", runs.run_page, name="run"),
    path("runs", runs.run_list, name="runs"),
    path("", boards.home, name="home"),
    path("groups/<str:key>", boards.group_page, name="group"),
    path("operations/<str:slug>", boards.operation_page, name="operation"),
    path("moderation", log.moderation_log, name="moderation_log"),
]
