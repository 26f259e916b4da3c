"""Where columns come from: data frames and files. Polars loads only for files."""
