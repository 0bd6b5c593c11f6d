#include "cli/server/connection.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "cli/server/message.h"
#include "cli/server/pqxx_compat.h"
#include "cli/terminal/console.h"

namespace lookup_etl::cli {
namespace {

using RawConnection = std::unique_ptr<PGconn, void (*)(PGconn*)>;
using RawResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

enum TypeOid : pqxx::oid { kBoolean = 16, kBigint = 20, kInteger = 23, kDoublePrecision = 701 };

// Small enough for the server to start on the rows while the rest are being sent.
constexpr std::size_t kCopyMessageBytes = std::size_t{64} << 10U;

// A connection string in dbname overrides the keywords before it, as in psql, and yields to those after it.
RawConnection attempt_connection(const ConnectionOptions& options) {
    const std::array<const char*, 8> keywords = {
        "host", "port", "user", "password", "dbname", "fallback_application_name", "client_encoding", nullptr};
    const std::array<const char*, 8> values = {options.host.c_str(),
                                               options.port.c_str(),
                                               options.user.c_str(),
                                               options.password.c_str(),
                                               options.database.c_str(),
                                               "lookup-etl",
                                               "UTF8",
                                               nullptr};
    return {PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1), PQfinish};
}

PGconn* open_connection(ConnectionOptions& options) {
    RawConnection connection = attempt_connection(options);
    if (PQconnectionNeedsPassword(connection.get()) != 0 && options.may_ask_for_password && isatty(STDIN_FILENO) != 0) {
        const char* password = getpass("Password: ");
        options.password = password != nullptr ? password : "";
        connection = attempt_connection(options);
    }
    options.may_ask_for_password = false;
    if (PQstatus(connection.get()) != CONNECTION_OK) {
        throw Failure(parse_server_message(PQerrorMessage(connection.get())).problem);
    }
    return connection.release();
}

void take_notice(void* sent_entry, const char* text) {
    const ServerMessage notice = parse_server_message(text);
    if (notice.problem.code == sqlstate::kEntry) {
        *static_cast<std::optional<std::string>*>(sent_entry) = notice.problem.message;
    } else {
        print_problem(notice.severity, notice.problem);
    }
}

// numeric stays text, so that a total keeps every digit.
template <typename Field>
Json to_value(const Field& field) {
    if (field.is_null()) {
        return nullptr;
    }
    switch (field.type()) {
        case kBoolean:
            return field.template as<bool>();
        case kBigint:
        case kInteger:
            return field.template as<std::int64_t>();
        case kDoublePrecision:
            return field.template as<double>();
        default:
            return field.c_str();
    }
}

}  // namespace

Connection::Connection(ConnectionOptions options)
    : options_(std::move(options)),
      raw_(open_connection(options_)),
      session_(std::make_unique<compat::Adopted>(raw_)),
      canceller_(PQgetCancel(raw_), PQfreeCancel) {
    PQsetErrorVerbosity(raw_, PQERRORS_VERBOSE);
    PQsetNoticeProcessor(raw_, take_notice, &sent_entry_);
    if (!options_.role.empty()) {
        execute("SET ROLE " + session_->get().quote_name(options_.role));
    }
}

Connection::~Connection() = default;

std::optional<Problem> Connection::loss() const {
    if (PQstatus(raw_) == CONNECTION_OK) {
        return std::nullopt;
    }
    return Problem{sqlstate::kConnectionFailure, "the connection to the server was lost"};
}

template <typename Statement>
auto Connection::send(const Statement& statement) {
    if (const std::optional<Problem> problem = loss()) {
        throw Failure(*problem);
    }
    pqxx::nontransaction autocommit(session_->get());
    try {
        return statement(autocommit);
    } catch (const pqxx::failure&) {
        fail();
    }
}

void Connection::fail() const { throw Failure(parse_server_message(PQerrorMessage(raw_)).problem); }

Rows Connection::query(const std::string& sql, const Parameters& parameters) {
    const pqxx::result result =
        send([&](pqxx::transaction_base& autocommit) { return compat::execute(autocommit, sql, parameters); });
    Rows rows;
    for (const auto& row : result) {
        Json values = Json::object();
        for (const auto& field : row) {
            values[field.name()] = to_value(field);
        }
        rows.emplace_back(std::move(values));
    }
    return rows;
}

Row Connection::query_row(const std::string& sql, const Parameters& parameters) { return query(sql, parameters).at(0); }

std::int64_t Connection::execute(const std::string& sql) {
    return send([&](pqxx::transaction_base& autocommit) { return autocommit.exec(sql); }).affected_rows();
}

std::int64_t Connection::copy(const std::string& sql, std::string_view data) {
    if (PQresultStatus(RawResult(PQexec(raw_, sql.c_str()), PQclear).get()) != PGRES_COPY_IN) {
        fail();
    }
    for (std::size_t sent = 0; sent < data.size(); sent += kCopyMessageBytes) {
        const std::string_view message = data.substr(sent, kCopyMessageBytes);
        if (PQputCopyData(raw_, message.data(), static_cast<int>(message.size())) != 1) {
            fail();
        }
    }
    if (PQputCopyEnd(raw_, nullptr) != 1) {
        fail();
    }
    const RawResult result(PQgetResult(raw_), PQclear);
    const RawResult end_of_results(PQgetResult(raw_), PQclear);
    if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) {
        fail();
    }
    return std::stoll(PQcmdTuples(result.get()));
}

void Connection::roll_back() {
    if (PQtransactionStatus(raw_) != PQTRANS_IDLE) {
        execute("ROLLBACK");
    }
}

void Connection::cancel() const {
    std::array<char, 256> reason{};
    if (PQcancel(canceller_.get(), reason.data(), reason.size()) == 0) {
        for (const std::string_view part : {"warning: could not cancel: ", std::as_const(reason).data()}) {
            [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, part.data(), part.size());
        }
    }
}

}  // namespace lookup_etl::cli
