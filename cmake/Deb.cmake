# `cpack` makes a .deb of the runtime, which depends on the system's libraries and bundles none.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};runtime;/")
set(CPACK_PACKAGE_CONTACT "The warpsight authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU profiler")
set(CPACK_PACKAGE_DESCRIPTION
    "Records an unmodified CUDA program, and says where the time went, why,\nand what a fix would save. Recording needs the NVIDIA driver and a CUPTI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
