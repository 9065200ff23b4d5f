"""What scripts/hardware-check is made of. It uses only Python's own modules."""
