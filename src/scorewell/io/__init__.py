"""Where columns come from: arrays, data frames and files. Polars loads only for files."""
