# A serializable reader that has found no key in a range conflicts with a load that adds keys there.

setup
{
    CREATE EXTENSION lookup_etl;
    CREATE TABLE source AS SELECT id FROM generate_series(2, 200) id;
    CREATE TABLE target (id int PRIMARY KEY);
    INSERT INTO target VALUES (1);
    CREATE TABLE marks (id int);
    SELECT FROM lookup_etl.define_job('load', source => 'source', target => 'target');
}

teardown
{
    DROP TABLE source, target, marks;
    DROP SCHEMA lookup_etl CASCADE;
}

session reader
setup            { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step search      { SELECT count(*) FROM target WHERE id = 100; }
step mark        { INSERT INTO marks VALUES (1); }
step reader_ends { COMMIT; }

session runner
setup            { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_marks  { SELECT count(*) FROM marks; }
step load        { CALL lookup_etl.run('load'); }
step runner_ends { COMMIT; }

permutation search read_marks load mark runner_ends reader_ends
