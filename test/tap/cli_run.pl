# lookup-etl run and replay, and what all commands share: connecting, usage and exit codes.
use strict;
use warnings;

use CommandTest;
use Test::More;

my $node = start_server();
sql(q{
	CREATE TABLE customers (code text, segment text);
	INSERT INTO customers VALUES ('a', 'retail');
	CREATE TABLE orders (id int PRIMARY KEY, code text, amount numeric);
	INSERT INTO orders VALUES (1, 'a', 0.1), (2, 'a', 12345678901234567890.1), (3, E'b\033[2J ', 1);
	CREATE TABLE facts (LIKE orders, segment text);
	SELECT lookup_etl.define_job(job, 'orders', 'facts', control_total => 'src.amount', lookups => ARRAY[
		lookup_etl.reference('customers', 'c', 'c.code = src.code', returns => 'c.segment', on_miss => on_miss)])
	FROM (VALUES ('load', 'reject'), ('it''s strict', 'fail')) AS jobs (job, on_miss);
	CREATE ROLE outsider LOGIN;
});

my $loaded = etl(qw(run load --batch b1));
is($loaded->{status}, 0, 'a run succeeds');
like($loaded->{out}, qr/^Run \d+ of load \(batch b1\) succeeded in /, '  and says so');
like($loaded->{out}, qr/source rows +loaded +dropped +rejected.*\n +3 +2 +0 +1 /, '  with its counts');
like($loaded->{out}, qr/^ +c +\w+ +1 +3 +0 +2 +1 +0 +0 +1$/m, "  and its lookup's");
unlike($loaded->{err}, qr/\r/, 'there is no bar without a terminal');

my $again = etl(qw(run load --batch b1));
like("$again->{status} $again->{out}", qr/^0 .* skipped: the batch is already loaded/, 'a loaded batch is skipped');

my $failed = etl('run', "it's strict");
fails_with($failed, qr/error LE001: .*hint: /s, 'a failed run');
like($failed->{out}, qr/failed.*no_match +3 +"b\\x1B\[2J "/s, '  shows its entry and samples');
unlike($failed->{out} . $failed->{err}, qr/\e/, '  without control characters');
my $entry = etl_json('run', "it's strict");
is(sql("SELECT status, error_code FROM lookup_etl.runs WHERE run_id = $entry->{run_id}"), 'failed|LE001', '  which survives');
is_deeply([ @$entry{qw(status error_code)}, $entry->{error}{code} ], [qw(failed LE001 LE001)], '  also as JSON');

is_deeply([ @$entry{qw(job owner source_rows)}, $entry->{samples}[0]{key} ],
	[ "it's strict", sql('SELECT current_user'), 3, "b\e[2J " ], '  whose text is whole');
is(sql(qq{
		SELECT (entry - '{seconds,lookups,samples}'::text[]) - ARRAY(SELECT key FROM jsonb_each(to_jsonb(r)) WHERE value = entry->key),
		       entry ?& ARRAY(SELECT jsonb_object_keys(to_jsonb(r))),
		       (entry->'seconds')::numeric = extract(epoch FROM finished_at - started_at),
		       entry->'lookups' = (SELECT jsonb_agg(l) FROM lookup_etl.run_lookups l WHERE l.run_id = r.run_id)
		FROM lookup_etl.runs r, CAST(lookup_etl.entry_json(run_id) AS jsonb) entry WHERE run_id = $entry->{run_id}}),
	'{}|t|t|t', '  and agrees with the views');

sql(q{INSERT INTO customers SELECT code, 'new' FROM orders WHERE id = 3});
my $replay = etl_json(qw(replay load));
is_deeply([ @$replay{qw(kind status source_rows loaded_rows)}, $replay->{lookups}[0]{matched_rows} ],
	[ 'replay', 'succeeded', 1, 1, 1 ], 'a replay loads the late row');
is(etl_json(qw(run load))->{source_total}, '12345678901234567891.2', 'a total keeps every digit');

sql(q{
	CREATE TABLE latest (LIKE orders INCLUDING ALL);
	SELECT lookup_etl.define_job('keyed', 'orders', 'latest', mode => 'upsert', lookups => ARRAY[
		lookup_etl.reference('customers', 'c', 'c.code = src.code AND src.id < 3', on_miss => 'reject')])});
etl(qw(run keyed));
fails_with(etl(qw(replay keyed)), qr/55000/, 'a replay may need --force');
is(etl(qw(replay keyed --force))->{status}, 0, '  and then runs');

