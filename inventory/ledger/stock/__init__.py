"""Reading SKUs, their levels and their movements."""
