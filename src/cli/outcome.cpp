#include "cli/outcome.h"

#include <fmt/format.h>

#include <iostream>

#include "cli/support/text.h"
#include "cli/terminal/console.h"
#include "cli/terminal/table.h"

namespace lookup_etl::cli {
namespace {

// The second started_at and finished_at replace the first with ISO 8601, whatever DateStyle is.
constexpr const char* kRunQuery = R"(
    SELECT *, to_json(started_at) #>> '{}' AS started_at, to_json(finished_at) #>> '{}' AS finished_at,
           extract(epoch FROM finished_at - started_at)::float8 AS seconds
    FROM lookup_etl.runs WHERE )";
constexpr const char* kLookupsQuery = "SELECT * FROM lookup_etl.run_lookups WHERE run_id = $1 ORDER BY position";
constexpr const char* kSamplesQuery =
    "SELECT lookup, reason, row_id, key FROM lookup_etl.run_samples WHERE run_id = $1 LIMIT 10";

std::string headline(const Row& run) {
    const std::string status = run.text("status");
    std::string line = fmt::format("{} {} of {}", run.text("kind") == "replay" ? "Replay" : "Run", run.count("run_id"),
                                   run.text("job"));
    if (run.has("batch")) {
        line += fmt::format(" (batch {})", run.text("batch"));
    }
    if (status == "skipped") {
        return line + " skipped: the batch is already loaded";
    }
    return fmt::format("{} {}{}{}", line, status,
                       run.has("seconds") ? " in " + format_duration(run.real("seconds")) : "",
                       status == "failed" ? ", and nothing was written. It had reached:" : "");
}

std::string counts(const LedgerEntry& entry) {
    std::string text = format_table({entry.run}, {{"source rows", "source_rows"},
                                                  {"loaded", "loaded_rows"},
                                                  {"dropped", "dropped_rows"},
                                                  {"rejected", "rejected_rows"},
                                                  {"written", "written_records"},
                                                  {"inserted", "target_inserted"},
                                                  {"updated", "target_updated"},
                                                  {"deleted", "target_deleted"}});
    text += format_table({entry.run}, {{"source total", "source_total"},
                                       {"loaded", "loaded_total"},
                                       {"dropped", "dropped_total"},
                                       {"rejected", "rejected_total"}});
    text += format_table(entry.lookups, {{"lookup", "lookup"},
                                         {"strategy", "strategy"},
                                         {"reference", "reference_rows"},
                                         {"input", "input_rows"},
                                         {"skipped", "skipped_rows"},
                                         {"matched", "matched_rows"},
                                         {"missed", "missed_rows"},
                                         {"duplicate", "duplicate_rows"},
                                         {"dropped", "dropped_rows"},
                                         {"rejected", "rejected_rows"}});
    return text +
           format_table(entry.samples, {{"lookup", "lookup"}, {"reason", "reason"}, {"row", "row_id"}, {"key", "key"}});
}

Json as_json(const Outcome& outcome) {
    Json result = {{"status", outcome.problem ? "failed" : "succeeded"}};
    if (outcome.entry) {
        result = outcome.entry->run.json();
        result["lookups"] = cli::as_json(outcome.entry->lookups);
        result["samples"] = cli::as_json(outcome.entry->samples);
    }
    if (const auto& problem = outcome.problem) {
        result["error"] = {{"code", problem->code},
                           {"message", problem->message},
                           {"detail", problem->detail},
                           {"context", problem->context},
                           {"hint", problem->hint}};
    }
    return result;
}

}  // namespace

std::optional<LedgerEntry> find_ledger_entry(Connection& connection, const char* condition,
                                             const Connection::Parameters& parameters) {
    const Rows runs =
        connection.query(fmt::format("{}{} ORDER BY run_id DESC LIMIT 1", kRunQuery, condition), parameters);
    if (runs.empty()) {
        return std::nullopt;
    }
    const Row& run = runs.front();
    const Connection::Parameters id = {std::to_string(run.count("run_id"))};
    return LedgerEntry{run, connection.query(kLookupsQuery, id),
                       run.text("status") == "failed" ? connection.query(kSamplesQuery, id) : Rows{}};
}

LedgerEntry read_ledger_entry(Connection& connection, std::int64_t run_id) {
    if (std::optional<LedgerEntry> entry = find_ledger_entry(connection, "run_id = $1", {std::to_string(run_id)})) {
        return *std::move(entry);
    }
    throw Failure({sqlstate::kUndefinedObject, fmt::format("run {} is no longer in the ledger", run_id)});
}

void try_to_add_entry(Outcome& outcome, const std::function<std::optional<LedgerEntry>()>& read) {
    try {
        outcome.entry = read();
    } catch (const Failure& failure) {
        print_problem("warning", {failure.problem().code, "could not read the ledger: " + failure.problem().message,
                                  "lookup_etl.runs tells how the run ended."});
    }
}

void print_outcome(const Outcome& outcome, bool json) {
    if (json) {
        print_json(as_json(outcome));
    } else if (const auto& entry = outcome.entry) {
        std::cout << printable(headline(entry->run)) << '\n';
        std::cout << (entry->run.text("status") == "skipped" ? "" : counts(*entry));
    }
    if (outcome.problem) {
        print_problem("error " + outcome.problem->code, *outcome.problem);
    }
}

}  // namespace lookup_etl::cli
