"""The `kernelindex.dev/v1alpha1` record format: schemas, digests and the entries that readers produce."""
