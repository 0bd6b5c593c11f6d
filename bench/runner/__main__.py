"""Times lookup_etl beside plain SQL on a throwaway server. bench/workloads/README.md gives the method."""

import argparse
import os
import sys
from dataclasses import replace

import citus
from memory import print_memory
from ratios import print_checks, print_ratios
from server import SETTINGS, Server
from session import BenchmarkError
from sweep import print_sweep
from timing import Method
from workload import Workload, data_file, read_workload, workload_names

MEMORY_WORKLOADS = ["int_key", "text_key", "low_memory", "star", "query"]
INTERFACES = ["run", "output", "lookup", "command"]
# With fewer, some workloads have no rejects to compare.
LEAST_ROWS = 1000


def at_least(least: int, text: str) -> int:
    if not text.isdigit() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {least}")
    return int(text)


def sizes(text: str) -> list[int]:
    return [at_least(LEAST_ROWS, size) for size in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="default: all of " + ", ".join(workload_names()))
    add("--rows", type=lambda text: at_least(LEAST_ROWS, text), default=5_000_000, help="of orders (5000000)")
    add("--repetitions", type=lambda text: at_least(1, text), default=3, help="timings of each form (3)")
    add("--workers", type=lambda text: at_least(0, text), default=os.cpu_count(), help="at most, for each side (cores)")
    add("--pg", metavar="MAJOR", help="version of PostgreSQL (the system's)")
    add("--settings", choices=list(SETTINGS), default="warehouse", help="of the server (warehouse)")
    add("--through", choices=INTERFACES, default="run", help="what is called; takes the workloads that have it (run)")
    add("--plain", metavar="NAME", help="time only this plain form, which every workload must have (all of them)")
    add("--cold", action="store_true", help="empty the caches before each timing")
    add("--keep", metavar="FOLDER", help="keep the build and the data there, and use them again")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check", action="store_true", help="only check that the rows agree, and print TAP")
    mode("--memory", action="store_true", help="peak memory at a tenth of the rows and at all of them")
    mode("--sweep", action="store_true", help="auto beside each forced strategy")
    mode("--citus", action="store_true", help="on a Citus cluster, whose workloads are " + ", ".join(citus.WORKLOADS))
    add("--sources", type=sizes, metavar="N,...", help="sizes to sweep (the rows, a tenth, a hundredth, a thousandth)")
    add("--references", type=sizes, metavar="N,...", help="likewise")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.workloads) - set(citus.WORKLOADS if arguments.citus else workload_names()):
        parser.error(f"there is no workload {name}")
    if arguments.workloads if arguments.sweep else arguments.sources or arguments.references:
        parser.error("--sources and --references go with --sweep, and workloads without it")
    if arguments.citus and arguments.cold:
        parser.error("--cold does not go with --citus")
    if (arguments.through != "run" or arguments.plain) and (arguments.citus or arguments.sweep or arguments.memory):
        parser.error("--through and --plain do not go with --citus, --sweep or --memory")
    return arguments


def with_one_plain_form(workload: Workload, name: str) -> Workload:
    forms = [form for form in workload.plain_forms if form.name == name]
    if not forms:
        raise BenchmarkError(f"{workload.name} has no plain form called {name!r}")
    return replace(workload, plain_forms=forms)


def run(arguments: argparse.Namespace) -> bool:
    if arguments.citus:
        cluster = citus.start_cluster(arguments.pg, arguments.settings, arguments.workers, arguments.rows)
        return citus.print_citus_ratios(cluster, arguments.repetitions, arguments.workloads)
    server = Server(arguments.pg, arguments.settings, arguments.workers, arguments.rows)
    method = Method(server, arguments.repetitions, arguments.cold, as_commands=arguments.through == "command")
    # With no median to leave it out, the first form alone would pay for filling the caches.
    method.warms_up = arguments.repetitions == 1 and not (arguments.cold or arguments.check)
    if method.as_commands:
        server.install_command()
    names = (
        [] if arguments.sweep else arguments.workloads or (MEMORY_WORKLOADS if arguments.memory else workload_names())
    )
    workloads = [workload for name in names if (workload := read_workload(name).through(arguments.through))]
    if names and not workloads:
        raise BenchmarkError(f"none of these workloads has a form for {arguments.through}")
    if arguments.plain:
        workloads = [with_one_plain_form(workload, arguments.plain) for workload in workloads]
    server.load(
        [path for workload in workloads for path in workload.data_files] + [data_file("tenth")] * arguments.memory
    )
    if arguments.check:
        return print_checks(method, workloads)

    print(
        f"PostgreSQL {server.value('SHOW server_version')}, {arguments.settings} settings, {os.cpu_count()} cores, "
        f"through {arguments.through}, up to {arguments.workers} workers, {'cold' if arguments.cold else 'warm'} caches, "
        f"{'' if arguments.sweep else f'{arguments.rows:,} rows, '}medians of {arguments.repetitions}\n"
    )
    if arguments.sweep:
        decades = [size for size in (arguments.rows // 10**power for power in range(4)) if size >= LEAST_ROWS]
        return print_sweep(method, arguments.sources or decades, arguments.references or decades)
    return print_memory(method, workloads) if arguments.memory else print_ratios(method, workloads)


if __name__ == "__main__":
    try:
        sys.exit(0 if run(parse_arguments()) else 1)
    except BenchmarkError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
