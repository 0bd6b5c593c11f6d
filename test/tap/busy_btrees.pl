# Loads and sparse lookups work on a btree's pages while other sessions split, empty and vacuum them.
use strict;
use warnings;

use Test::More;
use TestServer;

my $node = start_server();
sql(q{
	CREATE EXTENSION amcheck;
	CREATE TABLE source AS SELECT n FROM generate_series(1, 3000) n;
	CREATE TABLE target (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int);
	SELECT lookup_etl.define_job('job' || number, 'source', 'target') FROM generate_series(1, 2) number;
});
$node->pgbench(
	'--no-vacuum --client=4 --transactions=80 --random-seed=1', 0, [qr{processed: 320/320}], [], 'no key is drawn twice',
	{
		'first@1' => q{CALL lookup_etl.run('job1')},
		'second@1' => q{CALL lookup_etl.run('job2')},
		'single@3' => q{INSERT INTO target (n) VALUES (0)},
		'removal@1' => q{DELETE FROM target WHERE id = (SELECT max(id) FROM target) AND n = 0; VACUUM target},
	});
is(sql(q{SELECT count(*) = (SELECT sum(written_records) FROM lookup_etl.runs) FROM target WHERE n > 0}),
	't', 'the target has what the ledger says');
is(sql(q{SELECT count(*) = count(DISTINCT id + 0), count(*) > 30000 FROM target}), 't|t', 'its keys are distinct');
is(sql(q{SELECT bt_index_parent_check('target_pkey', heapallindexed => true, rootdescend => true)}),
	'', 'the index passes amcheck');

# Every key always has its one fixed row, among others that come and go.
sql(q{
	CREATE TABLE versions AS SELECT n, 0 AS version FROM source;
	CREATE INDEX ON versions (n, version);
});
$node->pgbench(
	'--no-vacuum --client=4 --transactions=60 --random-seed=1', 0, [qr{processed: 240/240}], [], 'searches agree with a join',
	{
		'search@2' => q{SELECT 1 / (count(*) = (SELECT count(*) FROM versions) AND count(DISTINCT (src).n) = 3000)::int
			FROM lookup_etl.lookup(NULL::source, NULL::versions, 'ref.n = src.n', on_duplicate => 'all', strategy => 'sparse')},
		'crowd@1' => qq{\\set n random(1, 3000)\nINSERT INTO versions SELECT :n, generate_series(1, 1500)},
		'clear@1' => q{BEGIN; SELECT pg_advisory_xact_lock(1); DELETE FROM versions WHERE version > 0; COMMIT; VACUUM versions},
	});

done_testing();
