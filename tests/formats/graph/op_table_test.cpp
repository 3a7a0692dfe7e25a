#include "formats/graph/ops/op_table.h"

#include "engine/core/op_registry.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_family.h"
#include "tests/support.h"

namespace tracescope {

TEST_CASE("op traits go by the whole name") {
  CHECK(op_traits("Variable").is_variable);
  CHECK_FALSE(op_traits("VariableShape").is_variable);
  CHECK(op_traits("ResourceApplyAdam").is_update);
  CHECK(op_traits("WriteFile").reaches_outside);
  CHECK_FALSE(op_traits("MyFileFreeOp").reaches_outside);
  CHECK(op_traits("").control == ControlKind::kNone);
}

TEST_CASE("op classes come from the words of declared names only") {
  for (const char* op : {"_MklFusedConv2D", "QuantizedMatMulWithBias", "BlockLSTMGrad", "UniformQuantizedDot"})
    CHECK_MESSAGE(multiplies(op_traits(op).op_class), std::string(op));
  for (const char* op : {"ConvertToCooTensor", "CudnnRNNParamsSize", "ThreadPoolHandle", "MyConv"})
    CHECK_MESSAGE(op_traits(op).op_class == OpClass::kOther, std::string(op));
  CHECK_FALSE(op_traits("MyConv").is_listed);
  CHECK(op_traits("StatelessTruncatedNormalV2").op_class == OpClass::kRandom);
  CHECK(op_traits("RandomShuffleQueueV2").op_class == OpClass::kInputOutput);
  CHECK(op_family(op_traits("FractionalMaxPoolGrad").op_class) == OpFamily::kReduction);
  CHECK(op_traits("XlaCallModule").is_opaque);
}

TEST_CASE("op purposes belong to one dialect") {
  CHECK(op_traits("If").purpose.starts_with("It runs one of two branches"));
  CHECK(op_traits("If", Dialect::kOnnx).purpose.empty());
}

TEST_CASE("op traits name the body attributes that TensorFlow declares") {
  for (const char* op : {"PartitionedCall", "If", "_If", "XlaIf", "Case", "While", "_While", "XlaWhile"}) {
    std::vector<std::string_view> declared;
    for (const AttrSignature& attr : find_op_signature(op)->attrs) {
      if (attr.kind == "func" || attr.kind == "list(func)") declared.emplace_back(attr.name);
    }
    CHECK_MESSAGE(std::ranges::equal(declared, op_traits(op).body_attrs()), std::string(op));
  }
}

TEST_CASE("op traits let a file run only what is pure or listed") {
  for (const char* op : {"WriteFile", "ReadFile", "PyFuncStateless", "FIFOQueueV2", "NoSuchOp"})
    CHECK_FALSE(may_run_from_file(op));
  std::string unlisted;
  for (const auto& [op, definition] : op_registry()) {
    if (find_op_signature(op) != nullptr && !may_run_from_file(op)) unlisted += op + " ";
  }
  CHECK(unlisted == "");
}

}  // namespace tracescope
