-- The last quote at or before each trade, among 500 for its symbol.
-- needs: trades
-- setup
CREATE TABLE target (LIKE trades, price int);
CREATE TABLE missed (LIKE trades);
-- job
SELECT lookup_etl.define_job('w', source => 'trades', target => 'target', lookups => ARRAY[
    lookup_etl.reference('quotes', 'q', 'q.symbol_id = src.symbol_id AND q.quoted_at <= src.traded_at',
        returns => 'q.price', on_duplicate => 'first', order_by => 'q.quoted_at DESC', on_miss => 'reject')]);
-- lookup_etl
CALL lookup_etl.run('w');
-- plain: index probe
SET enable_memoize = off;
WITH j AS (SELECT t AS t, q.price FROM trades t LEFT JOIN LATERAL (
               SELECT price FROM quotes WHERE symbol_id = t.symbol_id AND quoted_at <= t.traded_at
               ORDER BY quoted_at DESC LIMIT 1) q ON true),
     m AS (INSERT INTO missed SELECT (t).* FROM j WHERE price IS NULL)
INSERT INTO target SELECT (t).*, price FROM j WHERE price IS NOT NULL;
-- plain: sort and carry forward
WITH events AS (SELECT trade_id, symbol_id, traded_at, quantity, NULL AS quoted_at FROM trades
                UNION ALL SELECT NULL, symbol_id, quoted_at, NULL, quoted_at FROM quotes),
     dated AS (SELECT *, max(quoted_at) OVER (PARTITION BY symbol_id ORDER BY traded_at) AS last_quoted_at FROM events),
     j AS (SELECT d.trade_id, d.symbol_id, d.traded_at, d.quantity, q.price
           FROM dated d LEFT JOIN quotes q ON q.symbol_id = d.symbol_id AND q.quoted_at = d.last_quoted_at
           WHERE d.trade_id IS NOT NULL),
     m AS (INSERT INTO missed SELECT trade_id, symbol_id, traded_at, quantity FROM j WHERE price IS NULL)
INSERT INTO target SELECT * FROM j WHERE price IS NOT NULL;
-- output
SELECT count(*), max(price) FROM lookup_etl.output(NULL::target, 'w');
-- lookup
SELECT count(*), max((ref).price) FROM lookup_etl.lookup(NULL::trades, NULL::quotes,
    'ref.symbol_id = src.symbol_id AND ref.quoted_at <= src.traded_at', on_miss => 'drop',
    on_duplicate => 'first', order_by => 'ref.quoted_at DESC');
-- select: index probe
SET enable_memoize = off;
SELECT count(*), max(q.price) FROM trades t, LATERAL (
    SELECT price FROM quotes WHERE symbol_id = t.symbol_id AND quoted_at <= t.traded_at ORDER BY quoted_at DESC LIMIT 1) q;
-- select: sort and carry forward
WITH events AS (SELECT trade_id, symbol_id, traded_at, NULL AS quoted_at FROM trades
                UNION ALL SELECT NULL, symbol_id, quoted_at, quoted_at FROM quotes),
     dated AS (SELECT *, max(quoted_at) OVER (PARTITION BY symbol_id ORDER BY traded_at) AS last_quoted_at FROM events)
SELECT count(*), max(q.price) FROM dated d JOIN quotes q ON q.symbol_id = d.symbol_id AND q.quoted_at = d.last_quoted_at
WHERE d.trade_id IS NOT NULL;
