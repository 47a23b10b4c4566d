# With WARPSIGHT_PRECOMPILE, the libraries' headers are compiled once for many targets. That takes a quarter off
# a first build, and defeats ccache.
set(standard_headers algorithm array atomic charconv chrono cmath deque filesystem functional future map memory mutex
                     optional set span string thread unordered_map unordered_set variant vector)
list(TRANSFORM standard_headers REPLACE ".+" "<\\0>")

# Makes the target warpsight_headers_NAME, with the standard HEADERS and those given. Its users must be compiled
# alike, so for the use of programs it is an EXECUTABLE.
function(warpsight_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXECUTABLE" "" "HEADERS;LIBRARIES")
  if(NOT WARPSIGHT_PRECOMPILE)
    return()
  endif()
  set(target warpsight_headers_${name})
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "int main() { return 0; }\n")
  if(arg_EXECUTABLE)
    add_executable(${target} ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  else()
    add_library(${target} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  endif()
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(${target} PRIVATE ${standard_headers} ${arg_HEADERS})
endfunction()

function(warpsight_use_precompiled target name)
  if(WARPSIGHT_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM warpsight_headers_${name})
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # With them, GCC 12 warns falsely about the standard library's own code.
      target_compile_options(${target} PRIVATE -Wno-error=invalid-pch -Wno-array-bounds -Wno-restrict
                                               -Wno-stringop-overflow -Wno-stringop-overread)
    endif()
  endif()
endfunction()

warpsight_precompile(standard)
warpsight_precompile(fmt HEADERS <fmt/format.h> LIBRARIES fmt::fmt)
