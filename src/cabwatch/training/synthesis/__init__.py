"""Making cab-like training pictures out of labelled photographs."""
