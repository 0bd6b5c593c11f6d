-- The longest prefix that holds an address, among some 170,000 nested networks.
-- needs: networks
-- setup
CREATE TABLE target (LIKE visits, asn int);
CREATE TABLE missed (LIKE visits);
-- job
SELECT lookup_etl.define_job('w', source => 'visits', target => 'target', lookups => ARRAY[
    lookup_etl.reference('networks', 'n', 'n.prefix >>= src.address', returns => 'n.asn',
        on_duplicate => 'first', order_by => 'masklen(n.prefix) DESC', on_miss => 'reject')]);
-- lookup_etl
CALL lookup_etl.run('w');
-- plain: index probe
SET enable_memoize = off;
WITH j AS (SELECT v AS v, n.asn FROM visits v LEFT JOIN LATERAL (
               SELECT asn FROM networks WHERE prefix >>= v.address ORDER BY masklen(prefix) DESC LIMIT 1) n ON true),
     m AS (INSERT INTO missed SELECT (v).* FROM j WHERE asn IS NULL)
INSERT INTO target SELECT (v).*, asn FROM j WHERE asn IS NOT NULL;
-- plain: a hash join for each length
SET join_collapse_limit = 1;
SELECT format('WITH j AS (SELECT v AS v, coalesce(%s) AS asn FROM visits v %s),
                    m AS (INSERT INTO missed SELECT (v).* FROM j WHERE asn IS NULL)
               INSERT INTO target SELECT (v).*, asn FROM j WHERE asn IS NOT NULL',
              string_agg(format('n%s.asn', bits), ', ' ORDER BY bits DESC),
              string_agg(format('LEFT JOIN networks n%1$s ON masklen(n%1$s.prefix) = %1$s
                                 AND n%1$s.prefix = set_masklen(v.address::cidr, %1$s)', bits), ' '))
FROM (SELECT DISTINCT masklen(prefix) AS bits FROM networks) lengths \gexec
-- output
SELECT count(*), max(asn) FROM lookup_etl.output(NULL::target, 'w');
-- lookup
SELECT count(*), max((ref).asn) FROM lookup_etl.lookup(NULL::visits, NULL::networks,
    'ref.prefix >>= src.address', on_miss => 'drop', on_duplicate => 'first', order_by => 'masklen(ref.prefix) DESC');
-- select: index probe
SET enable_memoize = off;
SELECT count(*), max(n.asn) FROM visits v, LATERAL (
    SELECT asn FROM networks WHERE prefix >>= v.address ORDER BY masklen(prefix) DESC LIMIT 1) n;
-- select: a hash join for each length
SELECT string_agg(format('n%s.asn', bits), ', ' ORDER BY bits DESC) AS longest_first,
       string_agg(format('LEFT JOIN networks n%1$s ON masklen(n%1$s.prefix) = %1$s
                          AND n%1$s.prefix = set_masklen(v.address::cidr, %1$s)', bits), ' ') AS joins
FROM (SELECT DISTINCT masklen(prefix) AS bits FROM networks) lengths \gset
SET join_collapse_limit = 1;
SELECT count(coalesce(:longest_first)), max(coalesce(:longest_first)) FROM visits v :joins;
