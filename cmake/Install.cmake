# Installs every program and shared library under src/, with the shared libraries that they need.
#   product   builds those and the examples
#   packaged  builds all that is installed; a folder that installs more adds it as a dependency
add_custom_target(product)
add_custom_target(packaged)
add_dependencies(packaged product)

function(warpsight_install_tree folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
      # Else CMake pads the build's search path with empty entries, which stand for the current folder. Only
      # libraries from outside the system's folders need that path.
      if(target STREQUAL warpsight-probe OR NOT (CMAKE_PREFIX_PATH OR DEFINED ENV{CMAKE_PREFIX_PATH}))
        set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
      endif()
      # The older kind of search path also serves the bundled libraries, which need each other.
      set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
    elseif(NOT type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      continue()
    endif()
    add_dependencies(product ${target})
    install(TARGETS ${target} RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
  endforeach()

  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    warpsight_install_tree(${child})
  endforeach()
endfunction()

# Only src/ has been added so far.
warpsight_install_tree(${PROJECT_SOURCE_DIR})

# Every host has the C and C++ runtimes, and vendors' libraries are not ours to ship.
install(
  RUNTIME_DEPENDENCY_SET bundled
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so" "^lib(cuda|cupti|nv|musa|mupti)"
  LIBRARY DESTINATION lib)

if(EXISTS ${PROJECT_SOURCE_DIR}/include)
  set(public_headers ${PROJECT_SOURCE_DIR}/include/)
endif()
install(DIRECTORY ${public_headers} DESTINATION include)
install(DIRECTORY DESTINATION lib)
install(DIRECTORY docs DESTINATION share/doc/warpsight OPTIONAL)
install(FILES LICENSE README.md DESTINATION share/doc/warpsight OPTIONAL)
