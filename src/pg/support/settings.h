// The extension's configuration parameters.
#pragma once

#include "pg/support/arena.h"

namespace etl {

inline constexpr int kWorkersBySize = -1;
inline constexpr int kMinMemoryLimitKb = 64;

extern int workers_setting;
extern int memory_limit_setting_kb;

// As many of the workers as have a core, once the leaders have theirs.
int within_cores(int workers, int leaders);

// Any parameter, until the enclosing level of NewGUCNestLevel ends.
void override_setting(const char* name, const char* value);

// Whether values print so that they read back exactly under any settings.
bool has_exact_output();
// Starts a level of settings in which they do.
int begin_exact_output();

template <typename Body>
auto with_exact_output(Body body) {
    const int level = begin_exact_output();
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        AtEOXact_GUC(true, level);
    } else {
        auto result = body();
        AtEOXact_GUC(true, level);
        return result;
    }
}

}  // namespace etl
