"""Times forms of one workload against each other, and checks that they give the same rows."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from command import command_seconds
from server import Server
from session import BenchmarkError, Session
from workload import Form, Workload

FRESH_SCHEMA = """
DROP SCHEMA IF EXISTS work CASCADE;
CREATE SCHEMA work;
SET search_path = work, public;
SET work_mem = '256MB';
SET lookup_etl.memory_limit = '256MB';
"""
SHARED_REJECT_COLUMNS = """
SELECT string_agg(quote_ident(attname), ', ' ORDER BY missed.attnum)
FROM pg_attribute missed JOIN pg_attribute rejects USING (attname)
WHERE missed.attrelid = 'missed'::regclass AND rejects.attrelid = 'target_rejects'::regclass AND missed.attnum > 0
"""


@dataclass
class Method:
    server: Server
    repetitions: int
    cold: bool
    as_commands: bool = False
    warms_up: bool = False


@contextmanager
def prepared_session(server: Server, workload: Workload, form: Form) -> Iterator[Session]:
    """Every form starts from the same state: new tables, the job defined, and nothing waiting to be written."""
    with server.session() as session:
        session.run("\n".join([FRESH_SCHEMA, form.prologue, workload.setup, workload.job, "CHECKPOINT;"]))
        yield session
        session.run("DROP SCHEMA work CASCADE;")


def checksum(session: Session, query: str) -> str:
    """The same for the same rows in any order."""
    total = session.value(f"SELECT count(*), sum(hashtextextended(q_::text, 0)) FROM ({query}) q_")
    count, digest = total.split("|")
    if count == "0":
        raise BenchmarkError(f"nothing to compare, as this gives no rows: {query}")
    return f"{count} rows with checksum {digest}"


def describe_rows(session: Session, workload: Workload, form: Form) -> str:
    description = "target: " + checksum(session, workload.rows)
    if workload.writes_rejects and session.value("SELECT to_regclass('missed')"):
        query = f"SELECT {session.value(SHARED_REJECT_COLUMNS)} FROM {'missed' if form.is_plain else 'target_rejects'}"
        description += ", rejects: " + checksum(session, query)
    return description


def check_agreement(rows: dict[str, str]) -> None:
    if len(set(rows.values())) > 1:
        raise BenchmarkError("the rows differ\n" + "\n".join(f"{name}: {text}" for name, text in rows.items()))


def time_form(method: Method, session: Session, form: Form) -> float:
    if method.as_commands:
        return command_seconds(method.server, session, form)
    started = time.perf_counter()
    session.run(form.sql)
    return time.perf_counter() - started


def median_seconds(method: Method, workload: Workload, forms: list[Form]) -> dict[str, float]:
    """Runs the forms in turn, again and again, so that a slow spell of the machine falls on all of them."""
    seconds: dict[str, list[float]] = {form.name: [] for form in forms}
    rows: dict[str, str] = {}
    if method.warms_up:
        with prepared_session(method.server, workload, forms[0]) as session:
            time_form(method, session, forms[0])
    for _ in range(method.repetitions):
        for form in forms:
            if method.cold:
                method.server.empty_caches()
            with prepared_session(method.server, workload, form) as session:
                seconds[form.name].append(time_form(method, session, form))
                if form.name not in rows:
                    rows[form.name] = describe_rows(session, workload, form)
                    check_agreement(rows)
    return {name: statistics.median(times) for name, times in seconds.items()}
