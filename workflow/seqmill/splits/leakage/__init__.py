"""Finding held-out records that also occur in another split, whole or as shared k-mers."""
