// Deals the blocks of a scan to the processes that take part in it.
#pragma once

#include "core/key.h"
#include "pg/support/arena.h"

namespace etl {

// A lane is a share of the blocks that one process reads from end to end.
struct Lanes {
    enum class Kind : uint8 {
        kOnDemand,    // each process has one lane, and takes more blocks as it needs them
        kRanges,      // consecutive blocks; the same on every pass
        kRoundRobin,  // every count-th block; likewise
        kRandom,      // blocks chosen by hash; likewise
        kOwn,         // not of blocks: what a query gives to this process
    };

    Kind kind = Kind::kOnDemand;
    uint32 count = 1;
    uint32 own = 0;
};

// The state of one pass over an input.
struct SharedScan {
    std::atomic<uint64> next_block;
    std::atomic<uint32> next_lane;
};

class Dealer {
  public:
    Dealer(SharedScan& shared, Lanes lanes, uint64 blocks) : shared_(shared), lanes_(lanes), blocks_(blocks) {}

    // Moves on to a lane that nobody has read; false if there is none.
    bool next_lane() {
        if (lanes_.kind == Lanes::Kind::kOnDemand || lanes_.kind == Lanes::Kind::kOwn) {
            return !std::exchange(started_, true);
        }
        lane_ = shared_.next_lane.fetch_add(1);
        const bool ranges = lanes_.kind == Lanes::Kind::kRanges;
        next_ = ranges ? blocks_ * lane_ / lanes_.count : 0;
        end_ = ranges ? blocks_ * (lane_ + 1) / lanes_.count : blocks_;
        return lane_ < lanes_.count;
    }

    bool next_block(uint64* block) {
        if (next_ == end_ && lanes_.kind == Lanes::Kind::kOnDemand) {
            // Long runs help read-ahead, but a small table must still be shared out.
            const uint64 run = std::clamp<uint64>(blocks_ / 256, 1, 256);
            next_ = std::min(shared_.next_block.fetch_add(run), blocks_);
            end_ = std::min(next_ + run, blocks_);
        }
        while (next_ < end_ && !is_in_lane(next_)) {
            next_++;
        }
        *block = next_;
        return next_ < end_ && ++next_ > 0;
    }

    [[nodiscard]] uint32 lane() const { return lane_; }
    [[nodiscard]] Lanes lanes() const { return lanes_; }

  private:
    [[nodiscard]] bool is_in_lane(uint64 block) const {
        if (lanes_.kind == Lanes::Kind::kRoundRobin) {
            return block % lanes_.count == lane_;
        }
        return lanes_.kind != Lanes::Kind::kRandom || core::hash_word(block + 1) % lanes_.count == lane_;
    }

    SharedScan& shared_;
    Lanes lanes_;
    uint64 blocks_;
    bool started_ = false;
    uint32 lane_ = lanes_.own;
    uint64 next_ = 0;
    uint64 end_ = 0;
};

}  // namespace etl
