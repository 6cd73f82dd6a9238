"""Measures of accuracy on labelled data."""
