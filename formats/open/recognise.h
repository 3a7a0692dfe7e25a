#pragma once

// The tests in the table of readers that need more than a mark. Extensions mislead, so a file's name counts only where
// its content has no sign at all.

#include <string>
#include <string_view>

#include "formats/reader/input_file.h"

namespace tracescope::inline formats {

/// These three are told apart by where the first node lies.
bool is_xspace(const InputFile& input);
bool is_hlo(const InputFile& input);
bool is_run_metadata(const InputFile& input);
bool is_binary_graph_def(const InputFile& input);
bool is_binary_meta_graph(const InputFile& input);
bool is_binary_saved_model(const InputFile& input);

/// Protobuf text is judged by its first telling field.
bool is_text_meta_graph(const InputFile& input);
bool is_text_saved_model(const InputFile& input);

bool is_zip_archive(const InputFile& input);
bool is_keras_archive(const InputFile& input);
bool is_pytorch_archive(const InputFile& input);
bool is_checkpoint_part(const InputFile& input);
bool is_onnx_model(const InputFile& input);
bool is_saved_model_side_file(const InputFile& input);
bool is_web_page(const InputFile& input);

/// For content that is not empty and that no row recognises: where it is damaged, if it starts like a graph.
std::string explain_unrecognised_binary(std::string_view content);

}  // namespace tracescope::inline formats
