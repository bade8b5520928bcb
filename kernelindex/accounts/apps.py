from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class AccountsConfig(AppConfig):
    name = "kernelindex.accounts"
    verbose_name = "People"

    def ready(self) -> None:
        from kernelindex.accounts.moderators import ensure_moderators_group

        # By then Django has created the permissions of our own apps, which come earlier in INSTALLED_APPS.
        post_migrate.connect(ensure_moderators_group, sender=apps.get_app_config("auth"))
