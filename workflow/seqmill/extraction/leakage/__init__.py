"""Finding the held-out records that another split has too, whole or in their k-mers."""
