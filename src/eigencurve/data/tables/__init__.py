"""From a table as users have it to curves. Importing its modules loads pyarrow and pandas.

1. Cells are typed once: `cells`, `times` and `sheet`.
2. Tables are found by the types of their cells: `blocks` and `headers`; `choice` picks one.
3. Columns get their roles: `layouts` and `roles`. `samples` then builds the sample.
"""
