"""CSV and .xlsx, in and out."""
