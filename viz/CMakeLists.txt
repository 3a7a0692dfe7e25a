pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET cairo libpng re2)

add_executable(tracescope-layout worker/main.cpp placement.cpp)
target_link_libraries(tracescope-layout PRIVATE tracescope_options PkgConfig::GRAPHVIZ)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tracescope_viz STATIC ${sources})
target_link_libraries(tracescope_viz PUBLIC tracescope_formats PRIVATE PkgConfig::PICTURES)
add_dependencies(tracescope_viz tracescope-layout)
