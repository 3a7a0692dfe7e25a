#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "app/workspace/debug/debugger.h"
#include "app/workspace/document/comparison.h"
#include "app/workspace/document/graph_summary.h"
#include "app/workspace/document/history_text.h"
#include "app/workspace/document/view_request.h"
#include "app/workspace/script/story.h"
#include "engine/analysis/analyse.h"
#include "engine/analysis/layer_table.h"
#include "engine/analysis/shape_flow.h"
#include "formats/checkpoint/checkpoint.h"
#include "formats/graph/graph_writer.h"
#include "formats/graph/proto_text.h"
#include "formats/hlo/hlo.h"
#include "formats/keras/keras_files.h"
#include "formats/onnx/onnx.h"
#include "formats/profile/profile.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/tflite/tflite.h"
#include "formats/trace/kept_call.h"
#include "formats/values/npy.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"
#include "tests/fuzz/op_chains.h"
#include "viz/export/dot_export.h"
#include "viz/export/svg_export.h"
#include "viz/graph/search.h"
#include "viz/layout/placer.h"

namespace tracescope::testing {
namespace {

constexpr size_t kMostGraphs = 3;
constexpr int kMostSteps = 300;

template <typename Action>
void allowing_refusal(Action action) {
  try {
    action();
  } catch (const FormatError&) {
  } catch (const FileError&) {
  } catch (const UsageError&) {
  } catch (const EngineError&) {
  } catch (const std::bad_alloc&) {
  }
}

std::shared_ptr<const Document> open_bytes(std::string_view content) {
  const Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (!write_all(file.get(), content)) throw std::logic_error("cannot write the input");
  return open_document("/proc/self/fd/" + std::to_string(file.get()));
}

template <typename Visit>
void for_each_graph(const Document& document, Visit visit) {
  for (size_t index = 0; index < std::min(document.graphs.size(), kMostGraphs); ++index)
    allowing_refusal([&] { visit(document.graphs[document.graphs.size() - 1 - index]); });
}

/// A changed byte would fail its record's checksum, and so never reach the parser behind it.
std::string with_good_checksums(std::string_view stream) {
  constexpr size_t kHeaderSize = 12;
  constexpr size_t kFooterSize = 4;
  std::string mended;
  while (stream.size() >= kHeaderSize + kFooterSize) {
    uint64_t length = 0;
    std::memcpy(&length, stream.data(), sizeof(length));
    if (length > stream.size() - kHeaderSize - kFooterSize) break;
    mended += frame_record(stream.substr(kHeaderSize, length));
    stream.remove_prefix(kHeaderSize + length + kFooterSize);
  }
  return mended.append(stream);
}

void any_file(std::string_view input) { summarize_file(*open_bytes(input), ""); }

void text_graph(std::string_view input) {
  const auto text = decode_text(input);
  if (!text) return;
  const Module module{Bytes(text_to_binary(*text, "GraphDef"))};
  for (NodeId id = 0; id < module.main().size(); ++id) {
    const Attrs attrs = module.main().attrs(id);
    for (const auto& attr : attrs.entries()) attr_text(attr.value);
  }
  binary_to_text(write_graph_def(module, module.main(), {}, true), "GraphDef");
}

void event_log(std::string_view input) { any_file(with_good_checksums(input)); }

void trace_file(std::string_view input) {
  const size_t header_size = std::min(input.size(), kTraceMagic.size() + sizeof(kTraceVersion));
  const auto document =
      open_bytes(std::string(input.substr(0, header_size)) + with_good_checksums(input.substr(header_size)));
  if (document->file.kind != FileKind::kTrace) return;
  for (const FunctionHistory& history : document->histories) {
    retracing_cost_text(*document, history);
    for (int32_t position = 0; position < std::ssize(history.traces); ++position)
      describe_row(*document, history, {&position, 1});
  }
  for (const CallRecord& call : document->log()->calls) {
    if (call.values >= 0) allowing_refusal([&] { std::ignore = load_call_values(*document->log(), call); });
  }
  const Timeline timeline(*document);
  for (size_t index = 0; index < std::min<size_t>(timeline.moments.size(), 200); ++index) {
    tell_moment(*document, timeline, index, false);
  }
}

/// Gives the block that `handle` names the checksum that it should have, and returns the block.
std::string_view mend_block(std::string& table, WireReader& handle) {
  const uint64_t offset = handle.read_varint();
  const uint64_t size = handle.read_varint();
  if (offset > table.size() || size > table.size() || offset + size + 5 > table.size()) return {};
  const uint32_t checksum = masked_checksum(std::string_view(table).substr(offset, size + 1));
  std::memcpy(&table[offset + size + 1], &checksum, sizeof(checksum));
  return std::string_view(table).substr(offset, size);
}

/// The input is the index, and serves as the shard too.
void checkpoint(std::string_view input) {
  constexpr size_t kFooterSize = 48;
  std::string table(input);
  allowing_refusal([&] {
    WireReader footer(input.substr(input.size() - std::min(input.size(), kFooterSize)));
    mend_block(table, footer);
    WireReader first_entry(mend_block(table, footer));
    first_entry.read_varint();
    const uint64_t key_size = first_entry.read_varint();
    first_entry.read_varint();
    first_entry.take(key_size);
    mend_block(table, first_entry);
  });
  for (const auto& entry : read_checkpoint_index(table))
    allowing_refusal([&] { read_checkpoint_tensor(entry.second, input); });
}

void numpy_file(std::string_view input) {
  if (is_npz(input)) return void(read_npz(input));
  const Array array = read_npy(input);
  if (read_npy(write_npy(array)).shape() != array.shape()) throw std::logic_error("writing changed the shape");
}

/// Draws and tabulates what a reader has translated, and reads its smaller weights.
template <void (*Read)(const InputFile&, GraphFile&)>
void foreign_model(std::string_view input) {
  constexpr int64_t kLargestRead = 1 << 16;
  GraphFile file;
  Read(InputFile("/nonexistent/model", Bytes(std::string(input))), file);
  for (const ForeignTensor& tensor : file.tensors) {
    if (tensor.type.shape.element_count() <= kLargestRead) allowing_refusal([&] { tensor.read_real(); });
  }
  for (const StoredGraph& graph : file.graphs) {
    const auto module = std::make_shared<Module>(graph.graph_def);
    const auto flat = std::make_shared<FlatGraph>(module, module->main(), true);
    flat->set_inferred(infer_shapes(*flat, {}));
    const Outline outline(analyse(flat, {graph.notes, graph.signatures.data()}), {});
    tabulate_layers(outline.facts());
    to_dot(outline, ViewState::to_depth(outline, kAllDepths));
  }
}

void profile(std::string_view input) {
  allowing_refusal([&] { hlo_products(input); });
  allowing_refusal([&] { ProfileBuilder().add_step_stats(input); });
  ProfileBuilder builder;
  for (const auto& [program, module] : programs_in(Bytes(std::string(input))))
    builder.describe(program, hlo_products(module.view()));
  builder.add_xspace(input);
}

void picture(std::string_view input) {
  // Graphviz is in another process, where nothing is watched, so this takes the plain placement.
  static Placer placer("/nonexistent");
  const auto document = open_bytes(input);
  for_each_graph(*document, [&](const GraphEntry& entry) {
    Presentation presentation;
    if (input.size() % 4 == 1) presentation.simplifications = Simplifications::none();
    const auto outline = outline_of(entry, presentation);
    const ViewState view =
        input.size() % 2 == 1 ? ViewState::to_depth(*outline, kAllDepths) : ViewState::first_picture(*outline);
    to_svg(build_scene(outline, view, placer));
    to_dot(*outline, view);
    search(outline->flat(), "a", false);
    if (document->graphs.size() > 1)
      outline_of(Comparison({diff_graphs(document->graphs[0], entry), {}}, {"before", "after"}).entry, presentation);
  });
}

void execution(std::string_view input) {
  const auto document = open_bytes(input);
  for_each_graph(*document, [&](const GraphEntry& entry) {
    Debugger debugger(PreparedRun(*document, entry, {.fill = "ones"}));
    debugger.run_to_nonfinite();
    for (int step = 0; step < kMostSteps && debugger.is_running(); ++step) debugger.advance({});
    debugger.seek(debugger.stepper().position() / 2);
    for (int step = 0; step < kMostSteps && debugger.is_running(); ++step) debugger.advance({});
  });
}

template <FuzzTarget Target>
void guarded(std::string_view input) {
  allowing_refusal([&] { Target(input); });
}

}  // namespace

const std::map<std::string_view, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string_view, FuzzTarget> targets = {
      {"format", guarded<any_file>},
      {"text", guarded<text_graph>},
      {"events", guarded<event_log>},
      {"trace", guarded<trace_file>},
      {"checkpoint", guarded<checkpoint>},
      {"npy", guarded<numpy_file>},
      {"picture", guarded<picture>},
      {"execution", guarded<execution>},
      {"kernels", guarded<run_op_chain>},
      {"keras", guarded<foreign_model<read_keras_json>>},
      {"tflite", guarded<foreign_model<read_tflite>>},
      {"onnx", guarded<foreign_model<read_onnx>>},
      {"hlo", guarded<foreign_model<read_hlo>>},
      {"profile", guarded<profile>},
  };
  return targets;
}

}  // namespace tracescope::testing