is_deeply([ map { $_->{status}, $_->{error}{code}, $_->{run_id} } etl_json(qw(run nothing)) ], [ 'failed', '42704', undef ],
	'no such job');
fails_with(etl(qw(-U outsider run load)), qr/42704/, "another role's job");

sql(q{
	TRUNCATE facts;
	CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
	CREATE TRIGGER wait BEFORE INSERT ON facts FOR EACH ROW EXECUTE FUNCTION wait()});
my $lock = hold_lock();
my $running = start_etl([qw(run load --batch b2)], terminal => 1);
wait_until(q{EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)});
my $phase = sql('SELECT phase FROM lookup_etl.progress');
$running->{harness}->pump until $running->{err} =~ /\Q$phase\E  \d+ rows?/;
isnt($phase, '', 'a terminal shows the progress');
$running->{harness}->signal('INT');
fails_with(finish_etl($running), qr/57014/, 'Ctrl-C cancels the run');
is(sql(q{SELECT status, error_code, (SELECT count(*) FROM facts) FROM lookup_etl.runs WHERE batch = 'b2'}),
	'failed|57014|0', '  which is in the ledger, with nothing loaded');
$running = start_etl([qw(run load --batch b3)]);
wait_until(q{EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)});
sql(q{SELECT pg_terminate_backend(pid) FROM lookup_etl.progress});
fails_with(finish_etl($running), qr/lookup_etl.runs tells how the run ended/, 'a lost connection points to the ledger');
release_lock($lock);

sql(q{CREATE DATABASE bytes ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0});
$node->safe_psql('bytes', q{
	CREATE EXTENSION lookup_etl;
	CREATE TABLE words AS SELECT 'a' AS word;
	CREATE TABLE copies (word text);
	SELECT lookup_etl.define_job('copy', 'words', 'copies', filter => E'src.word <> \'\xE9\'')});
my $unsendable = etl(qw(-d bytes run copy));
like("$unsendable->{status} $unsendable->{err}", qr/^0 .*could not send the ledger entry: invalid byte sequence/s,
	'an entry that is not UTF-8 does not fail a run');
is($node->safe_psql('bytes', 'TABLE copies'), 'a', '  which has loaded');

{
	my ($host, $port) = ($node->host, $node->port);
	local @ENV{qw(PGHOST PGDATABASE)} = ("$host/nowhere", 'nowhere');
	fails_with(etl(qw(run load)), qr/nowhere/, 'no server');
	is(etl(@$_)->{status}, 0, "connects with $_->[0] $_->[1]")
	  for ([ '-d', 'postgres', '-h', $host, '-p', $port, 'report' ], [ 'report', '-d', "host=$host dbname=postgres" ],
		[ '--dbname', "postgresql:///postgres?host=$host", 'report' ]);
}

sql(q{CREATE ROLE careful LOGIN PASSWORD 'open sesame'});
unlink $node->data_dir . '/pg_hba.conf';
$node->append_conf('pg_hba.conf', 'local all careful scram-sha-256');
$node->append_conf('pg_hba.conf', 'local all all trust');
$node->restart;
fails_with(etl(qw(-U careful report)), qr/no password supplied/, 'without a terminal, no password is asked for');
{
	local $ENV{PGPASSWORD} = 'open sesame';
	is(etl(qw(-U careful report))->{status}, 0, 'PGPASSWORD');
}

is(etl(@$_)->{status}, 2, "wrong usage: @$_")
  for ([], ['walk'], ['run'], [qw(run a b)], [qw(run load --force)], [ qw(run load --batch), '' ], [qw(import file)],
	map { [ qw(import file table), @$_ ] } [qw(--max-rejects 1)], [qw(--rejects r --max-rejects -1)],
	[qw(--encoding klingon)], [qw(--encoding utf-8//IGNORE)], [qw(--date-order ydm)], [qw(--separator ab)]);
like(etl(qw(-d template1), @$_)->{err}, qr/CREATE EXTENSION lookup_etl/, "without the extension: @$_") for [qw(run load)], ['report'];
like(etl('--help')->{out}, qr/run.*replay.*import.*report/s, '--help');
is(etl('--version')->{out}, sql(q{SELECT 'lookup-etl ' || extversion FROM pg_extension WHERE extname = 'lookup_etl'}) . "\n",
	'--version');

done_testing();
