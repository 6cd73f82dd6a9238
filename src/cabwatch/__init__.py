"""cabwatch tells from a camera whether a driver is fit to drive."""
