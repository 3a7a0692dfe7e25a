pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET cairo pangocairo libpng re2)

add_executable(tracescope-layout layout/worker/main.cpp layout/placement.cpp)
target_link_libraries(tracescope-layout PRIVATE tracescope_options PkgConfig::GRAPHVIZ)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /layout/worker/main.cpp$)
add_library(tracescope_viz STATIC ${sources})
compile_folders_together(tracescope_viz)
target_link_libraries(tracescope_viz PUBLIC tracescope_formats PRIVATE PkgConfig::PICTURES)
add_dependencies(tracescope_viz tracescope-layout tracescope-unpack)
