# Builds the C library with cargo, and installs it as the CMake package `wavelens`.
# After `add_subdirectory`, the same targets exist without an installation.
cmake_minimum_required(VERSION 3.21)

file(STRINGS ../../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(wavelens VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(WAVELENS_PREBUILT "" CACHE PATH "A folder in which cargo has built the libraries, such as target/release")

if(WAVELENS_PREBUILT)
  set(WAVELENS_LIBRARY_DIR "${WAVELENS_PREBUILT}")
else()
  set(WAVELENS_LIBRARY_DIR "${PROJECT_BINARY_DIR}/cargo/release")
endif()
set(WAVELENS_INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include")
include(cmake/wavelens-targets.cmake)

if(NOT WAVELENS_PREBUILT)
  find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
  add_custom_target(wavelens-cargo ALL
    COMMAND "${CARGO}" build --release --locked --package wavelens-capi --target-dir "${PROJECT_BINARY_DIR}/cargo"
    BYPRODUCTS "${WAVELENS_STATIC_LIBRARY}" "${WAVELENS_SHARED_LIBRARY}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
  add_dependencies(wavelens::static wavelens-cargo)
  add_dependencies(wavelens::shared wavelens-cargo)
elseif(NOT EXISTS "${WAVELENS_STATIC_LIBRARY}")
  message(FATAL_ERROR "${WAVELENS_STATIC_LIBRARY} is missing: run `cargo build --package wavelens-capi`")
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/wavelens")
configure_package_config_file(cmake/wavelens-config.cmake.in wavelens-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(wavelens-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES include/wavelens.h TYPE INCLUDE)
install(FILES "${WAVELENS_STATIC_LIBRARY}" TYPE LIB)
install(PROGRAMS "${WAVELENS_SHARED_LIBRARY}" TYPE LIB)
install(
  FILES
    cmake/wavelens-targets.cmake
    "${PROJECT_BINARY_DIR}/wavelens-config.cmake"
    "${PROJECT_BINARY_DIR}/wavelens-config-version.cmake"
  DESTINATION "${package_dir}")
