# A Citus coordinator and two nodes on loopback, with the tables that the citus_* tests share.
package CitusTest;

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run qw(start timeout);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw($coordinator @nodes start_cluster create_role create_orders sql try_sql start_sql wait_until same_rows
  fails_with last_run define_orders runs_on_shards runs_on_coordinator $MATCH $LOADED $MISSED);
our ($coordinator, @nodes);

our $MATCH = q{lookup_etl.reference('customers', 'c', 'c.code = src.code', returns => 'c.segment', on_miss => 'reject')};
# What that lookup should give, from local copies.
our $LOADED = 'SELECT o.*, c.segment FROM local_orders o JOIN local_customers c USING (code)';
our $MISSED = 'SELECT id FROM local_orders WHERE code NOT IN (SELECT code FROM local_customers)';

# Other users of the machine can reach loopback. The servers find the password in their environment.
my $password = do { open my $random, '<:raw', '/dev/urandom' or die $!; read $random, my $bytes, 16; unpack 'H*', $bytes };

sub start_node
{
	my $node = PostgreSQL::Test::Cluster->new($_[0]);
	$node->init(extra => [ '--encoding=UTF8', '--locale=C', '--auth-host=scram-sha-256' ]);
	$node->append_conf(
		'postgresql.conf', q{
		listen_addresses = '127.0.0.1'
		shared_preload_libraries = citus
		max_connections = 100
		max_prepared_transactions = 100
		shared_buffers = 32MB
		wal_level = replica
		max_wal_senders = 2
		timezone = UTC
		log_statement = none
		citus.local_hostname = '127.0.0.1'
		citus.node_conninfo = 'sslmode=disable'
		citus.enable_statistics_collection = off
		citus.recover_2pc_interval = -1
		citus.shard_count = 8});
	$node->start;
	$node->safe_psql('postgres', "ALTER ROLE CURRENT_USER PASSWORD '$password'; CREATE EXTENSION citus");
	return $node;
}

sub start_cluster
{
	my $shared = `pg_config --sharedir` =~ s/\n//r;
	plan skip_all => 'Citus is not installed' unless -e "$shared/extension/citus.control";
	$ENV{PGPASSWORD} = $password;
	($coordinator, @nodes) = map { start_node($_) } qw(coordinator node1 node2);
	sql("SELECT citus_set_coordinator_host('127.0.0.1', " . $coordinator->port . ')');
	sql("SELECT citus_add_node('127.0.0.1', " . $_->port . ')') for @nodes;
	sql('CREATE EXTENSION lookup_etl');
	return;
}

sub create_role { return sql("CREATE ROLE $_[0] LOGIN PASSWORD '$password'"); }

# One order in ten has no customer.
sub create_orders
{
	return sql(
		q{
		CREATE TABLE local_orders AS
		SELECT n::bigint AS id, 'c' || n % 100 AS code, n / 4.0 AS amount,
		       timestamptz '2027-01-01 00:00 UTC' + n % 48 * interval '1 hour' AS at
		FROM generate_series(1, 2000) n;
		CREATE TABLE local_customers AS SELECT 'c' || n AS code, 's' || n % 7 AS segment FROM generate_series(0, 89) n;
		CREATE TABLE orders (gone int, LIKE local_orders, PRIMARY KEY (id));
		ALTER TABLE orders DROP gone;
		CREATE TABLE customers (LIKE local_customers, PRIMARY KEY (code));
		CREATE TABLE facts (LIKE local_orders, segment text, PRIMARY KEY (id));
		SELECT create_distributed_table('orders', 'id'), create_distributed_table('facts', 'id'),
		       create_reference_table('customers');
		INSERT INTO orders TABLE local_orders;
		INSERT INTO customers TABLE local_customers});
}

sub sql { return $coordinator->safe_psql('postgres', "SET client_min_messages = warning; $_[0]"); }

# The output, then the messages with their SQLSTATEs.
sub try_sql
{
	my ($sql, $node) = @_;
	my (undef, $out, $err) = ($node // $coordinator)->psql('postgres', $sql, extra_params => [ '-v', 'VERBOSITY=verbose' ]);
	return "$out\n$err";
}

# Runs a script in the background. The result waits for its end, and gives its messages.
sub start_sql
{
	my ($in, $out) = ($_[0], '');
	my $process = start([ 'psql', '-XAtq', '-d', $coordinator->connstr('postgres'), '-c', $in ],
		'<', \undef, '>&', \$out, timeout($PostgreSQL::Test::Utils::timeout_default));
	return sub { $process->finish; return $out; };
}

sub wait_until
{
	my ($condition, $node) = @_;
	($node // $coordinator)->poll_query_until('postgres', "SELECT $condition") or die "timed out waiting until $condition";
	return;
}

sub same_rows
{
	my ($got, $expected, $name) = @_;
	my @rows = map { join "\n", sort split /\n/, sql($_) } $got, $expected;
	die "nothing to compare: $expected" if $rows[1] eq '';
	return ok($rows[0] eq $rows[1], $name) || diag(map { substr($_, 0, 300) . "\n--\n" } @rows);
}

sub fails_with
{
	my ($sql, $pattern, $name) = @_;
	return like(try_sql($sql), qr/ERROR:  $pattern/s, $name);
}

sub last_run { return sql("SELECT $_[0] FROM lookup_etl.runs ORDER BY run_id DESC LIMIT 1"); }

# The call that defines job "j"; the arguments replace or add parameters, and undef leaves one out.
sub define_orders
{
	my %parameters = (source => q{'orders'}, target => q{'facts'}, lookups => "ARRAY[$MATCH]", @_);
	my @given = map { "$_ => $parameters{$_}" } grep { defined $parameters{$_} } sort keys %parameters;
	return "SELECT lookup_etl.define_job('j', " . join(', ', @given) . ');';
}

# The tests define one job again and again, and so are rightly warned of its old rejects.
sub messages_of { return try_sql($_[0]) =~ s/WARNING: .* no longer names reject table .*//gr; }

# These two run a script that ends with a run, and check that it succeeded, and where.
sub runs_on_shards
{
	my ($sql, $name) = @_;
	my $messages = messages_of($sql);
	my $shards = '(SELECT count(*) > 1 FROM lookup_etl.run_partitions p WHERE p.run_id = runs.run_id AND lookup IS NULL)';
	return is($messages =~ /ERROR|WARNING|through the coordinator/ ? $messages : last_run("status, $shards"),
		'succeeded|t', "$name: runs on the shards");
}

sub runs_on_coordinator
{
	my ($sql, $reason, $name) = @_;
	return like(
		messages_of($sql),
		qr/\A(?!.*(ERROR|WARNING)).*through the coordinator, because $reason.*source rows/s,
		"$name: goes through the coordinator");
}

1;
