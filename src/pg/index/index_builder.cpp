#include "pg/index/index_builder.h"

namespace etl {
namespace {

constexpr std::size_t kFirstBlockSize = std::size_t{8} * 1024;
constexpr uint64 kSlotsPerClaim = 4096;

}  // namespace

void SharedIndex::open(Memory& memory, int64 most_bytes) {
    // Blocks are at least half full once they have reached their full size.
    const int64 most_blocks = std::min<int64>(most_bytes / (core::kMaxBlockSize / 2) + 256, core::kMaxBlocks);
    directory = memory.allocate_essential(most_blocks * sizeof(Block));
}

IndexBuilder::IndexBuilder(SharedIndex& shared, Memory& memory, const IndexForm& form)
    : shared_(shared),
      memory_(memory),
      form_(form),
      directory_(memory.view<SharedIndex::Block>(shared.directory)),
      addresses_(palloc_array(char*, directory_.size()), directory_.size()) {}

Allocation IndexBuilder::take(std::size_t size) {
    const Allocation allocation = shared_.overflowed ? Allocation{} : memory_.allocate(size);
    if (allocation) {
        shared_.bytes += static_cast<int64>(size);
    } else {
        shared_.overflowed = true;
    }
    return allocation;
}

bool IndexBuilder::start_block(std::size_t least) {
    publish_block();
    const std::size_t size =
        std::max(least, std::clamp<std::size_t>(shared_.bytes / 8, kFirstBlockSize, core::kMaxBlockSize));
    Allocation allocation = size <= UINT32_MAX ? take(core::align_row(size)) : Allocation{};
    const uint32 block = allocation ? shared_.blocks.fetch_add(1) : 0;
    if (!allocation || block >= directory_.size()) {
        memory_.free(allocation);
        shared_.overflowed = true;
        return false;
    }
    directory_[block] = {allocation, 0};
    addresses_[block] = memory_.view(allocation).data();
    block_ = block;
    used_ = 0;
    capacity_ = size;
    return true;
}

void IndexBuilder::publish_block() {
    if (block_ != 0) {
        directory_[block_].used = used_;
    }
}

void IndexBuilder::finish_adding() {
    publish_block();
    shared_.rows += std::exchange(rows_, 0);
    lower_to(shared_.lowest_word, lowest_word_);
    raise_to(shared_.highest_word, highest_word_);
}

void IndexBuilder::make_table(uint64 room_for) {
    shared_.bytes -= static_cast<int64>(shared_.slots.size);
    memory_.free(shared_.slots);
    shared_.row_blocks = shared_.blocks;
    shared_.next_block_to_insert = 1;
    shared_.shape = form_.kind == core::KeyKind::kWord && room_for == 0
                        ? core::TableShape::for_words(shared_.rows, shared_.lowest_word, shared_.highest_word)
                        : core::TableShape::hashed(form_.kind, std::max<uint64>(shared_.rows, room_for));
    shared_.slots = take(shared_.shape.bytes());
    if (shared_.slots) {
        std::ranges::fill(memory_.view<core::Slot>(shared_.slots), core::Slot{});
    }
}

void IndexBuilder::fill_table() {
    if (shared_.overflowed) {
        return;
    }
    map(shared_.row_blocks);
    for (uint32 block = 0; (block = shared_.next_block_to_insert.fetch_add(1)) < shared_.row_blocks;) {
        insert_block(block);
    }
}

void IndexBuilder::insert_block(uint32 block) {
    core::PerPlace<core::RowRef> rows;
    for (std::size_t offset = 0; offset < directory_[block].used;) {
        std::size_t count = 0;
        for (; count < rows.size() && offset < directory_[block].used; count++) {
            rows[count] = core::make_row_ref(block, offset);
            offset += index_.table.blocks().row(rows[count])->size;
        }
        index_.table.insert({rows.data(), count});
        CHECK_FOR_INTERRUPTS();
    }
}

void IndexBuilder::group_rows() {
    if (form_.bounds == 0 || shared_.overflowed) {
        return;
    }
    map(shared_.row_blocks);
    block_ = 0;  // groups get blocks of their own
    capacity_ = 0;
    const std::span<core::Slot> slots = index_.table.slots();
    for (uint64 start = 0; (start = shared_.next_slot_to_group.fetch_add(kSlotsPerClaim)) < slots.size();) {
        CHECK_FOR_INTERRUPTS();
        for (core::Slot& slot : slots.subspan(start, std::min(kSlotsPerClaim, slots.size() - start))) {
            if (slot.empty()) {
                continue;
            }
            const uint32 rows = core::BoundGroup::chain_length(slot.first(), index_.table.blocks());
            char* memory =
                allocate(core::BoundGroup::size_for(rows, index_.table.blocks().row(slot.first())->key_size));
            if (memory == nullptr) {
                return;
            }
            core::BoundGroup::build(memory, slot.first(), rows, index_.bounds);
            slot.bits += static_cast<uint64>(last_ref_) - slot.first();
        }
    }
}

void IndexBuilder::release() {
    for (uint32 block = 1; block < std::min<std::size_t>(shared_.blocks, directory_.size()); block++) {
        memory_.free(directory_[block].memory);
    }
    memory_.free(shared_.slots);
}

const core::Index& IndexBuilder::index() {
    map(shared_.blocks);
    return index_;
}

void IndexBuilder::map(uint32 blocks_made) {
    for (uint32 block = 1; block < blocks_made; block++) {
        addresses_[block] = memory_.view(directory_[block].memory).data();
    }
    const core::BlockMap blocks{addresses_.data()};
    index_.table = core::KeyTable(shared_.shape, memory_.view<core::Slot>(shared_.slots).data(), blocks);
    index_.bounds = {form_.bounds, {{{form_.comparers[0], blocks}, {form_.comparers[1], blocks}}}};
    index_.bounds.check_for_cancel = [] { CHECK_FOR_INTERRUPTS(); };
}

int64 IndexBuilder::index_bytes_per_row(const IndexForm& form) {
    return 14 + (form.bounds > 0 ? static_cast<int64>(core::BoundGroup::size_for(1, 16)) : 0);
}

int64 IndexBuilder::projected_bytes() const {
    return shared_.bytes + static_cast<int64>(shared_.rows + rows_) * index_bytes_per_row(form_);
}

}  // namespace etl
