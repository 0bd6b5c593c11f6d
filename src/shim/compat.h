// Everything that differs between the supported versions of PostgreSQL. Included by postgres_api.h.
#pragma once

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "lookup_etl supports PostgreSQL 15 to 18"
#endif

#if SIZEOF_DATUM < 8
#error "lookup_etl needs a 64-bit build of PostgreSQL"
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

typedef bool (*compat_walker)(Node*, void*);
typedef Node* (*compat_mutator)(Node*, void*);

// Before 16 the tree walkers take callbacks with no prototype, which C++ reads as having no parameters.
#if PG_VERSION_NUM >= 160000
#define COMPAT_WALKER(callback) (callback)
#define COMPAT_MUTATOR(callback) (callback)
#else
#define COMPAT_WALKER(callback) ((bool (*)())(void (*)(void))(callback))
#define COMPAT_MUTATOR(callback) ((Node * (*)())(void (*)(void))(callback))
#endif

static inline List* compat_parse_name(const char* name) {
#if PG_VERSION_NUM >= 160000
    return stringToQualifiedNameList(name, NULL);
#else
    return stringToQualifiedNameList(name);
#endif
}

static inline void compat_executor_run(QueryDesc* query, uint64 count) {
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query, ForwardScanDirection, count);
#else
    ExecutorRun(query, ForwardScanDirection, count, count == 0);
#endif
}

// Calls the executor's hooks, and fetches no row.
static inline void compat_executor_run_hooks(QueryDesc* query) {
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query, NoMovementScanDirection, 0);
#else
    ExecutorRun(query, NoMovementScanDirection, 0, false);
#endif
}

// Makes the one relation that `parser` has seen the executor's range table, with `columns` as those inserted.
static inline void compat_init_insert_table(EState* estate, ParseState* parser, Bitmapset* columns) {
#if PG_VERSION_NUM >= 160000
    linitial_node(RTEPermissionInfo, parser->p_rteperminfos)->insertedCols = columns;
#else
    linitial_node(RangeTblEntry, parser->p_rtable)->insertedCols = columns;
#endif
#if PG_VERSION_NUM >= 180000
    ExecInitRangeTable(estate, parser->p_rtable, parser->p_rteperminfos, bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
    ExecInitRangeTable(estate, parser->p_rtable, parser->p_rteperminfos);
#else
    ExecInitRangeTable(estate, parser->p_rtable);
#endif
}

static inline List* compat_insert_index_entries(ResultRelInfo* table, TupleTableSlot* slot, EState* estate) {
#if PG_VERSION_NUM >= 160000
    return ExecInsertIndexTuples(table, slot, estate, false, false, NULL, NIL, false);
#else
    return ExecInsertIndexTuples(table, slot, estate, false, false, NULL, NIL);
#endif
}

static inline TupleConversionMap* compat_root_to_partition_map(ResultRelInfo* partition, EState* estate) {
#if PG_VERSION_NUM >= 160000
    return ExecGetRootToChildMap(partition, estate);
#else
    (void)estate;
    return partition->ri_RootToPartitionMap;
#endif
}

static inline bool compat_has_virtual_columns(TupleDesc columns) {
#if PG_VERSION_NUM >= 180000
    return columns->constr != NULL && columns->constr->has_generated_virtual;
#else
    (void)columns;
    return false;
#endif
}

static inline PgBackendStatus* compat_backend_status(int index) {
#if PG_VERSION_NUM >= 160000
    return &pgstat_get_local_beentry_by_index(index)->backendStatus;
#else
    return &pgstat_fetch_stat_local_beentry(index)->backendStatus;
#endif
}

static inline bool compat_lock_held_by_me(const LOCKTAG* tag, LOCKMODE mode) {
#if PG_VERSION_NUM >= 170000
    return LockHeldByMe(tag, mode, false);
#else
    return LockHeldByMe(tag, mode);
#endif
}

#if PG_VERSION_NUM >= 180000
typedef OpIndexInterpretation compat_btree_meaning;
#define compat_btree_meanings get_op_index_interpretation
#else
typedef OpBtreeInterpretation compat_btree_meaning;
#define compat_btree_meanings get_op_btree_interpretation
#endif

// old_snapshot_threshold lets vacuum remove rows that a snapshot still needs; a scan must notice.
static inline void compat_check_snapshot_age(Snapshot snapshot, Relation heap, Page page) {
#if PG_VERSION_NUM >= 170000
    (void)snapshot, (void)heap, (void)page;
#else
    TestForOldSnapshot(snapshot, heap, page);
#endif
}

static inline void compat_count_rows_scanned(Relation heap, int rows) {
    if (pgstat_should_count_relation(heap)) {
#if PG_VERSION_NUM >= 160000
        heap->pgstat_info->counts.tuples_returned += rows;
#else
        heap->pgstat_info->t_counts.t_tuples_returned += rows;
#endif
    }
}

// Gives a copy, in the current memory context.
static inline bool compat_next_sorted_datum(Tuplesortstate* sorter, Datum* value) {
    bool null = false;
#if PG_VERSION_NUM >= 160000
    return tuplesort_getdatum(sorter, true, true, value, &null, NULL);
#else
    return tuplesort_getdatum(sorter, true, value, &null, NULL);
#endif
}

static inline bool compat_has_schema_privilege(Oid schema, AclMode privilege) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(NamespaceRelationId, schema, GetUserId(), privilege) == ACLCHECK_OK;
#else
    return pg_namespace_aclcheck(schema, GetUserId(), privilege) == ACLCHECK_OK;
#endif
}

