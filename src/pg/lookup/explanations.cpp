#include "pg/lookup/explanations.h"

#include "pg/support/errors.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

using core::Reason;

const char* problem(const LookupSpec& lookup, Reason reason, const core::Finding& finding) {
    switch (reason) {
        case Reason::kNoMatch:
            return "no reference row matches key ";
        case Reason::kNullKey:
            return "no reference row matches the NULL in key ";
        case Reason::kMatched:
            return "a reference row matches key ";
        case Reason::kConditionNotMet:
            return "only_if is not true for key ";
        default:
            if (lookup.policy.fans_out()) {
                return psprintf(INT64_FORMAT " reference rows, more than max_matches, match key ", finding.matches);
            }
            return finding.tied ? "different reference rows tie for first for key "
                                : "several reference rows match key ";
    }
}

const char* remedy(const Job& job, const LookupSpec& lookup, Reason reason) {
    const char* others = job.name != nullptr ? "'reject', 'drop' or 'continue'" : "'drop' or 'continue'";
    switch (reason) {
        case Reason::kNoMatch:
            return psprintf("Add the key to %s, or set on_miss to %s.", lookup.relation, others);
        case Reason::kNullKey:
            return psprintf("Set on_miss to %s, or match with IS NOT DISTINCT FROM.", others);
        case Reason::kMatched:
            return psprintf("Remove the row, or set on_match to %s.", others);
        case Reason::kConditionNotMet:
            return psprintf("Correct the row, or set on_skip to %s.", others);
        default:
            if (lookup.policy.fans_out()) {
                return "Narrow the match, or raise max_matches.";
            }
            return lookup.policy.picks_first()
                       ? "Give the lookup an order_by that tells those rows apart."
                       : psprintf("Remove the duplicates from %s, narrow the match, or set on_duplicate.",
                                  lookup.relation);
    }
}

// Called for every reject, so it avoids formatting.
const char* concatenate(std::initializer_list<std::string_view> parts) {
    std::size_t length = 0;
    for (const std::string_view part : parts) {
        length += part.size();
    }
    char* const text = static_cast<char*>(palloc(length + 1));
    char* end = text;
    for (const std::string_view part : parts) {
        end = std::copy(part.begin(), part.end(), end);
    }
    *end = '\0';
    return text;
}

}  // namespace

KeyText::KeyText(const JobPlan& plan, const LookupPlan& lookup) : lookup_(lookup), values_(lookup.shown.nodes()) {
    Text names;
    for (const ColumnUse& column : lookup.shown) {
        const ColumnId id = column.id;
        names.item() << (id.number == kFlag ? plan.job->lookups[id.relation - 1].flag
                                            : column_name(plan.tree.table(id.relation), id.number));
    }
    names_ = psprintf("(%s)=(", names.str());
}

const char* KeyText::bare(Batch& batch, Place place) const { return values_.row(values_at(batch, place)); }

const char* KeyText::named(Batch& batch, Place place) const {
    return concatenate({names_, values_.list(values_at(batch, place)), ")"});
}

const char* KeyText::explain(Batch& batch, Place place, Reason reason, const core::Finding& finding) const {
    return concatenate({problem(*lookup_.spec, reason, finding), named(batch, place)});
}

void fail_on_policy(const Job& job, int lookup, Reason reason, const char* explanation, const char* row) {
    fail(reason == Reason::kDuplicate ? kDuplicate : kPolicyFailed,
         psprintf("%s: %s of row %s", job.label(lookup), explanation, row), remedy(job, job.lookups[lookup], reason));
}

void fail_on_empty_reference(const JobPlan& plan, const LookupPlan& lookup) {
    fail(kEmptyInput,
         psprintf(lookup.match.reference_terms == NIL ? "%s: reference %s is empty"
                                                      : "%s: no row of reference %s meets the match's terms on it",
                  plan.job->label(lookup.number), lookup.spec->relation),
         "Load the reference first, or give the lookup allow_empty => true.");
}

}  // namespace etl
