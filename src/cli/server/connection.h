// A session with the server, in autocommit. Every error leaves it as a Failure.
#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/server/row.h"
#include "cli/support/failure.h"

namespace lookup_etl::cli {

namespace compat {
class Adopted;
}

// What is empty comes from the PG* variables, as in psql.
struct ConnectionOptions {
    std::string database;  // or a connection string, or a URI
    std::string host;
    std::string port;
    std::string user;
    std::string password;
    std::string role;
    bool may_ask_for_password = true;
};

// Statements go through libpqxx. libpq serves where libpqxx hides too much: the password prompt, the row count of
// COPY, and a cancel from a signal handler.
class Connection {
  public:
    using Parameters = std::vector<std::optional<std::string>>;

    explicit Connection(ConnectionOptions options);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    Rows query(const std::string& sql, const Parameters& parameters = {});
    Row query_row(const std::string& sql, const Parameters& parameters = {});

    // These two return the number of rows that the server says it wrote.
    std::int64_t execute(const std::string& sql);
    std::int64_t copy(const std::string& sql, std::string_view data);

    void roll_back();

    // A signal handler may call this.
    void cancel() const;

    // The JSON that the last call with send_entry gave.
    [[nodiscard]] const std::optional<std::string>& sent_entry() const { return sent_entry_; }
    // Nothing while the session lasts.
    [[nodiscard]] std::optional<Problem> loss() const;

    // The options that open another session like this one, without asking anything.
    [[nodiscard]] const ConnectionOptions& options() const { return options_; }

  private:
    template <typename Statement>
    auto send(const Statement& statement);
    [[noreturn]] void fail() const;

    ConnectionOptions options_;
    std::optional<std::string> sent_entry_;
    PGconn* raw_;  // owned by session_
    std::unique_ptr<compat::Adopted> session_;
    std::unique_ptr<PGcancel, void (*)(PGcancel*)> canceller_;
};

}  // namespace lookup_etl::cli
