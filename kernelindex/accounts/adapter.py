from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from attestations.views import drafts


class AccountAdapter(DefaultAccountAdapter):
    """A detour through e-mail verification drops `next`, so an unposted statement is also found from the session."""

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        return drafts.waiting_url(request) or super().get_login_redirect_url(request)

    def get_signup_redirect_url(self, request: HttpRequest) -> str:
        return self.get_login_redirect_url(request)
