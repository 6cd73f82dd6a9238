"""Measuring the thermal methods: clustering against gold masks, and tracking on real series."""
