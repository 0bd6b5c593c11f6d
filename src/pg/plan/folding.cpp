#include "pg/plan/folding.h"

namespace etl {
namespace {

bool is_constant_call(Node* node) {
    const auto varies = [](Node* part) {
        return IsA(part, Var) || IsA(part, Param) || IsA(part, SubLink) || IsA(part, CaseTestExpr);
    };
    return (IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO) || IsA(node, SQLValueFunction)) &&
           !any_node(node, varies) && !contain_volatile_functions(node);
}

}  // namespace

// estimate_expression_value would also fold stable functions, but it is for estimates: it drops the checks of domains.
Node* fold_constants(void* tree, ParamListInfo parameters) {
    if (tree == nullptr) {
        return nullptr;
    }
    PlannerInfo* root = makeNode(PlannerInfo);
    root->glob = makeNode(PlannerGlobal);
    root->glob->boundParams = parameters;
    root->parse = makeNode(Query);
    Node* evaluated = replace_nodes(eval_const_expressions(root, as(tree)), [](Node* node, int /*depth*/) -> Node* {
        if (is_constant_call(node)) {
            return as(evaluate_expr(as<Expr>(node), exprType(node), exprTypmod(node), exprCollation(node)));
        }
        return IsA(node, Query) ? node : nullptr;
    });
    Node* folded = eval_const_expressions(root, evaluated);
    fix_opfuncids(folded);
    return folded;
}

}  // namespace etl
