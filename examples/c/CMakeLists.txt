cmake_minimum_required(VERSION 3.21)
project(wavelens-examples LANGUAGES C)

find_package(wavelens 0.2 REQUIRED)

add_executable(function function.c)
target_link_libraries(function PRIVATE wavelens::static)

add_executable(module module.c)
target_link_libraries(module PRIVATE wavelens::shared)
