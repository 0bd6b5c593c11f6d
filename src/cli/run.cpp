#include "cli/run.h"

#include <utility>

#include "cli/server/interrupt.h"
#include "cli/terminal/console.h"
#include "cli/terminal/progress_bar.h"

namespace lookup_etl::cli {
namespace {

// Reads the progress view through a second connection, which a short run never needs.
class ProgressWatcher {
  public:
    ProgressWatcher(ConnectionOptions options, std::string pid) : options_(std::move(options)), pid_(std::move(pid)) {}

    Progress measure() {
        if (!unavailable_) {
            try {
                return read();
            } catch (const Failure&) {
                unavailable_ = true;  // the run matters more than its bar
            }
        }
        return {"running (no progress available)"};
    }

  private:
    Progress read() {
        if (!connection_) {
            connection_.emplace(options_);
        }
        const Rows rows = connection_->query("SELECT * FROM lookup_etl.progress WHERE pid = $1", {pid_});
        if (rows.empty()) {
            return {"waiting"};
        }
        const Row& row = rows.front();
        Progress progress{row.text("phase"), row.count("rows_done")};
        if (row.count("rows_expected") > 0) {
            progress.fraction = row.real("rows_done") / row.real("rows_expected");
        }
        return progress;
    }

    ConnectionOptions options_;
    std::string pid_;
    std::optional<Connection> connection_;
    bool unavailable_ = false;
};

// The call is outside any transaction block, so that the procedure can commit a failed run's entry.
Outcome call(Connection& connection, const std::string& sql, const std::string& job,
             const std::optional<std::string>& argument) {
    const std::int64_t pid =
        can_show_status() ? connection.query_row("SELECT pg_backend_pid() AS pid").count("pid") : 0;
    Outcome outcome;
    try {
        ProgressWatcher watcher(connection.options(), std::to_string(pid));
        const ProgressBar bar([&watcher] { return watcher.measure(); });
        const CancelOnInterrupt cancel(connection);
        connection.query(sql, {job, argument});
    } catch (const Failure& failure) {
        outcome.problem = failure.problem();
    }
    if (const std::optional<std::string>& entry = connection.sent_entry()) {
        outcome.entry.emplace(Json::parse(*entry));
    } else if (const std::optional<Problem> loss = connection.loss()) {
        warn_of_unread_entry(*loss);
    }
    return outcome;
}

}  // namespace

Outcome run_job(Connection& connection, const std::string& job, const std::optional<std::string>& batch) {
    return call(connection, "CALL lookup_etl.run($1, batch => $2, send_entry => true)", job, batch);
}

Outcome replay_job(Connection& connection, const std::string& job, bool force) {
    return call(connection, "CALL lookup_etl.replay($1, force => $2, send_entry => true)", job,
                force ? "true" : "false");
}

}  // namespace lookup_etl::cli
