#include "pg/support/settings.h"

#include <unistd.h>

namespace etl {

int workers_setting = kWorkersBySize;
int memory_limit_setting_kb = 256 * 1024;

// Asking reads a file, which a small job has no time for.
int within_cores(int workers, int leaders) {
    if (workers == 0) {
        return 0;
    }
    static int cores = 0;
    cores = cores != 0 ? cores : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    return std::min(workers, cores - leaders);
}

void override_setting(const char* name, const char* value) {
    set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

bool has_exact_output() {
    return DateStyle == USE_ISO_DATES && IntervalStyle == INTSTYLE_POSTGRES && extra_float_digits >= 1;
}

int begin_exact_output() {
    const int level = NewGUCNestLevel();
    if (!has_exact_output()) {
        override_setting("DateStyle", "ISO");
        override_setting("IntervalStyle", "postgres");
        override_setting("extra_float_digits", "1");
    }
    return level;
}

}  // namespace etl

void etl_define_settings() {
    DefineCustomIntVariable("lookup_etl.workers", "Parallel workers for a run or lookup scan.",
                            "-1 chooses by size. Always within max_parallel_workers.", &etl::workers_setting,
                            etl::workers_setting, etl::kWorkersBySize, MAX_PARALLEL_WORKER_LIMIT, PGC_USERSET, 0,
                            nullptr, nullptr, nullptr);
    DefineCustomIntVariable(
        "lookup_etl.memory_limit", "Memory for a run's indexes and buffers, over all its processes.",
        "What does not fit spills to temporary files.", &etl::memory_limit_setting_kb, etl::memory_limit_setting_kb,
        etl::kMinMemoryLimitKb, MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB, nullptr, nullptr, nullptr);
    MarkGUCPrefixReserved("lookup_etl");
}
