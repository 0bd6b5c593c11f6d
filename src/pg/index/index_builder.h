// Builds a core::Index. Any number of processes can each use a builder on one SharedIndex.
#pragma once

#include "core/search.h"
#include "pg/index/memory.h"

namespace etl {

struct IndexForm {
    core::KeyKind kind = core::KeyKind::kWord;
    int bounds = 0;
    std::array<core::Comparer*, core::kMaxBounds> comparers{};
};

struct SharedIndex {
    struct Block {
        Allocation memory;
        uint64 used;
    };

    Allocation directory;  // of Blocks, each set when it is claimed; the first is not used
    std::atomic<uint32> blocks{1};
    uint32 row_blocks = 0;  // those after them hold groups
    std::atomic<uint64> rows{0};
    std::atomic<int64> lowest_word{core::kHighest};
    std::atomic<int64> highest_word{core::kLowest};
    core::TableShape shape;
    Allocation slots;
    std::atomic<int64> bytes{0};
    std::atomic<uint32> next_block_to_insert{1};
    std::atomic<uint64> next_slot_to_group{0};
    std::atomic<bool> overflowed{false};  // memory ran out; every later step does nothing

    // For an index of up to `most_bytes`.
    void open(Memory& memory, int64 most_bytes);
};

// The steps come in this order, and each must be finished by every process before any starts the next.
class IndexBuilder {
  public:
    IndexBuilder(SharedIndex& shared, Memory& memory, const IndexForm& form);

    // Together. Returns a row with its header and key in place, or null if memory ran out.
    core::Row* add_row(std::size_t size, std::string_view key) {
        char* memory = allocate(size);
        if (memory == nullptr) {
            return nullptr;
        }
        rows_++;
        if (form_.kind == core::KeyKind::kWord) {
            lowest_word_ = std::min(lowest_word_, core::load<int64>(key.data()));
            highest_word_ = std::max(highest_word_, core::load<int64>(key.data()));
        }
        return core::Row::create(memory, size, key);
    }
    void finish_adding();
    // One process. With `room_for`, the table can take that many rows through insert_last_row.
    void make_table(uint64 room_for = 0);
    // Together.
    void fill_table();
    // Together.
    void group_rows();
    // One process.
    void release();

    // Once every step is done.
    const core::Index& index();
    void insert_last_row() const { index_.table.insert({&last_ref_, 1}); }

    // What the rows so far will take once they are indexed, at most.
    [[nodiscard]] int64 projected_bytes() const;
    [[nodiscard]] static int64 index_bytes_per_row(const IndexForm& form);

  private:
    char* allocate(std::size_t size) {
        if (unlikely(used_ + size > capacity_) && !start_block(size)) {
            return nullptr;
        }
        last_ref_ = core::make_row_ref(block_, used_);
        used_ += size;
        return addresses_[block_] + used_ - size;
    }
    bool start_block(std::size_t least);
    void publish_block();
    void map(uint32 blocks_made);
    void insert_block(uint32 block);
    Allocation take(std::size_t size);

    SharedIndex& shared_;
    Memory& memory_;
    IndexForm form_;
    std::span<SharedIndex::Block> directory_;
    std::span<char*> addresses_;
    core::Index index_;

    uint32 block_ = 0;
    std::size_t used_ = 0;
    std::size_t capacity_ = 0;
    core::RowRef last_ref_ = core::kNoRow;
    uint64 rows_ = 0;
    int64 lowest_word_ = core::kHighest;
    int64 highest_word_ = core::kLowest;
};

}  // namespace etl
