"""Measuring answers from documents, and fitting their score."""
