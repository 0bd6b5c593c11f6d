#include "pg/plan/fragments.h"

#include "pg/support/errors.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

constexpr const char* kListPrefix = "SELECT ";
constexpr const char* kSortPrefix = "SELECT ORDER BY ";

[[noreturn]] void refuse_form(const Fragment& fragment, const char* form) {
    fail(ERRCODE_SYNTAX_ERROR, psprintf("%s must be %s, and nothing more", fragment.parameter, form));
}

bool nests_too_deeply(Node* node, void* depth) {
    int deeper = *static_cast<int*>(depth) + 1;
    return deeper > kMaxFragmentDepth || raw_expression_tree_walker(node, COMPAT_WALKER(nests_too_deeply), &deeper);
}

// People write a fragment as they would the clause.
void refuse_leading_keyword(const Fragment& fragment) {
    const char* start = fragment.text + strspn(fragment.text, " \t\r\n");
    for (const std::string_view keyword : {"WHERE", "ON", "SELECT", "ORDER BY"}) {
        if (pg_strncasecmp(start, keyword.data(), keyword.size()) == 0 && scanner_isspace(start[keyword.size()])) {
            fail(ERRCODE_SYNTAX_ERROR, psprintf("%s must not begin with %s", fragment.parameter, keyword.data()),
                 "Give only what would follow that keyword.");
        }
    }
}

// Returns the list that follows the prefix, provided that the statement has no other clause.
List* parse_list(const Fragment& fragment, const char* sql, bool sort_list) {
    const char* form = sort_list ? "one sort list" : "one expression or select list";
    List* statements = raw_parser(sql, RAW_PARSE_DEFAULT);
    if (list_length(statements) != 1 || nth<RawStmt>(statements, 0)->stmt_len != 0) {
        refuse_form(fragment, form);
    }
    auto* select = as<SelectStmt>(nth<RawStmt>(statements, 0)->stmt);
    List* list = std::exchange(sort_list ? select->sortClause : select->targetList, NIL);
    if (list == NIL || !equal(select, makeNode(SelectStmt))) {
        refuse_form(fragment, form);
    }
    if (int depth = 0; nests_too_deeply(as(list), &depth)) {
        fail(ERRCODE_STATEMENT_TOO_COMPLEX,
             psprintf("%s nests more than %d levels deep", fragment.parameter, kMaxFragmentDepth));
    }
    return list;
}

void refuse_set_operations(const ParseState* parser, const Fragment& fragment) {
    if (parser->p_hasAggs || parser->p_hasWindowFuncs || parser->p_hasTargetSRFs) {
        fail(ERRCODE_FEATURE_NOT_SUPPORTED,
             psprintf("%s cannot have aggregate, window or set-returning functions", fragment.parameter),
             "A fragment sees one row at a time. Put them in a view, and make that the source or reference.");
    }
}

void refuse_volatile(void* tree, const Fragment& fragment) {
    if (contain_volatile_functions(as(tree))) {
        refuse(psprintf("%s cannot call a volatile function", fragment.parameter),
               "Only columns and returns can. If the function is yours, it may be right to declare it STABLE.");
    }
}

}  // namespace

Scope::Scope(const Job& job, BatchValue batch) : job_(job), batch_(batch), parser_(make_parsestate(nullptr)) {
    parser_->p_paramref_hook = resolve_parameter;
    parser_->p_post_columnref_hook = resolve_flag;
    parser_->p_ref_hook_state = this;
    parser_->p_resolve_unknowns = false;
}

Oid Scope::add_relation(const char* relation, const char* alias, LOCKMODE mode) {
    Relation table = table_open(lock_relation(relation, mode), NoLock);
    ParseNamespaceItem* item = addRangeTableEntryForRelation(parser_, table, mode, makeAlias(alias, NIL), true, true);
    addNSItemToQuery(parser_, item, false, true, true);
    table_close(table, NoLock);
    return item->p_rte->relid;
}

