// What TensorFlow's ops are for, in a sentence for a learner.

#include <array>

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope::inline formats {
namespace {

struct Purpose {
  std::string_view ops;  ///< Separated by spaces.
  std::string_view sentence;
};

constexpr auto kPurposes = std::to_array<Purpose>({
    {"NoOp",
     "It computes nothing. It waits for the ops before it, so that their effects happen before the call returns."},
    {"Placeholder", "It stands for an input: a dtype and a shape, with a value only when the graph runs."},
    {"PlaceholderWithDefault", "It stands for an input that has a value to fall back on."},
    {"Identity IdentityN", "It passes its input on unchanged. At the end of a function, it marks a result."},
    {"Const", "It holds a value that was fixed when the graph was made."},
    {"If", "It runs one of two branches, chosen by a tensor when the graph runs. Both were traced."},
    {"StatelessIf",
     "It runs one of two branches, chosen by a tensor when the graph runs. Both were traced, and neither has a side "
     "effect."},
    {"Case StatelessCase", "It runs one of several branches, chosen by a number when the graph runs. All were traced."},
    {"While", "It runs its body for as long as its condition holds. The body was traced once, however often it runs."},
    {"StatelessWhile",
     "It runs its body for as long as its condition holds. The body was traced once, and has no side effect."},
    {"PartitionedCall", "It calls the graph of another function, which has no side effect."},
    {"StatefulPartitionedCall", "It calls the graph of another function, which uses state such as a variable."},
    {"EagerPyFunc PyFunc PyFuncStateless",
     "It calls back into Python each time that it runs, so this graph works only inside the program that made it."},
    {"ReadVariableOp", "It gives the value that a variable has when the graph runs."},
    {"AssignVariableOp", "It gives a variable a new value, which outlives the call."},
    {"AssignAddVariableOp AssignSubVariableOp", "It changes a variable in place, and the change outlives the call."},
    {"VarHandleOp", "It gives a handle to a variable, not the variable's value."},
    {"VariableV2", "It holds a TensorFlow 1 variable, whose value stays in the session between runs."},
    {"StringFormat", "It puts the values of tensors into a text, usually for tf.print."},
    {"PrintV2", "It prints a text each time that the graph runs. It comes from tf.print."},
    {"Assert", "It stops the run with an error if its condition is false."},
    {"CheckNumerics", "It passes its input on, and stops the run if that holds a NaN or an infinity."},
    {"StopGradient", "It passes its input on, and lets no gradient flow back."},
    {"Shape ShapeN", "It gives the sizes that a tensor has when the graph runs, which tracing may not know."},
    {"StridedSlice", "It takes a part of a tensor. It comes from indexing, as in x[0] or x[1:3]."},
    {"Pack", "It stacks tensors along a new axis, as tf.stack does."},
    {"Fill", "It makes a tensor of a given shape with one value everywhere."},
    {"SelectV2 Select", "It picks each element from one of two tensors, as tf.where does. Both are computed."},
    {"BroadcastGradientArgs", "It works out which axes were broadcast, so that a gradient can be summed over them."},
    {"AddN", "It adds several tensors, often the gradients that reach one tensor by several ways."},
    {"TensorListReserve EmptyTensorList TensorListFromTensor",
     "It makes a list of tensors inside the graph, as tf.TensorArray does."},
    {"TensorListSetItem TensorListPushBack",
     "It gives a list of tensors with one more item written. The list before it is unchanged."},
    {"TensorListGetItem TensorListPopBack", "It takes one item from a list of tensors."},
    {"TensorListStack", "It stacks a list of tensors into one tensor."},
    {"RandomUniform RandomStandardNormal RandomUniformInt TruncatedNormal",
     "It draws new random numbers each time that the graph runs."},
    {"ReduceDataset",
     "It runs a traced body once for each element of a dataset. It comes from a loop over the dataset."},
    {"MapDataset ParallelMapDatasetV2", "It makes a dataset that runs a traced function on each element."},
    {"IteratorGetNext IteratorGetNextAsOptional", "It takes the next element from a dataset's iterator."},
    {"Switch", "It sends its input down one of two ways. With Merge, it makes a TensorFlow 1 branch or loop."},
    {"Merge", "It passes on whichever input has a value. With Switch, it makes a TensorFlow 1 branch or loop."},
    {"Enter Exit NextIteration LoopCond", "It carries a value into, around or out of a TensorFlow 1 loop."},
    {"SaveV2", "It writes tensors to a checkpoint."},
    {"RestoreV2", "It reads tensors from a checkpoint."},
});

}  // namespace

void list_tensorflow_purposes(OpTable& table) {
  for (const Purpose& purpose : kPurposes) table.set(&OpTraits::purpose, purpose.sentence, purpose.ops);
}

}  // namespace tracescope::inline formats
