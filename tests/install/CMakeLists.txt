# A project that uses tracescope. scripts/test-install builds it both ways.
cmake_minimum_required(VERSION 3.22)
project(user CXX)

if(TRACESCOPE_URL)
  include(FetchContent)
  FetchContent_Declare(tracescope GIT_REPOSITORY "${TRACESCOPE_URL}" GIT_TAG "${TRACESCOPE_COMMIT}")
  FetchContent_MakeAvailable(tracescope)
else()
  find_package(tracescope 0.1 REQUIRED)
endif()
add_executable(three_layers three_layers.cpp)
target_link_libraries(three_layers PRIVATE tracescope::engine)
