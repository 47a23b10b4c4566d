# Makes the current folder the static library warpsight_NAME.
#   USES       the layers that it may include, besides base
#   LIBRARIES  third-party libraries, hidden from its users
# Each layer's headers are reachable only through a folder of its own, so including a layer that is not
# listed fails to compile.
function(warpsight_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(warpsight_${name} STATIC ${sources})

  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  target_include_directories(warpsight_${name} PUBLIC ${view})

  if(NOT name STREQUAL base)
    list(APPEND arg_USES base)
  endif()
  list(TRANSFORM arg_USES PREPEND warpsight_)
  target_link_libraries(warpsight_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  if(fmt::fmt IN_LIST arg_LIBRARIES)
    warpsight_use_precompiled(warpsight_${name} fmt)
  elseif(NOT name STREQUAL support)
    warpsight_use_precompiled(warpsight_${name} standard)
  endif()
endfunction()

# Makes a library fit to be a guest in any process: it brings its own C++ runtime, shows only the entry points
# in this folder's exports.map, and stays loaded for the sake of its threads and exit handlers. A second argument
# names another folder.
function(warpsight_guest target)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  if(ARGC GREATER 1)
    set(exports ${ARGV1}/exports.map)
  endif()
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--version-script=${exports}
                      LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()
