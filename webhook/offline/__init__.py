"""Judges files with the rules, and writes the reports."""