static inline bool compat_may_execute(Oid function) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
    return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

#define COMPAT_EXTENDS_IN_BULK (PG_VERSION_NUM >= 160000)

// Adds up to `blocks` uninitialised pages to a heap in shared buffers, with one allocation on disk.
// Returns how many, with their buffers pinned.
static inline uint32 compat_extend_heap(Relation heap, uint32 blocks, Buffer* buffers, void (*on_buffer)(Buffer)) {
#if PG_VERSION_NUM >= 160000
    BufferManagerRelation relation;
    memset(&relation, 0, sizeof relation);
    relation.rel = heap;
    ExtendBufferedRelBy(relation, MAIN_FORKNUM, NULL, 0, blocks, buffers, &blocks);
    on_buffer(buffers[blocks - 1]);
#else
    static const PGAlignedBlock zeroes = {{0}};
    LockRelationForExtension(heap, ExclusiveLock);
    const BlockNumber first = RelationGetNumberOfBlocks(heap);
    blocks = Min(blocks, RELSEG_SIZE - first % RELSEG_SIZE);
    // The buffers come first: once the blocks exist another backend may use them, and nothing may zero them after that.
    for (uint32 i = 0; i < blocks; i++) {
        buffers[i] = ReadBufferExtended(heap, MAIN_FORKNUM, first + i, RBM_ZERO_AND_LOCK, NULL);
        LockBuffer(buffers[i], BUFFER_LOCK_UNLOCK);
        on_buffer(buffers[i]);
    }
    // This makes the segment's file if need be, and has it synced at the next checkpoint.
    smgrextend(RelationGetSmgr(heap), MAIN_FORKNUM, first, (char*)zeroes.data, false);
    const char* path = relpath(RelationGetSmgr(heap)->smgr_rnode, MAIN_FORKNUM);
    path = first < RELSEG_SIZE ? path : psprintf("%s.%u", path, first / RELSEG_SIZE);
    const int file = OpenTransientFile(path, O_RDWR | PG_BINARY);
    if (file < 0 ||
        (errno = posix_fallocate(file, (off_t)(first % RELSEG_SIZE) * BLCKSZ, (off_t)blocks * BLCKSZ)) != 0) {
        ereport(ERROR, (errcode_for_file_access(), errmsg("could not extend file \"%s\": %m", path),
                        errhint("Check free disk space.")));
    }
    CloseTransientFile(file);
    UnlockRelationForExtension(heap, ExclusiveLock);
#endif
    return blocks;
}

static inline IndexScanDesc compat_begin_index_scan(Relation heap, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 180000
    return index_beginscan(heap, index, snapshot, NULL, keys, 0);
#else
    return index_beginscan(heap, index, snapshot, keys, 0);
#endif
}

// Pinned and locked for reading; invalid if the index is empty.
static inline Buffer compat_last_btree_leaf(Relation index) {
#if PG_VERSION_NUM >= 170000
    return _bt_get_endpoint(index, 0, true);
#else
    return _bt_get_endpoint(index, 0, true, NULL);
#endif
}

// Replaces a row, and adds the index entries that it needs. The table has no deferrable constraints.
static inline TM_Result compat_update_row(ResultRelInfo* table, ItemPointer old_row, TupleTableSlot* row,
                                          EState* estate) {
    TM_FailureData failure;
    LockTupleMode mode;
#if PG_VERSION_NUM >= 160000
    TU_UpdateIndexes indexes = TU_None;
#else
    bool indexes = false;
#endif
    const TM_Result result = table_tuple_update(table->ri_RelationDesc, old_row, row, estate->es_output_cid,
                                                estate->es_snapshot, InvalidSnapshot, true, &failure, &mode, &indexes);
#if PG_VERSION_NUM >= 160000
    if (result == TM_Ok && indexes != TU_None) {
        ExecInsertIndexTuples(table, row, estate, true, false, NULL, NIL, indexes == TU_Summarizing);
    }
#else
    if (result == TM_Ok && indexes) {
        ExecInsertIndexTuples(table, row, estate, true, false, NULL, NIL);
    }
#endif
    return result;
}

static inline void compat_wake_wal_writer(void) {
#if PG_VERSION_NUM >= 180000
    const ProcNumber writer = ProcGlobal->walwriterProc;
    Latch* latch = writer != INVALID_PROC_NUMBER ? &GetPGProcByNumber(writer)->procLatch : NULL;
#else
    Latch* latch = ProcGlobal->walwriterLatch;
#endif
    if (latch != NULL) {
        SetLatch(latch);
    }
}

// In each supported version they end the WAL's shared state, give or take the part of a page that aligns them.
static inline const char* compat_wal_buffers(void) {
    bool found = false;
    const char* state = (const char*)ShmemInitStruct("XLOG Ctl", XLOGShmemSize(), &found);
    return state + XLOGShmemSize() - (Size)XLOGbuffers * XLOG_BLCKSZ;
}
