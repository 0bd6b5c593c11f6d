-- A large load stores long values as INSERT does: the same ones compressed, and the same ones out of line.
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
CREATE TABLE untried (LIKE tried);
ALTER TABLE untried ALTER a SET STORAGE EXTERNAL, ALTER b SET STORAGE EXTERNAL;
INSERT INTO untried SELECT n, a || '', b || '' FROM tried;

CREATE FUNCTION values_out_of_line(t regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s WHERE chunk_seq = 0', (SELECT reltoastrelid::regclass FROM pg_class WHERE oid = t))
    INTO found;
    RETURN found;
END $$;

CREATE PROCEDURE compare(source regclass, alteration text, columns text DEFAULT 'src.*') LANGUAGE plpgsql AS $$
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
    DROP TABLE loaded, inserted;
END $$;

CALL compare('tried', 'ALTER a SET STORAGE EXTENDED');
CALL compare('untried', 'ALTER a SET STORAGE EXTENDED');
CALL compare('tried', 'ALTER a SET STORAGE EXTERNAL');
CALL compare('tried', 'ALTER a SET STORAGE MAIN');
CALL compare('tried', 'SET (toast_tuple_target = 128)');
CALL compare('tried', 'SET (toast_tuple_target = 6000, fillfactor = 50)');
-- Values that are new, and ones that left their row only to make room for another.
CALL compare('tried', 'ALTER a SET STORAGE EXTENDED', 'src.n, src.a || src.b AS a, src.b');
CALL compare('tried', 'ALTER a SET STORAGE EXTENDED', 'src.n, src.a, NULL::text AS b');

CREATE TABLE unsplit (LIKE tried);
ALTER TABLE unsplit ALTER a SET STORAGE PLAIN;
SELECT lookup_etl.define_job('j', 'untried', 'unsplit');
CALL assert_error($q$CALL lookup_etl.run('j')$q$, '54000', 'row is too big');
SELECT lookup_etl.define_job('j', 'untried', 'unsplit', reject_on => '{54000}');
CALL lookup_etl.run('j');
CALL assert_agrees('TABLE unsplit', 'SELECT * FROM untried WHERE coalesce(length(a), 0) < 8000');
