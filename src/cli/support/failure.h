// Why something did not work, in the parts that a PostgreSQL error has.
#pragma once

#include <exception>
#include <string>
#include <utility>

namespace lookup_etl::cli {

struct Problem {
    std::string code;  // a SQLSTATE
    std::string message;
    std::string hint = {};
    std::string detail = {};
    std::string context = {};
};

class Failure : public std::exception {
  public:
    explicit Failure(Problem problem) : problem_(std::move(problem)) {}

    [[nodiscard]] const Problem& problem() const { return problem_; }
    [[nodiscard]] const char* what() const noexcept override { return problem_.message.c_str(); }

  private:
    Problem problem_;
};

// The codes of the problems that the command finds itself.
namespace sqlstate {
inline constexpr const char* kBadCharacter = "22021";
inline constexpr const char* kBadDate = "22007";
inline constexpr const char* kBadFileFormat = "22P04";
inline constexpr const char* kBadNumber = "22P02";
inline constexpr const char* kBadParameter = "22023";
inline constexpr const char* kCanceled = "57014";
inline constexpr const char* kConnectionFailure = "08006";
inline constexpr const char* kDuplicateColumn = "42701";
inline constexpr const char* kEntry = "LE000";  // the server's, for the message that holds a ledger entry
inline constexpr const char* kInternalError = "XX000";
inline constexpr const char* kIoError = "58030";
inline constexpr const char* kLimitExceeded = "54000";
inline constexpr const char* kNotInserted = "LE005";
inline constexpr const char* kTooManyRejects = "LE003";
inline constexpr const char* kUndefinedColumn = "42703";
inline constexpr const char* kUndefinedObject = "42704";
inline constexpr const char* kUndefinedSchema = "3F000";
inline constexpr const char* kUndefinedTable = "42P01";
}  // namespace sqlstate

inline Problem problem_of(const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->problem() : Problem{sqlstate::kInternalError, error.what()};
}

}  // namespace lookup_etl::cli
