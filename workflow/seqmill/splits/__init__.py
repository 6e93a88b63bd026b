"""Assigning records to splits, and keeping the splits apart."""
