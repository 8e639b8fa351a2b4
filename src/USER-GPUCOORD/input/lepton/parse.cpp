#include "core/failure.h"
#include "input/expression.h"

#include "lepton/Exception.h"
#include "lepton/Operation.h"
#include "lepton/ParsedExpression.h"
#include "lepton/Parser.h"

namespace gpucoord {
namespace {

Expression tree_of(const Lepton::ExpressionTreeNode &node)
{
  const Lepton::Operation &operation = node.getOperation();
  if (const auto *constant = dynamic_cast<const Lepton::Operation::Constant *>(&operation))
    return {"", {}, constant->getValue()};
  Expression expression{operation.getName(), {}};
  for (const Lepton::ExpressionTreeNode &child : node.getChildren())
    expression.operands.push_back(tree_of(child));
  return expression;
}

} // namespace

Expression parse_expression(const std::string &text)
{
  try {
    return tree_of(Lepton::Parser::parse(text).getRootNode());
  } catch (const Lepton::Exception &error) {
    throw Failure(error.what());
  }
}

} // namespace gpucoord
