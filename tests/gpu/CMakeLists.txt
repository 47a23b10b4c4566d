if(NOT WARPSIGHT_HAVE_NVCC OR NOT WARPSIGHT_HAVE_CUPTI)
  return()
endif()

set(home libexec/warpsight/gpu-tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${home})

file(GLOB sources CONFIGURE_DEPENDS target/*.cu)
add_executable(gpu_target ${sources})
add_executable(gpu_target_per_thread target/main.cu target/launch_paths.cu)
target_compile_options(gpu_target_per_thread PRIVATE --default-stream=per-thread)
# Machine code for Turing alone, which later GPUs cannot run.
add_executable(gpu_target_wrong_arch ${PROJECT_SOURCE_DIR}/examples/simple_target.cu)
set_target_properties(gpu_target_wrong_arch PROPERTIES CUDA_ARCHITECTURES 75-real)
foreach(program gpu_target gpu_target_per_thread gpu_target_wrong_arch)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${program} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(packaged ${program})
  install(TARGETS ${program} DESTINATION ${home})
endforeach()
add_executable(gpu_lines programs/lines.cu)
target_compile_options(gpu_lines PRIVATE -g)
target_include_directories(gpu_lines PRIVATE ${PROJECT_SOURCE_DIR}/examples)
add_dependencies(packaged gpu_lines)
# As a plain file, because the package strips targets.
install(PROGRAMS $<TARGET_FILE:gpu_lines> DESTINATION ${home})
install(PROGRAMS run DESTINATION ${home})
install(DIRECTORY suite programs DESTINATION ${home} FILES_MATCHING PATTERN *.py PATTERN *.cu PATTERN __pycache__ EXCLUDE)

# The script runs a group's tests in parallel by itself.
foreach(group counts counters known lines window ending doctor contract times)
  add_test(NAME gpu.${group} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --prefix ${PROJECT_BINARY_DIR} ${group})
  set_tests_properties(gpu.${group} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600 RESOURCE_LOCK gpu)
endforeach()
