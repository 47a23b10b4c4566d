# Looks for a CUDA toolkit, which is optional. Nothing shipped links a vendor library, so this asks only for
# headers and a compiler; FindCUDAToolkit would insist on libcudart and nvcc together.
#   WARPSIGHT_HAVE_CUPTI  the target warpsight_cuda_headers gives cuda.h, cupti.h and nvtx3/
#   WARPSIGHT_HAVE_COUNTERS  they include the Range Profiler
#   WARPSIGHT_HAVE_NVCC   the CUDA language is enabled
option(WARPSIGHT_CUDA "Use a CUDA toolkit if there is one" ON)
option(WARPSIGHT_NVCC "Build the examples and GPU tests if the toolkit has nvcc" ON)

set(WARPSIGHT_HAVE_CUPTI OFF CACHE INTERNAL "")
set(WARPSIGHT_HAVE_COUNTERS OFF CACHE INTERNAL "")
set(WARPSIGHT_HAVE_NVCC OFF CACHE INTERNAL "")

# Sets cuda_root, cuda_include and cuda_version (13000 for 13.0) from the first toolkit of release 12 or 13.
function(warpsight_find_toolkit)
  set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
  find_program(nvcc_on_path nvcc NO_CACHE)
  if(nvcc_on_path)
    file(REAL_PATH ${nvcc_on_path} nvcc_on_path)
    get_filename_component(root ${nvcc_on_path}/../.. ABSOLUTE)
    list(APPEND roots ${root})
  endif()
  list(APPEND roots /opt/cuda /usr)

  foreach(root ${roots})
    foreach(folder ${root}/include ${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
      if(NOT EXISTS ${folder}/cuda.h)
        continue()
      endif()
      file(STRINGS ${folder}/cuda.h definition REGEX "^#define CUDA_VERSION [0-9]+")
      string(REGEX MATCH "[0-9]+" version "${definition}")
      if(version GREATER_EQUAL 12000 AND version LESS 14000)
        set(cuda_root ${root} PARENT_SCOPE)
        set(cuda_include ${folder} PARENT_SCOPE)
        set(cuda_version ${version} PARENT_SCOPE)
        return()
      endif()
      message(STATUS "Passing over the CUDA toolkit in ${root}: its version, ${version}, is not 12.x or 13.x")
    endforeach()
  endforeach()
endfunction()

if(WARPSIGHT_CUDA)
  warpsight_find_toolkit()
endif()
if(NOT cuda_root)
  message(STATUS "No CUDA 12 or 13 toolkit is in use (-DCUDAToolkit_ROOT=DIR names one). "
                 "Left out: the CUPTI collector, the examples and the GPU tests")
  return()
endif()

set(WARPSIGHT_CUDA_ROOT ${cuda_root} CACHE INTERNAL "")
find_path(cupti_include cupti.h PATHS ${cuda_include} ${cuda_root}/extras/CUPTI/include NO_DEFAULT_PATH NO_CACHE)
if(cupti_include AND EXISTS ${cuda_include}/nvtx3/nvToolsExt.h)
  set(WARPSIGHT_HAVE_CUPTI ON CACHE INTERNAL "")
  add_library(warpsight_cuda_headers INTERFACE)
  target_include_directories(warpsight_cuda_headers SYSTEM INTERFACE ${cuda_include} ${cupti_include})
  message(STATUS "CUDA ${cuda_version} with CUPTI: ${cuda_root}")
  if(EXISTS ${cupti_include}/cupti_range_profiler.h)
    set(WARPSIGHT_HAVE_COUNTERS ON CACHE INTERNAL "")
  else()
    message(STATUS "This CUPTI is older than CUDA 12.6 Update 2. Left out: hardware counters")
  endif()
else()
  message(STATUS "The toolkit in ${cuda_root} lacks cupti.h or nvtx3/. Left out: the CUPTI collector")
endif()

if(NOT WARPSIGHT_NVCC)
  message(STATUS "WARPSIGHT_NVCC is off. Left out: the examples and the GPU tests")
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND EXISTS ${cuda_root}/bin/nvcc)
  set(CMAKE_CUDA_COMPILER ${cuda_root}/bin/nvcc CACHE FILEPATH "CUDA compiler")
endif()
# Turing's PTX runs on every later GPU; Hopper gets machine code, which clusters need, and its PTX.
set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "GPUs to compile the examples and GPU tests for")

# nvcc refuses a host compiler newer than it knows. That must cost the examples, not the whole build.
if(CMAKE_CUDA_COMPILER AND NOT WARPSIGHT_NVCC_WORKS)
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_check.cu "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(
    COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -E nvcc_check.cu
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles
    RESULT_VARIABLE nvcc_status
    OUTPUT_QUIET
    ERROR_VARIABLE nvcc_complaint)
  if(nvcc_status EQUAL 0)
    set(WARPSIGHT_NVCC_WORKS ON CACHE INTERNAL "")
  endif()
endif()
if(NOT WARPSIGHT_NVCC_WORKS AND NOT DEFINED ENV{CUDACXX})
  message(STATUS "No working nvcc in ${cuda_root}. Left out: the examples and the GPU tests. ${nvcc_complaint}")
  return()
endif()

# CMake knows CUDA's C++20 only from 3.25.2.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
set(WARPSIGHT_HAVE_NVCC ON CACHE INTERNAL "")
