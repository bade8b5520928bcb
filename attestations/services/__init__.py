"""Every write of an attestation or a report."""
