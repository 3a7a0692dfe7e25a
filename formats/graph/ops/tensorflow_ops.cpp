#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope {
namespace {

/// A picture asks about each of a million ops several times, so the hash reads only
/// three letters, and most ops that are not listed meet an empty bucket.
class TraitTable {
 public:
  const OpTraits& find(std::string_view op) const {
    static constexpr OpTraits kPlain;
    for (const Entry& entry : buckets_[bucket_of(op)]) {
      if (entry.op == op) return entry.traits;
    }
    return kPlain;
  }

  /// `ops` are separated by spaces, and each gets `prefix` before it.
  void mark(bool OpTraits::*trait, std::string_view ops, std::string_view prefix = "") {
    set(trait, true, ops, prefix);
  }
  void mark(ControlKind kind, std::string_view ops) { set(&OpTraits::control, kind, ops, ""); }

 private:
  struct Entry {
    std::string op;
    OpTraits traits;
  };
  static constexpr size_t kBuckets = 2048;

  static size_t bucket_of(std::string_view op) {
    if (op.empty()) return 0;
    size_t hash = op.size();
    for (const char letter : {op.front(), op[op.size() / 2], op.back()})
      hash = hash * 37 + static_cast<uint8_t>(letter);
    return hash % kBuckets;
  }

  template <typename Value>
  void set(Value OpTraits::*trait, Value value, std::string_view ops, std::string_view prefix) {
    for (size_t start = 0, end = 0; start < ops.size(); start = end + 1) {
      end = std::min(ops.find(' ', start), ops.size());
      const std::string op = std::string(prefix).append(ops.substr(start, end - start));
      std::vector<Entry>& bucket = buckets_[bucket_of(op)];
      const auto known = std::ranges::find(bucket, op, &Entry::op);
      (known != bucket.end() ? *known : bucket.emplace_back(Entry{op, {}})).traits.*trait = value;
    }
  }

