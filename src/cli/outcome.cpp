#include "cli/outcome.h"

#include <fmt/format.h>

#include <iostream>

#include "cli/support/text.h"
#include "cli/terminal/console.h"
#include "cli/terminal/table.h"

namespace lookup_etl::cli {
namespace {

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

std::string counts(const Row& entry) {
    std::string text = format_table({entry}, {{"source rows", "source_rows"},
                                              {"loaded", "loaded_rows"},
                                              {"dropped", "dropped_rows"},
                                              {"rejected", "rejected_rows"},
                                              {"written", "written_records"},
                                              {"inserted", "target_inserted"},
                                              {"updated", "target_updated"},
                                              {"deleted", "target_deleted"}});
    text += format_table({entry}, {{"source total", "source_total"},
                                   {"loaded", "loaded_total"},
                                   {"dropped", "dropped_total"},
                                   {"rejected", "rejected_total"}});
    text += format_table(entry.rows("lookups"), {{"lookup", "lookup"},
                                                 {"strategy", "strategy"},
                                                 {"reference", "reference_rows"},
                                                 {"input", "input_rows"},
                                                 {"skipped", "skipped_rows"},
                                                 {"matched", "matched_rows"},
                                                 {"missed", "missed_rows"},
                                                 {"duplicate", "duplicate_rows"},
                                                 {"dropped", "dropped_rows"},
                                                 {"rejected", "rejected_rows"}});
    return text + format_table(entry.rows("samples"),
                               {{"lookup", "lookup"}, {"reason", "reason"}, {"row", "row_id"}, {"key", "key"}});
}

Json as_json(const Outcome& outcome) {
    Json result = outcome.entry ? outcome.entry->json() : Json{{"status", outcome.problem ? "failed" : "succeeded"}};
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

void warn_of_unread_entry(const Problem& cause) {
    print_problem("warning", {cause.code, "could not read the ledger: " + cause.message,
                              "lookup_etl.runs tells how the run ended."});
}

void print_outcome(const Outcome& outcome, bool json) {
    if (json) {
        print_json(as_json(outcome));
    } else if (const auto& entry = outcome.entry) {
        std::cout << printable(headline(*entry)) << '\n';
        std::cout << (entry->text("status") == "skipped" ? "" : counts(*entry));
    }
    if (outcome.problem) {
        print_problem("error " + outcome.problem->code, *outcome.problem);
    }
}

}  // namespace lookup_etl::cli
