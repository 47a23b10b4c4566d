find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
# Test code is bound by compile time, not by run time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
if(WARPSIGHT_SANITIZE)
  add_compile_definitions(WARPSIGHT_SANITIZED)
endif()

warpsight_precompile(tests EXECUTABLE HEADERS <gmock/gmock.h> <nlohmann/json.hpp> LIBRARIES GTest::gmock)

# Makes the *_test.cpp files of the current folder one test program, linked with the given targets.
function(warpsight_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} warpsight_support GTest::gmock GTest::gtest_main)
  warpsight_use_precompiled(${name}_tests tests)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 LABELS ${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
