# Defines wavelens::static and wavelens::shared, given WAVELENS_INCLUDE_DIR and WAVELENS_LIBRARY_DIR.
set(WAVELENS_STATIC_LIBRARY "${WAVELENS_LIBRARY_DIR}/libwavelens_capi.a")
set(WAVELENS_SHARED_LIBRARY "${WAVELENS_LIBRARY_DIR}/libwavelens_capi${CMAKE_SHARED_LIBRARY_SUFFIX}")

if(TARGET wavelens::static)
  return()
endif()

add_library(wavelens::static STATIC IMPORTED GLOBAL)
set_target_properties(wavelens::static PROPERTIES
  IMPORTED_LOCATION "${WAVELENS_STATIC_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${WAVELENS_INCLUDE_DIR}"
  # What Rust's standard library needs.
  INTERFACE_LINK_LIBRARIES "pthread;m;${CMAKE_DL_LIBS}")

add_library(wavelens::shared SHARED IMPORTED GLOBAL)
set_target_properties(wavelens::shared PROPERTIES
  IMPORTED_LOCATION "${WAVELENS_SHARED_LIBRARY}"
  # cargo gives it none, so it must be linked by its name and not by its path.
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${WAVELENS_INCLUDE_DIR}")
