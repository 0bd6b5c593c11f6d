// Turns Ctrl-C and SIGTERM into an orderly cancel.
#pragma once

namespace lookup_etl::cli {

class Connection;

// While one lives, an interrupt cancels the connection's statement. After it, the signals are only noted, so that
// the ledger entry is still closed and shown.
class CancelOnInterrupt {
  public:
    explicit CancelOnInterrupt(const Connection& connection);
    CancelOnInterrupt(const CancelOnInterrupt&) = delete;
    CancelOnInterrupt& operator=(const CancelOnInterrupt&) = delete;
    ~CancelOnInterrupt();
};

// Throws if an interrupt has come. For work between statements, which a cancel does not reach.
void check_for_interrupt();

}  // namespace lookup_etl::cli
