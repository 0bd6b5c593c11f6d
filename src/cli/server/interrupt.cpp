#include "cli/server/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/server/connection.h"
#include "cli/support/failure.h"

namespace lookup_etl::cli {
namespace {

// The server ignores a cancel that comes between statements, so it is sent again.
constexpr unsigned kSecondsBetweenCancels = 1;

struct InterruptState {
    std::atomic<bool> interrupted{false};
    std::atomic<const Connection*> connection{nullptr};
};

InterruptState& state() {
    static constinit InterruptState shared;
    return shared;
}

extern "C" void cancel_statement(int /*signal*/) {
    state().interrupted = true;
    if (const Connection* connection = state().connection) {
        connection->cancel();
        alarm(kSecondsBetweenCancels);
    }
}

}  // namespace

CancelOnInterrupt::CancelOnInterrupt(const Connection& connection) {
    state().connection = &connection;
    for (const int signal : {SIGINT, SIGTERM, SIGALRM}) {
        static_cast<void>(std::signal(signal, cancel_statement));
    }
    if (state().interrupted) {
        alarm(kSecondsBetweenCancels);
    }
}

CancelOnInterrupt::~CancelOnInterrupt() { state().connection = nullptr; }

void check_for_interrupt() {
    if (state().interrupted) {
        throw Failure({sqlstate::kCanceled, "canceled by user request"});
    }
}

}  // namespace lookup_etl::cli
