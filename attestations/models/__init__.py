from attestations.models.reports import Report
from attestations.models.reruns import Rerun, Runner
from attestations.models.statements import MAX_TEXT_LENGTH, MAX_URL_LENGTH, Attestation, random_token

__all__ = ["MAX_TEXT_LENGTH", "MAX_URL_LENGTH", "Attestation", "Report", "Rerun", "Runner", "random_token"]
