from django.apps import AppConfig


class AttestationsConfig(AppConfig):
    name = "attestations"
    verbose_name = "Community"

    def ready(self) -> None:
        from attestations import tasks
        from attestations.models import Attestation, Report
        from attestations.services import statements, transfer
        from catalog.services import exporting, publishing
        from catalog.services.acts import REFRESH_AFTER_CHANGE
        from catalog.tasks import enqueue

        exporting.MORE_LINES.append(transfer.lines)
        publishing.RESTORE_STATEMENTS.append(transfer.restore)
        REFRESH_AFTER_CHANGE[Attestation] = lambda attestation: statements.recount(attestation.run_id)
        REFRESH_AFTER_CHANGE[Report] = lambda report: enqueue(tasks.mail_outcome, str(report.pk))
