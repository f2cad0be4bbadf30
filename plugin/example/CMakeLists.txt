cmake_minimum_required(VERSION 3.21)
project(uniform-loads LANGUAGES CXX)

find_package(wavelens-plugin REQUIRED)

add_library(UniformLoads MODULE UniformLoads.cpp)
target_link_libraries(UniformLoads PRIVATE wavelens::plugin)