  std::vector<std::vector<Entry>> buckets_{kBuckets};
};

constexpr std::string_view kOptimizerSteps =
    "AdaMax Adadelta Adagrad AdagradDA AdagradV2 Adam AdamWithAmsgrad AddSign CenteredRMSProp Ftrl FtrlV2 "
    "GradientDescent KerasMomentum Momentum PowerSign ProximalAdagrad ProximalGradientDescent RMSProp";

void mark_tensorflow_meanings(TraitTable& table) {
  table.mark(ControlKind::kCall, "PartitionedCall StatefulPartitionedCall TPUPartitionedCall");
  table.mark(ControlKind::kIf, "If StatelessIf _If XlaIf");
  table.mark(ControlKind::kCase, "Case StatelessCase");
  table.mark(ControlKind::kWhile, "While StatelessWhile _While XlaWhile");
  table.mark(ControlKind::kEnter, "Enter RefEnter");
  table.mark(ControlKind::kExit, "Exit RefExit");
  table.mark(ControlKind::kSwitch, "Switch RefSwitch");
  table.mark(ControlKind::kMerge, "Merge RefMerge");
  table.mark(ControlKind::kNextIteration, "NextIteration RefNextIteration");
  table.mark(&OpTraits::is_constant, "Const");
  table.mark(&OpTraits::is_placeholder, "Placeholder PlaceholderV2 PlaceholderWithDefault");
  table.mark(&OpTraits::is_input, "Placeholder PlaceholderV2 _Arg");
  table.mark(&OpTraits::is_variable, "VarHandleOp Variable VariableV2");
  table.mark(&OpTraits::is_read, "ReadVariableOp");
  table.mark(&OpTraits::only_reads, "ReadVariableOp ResourceGather VariableShape");
  table.mark(&OpTraits::is_update,
             "Assign AssignAdd AssignSub AssignVariableOp AssignAddVariableOp AssignSubVariableOp");
  table.mark(&OpTraits::passes_on, "Identity ReadVariableOp Enter RefEnter _Arg");
  table.mark(&OpTraits::only_moves, "Const Cast Bitcast Identity Switch VariableV2 RestoreV2");
  table.mark(&OpTraits::is_random,
             "RandomCrop RandomGamma RandomPoisson RandomPoissonV2 RandomShuffle RandomStandardNormal "
             "RandomUniform RandomUniformInt TruncatedNormal ParameterizedTruncatedNormal Multinomial");
  table.mark(&OpTraits::is_summary,
             "AudioSummary AudioSummaryV2 CloseSummaryWriter CreateSummaryDbWriter CreateSummaryFileWriter "
             "DebugNumericSummary DebugNumericSummaryV2 FlushSummaryWriter HistogramSummary ImageSummary "
             "MergeSummary ScalarSummary SummaryWriter TensorSummary TensorSummaryV2 WriteAudioSummary "
             "WriteGraphSummary WriteHistogramSummary WriteImageSummary WriteRawProtoSummary WriteScalarSummary "
             "WriteSummary");
  table.mark(&OpTraits::reaches_outside,
             "CalibrationStatisticsSaver CloseSummaryWriter CollectiveAllToAllV2 CollectiveAllToAllV3 "
             "CollectiveAssignGroupV2 CollectiveBcastRecv CollectiveBcastRecvV2 CollectiveBcastSend "
             "CollectiveBcastSendV2 CollectiveGather CollectiveGatherV2 CollectiveInitializeCommunicator "
             "CollectivePermute CollectiveReduce CollectiveReduceScatterV2 CollectiveReduceV2 CollectiveReduceV3 "
             "CreateSummaryDbWriter CreateSummaryFileWriter DTensorRestoreV2 DeleteRpcFutureResource "
             "DistributedSave EagerPyFunc ExperimentalMatchingFilesDataset FileSystemSetConfiguration "
             "FixedLengthRecordDataset FixedLengthRecordDatasetV2 FixedLengthRecordReader "
             "FixedLengthRecordReaderV2 FlushSummaryWriter IdentityReader IdentityReaderV2 "
             "InitializeTableFromTextFile InitializeTableFromTextFileV2 LMDBReader MatchingFiles "
             "MatchingFilesDataset MergeV2Checkpoints PyFunc PyFuncStateless ReadFile ReaderNumRecordsProduced "
             "ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted ReaderNumWorkUnitsCompletedV2 ReaderRead "
             "ReaderReadUpTo ReaderReadUpToV2 ReaderReadV2 ReaderReset ReaderResetV2 ReaderRestoreState "
             "ReaderRestoreStateV2 ReaderSerializeState ReaderSerializeStateV2 Recv RemoteCall Restore "
             "RestoreSlice RestoreV2 RpcCall RpcCheckStatus RpcClient RpcGetValue RpcServer RpcServerRegister "
             "RpcServerStart Save SaveDataset SaveDatasetV2 SaveSlices SaveV2 Send SnapshotDatasetReader "
             "SnapshotNestedDatasetReader StatsAggregatorSetSummaryWriter SummaryWriter TFRecordDataset "
             "TFRecordDatasetV2 TFRecordReader TFRecordReaderV2 TextLineDataset TextLineReader TextLineReaderV2 "
             "Timestamp "
             "WholeFileReader WholeFileReaderV2 WriteFile XlaRecv XlaRecvFromHost XlaSend XlaSendToHost _HostRecv "
             "_HostSend _NcclBroadcastRecv _NcclBroadcastSend _NcclReduceRecv _NcclReduceSend _Recv _Send "
             "_XlaRecvAtHost _XlaRecvAtHostV2 _XlaSendFromHost _XlaSendFromHostV2");
  for (const char* prefix : {"Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"})
    table.mark(&OpTraits::is_update, kOptimizerSteps, prefix);
}

void mark_tensorflow_treatment_of_nan(TraitTable& table) {
  table.mark(&OpTraits::only_inspects, "IsFinite IsInf IsNan OnesLike Rank Shape ShapeN Size ZerosLike");
  table.mark(&OpTraits::leaves_out,
             "DivNoNan DynamicPartition Gather GatherNd GatherV2 MatrixBandPart MatrixDiagPartV3 MatrixSetDiagV3 "
             "MulNoNan ResourceGather Select SelectV2 Slice StridedSlice TensorScatterUpdate Xdivy Xlog1py Xlogy");
  table.mark(&OpTraits::bounds_infinity,
             "ArgMax ArgMin Atan ClipByValue Elu Equal Erf Exp Expm1 Greater GreaterEqual Less LessEqual Max MaxPool "
             "Maximum Min Minimum NotEqual Relu Relu6 Sigmoid Sign Softmax Softplus Tanh");
}

void mark_tensorflow_allowed_state(TraitTable& table) {
  constexpr auto kAllowed = &OpTraits::has_allowed_state;
  table.mark(kAllowed, "StatefulPartitionedCall If _If XlaIf Case While _While XlaWhile");
  table.mark(kAllowed, "Assert CheckNumerics Print PrintV2");
  table.mark(kAllowed, "RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal");
  table.mark(kAllowed, "Multinomial RandomShuffle RngReadAndSkip");
  table.mark(kAllowed,
             "VarHandleOp VariableV2 VarIsInitializedOp VariableShape ReadVariableOp DisableCopyOnRead "
             "AssignVariableOp AssignAddVariableOp AssignSubVariableOp ResourceGather ResourceStridedSliceAssign");
  table.mark(kAllowed, "Update Add Sub Mul Div Min Max NdUpdate NdAdd NdSub", "ResourceScatter");
  table.mark(kAllowed, kOptimizerSteps, "ResourceApply");
  table.mark(kAllowed, "V3 ConcatV3 GatherV3 GradV3 ReadV3 ScatterV3 SizeV3 WriteV3", "TensorArray");
  table.mark(kAllowed, "StackV2 StackPushV2 StackPopV2");
  for (const auto trait : {kAllowed, &OpTraits::uses_table}) {
    table.mark(trait,
               "HashTable HashTableV2 AnonymousHashTable MutableHashTable MutableHashTableV2 AnonymousMutableHashTable "
               "MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors "
               "MutableDenseHashTableV2 AnonymousMutableDenseHashTable InitializeTableV2");
    table.mark(trait, "ExportV2 FindV2 ImportV2 InsertV2 RemoveV2 SizeV2", "LookupTable");
  }
  for (const auto trait : {kAllowed, &OpTraits::is_pipeline}) {
    table.mark(trait,
               "TensorDataset TensorSliceDataset RangeDataset ZipDataset ConcatenateDataset RepeatDataset TakeDataset "
               "SkipDataset ShardDataset BatchDatasetV2 PaddedBatchDatasetV2 UnbatchDataset WindowDataset "
               "ShuffleDatasetV3 CacheDatasetV2 PrefetchDataset DatasetCardinality DummySeedGenerator DummyMemoryCache "
               "MapDataset ParallelMapDatasetV2 FilterDataset TakeWhileDataset ScanDataset InterleaveDataset "
               "RewriteDataset FlatMapDataset GeneratorDataset AnonymousIteratorV3 MakeIterator IteratorGetNext "
               "IteratorGetNextAsOptional ReduceDataset DatasetToSingleElement");
  }
  table.mark(kAllowed, "Timestamp");
  table.mark(&OpTraits::calls_python, "PyFunc PyFuncStateless EagerPyFunc");
  // These kernels only ask a hook of the Runtime, and fail without it. A file cannot install one.
  table.mark(kAllowed, "RestoreV2 PyFunc EagerPyFunc InitializeTableFromTextFile InitializeTableFromTextFileV2");
}

void mark_translated_meanings(TraitTable& table) {
  table.mark(ControlKind::kIf, "IF");
  table.mark(ControlKind::kWhile, "WHILE Loop Scan");
  table.mark(&OpTraits::is_placeholder, "Input InputLayer");
  table.mark(&OpTraits::is_input, "Input InputLayer");
  table.mark(&OpTraits::is_variable, "Weight State");
  table.mark(&OpTraits::prepares_constant, "ConstantOfShape DEQUANTIZE DENSIFY");
}

TraitTable all_traits() {
  TraitTable table;
  mark_translated_meanings(table);
  mark_tensorflow_meanings(table);
  mark_tensorflow_treatment_of_nan(table);
  mark_tensorflow_allowed_state(table);
  return table;
}

}  // namespace

std::span<const std::string_view> OpTraits::body_attrs() const {
  static constexpr std::array<std::string_view, 1> kOfCall = {"f"};
  static constexpr std::array<std::string_view, 2> kOfIf = {"then_branch", "else_branch"};
  static constexpr std::array<std::string_view, 1> kOfCase = {"branches"};
  static constexpr std::array<std::string_view, 2> kOfWhile = {"cond", "body"};
  if (control == ControlKind::kCall) return kOfCall;
  if (control == ControlKind::kIf) return kOfIf;
  if (control == ControlKind::kCase) return kOfCase;
  if (control == ControlKind::kWhile) return kOfWhile;
  return {};
}

int OpTraits::first_body_input() const {
  if (is_branching()) return 1;
  return body_attrs().empty() ? -1 : 0;
}

const OpTraits& op_traits(std::string_view op) {
  static const TraitTable table = all_traits();
  return table.find(op);
}

bool may_run_from_file(std::string_view op) {
  const OpTraits& traits = op_traits(op);
  if (traits.has_allowed_state) return true;
  const OpSignature* signature = find_op_signature(op);
  return signature != nullptr && !signature->is_stateful && !traits.reaches_outside;
}

}  // namespace tracescope
