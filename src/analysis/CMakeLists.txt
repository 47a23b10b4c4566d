warpsight_layer(analysis USES model LIBRARIES Eigen3::Eigen fmt::fmt ${LLVM_DEMANGLE_ARCHIVE})
target_include_directories(warpsight_analysis SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
