cmake_minimum_required(VERSION 3.18)
project(cachequake VERSION 0.4.0 LANGUAGES C)

option(CACHEQUAKE_TESTS "Build the tests" OFF)
option(CACHEQUAKE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CACHEQUAKE_FUZZ "Build the fuzzers; needs Clang" OFF)
option(CACHEQUAKE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Fused multiply-adds round differently, which would make a seed's numbers depend on the processor.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=) # Assertions name no checkout.
add_compile_definitions(_GNU_SOURCE CACHEQUAKE_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
if(CACHEQUAKE_WERROR)
  add_compile_options(-Werror)
endif()
if(CACHEQUAKE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(CACHEQUAKE_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# The hot loops call small functions in other files, such as the event queue's and the arbitration.
include(CheckIPOSupported)
if(NOT CACHEQUAKE_SANITIZE AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)
  check_ipo_supported(RESULT supported)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ${supported} CACHE BOOL "Optimise at link time")
endif()
if(CACHEQUAKE_TESTS AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<CONFIG:Release>:-ffat-lto-objects>) # See tests/CMakeLists.txt.
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 gio-2.0 gsl jansson sqlite3 yaml-0.1)
pkg_check_modules(CURL REQUIRED libcurl) # Only its headers; see sim/prometheus/http.h.
set_source_files_properties(sim/prometheus/http.c PROPERTIES INCLUDE_DIRECTORIES "${CURL_INCLUDE_DIRS}")
find_library(CSV_LIBRARY csv REQUIRED)
# Not by pkg-config, whose flags rename fopen, so that the fuzzers could not replace it.
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
pkg_check_modules(HASHES REQUIRED IMPORTED_TARGET libmd zlib libxxhash)

# Real functions on real bytes: they need the C library and those hashes alone.
file(GLOB PROTOCOL_SOURCES CONFIGURE_DEPENDS models/keys/*.c models/memcached/arbitration*.c)
file(GLOB_RECURSE SIMULATOR_SOURCES CONFIGURE_DEPENDS sim/*.c models/*.c)
list(REMOVE_ITEM SIMULATOR_SOURCES ${PROTOCOL_SOURCES})
file(GLOB_RECURSE CLI_SOURCES CONFIGURE_DEPENDS cli/*.c)

# Pairing scalars in vector registers lengthens the queue's chain of dependent loads.
set_source_files_properties(sim/kernel/event_queue.c PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)

# A memcached operation is a chain of small steps, which GCC would leave as calls.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  file(GLOB_RECURSE OPERATION_SOURCES models/memcached/*.c models/traffic/arrivals.c)
  set_source_files_properties(${OPERATION_SOURCES} PROPERTIES
    COMPILE_OPTIONS "$<$<CONFIG:Release>:--param=max-inline-insns-auto=100;-fno-tree-vectorize>")
endif()

add_library(protocol STATIC ${PROTOCOL_SOURCES})
target_link_libraries(protocol PRIVATE PkgConfig::HASHES)
add_library(simulator STATIC ${SIMULATOR_SOURCES})
target_link_libraries(simulator PUBLIC protocol PkgConfig::LIBRARIES ${CSV_LIBRARY}
  ${HIREDIS_LIBRARY} ${CMAKE_DL_LIBS} m)
file(GLOB EXAMPLES CONFIGURE_DEPENDS scenarios/*.yaml)
add_custom_command(OUTPUT examples.c DEPENDS ${EXAMPLES} scenarios cmake/examples.cmake
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/scenarios -DOUTPUT=examples.c
          -P ${PROJECT_SOURCE_DIR}/cmake/examples.cmake VERBATIM)
add_executable(cachequake ${CLI_SOURCES} examples.c)
target_link_libraries(cachequake simulator)

add_subdirectory(packaging)
add_subdirectory(benchmarks)
if(CACHEQUAKE_TESTS OR CACHEQUAKE_FUZZ)
  add_subdirectory(fuzz)
endif()
if(CACHEQUAKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
