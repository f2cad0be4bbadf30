cmake_minimum_required(VERSION 3.21)
project(ask-after-edits LANGUAGES CXX)

find_package(wavelens-plugin REQUIRED)

add_library(AskAfterEdits MODULE AskAfterEdits.cpp)
target_link_libraries(AskAfterEdits PRIVATE wavelens::plugin)
