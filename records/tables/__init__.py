"""Delimited text, workbooks and Parquet files, read and written."""
