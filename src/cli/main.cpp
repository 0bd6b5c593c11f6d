// lookup-etl: runs jobs, imports files and reports on the ledger.

#include <clocale>

#include "cli/arguments.h"
#include "cli/import/import.h"
#include "cli/outcome.h"
#include "cli/report/report.h"
#include "cli/run.h"

namespace lookup_etl::cli {
namespace {

// A report is no run, so it has no outcome.
std::optional<Outcome> perform(const Arguments& arguments) {
    Connection connection(arguments.connection);
    switch (arguments.command) {
        case Command::kRun:
            return run_job(connection, arguments.job, arguments.batch);
        case Command::kReplay:
            return replay_job(connection, arguments.job, arguments.force);
        case Command::kImport:
            return import_file(connection, arguments.import);
        case Command::kReport:
            write_report(connection, arguments.report, arguments.json);
    }
    return std::nullopt;
}

// Each command names something in the extension's schema before it has a ledger entry.
Problem with_installation_hint(Problem problem) {
    const bool not_found = problem.code == sqlstate::kUndefinedSchema || problem.code == sqlstate::kUndefinedTable;
    if (not_found && (problem.message.find("\"lookup_etl.") != std::string::npos ||
                      problem.message.find("\"lookup_etl\"") != std::string::npos)) {
        problem.hint = "Run CREATE EXTENSION lookup_etl in this database, or choose another with -d.";
    }
    return problem;
}

ExitCode perform_and_show(const Arguments& arguments) {
    std::optional<Outcome> outcome;
    try {
        outcome = perform(arguments);
    } catch (const std::exception& error) {
        outcome = Outcome{.problem = problem_of(error)};
    }
    if (outcome && outcome->problem && !outcome->entry) {
        outcome->problem = with_installation_hint(*outcome->problem);
    }
    if (outcome) {
        print_outcome(*outcome, arguments.json);
    }
    return outcome && outcome->problem ? kFailure : kSuccess;
}

}  // namespace
}  // namespace lookup_etl::cli

int main(int argc, char** argv) {
    using namespace lookup_etl::cli;
    // All text is UTF-8, and a header must match the same columns for a scheduler as for a person.
    static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
    Arguments arguments;
    const std::optional<ExitCode> early_exit = parse_arguments(argc, argv, arguments);
    return early_exit ? *early_exit : perform_and_show(arguments);
}
