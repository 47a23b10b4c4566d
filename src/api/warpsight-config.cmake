# For find_package(warpsight). It defines warpsight::warpsight, wherever the package has been unpacked.
if(NOT TARGET warpsight::warpsight)
  get_filename_component(_warpsight_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_warpsight_prefix "${_warpsight_prefix}/../../.." ABSOLUTE)
  add_library(warpsight::warpsight SHARED IMPORTED)
  set_target_properties(
    warpsight::warpsight
    PROPERTIES IMPORTED_LOCATION "${_warpsight_prefix}/lib/libwarpsight.so.1" IMPORTED_SONAME libwarpsight.so.1
               INTERFACE_INCLUDE_DIRECTORIES "${_warpsight_prefix}/include")
  unset(_warpsight_prefix)
endif()
