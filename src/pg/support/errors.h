// Raising, catching and explaining errors.
#pragma once

#include "pg/support/arena.h"

namespace etl {

inline constexpr int kEntry = MAKE_SQLSTATE('L', 'E', '0', '0', '0');  // of a message, not an error
inline constexpr int kPolicyFailed = MAKE_SQLSTATE('L', 'E', '0', '0', '1');
inline constexpr int kDuplicate = MAKE_SQLSTATE('L', 'E', '0', '0', '2');
inline constexpr int kLimitExceeded = MAKE_SQLSTATE('L', 'E', '0', '0', '3');
inline constexpr int kEmptyInput = MAKE_SQLSTATE('L', 'E', '0', '0', '4');
inline constexpr int kNotWritten = MAKE_SQLSTATE('L', 'E', '0', '0', '5');
inline constexpr int kUnbalanced = MAKE_SQLSTATE('L', 'E', '0', '0', '6');

[[noreturn]] inline void fail(int code, const char* message, const char* hint = nullptr, const char* detail = nullptr) {
    ereport(ERROR,
            (errcode(code), errmsg_internal("%s", message), detail != nullptr ? errdetail_internal("%s", detail) : 0,
             hint != nullptr ? errhint("%s", hint) : 0));
    pg_unreachable();
}

[[noreturn]] inline void refuse(const char* message, const char* hint = nullptr) {
    fail(ERRCODE_INVALID_PARAMETER_VALUE, message, hint);
}

template <typename Body>
void call_erased(void* body) {
    (*static_cast<Body*>(body))();
}

// See shim/guard.h for these two.
template <typename Body>
[[nodiscard]] ErrorData* catch_error(Body body) {
    return etl_catch(call_erased<Body>, &body);
}

template <typename Body>
[[nodiscard]] ErrorData* attempt(Body body) {
    return etl_attempt(call_erased<Body>, &body);
}

// Runs `body`; if it reports anything, `explain` adds its errcontext.
template <typename Explain, typename Body>
void with_error_context(Explain explain, Body body) {
    ErrorContextCallback frame{error_context_stack, call_erased<Explain>, &explain};
    error_context_stack = &frame;
    body();
    error_context_stack = frame.previous;
}

inline const char* message_with_detail(const ErrorData& error) {
    return error.detail != nullptr ? psprintf("%s: %s", error.message, error.detail) : error.message;
}

// Ends a line of context.
inline const char* worker_note() {
    return IsParallelWorker() ? psprintf(", in worker %d", ParallelWorkerNumber + 1) : "";
}

inline bool is_data_exception(const ErrorData& error) {
    return ERRCODE_TO_CATEGORY(error.sqlerrcode) == ERRCODE_DATA_EXCEPTION;
}

// Whether one row's values can be the cause. Cancels, deadlocks, privileges and lack of resources are not.
inline bool is_row_error(int code) {
    switch (ERRCODE_TO_CATEGORY(code)) {
        case ERRCODE_CONNECTION_EXCEPTION:
        case ERRCODE_FEATURE_NOT_SUPPORTED:
        case ERRCODE_INVALID_TRANSACTION_STATE:
        case ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION:
        case ERRCODE_TRANSACTION_ROLLBACK:
        case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
        case ERRCODE_INSUFFICIENT_RESOURCES:
        case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
        case ERRCODE_OPERATOR_INTERVENTION:
        case ERRCODE_SYSTEM_ERROR:
        case ERRCODE_FDW_ERROR:
        case ERRCODE_INTERNAL_ERROR:
        case ERRCODE_TO_CATEGORY(kPolicyFailed):
            return false;
        default:
            return true;
    }
}

// For an errcontext callback: whether it may look at rows, which can mean reading catalogs and TOAST.
inline bool may_describe_rows() {
    return InterruptHoldoffCount == 0 && CritSectionCount == 0 && geterrcode() != ERRCODE_SUCCESSFUL_COMPLETION &&
           is_row_error(geterrcode());
}

}  // namespace etl
