"""The networks that the task modules are composed of."""
