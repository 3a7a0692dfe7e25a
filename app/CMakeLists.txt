add_subdirectory(python)

find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)
find_package(OpenGL REQUIRED)
pkg_check_modules(WINDOW REQUIRED IMPORTED_TARGET imgui stb fontconfig freetype2)

file(GLOB sources CONFIGURE_DEPENDS workspace/*.cpp)
add_library(tracescope_workspace STATIC ${sources})
target_link_libraries(tracescope_workspace PUBLIC tracescope_engine tracescope_viz PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(workspace/script_runner.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                   "TRACESCOPE_PYTHON=\"${Python_EXECUTABLE}\"")

file(GLOB sources CONFIGURE_DEPENDS window/*.cpp)
add_library(tracescope_window STATIC ${sources})
target_link_libraries(tracescope_window PUBLIC tracescope_workspace PRIVATE PkgConfig::WINDOW glfw OpenGL::GL)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tracescope ${sources})
target_link_libraries(tracescope PRIVATE tracescope_window CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(tracescope PRIVATE "TRACESCOPE_VERSION=\"${PROJECT_VERSION}\"")
add_dependencies(tracescope tracescope_python)
# Parsing flags takes no time to run, and far longer to compile when optimised.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

configure_file("${PROJECT_SOURCE_DIR}/assets/examples/three_layers.py" "${PROJECT_BINARY_DIR}/examples/three_layers.py"
               COPYONLY)
add_executable(three_layers "${PROJECT_SOURCE_DIR}/assets/examples/three_layers.cpp")
target_link_libraries(three_layers PRIVATE tracescope_engine)
set_target_properties(three_layers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
