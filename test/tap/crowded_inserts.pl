# Loads, single inserts, deletes and vacuums all work at once on the end of one index and on its sequence.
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

done_testing();
