from celery import shared_task

from attestations.services import reports


@shared_task
def mail_outcome(report_id: str) -> None:
    reports.mail_outcome(report_id)
