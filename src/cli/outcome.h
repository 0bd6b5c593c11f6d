// What came of a run, replay or import, and how it is shown.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cli/server/connection.h"
#include "cli/support/failure.h"

namespace lookup_etl::cli {

struct LedgerEntry {
    Row run;
    Rows lookups;
    Rows samples;  // only of a failed run
};

struct Outcome {
    std::optional<LedgerEntry> entry = std::nullopt;  // none if the work never began, or the connection was lost
    std::optional<Problem> problem = std::nullopt;
};

// The last run that meets a condition on lookup_etl.runs.
std::optional<LedgerEntry> find_ledger_entry(Connection& connection, const char* condition,
                                             const Connection::Parameters& parameters);
LedgerEntry read_ledger_entry(Connection& connection, std::int64_t run_id);

// The work is over by now, so a failure to read its entry is a warning: it must not hide the work's own error, or
// make a scheduler repeat a load that committed.
void try_to_add_entry(Outcome& outcome, const std::function<std::optional<LedgerEntry>()>& read);

// The problem goes to standard error in either form.
void print_outcome(const Outcome& outcome, bool json);

}  // namespace lookup_etl::cli
