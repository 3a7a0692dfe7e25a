// What TensorFlow's ops mean.

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/dialect_tables.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kOptimizerSteps =
    "AdaMax Adadelta Adagrad AdagradDA AdagradV2 Adam AdamWithAmsgrad AddSign CenteredRMSProp Ftrl FtrlV2 "
    "GradientDescent KerasMomentum Momentum PowerSign ProximalAdagrad ProximalGradientDescent RMSProp";

void mark_tensorflow_meanings(OpTable& table) {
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

void mark_tensorflow_structure(OpTable& table) {
  table.mark(&OpTraits::is_boundary, "_Arg _Retval _DeviceArg _DeviceRetval");
  table.mark(&OpTraits::forwards_inputs, "Identity IdentityN");
  table.mark(&OpTraits::is_barrier, "NoOp");
  table.mark(&OpTraits::is_assertion, "Assert");
  table.mark(&OpTraits::is_opaque,
             "RemoteCall TPUExecute TPUExecuteAndUpdateVariables TfLiteSubgraphExecute XlaCallModule XlaCustomCall "
             "XlaCustomCallV2 XlaLaunch XlaLaunchV2 _XlaRun");
  table.mark(&OpTraits::gives_handle, "VarHandleOp");
  table.mark(&OpTraits::has_early_shape, "Placeholder Variable");
  table.mark(&OpTraits::is_cast, "Cast");
  table.mark(&OpTraits::overwrites, "Assign AssignVariableOp");
  table.mark(&OpTraits::is_size_query, "Rank Shape Size TensorListElementShape TensorListLength");
  table.mark(
      &OpTraits::has_evident_value,
      "Cast ConcatV2 Const Equal Fill GreaterEqual Identity Pack Range Rank Shape Size Split StopGradient Unpack");
  table.mark(&OpTraits::allows_empty_lists, "ParseExample SparseCross");
  table.mark(&OpTraits::runs_when_dead, "ControlTrigger");
  table.mark(&OpTraits::hides_from_tape, "StopGradient");
  table.mark(&OpTraits::gives_own_gradient, "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits");
  table.mark(&OpTraits::opens_scope, "Abs AvgPool Cumprod Cumsum LeakyRelu MaxPool Pow Relu6 Sigmoid");

  constexpr auto kUse = &OpTraits::container;
  table.set(kUse, ContainerUse::kStartIterator, "MakeIterator");
  table.set(kUse, ContainerUse::kNext, "IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard");
  table.set(kUse, ContainerUse::kNextAsOptional, "IteratorGetNextAsOptional");
  table.set(kUse, ContainerUse::kWrap, "OptionalFromValue");
  table.set(kUse, ContainerUse::kUnwrap, "OptionalGetValue");
  table.set(kUse, ContainerUse::kPush, "TensorListPushBack");
  table.set(kUse, ContainerUse::kPop, "TensorListPopBack");
  table.set(kUse, ContainerUse::kFind, "LookupTableFind LookupTableFindV2");
  table.set(&OpTraits::restores, RestoreKind::kOneTensor, "Restore");
  table.set(&OpTraits::restores, RestoreKind::kOneSlice, "RestoreSlice");
  table.set(&OpTraits::restores, RestoreKind::kManySlices, "RestoreV2");
}

/// TensorFlow names the ops of these kinds alike.
void mark_tensorflow_namesakes(OpTable& table) {
  for (const std::string_view op : declared_ops()) {
    if (op.ends_with("Grad")) table.mark(&OpTraits::is_gradient, op);
    if (op.starts_with("Collective") || op.starts_with("Nccl")) table.mark(&OpTraits::joins_replicas, op);
    if (op.find("BackpropFilter") != std::string_view::npos) table.mark(&OpTraits::sums_over_batch, op);
    if (op.find("HashTable") != std::string_view::npos) table.set(&OpTraits::container, ContainerUse::kMakeTable, op);
  }
}

void mark_tensorflow_treatment_of_nan(OpTable& table) {
  table.mark(&OpTraits::is_elementwise, "AddN Cast SelectV2");
  table.mark(&OpTraits::runs_along_axis, "Cumprod Cumsum CumulativeLogsumexp Reverse ReverseSequence ReverseV2");
  table.mark(&OpTraits::sums_over_batch, "BiasAddGrad");
  table.mark(&OpTraits::only_inspects, "IsFinite IsInf IsNan OnesLike Rank Shape ShapeN Size ZerosLike");
  table.mark(&OpTraits::leaves_out,
             "DivNoNan DynamicPartition Gather GatherNd GatherV2 MatrixBandPart MatrixDiagPartV3 MatrixSetDiagV3 "
             "MulNoNan ResourceGather Select SelectV2 Slice StridedSlice TensorScatterUpdate Xdivy Xlog1py Xlogy");
  table.mark(&OpTraits::bounds_infinity,
             "ArgMax ArgMin Atan ClipByValue Elu Equal Erf Exp Expm1 Greater GreaterEqual Less LessEqual Max MaxPool "
             "Maximum Min Minimum NotEqual Relu Relu6 Sigmoid Sign Softmax Softplus Tanh");
}

void mark_tensorflow_allowed_state(OpTable& table) {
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

}  // namespace

void list_tensorflow_ops(OpTable& table) {
  mark_tensorflow_meanings(table);
  list_tensorflow_classes(table);
  list_tensorflow_purposes(table);
  mark_tensorflow_structure(table);
  mark_tensorflow_namesakes(table);
  mark_tensorflow_treatment_of_nan(table);
  mark_tensorflow_allowed_state(table);
  table.mark(&OpTraits::brings_data,
             "Placeholder PlaceholderV2 PlaceholderWithDefault _Arg IteratorGetNext IteratorGetNextSync "
             "OptionalGetValue QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo "
             "QueueDequeueUpToV2");
  list_tensorflow_products(table);
}

}  // namespace tracescope::inline formats
