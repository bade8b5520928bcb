from django.contrib import admin
from django.urls import include, path

from kernelindex import health

urlpatterns = [
    path("", include("catalog.views.urls")),
    path("api/v1/", include("catalog.api.urls")),
    path("", include("attestations.urls")),
    path("", include("kernelindex.accounts.urls")),
    path("admin/", admin.site.urls),
    path("healthz", health.alive),
]

handler400 = "kernelindex.errors.bad_request"
handler403 = "kernelindex.errors.forbidden"
handler404 = "kernelindex.errors.not_found"
handler500 = "kernelindex.errors.server_error"
