"""What is decided before the search: warps for skewed columns, and which rows are outliers."""
