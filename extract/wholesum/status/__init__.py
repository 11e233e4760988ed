"""Whether the warehouse is healthy: `wholesum status` and `status --verify`."""
