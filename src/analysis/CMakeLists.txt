warpsight_layer(analysis USES model LIBRARIES Eigen3::Eigen fmt::fmt ${LLVM_DEMANGLE_ARCHIVE})
target_include_directories(warpsight_analysis SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
# As in LLVM's own build of its parser, whose assertions a malformed name can break.
set_source_files_properties(demangled_size.cpp PROPERTIES COMPILE_OPTIONS -DNDEBUG SKIP_PRECOMPILE_HEADERS ON)
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  # Eigen's prefetches do not compile without optimisation.
  set_source_files_properties(linear_fit.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_DONT_VECTORIZE)
endif()
