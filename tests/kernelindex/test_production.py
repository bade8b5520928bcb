import json
import logging
import subprocess

from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from kernelindex.observability import JsonFormatter
from tests.conftest import client_of
from tests.kernelindex.test_serve import MANAGE, site_environment
from tests.pages import soup


def test_djangos_deployment_checks_are_clean(tmp_path):
    environment = site_environment(
        tmp_path, KERNELINDEX_SITE_URL="https://example.org", KERNELINDEX_TRUSTED_PROXIES="1"
    )
    result = subprocess.run(
        [*MANAGE, "check", "--deploy", "--fail-level=WARNING"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_no_page_needs_inline_script_or_style(client, run):
    response = client.get(run.get_absolute_url())
    assert (
        "default-src 'self'" in response["Content-Security-Policy"]
        and "unsafe" not in response["Content-Security-Policy"]
    )
    assert not soup(response).select("script:not([src]), style, [style]")


def test_moderators_can_be_required_to_use_a_second_factor(moderator, settings):
    settings.REQUIRE_TWO_FACTORS = True
    assert client_of(moderator).get("/admin/", follow=True).request["PATH_INFO"].startswith("/accounts/")
    TOTP.activate(moderator, generate_totp_secret())
    assert client_of(moderator).get("/admin/").status_code == 200


def test_metrics_need_their_token(client, db, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "secret"
    assert client.get("/metrics").status_code == 404
    text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    assert (
        'kernelindex_waiting{queue="reports"} 0' in text and 'kernelindex_request_seconds_count{route="metrics"' in text
    )


def test_a_log_line_has_the_requests_id_and_no_secret(client, db, caplog):
    caplog.set_level(logging.INFO, "kernelindex.requests")
    caplog.handler.setFormatter(JsonFormatter())
    response = client.get("/reports/a-secret-token")
    line = json.loads(caplog.text.splitlines()[-1])
    assert (line["requestId"], line["route"], line["status"]) == (response["X-Request-ID"], "reports/<str:token>", 404)
