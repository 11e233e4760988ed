"""Statistics Norway's PxWeb tables."""