Node* Scope::resolve_parameter(ParseState* parser, ParamRef* reference) {
    auto* scope = static_cast<Scope*>(parser->p_ref_hook_state);
    if (reference->number != 1 || scope->job_.name == nullptr) {
        return nullptr;
    }
    scope->uses_batch_ = true;
    if (!scope->batch_.known) {
        return make_parameter(1, TEXTOID);
    }
    const char* text = scope->batch_.text;
    return as(makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, text == nullptr ? 0 : CStringGetTextDatum(text),
                        text == nullptr, false));
}

Node* Scope::resolve_flag(ParseState* parser, ColumnRef* reference, Node* column) {
    // Inside a subquery its own columns come first, as they do before any outer name.
    if (list_length(reference->fields) != 1 || (column != nullptr && parser->parentParseState != nullptr)) {
        return nullptr;
    }
    for (const Flag& flag : static_cast<Scope*>(parser->p_ref_hook_state)->flags_) {
        if (same(flag.name, strVal(linitial(reference->fields)))) {
            return make_flag(flag.lookup);
        }
    }
    return nullptr;
}

template <typename Transform>
Node* Scope::parse(const Fragment& fragment, const char* prefix, Transform transform) {
    if (fragment.text == nullptr) {
        return nullptr;
    }
    // Positions are reported within the fragment, not within the statement that the client sent.
    const auto explain = [&] {
        if (const int position = geterrposition(); position > 0) {
            errposition(0);
            internalerrposition(std::max(1, position - static_cast<int>(strlen(prefix))));
            internalerrquery(fragment.text);
        }
        errcontext("%s, parameter %s", job_.label(fragment.lookup), fragment.parameter);
    };
    Node* tree = nullptr;
    with_error_context(explain, [&] {
        if (strlen(fragment.text) > kMaxFragmentBytes) {
            fail(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                 psprintf("%s is longer than %zu bytes", fragment.parameter, kMaxFragmentBytes),
                 "Put long lists of values in a table, and look them up.");
        }
        refuse_leading_keyword(fragment);
        parser_->p_sourcetext = psprintf("%s%s", prefix, fragment.text);
        tree = as(transform(parse_list(fragment, parser_->p_sourcetext, same(prefix, kSortPrefix))));
        refuse_set_operations(parser_, fragment);
    });
    return tree;
}

Node* Scope::parse_expression(const Fragment& fragment, bool condition, Oid type) {
    return parse(fragment, kListPrefix, [&](List* list) {
        if (list_length(list) != 1 || nth<ResTarget>(list, 0)->name != nullptr) {
            refuse_form(fragment, "one expression");
        }
        Node* tree = transformExpr(parser_, nth<ResTarget>(list, 0)->val, EXPR_KIND_SELECT_TARGET);
        if (condition) {
            tree = coerce_to_boolean(parser_, tree, fragment.parameter);
        } else if (OidIsValid(type) || exprType(tree) == UNKNOWNOID) {
            tree = coerce_to_specific_type(parser_, tree, OidIsValid(type) ? type : TEXTOID, fragment.parameter);
        }
        assign_expr_collations(parser_, tree);
        refuse_volatile(tree, fragment);
        return tree;
    });
}

Node* Scope::condition(const Fragment& fragment) { return parse_expression(fragment, true, BOOLOID); }

Node* Scope::expression(const Fragment& fragment, Oid type) { return parse_expression(fragment, false, type); }

List* Scope::select_list(const Fragment& fragment) {
    return as<List>(parse(fragment, kListPrefix, [&](List* list) {
        List* entries = transformTargetList(parser_, list, EXPR_KIND_SELECT_TARGET);
        assign_list_collations(parser_, entries);
        return entries;
    }));
}

SortKeys Scope::sort_list(const Fragment& fragment, List* outputs) {
    SortKeys keys;
    parse(fragment, kSortPrefix, [&](List* list) {
        List* entries = copy(outputs);
        keys.clauses = transformSortClause(parser_, list, &entries, EXPR_KIND_ORDER_BY, false);
        assign_list_collations(parser_, entries);
        keys.expressions = get_sortgrouplist_exprs(keys.clauses, entries);
        refuse_volatile(keys.expressions, fragment);
        return keys.expressions;
    });
    return keys;
}

}  // namespace etl
