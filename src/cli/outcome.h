// What came of a run, replay or import, and how it is shown.
#pragma once

#include <optional>

#include "cli/server/row.h"
#include "cli/support/failure.h"

namespace lookup_etl::cli {

struct Outcome {
    std::optional<Row> entry = std::nullopt;  // none if the work never began, or the connection was lost
    std::optional<Problem> problem = std::nullopt;
};

// The work is over by now, so a failure to read its entry is a warning: it must not hide the work's own error, or
// make a scheduler repeat a load that committed.
void warn_of_unread_entry(const Problem& cause);

// The problem goes to standard error in either form.
void print_outcome(const Outcome& outcome, bool json);

}  // namespace lookup_etl::cli
