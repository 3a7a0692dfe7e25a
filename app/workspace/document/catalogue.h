#pragma once

#include "app/workspace/document/document.h"

namespace tracescope::inline app {

/// Lists and names every graph in the document's file, and chooses the one to show first.
/// Throws FileError or FormatError.
void catalogue_graphs(Document& document);

}  // namespace tracescope::inline app
