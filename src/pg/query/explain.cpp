#include "pg/query/explain.h"

#include "pg/support/relations.h"

namespace etl {
namespace {

constexpr const char* kStrategyLabel = "Strategy";

class Section {
  public:
    explicit Section(const JobPlan& plan) : plan_(plan) {}

    void add(const char* label, const char* text) {
        if (text != nullptr && *text != '\0') {
            items = lappend(lappend(items, makeString(pstrdup(label))), makeString(pstrdup(text)));
        }
    }
    void add_expressions(const char* label, List* expressions, const char* separator = " AND ") {
        Text text;
        for (Node* expression : each(expressions)) {
            if (expression != nullptr) {
                text.item(separator) << deparse(expression, plan_.tree.range_table);
            }
        }
        add(label, text.str());
    }

    List* items = NIL;

  private:
    const JobPlan& plan_;
};

const char* policies_of(const LookupPlan& lookup) {
    const core::Policy& policy = lookup.spec->policy;
    Text text;
    text << "on_miss " << name_of(policy.on_miss, core::kActionNames);
    if (policy.keeps_matches()) {
        text << ", on_duplicate " << name_of(policy.on_duplicate, core::kOnDuplicateNames);
    } else {
        text << ", on_match " << name_of(policy.on_match, core::kActionNames);
    }
    if (lookup.tree->only_if != nullptr) {
        text << ", on_skip " << name_of(policy.on_skip, core::kActionNames);
    }
    return text.str();
}

const char* index_of(const MatchParts& match) {
    if (!match.is_indexed()) {
        return "none (nested loop: each row is compared with every reference row)";
    }
    if (match.keys.empty()) {
        return "bounds";
    }
    return match.is_bounded() ? "keys and bounds" : "keys";
}

const char* shortcut_of(const LookupPlan& lookup) {
    if (lookup.sparse_btree) {
        return psprintf("through %s", qualified_name(lookup.sparse_btree.index));
    }
    return lookup.most_probes_to_narrow > 0 ? "narrowed to the source" : nullptr;
}

List* describe_lookup(const JobPlan& plan, const LookupPlan& lookup) {
    const MatchParts& match = lookup.match;
    List* keys = NIL;
    List* bounds = NIL;
    for (const KeyPart& key : match.keys) {
        keys = lappend(keys, key.term);
    }
    for (const Bound& bound : match.bounds) {
        bounds = list_append_unique_ptr(bounds, bound.term);
    }
    Section section(plan);
    section.add("Lookup", lookup.spec->name);
    section.add("Reference", lookup.spec->relation);
    section.add(kStrategyLabel, name_of(lookup.strategy, kStrategyNames));
    section.add("Reference Read", shortcut_of(lookup));
    section.add("Index", index_of(match));
    section.add_expressions("Keys", keys);
    section.add_expressions("Bounds", bounds);
    section.add_expressions("Reference Filter", match.reference_terms);
    section.add_expressions("Recheck", match.residual);
    section.add_expressions("Reference Columns", lookup.stored.nodes(), ", ");
    section.add("Policies", policies_of(lookup));
    return section.items;
}

void explain_lookup(const ScanStatistics::Lookup& lookup, ExplainState* output) {
    const core::LookupCounts& counts = lookup.counts;
    ExplainPropertyInteger("Reference Rows", nullptr, counts.reference_rows, output);
    ExplainPropertyInteger("Matched Rows", nullptr, counts.matched_rows, output);
    ExplainPropertyInteger("Missed Rows", nullptr, counts.missed_rows, output);
    ExplainPropertyInteger("Duplicate Rows", nullptr, counts.duplicate_rows, output);
    ExplainPropertyInteger("Memory", "kB", (counts.memory_bytes + 1023) / 1024, output);
    if (lookup.partitions > 0 || output->format != EXPLAIN_FORMAT_TEXT) {
        ExplainPropertyInteger("Partitions", nullptr, lookup.partitions, output);
        ExplainPropertyInteger("Spilled", "kB", (counts.spilled_bytes + 1023) / 1024, output);
    }
    if (output->timing) {
        ExplainPropertyFloat("Build Time", "ms", static_cast<double>(lookup.build_microseconds) / 1000, 3, output);
    }
}

// In text, what follows a lookup's name is indented under it.
void explain_section(List* section, const ScanStatistics::Lookup* lookup, bool indents, ExplainState* output) {
    const int indent = indents && output->format == EXPLAIN_FORMAT_TEXT ? 1 : 0;
    for (int i = 0; i < list_length(section); i += 2) {
        const char* label = strVal(list_nth(section, i));
        const bool as_run = lookup != nullptr && same(label, kStrategyLabel);
        ExplainPropertyText(
            label, as_run ? name_of(lookup->strategy, kStrategyNames) : strVal(list_nth(section, i + 1)), output);
        output->indent += i == 0 ? indent : 0;
    }
    if (lookup != nullptr) {
        explain_lookup(*lookup, output);
    }
    output->indent -= indent;
}

}  // namespace

List* describe_plan(const JobPlan& plan) {
    Section source(plan);
    source.add("Job", plan.job->name);
    source.add("Source", plan.job->source);
    source.add("Source Read", plan.source.divided_plan != nullptr ? "by a query that workers can divide" : nullptr);
    source.add_expressions("Source Filter", list_of(plan.tree.filter));
    source.add_expressions("Source Columns", plan.source.columns.nodes(), ", ");
    List* sections = list_of(source.items);
    for (const LookupPlan& lookup : plan.lookups) {
        sections = lappend(sections, describe_lookup(plan, lookup));
    }
    return sections;
}

void ScanStatistics::add(const JobPlan& plan, const Workspace& workspace) {
    if (list_length(description) != plan.lookups.count() + 1) {
        description = describe_plan(plan);
    }
    core::RowCounts counted = workspace.shared().rows;
    core::transfer(counted, rows);
    for (int i = 0; i < plan.lookups.count(); i++) {
        const SharedLookup& shared = workspace.lookup(i);
        Lookup& lookup = i < lookups.count() ? lookups[i] : lookups.add({});
        lookup.strategy = shared.strategy;
        lookup.partitions = shared.spill.count;
        lookup.build_microseconds += shared.build_microseconds;
        lookup.counts.add_execution(shared.counts);
    }
}

void explain_scan(List* description, const ScanStatistics* statistics, ExplainState* output) {
    const bool ran = statistics != nullptr && statistics->description != NIL;
    description = ran ? statistics->description : description;
    if (description == NIL) {
        return;
    }
    explain_section(nth<List>(description, 0), nullptr, false, output);
    if (ran) {
        ExplainPropertyInteger("Source Rows", nullptr, statistics->rows.source_rows, output);
    }
    ExplainOpenGroup("Lookups", "Lookups", false, output);
    for (int i = 1; i < list_length(description); i++) {
        ExplainOpenGroup("Lookup", nullptr, true, output);
        explain_section(nth<List>(description, i), ran ? &statistics->lookups[i - 1] : nullptr, true, output);
        ExplainCloseGroup("Lookup", nullptr, true, output);
    }
    ExplainCloseGroup("Lookups", "Lookups", false, output);
}

}  // namespace etl
