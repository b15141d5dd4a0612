"""Each product's five companions in a till log, by a self-join. Takes a glob, and a Parquet file to write.

Products and receipts are numbered first, a pair is counted once for both its products, and the best five are
kept by a heap, with no sort.
"""

import sys

import duckdb

SCRIPT = """
SET preserve_insertion_order = false;
SET temp_directory = '{output}.spill';
CREATE TABLE kept AS SELECT store, receipt, sku FROM '{files}' GROUP BY ALL HAVING sum(quantity) > 0;
CREATE TABLE products AS SELECT sku, row_number() OVER (ORDER BY sku)::INT AS code FROM kept GROUP BY sku;
CREATE TABLE stores AS SELECT store, row_number() OVER () AS number FROM kept GROUP BY store;
CREATE TABLE held AS
    SELECT (receipt * (SELECT count(*) FROM stores) + number)::INT AS basket, code
    FROM kept JOIN products USING (sku) JOIN stores USING (store);
DROP TABLE kept;
COPY (
    WITH pairs AS MATERIALIZED (
        SELECT a.code AS x, b.code AS y, count(*) AS freq
        FROM held a JOIN held b ON a.basket = b.basket AND a.code < b.code GROUP BY ALL
    ), best AS (
        SELECT x, unnest(max((freq << 32) - y, 5)) AS merit, unnest(range(1, 6)) AS rank
        FROM (FROM pairs UNION ALL SELECT y, x, freq FROM pairs) GROUP BY x
    )
    SELECT a.sku AS item, rank, b.sku AS companion, (merit >> 32) + 1 AS freq
    FROM best JOIN products a ON a.code = x JOIN products b ON b.code = (((merit >> 32) + 1) << 32) - merit
) TO '{output}';
"""

if __name__ == "__main__":
    duckdb.sql(SCRIPT.format(files=sys.argv[1], output=sys.argv[2]))
