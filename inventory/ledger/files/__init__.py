"""What imports and exports read and keep."""
