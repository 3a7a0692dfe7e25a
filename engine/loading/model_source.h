#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "formats/graph/module.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline engine {

/// Where a graph to be run comes from. What it points and refers to must outlive it.
struct ModelSource {
  const GraphFile& file;
  std::filesystem::path path;                   ///< Of the file or folder.
  std::shared_ptr<const Module> whole;          ///< All of the GraphDef, with the ops that restore and initialise.
  std::string name;                             ///< Of the graph, for messages.
  const ServingSignature* signature = nullptr;  ///< Set if the graph is the part of `whole` for one.
  int32_t trace = -1;                           ///< Index into the traces of the file's log.
  bool is_traced_call = false;                  ///< It has its trace's outputs, and its ops with effects run unasked.
};

}  // namespace tracescope::inline engine
