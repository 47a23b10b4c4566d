# A project outside warpsight's build, which scripts/check-install builds against an installation.
# STAND_IN is the folder of the stand-in CUPTI and driver.
cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES CXX)

find_package(warpsight 0.1 REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client PRIVATE warpsight::warpsight ${STAND_IN}/libcupti.so ${STAND_IN}/libcuda.so)
target_link_options(client PRIVATE LINKER:--no-as-needed)
