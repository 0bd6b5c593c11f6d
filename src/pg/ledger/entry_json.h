// A run's entry as the JSON that the command shows.
#pragma once

#include "shim/postgres_api.h"

namespace etl {

// Gives it to the client in an INFO message, which arrives even if the call then fails. The run is over by now, so
// this only warns if it cannot: an error would hide the run's own, or make a scheduler repeat a load that committed.
void send_entry(int64 run_id);

}  // namespace etl
