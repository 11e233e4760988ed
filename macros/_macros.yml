version: 2

macros:
  - name: generate_schema_name
    description: Uses a schema's name with no prefix, as the names are part of the public interface.
  - name: test_unique_key
    description: Fails for rows that share these columns, or have a null in one that is not `nullable`.
