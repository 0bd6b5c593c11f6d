-- A large load stores long values as INSERT does: the same ones compressed or out of line, in about as many pages.
CALL begin_test('long_values');
\o /dev/null
CREATE FUNCTION noise(seed int, bytes int) RETURNS text
RETURN (SELECT string_agg(md5(seed || '.' || part), '') FROM generate_series(1, bytes / 32) part);

-- The first rows only make the load large. Then come short, compressed, incompressible, and long and compressed values.
CREATE FUNCTION value_of(n int, kind int) RETURNS text
RETURN CASE WHEN n <= 2000 THEN repeat('.', 500) ELSE CASE kind % 6
    WHEN 0 THEN 'short' WHEN 1 THEN repeat('ab', 3000) WHEN 2 THEN noise(n, 2400)
    WHEN 3 THEN repeat(noise(n, 2400), 4) WHEN 4 THEN noise(n, 1400) END END;
CREATE TABLE tried AS SELECT n, value_of(n, n) AS a, value_of(n, n / 6) AS b FROM generate_series(1, 2360) n;
-- So few of its values compress that a sample would miss them.
CREATE TABLE untried (LIKE tried);
ALTER TABLE untried ALTER a SET STORAGE EXTERNAL;
INSERT INTO untried SELECT n, value_of(n, CASE WHEN n % 501 = 0 THEN 3 ELSE 2 END), repeat('n', 300) FROM generate_series(1, 3100) n;
CREATE TABLE noisy AS SELECT n, value_of(n, 2 * (n % 2)) AS a, repeat('n', 300) AS b FROM generate_series(1, 3000) n;
-- Its values were never tried, though its columns now say so.
CREATE TABLE altered (LIKE tried);
ALTER TABLE altered ALTER a SET STORAGE EXTERNAL;
INSERT INTO altered SELECT n, value_of(n, 1), repeat('n', 300) FROM generate_series(1, 3000) n;
ALTER TABLE altered ALTER a SET STORAGE EXTENDED;

CREATE FUNCTION values_out_of_line(t regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s WHERE chunk_seq = 0', (SELECT reltoastrelid::regclass FROM pg_class WHERE oid = t))
    INTO found;
    RETURN found;
END $$;

CREATE PROCEDURE compare(source regclass, alteration text DEFAULT 'SET LOGGED', columns text DEFAULT 'src.*') LANGUAGE plpgsql AS $$
DECLARE
    stored text := 'SELECT *, pg_column_size(a), pg_column_size(b), pg_column_compression(a), pg_column_compression(b) FROM ';
BEGIN
    EXECUTE format('CREATE TABLE loaded (n int PRIMARY KEY, a text, b text); ALTER TABLE loaded %1$s;
                    CREATE TABLE inserted (n int, a text, b text); ALTER TABLE inserted %1$s;
                    INSERT INTO inserted SELECT %2$s FROM %3$s src', alteration, columns, source);
    PERFORM lookup_etl.define_job('j', source, 'loaded', columns => columns);
    CALL lookup_etl.run('j');
    CALL assert_agrees(stored || 'loaded', stored || 'inserted');
    CALL assert_agrees('SELECT (SELECT l FROM loaded l WHERE l.n = i.n)::text FROM inserted i', 'SELECT i::text FROM inserted i');
    CALL assert_agrees($q$SELECT values_out_of_line('loaded')$q$, $q$SELECT values_out_of_line('inserted')$q$);
    CALL assert_rows($q$SELECT pg_relation_size('loaded') < pg_relation_size('inserted') * 1.15$q$, '(t)');
    DROP TABLE loaded, inserted;
END $$;

CALL compare('tried');
CALL compare('noisy');
CALL compare('untried');
CALL compare('altered');
CALL compare('noisy', 'ALTER a SET STORAGE EXTERNAL');
CALL compare('noisy', 'ALTER a SET STORAGE MAIN');
CALL compare('noisy', 'SET (toast_tuple_target = 128)');
CALL compare('noisy', 'SET (toast_tuple_target = 6000, fillfactor = 50)');
-- Values that are new, that left their row only to make room for another, and that join a compressed one.
CALL compare('noisy', columns => $$src.n, repeat('x', 30000 + src.n) AS a, src.b$$);
CALL compare('tried', columns => 'src.n, src.a, NULL::text AS b');
CREATE TABLE compressed AS SELECT n, value_of(n, 3) AS a, NULL AS b FROM generate_series(1, 2500) n;
CALL compare('compressed', columns => $$src.n, src.a, repeat('n', 1400) AS b$$);

CREATE TABLE unsplit (LIKE tried);
ALTER TABLE unsplit ALTER a SET STORAGE PLAIN;
SELECT lookup_etl.define_job('j', 'untried', 'unsplit');
CALL assert_error($q$CALL lookup_etl.run('j')$q$, '54000', 'row is too big');
SELECT lookup_etl.define_job('j', 'untried', 'unsplit', reject_on => '{54000}');
CALL lookup_etl.run('j');
CALL assert_agrees('TABLE unsplit', 'SELECT * FROM untried WHERE coalesce(length(a), 0) < 8000');
