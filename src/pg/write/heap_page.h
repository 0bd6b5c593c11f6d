// Fills a new heap page and logs it, with the result that heap_multi_insert would have.
#pragma once

#include "pg/support/arena.h"

namespace etl {

// The buffer is locked and its page is new. The tuples fit, have been toasted, and get their t_self. `stored` is the
// header of a tuple that PostgreSQL has stored in this command: its bits have changed even in a minor release, so they
// are copied. After the page that `ends_batch`, logical decoding forgets the TOAST values that were written before it.
void fill_new_page(Relation heap, Buffer buffer, std::span<HeapTuple> tuples, const HeapTupleHeaderData& stored,
                   bool ends_batch);

}  // namespace etl
