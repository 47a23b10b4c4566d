set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/examples/pitfalls)
add_custom_target(pitfalls)
add_dependencies(examples pitfalls)

function(add_pitfall name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -g -O2 -lineinfo)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(pitfalls ${name})
  # As a plain file, because the package strips targets, and findings need these programs' line tables.
  install(PROGRAMS $<TARGET_FILE:${name}> DESTINATION bin/examples/pitfalls)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_pitfall(${name} ${source})
endforeach()

add_pitfall(cold_start_ptx cold_start.cu)
target_compile_definitions(cold_start_ptx PRIVATE PTX_ONLY)
set_target_properties(cold_start_ptx PROPERTIES CUDA_ARCHITECTURES 75-virtual)
