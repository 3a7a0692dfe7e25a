pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET libpng re2)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo pangocairo libpng)

add_executable(tracescope-layout layout/worker/main.cpp layout/placement.cpp)
target_link_libraries(tracescope-layout PRIVATE tracescope_options PkgConfig::GRAPHVIZ)

# It takes single files, since the whole of formats would register the protobuf messages a second time.
add_library(tracescope-cairo MODULE export/cairo/module.cpp export/cairo/pango_text.cpp export/png.cpp scene/text_metrics.cpp
            ../formats/system/text.cpp ../formats/system/unsafe_characters.cpp)
set_target_properties(tracescope-cairo PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(tracescope-cairo SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
target_link_libraries(tracescope-cairo PRIVATE tracescope_options fmt::fmt PkgConfig::CAIRO)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/layout/worker/main.cpp$|/export/cairo/")
add_library(tracescope_viz STATIC ${sources})
compile_folders_together(tracescope_viz)
target_link_libraries(tracescope_viz PUBLIC tracescope_formats PRIVATE PkgConfig::PICTURES)
add_dependencies(tracescope_viz tracescope-layout tracescope-unpack tracescope-cairo)
