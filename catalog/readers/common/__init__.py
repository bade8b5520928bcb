"""What readers share: files, documents, tables and the building of manifests."""
