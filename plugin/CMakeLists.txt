# The pass plug-in for LLVM. docs/compilers/plugin.md is its manual.
cmake_minimum_required(VERSION 3.21)
project(wavelens-plugin LANGUAGES C CXX)

include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Debian keeps each release of LLVM in a folder of its own.
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_subdirectory(../crates/capi capi)

# LLVM's headers take most of the time, so all the sources are compiled as one unit.
add_library(WavelensPlugin SHARED src/Bridge.cpp src/Check.cpp src/Plugin.cpp src/Scalarize.cpp src/Uniformity.cpp)
set_target_properties(WavelensPlugin PROPERTIES UNITY_BUILD ON EXPORT_NAME plugin)
add_library(wavelens::plugin ALIAS WavelensPlugin)

# What any pass must be compiled with. LLVM's own symbols come from the program that loads it.
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_features(WavelensPlugin PUBLIC cxx_std_17)
target_compile_options(WavelensPlugin PUBLIC ${llvm_definitions} $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_include_directories(WavelensPlugin SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_include_directories(WavelensPlugin PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${wavelens_SOURCE_DIR}/include>"
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

target_compile_options(WavelensPlugin PRIVATE -Wall -Wextra -fno-exceptions)
target_link_libraries(WavelensPlugin PRIVATE wavelens::static)
if(APPLE)
  target_link_options(WavelensPlugin PUBLIC -undefined dynamic_lookup)
else()
  # Otherwise each start of the compiler would bind all the library's symbols.
  target_link_options(WavelensPlugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
endif()

install(TARGETS WavelensPlugin EXPORT wavelens-plugin)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT wavelens-plugin NAMESPACE wavelens:: FILE wavelens-plugin-config.cmake
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/wavelens-plugin")
