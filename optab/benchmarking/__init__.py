"""`optab bench`: calls to measure, their rows, and the table and page that show them."""
