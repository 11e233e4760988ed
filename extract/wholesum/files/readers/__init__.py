"""One reader for each file format. Each returns a `ParsedInput` of untyped batches."""
