#include "cli/import/import.h"

#include <algorithm>
#include <cctype>

#include "cli/import/transfer.h"
#include "cli/server/interrupt.h"

namespace lookup_etl::cli {
namespace {

std::int64_t begin_import(Connection& connection, const ImportOptions& options) {
    const CancelOnInterrupt cancel(connection);  // it may have to wait its turn
    return connection.query_row("SELECT lookup_etl.begin_import($1, $2) AS run_id", {options.table, options.batch})
        .count("run_id");
}

Row read_entry(Connection& connection, std::int64_t run_id) {
    const Row result = connection.query_row("SELECT lookup_etl.entry_json($1) AS entry", {std::to_string(run_id)});
    return Row(Json::parse(result.text("entry")));
}

void finish_import(Connection& connection, std::int64_t run_id, const ImportCounts& counts,
                   const std::optional<Problem>& problem) {
    Connection::Parameters parameters = {std::to_string(run_id), std::to_string(counts.source_rows),
                                         std::to_string(counts.loaded_rows), std::to_string(counts.rejected_rows)};
    parameters.push_back(problem ? std::optional(problem->code) : std::nullopt);
    parameters.push_back(problem ? std::optional(problem->message) : std::nullopt);
    connection.query("SELECT lookup_etl.finish_import($1, $2, $3, $4, $5, $6)", parameters);
}

// The message may quote characters that the database's encoding lacks.
void record_failure(Connection& connection, std::int64_t run_id, const ImportCounts& counts, Problem problem) {
    connection.roll_back();
    try {
        finish_import(connection, run_id, counts, problem);
    } catch (const Failure&) {
        std::ranges::replace_if(
            problem.message, [](char byte) { return isascii(byte) == 0; }, '?');
        finish_import(connection, run_id, counts, problem);
    }
}

void load_and_commit(Connection& connection, const ImportOptions& options, std::int64_t run_id, ImportCounts& counts) {
    connection.execute("BEGIN");
    {
        const CancelOnInterrupt cancel(connection);
        transfer_file(connection, options, describe_table(connection, options.table), run_id, counts);
    }
    check_for_interrupt();
    finish_import(connection, run_id, counts, std::nullopt);
    connection.execute("COMMIT");
}

}  // namespace

Outcome import_file(Connection& connection, const ImportOptions& options) {
    const std::int64_t run_id = begin_import(connection, options);
    if (const Row entry = read_entry(connection, run_id); entry.text("status") == "skipped") {
        return {entry};
    }
    Outcome outcome;
    ImportCounts counts;
    try {
        load_and_commit(connection, options, run_id, counts);
    } catch (const std::exception& error) {
        outcome.problem = problem_of(error);
    }
    try {
        if (outcome.problem) {
            record_failure(connection, run_id, counts, *outcome.problem);
        }
        outcome.entry = read_entry(connection, run_id);
    } catch (const Failure& failure) {
        warn_of_unread_entry(failure.problem());
    }
    return outcome;
}

}  // namespace lookup_etl::cli
