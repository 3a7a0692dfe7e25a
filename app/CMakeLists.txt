add_subdirectory(python)

find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)
find_package(OpenGL REQUIRED)
pkg_check_modules(FONTS REQUIRED IMPORTED_TARGET fontconfig freetype2)
# Dear ImGui has no build system, so each distributor describes it in its own way. Debian uses pkg-config. The others'
# CMake files demand SDL and Vulkan for back ends that we do not use, so there the library is looked up by name.
pkg_check_modules(IMGUI QUIET IMPORTED_TARGET imgui stb)
add_library(tracescope_imgui INTERFACE)
if(IMGUI_FOUND)
  target_link_libraries(tracescope_imgui INTERFACE PkgConfig::IMGUI)
else()
  find_path(IMGUI_HEADERS imgui.h PATH_SUFFIXES imgui REQUIRED)
  find_library(IMGUI_LIBRARY imgui REQUIRED)
  target_include_directories(tracescope_imgui SYSTEM INTERFACE "${IMGUI_HEADERS}")
  target_link_libraries(tracescope_imgui INTERFACE "${IMGUI_LIBRARY}")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS workspace/*.cpp)
set(page "${PROJECT_SOURCE_DIR}/assets/page")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}/page.html" "${page}/page.js")
file(READ "${page}/page.html" PAGE_MARKUP)
file(READ "${page}/page.js" PAGE_SCRIPT)
configure_file(workspace/export/page_template.cpp.in page_template.cpp @ONLY)
add_library(tracescope_workspace STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp")
target_link_libraries(tracescope_workspace PUBLIC tracescope_engine tracescope_viz PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(workspace/script/script_runner.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                   "TRACESCOPE_PYTHON=\"${Python_EXECUTABLE}\"")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS window/*.cpp)
add_library(tracescope_window STATIC ${sources})
target_link_libraries(tracescope_window PUBLIC tracescope_workspace PRIVATE tracescope_imgui PkgConfig::FONTS glfw OpenGL::GL)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tracescope ${sources})
target_link_libraries(tracescope PRIVATE tracescope_window CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(tracescope PRIVATE "TRACESCOPE_VERSION=\"${PROJECT_VERSION}\"")
add_dependencies(tracescope tracescope_python)
# Parsing flags takes no time to run, and far longer to compile when optimised.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/assets" ../assets/lessons/*.py ../assets/examples/*.py)
foreach(script IN LISTS scripts)
  configure_file("../assets/${script}" "${PROJECT_BINARY_DIR}/${script}" COPYONLY)
endforeach()
add_executable(three_layers "${PROJECT_SOURCE_DIR}/assets/examples/three_layers.cpp")
target_link_libraries(three_layers PRIVATE tracescope_engine)
set_target_properties(three_layers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")

include(install.cmake)
