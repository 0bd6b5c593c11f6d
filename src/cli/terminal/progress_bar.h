// Shows on a terminal how far some work has got. Elsewhere it does nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cli/terminal/ticker.h"

namespace lookup_etl::cli {

struct Progress {
    std::string phase;
    std::int64_t rows = 0;
    std::optional<double> fraction = std::nullopt;
};

class ProgressBar {
  public:
    // `measure` is called on another thread.
    explicit ProgressBar(std::function<Progress()> measure);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

  private:
    std::optional<Ticker> painter_;
};

}  // namespace lookup_etl::cli
