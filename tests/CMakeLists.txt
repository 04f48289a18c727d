pkg_check_modules(TESTING REQUIRED IMPORTED_TARGET cmocka libmemcached)

# Optimising the whole simulator again for each test program would take minutes.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
  add_link_options(-fno-lto)
endif()

# Every *_test.c is one program; support/ is linked into each.
file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)
file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
add_library(test_support STATIC ${SUPPORT_SOURCES})
target_link_libraries(test_support PUBLIC simulator PkgConfig::TESTING)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" CACHEQUAKE_BINARY="${PROJECT_BINARY_DIR}/cachequake")
foreach(source ${TEST_SOURCES})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} test_support)
  if(name MATCHES "^cli_")
    add_dependencies(${name} cachequake)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()
add_test(NAME scripts_setup_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup_test.sh)
add_test(NAME scripts_validate_test
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/validate_test.sh ${PROJECT_BINARY_DIR}/cachequake)

# A sanitized library would not link into an ordinary program.
if(NOT CACHEQUAKE_SANITIZE)
  set(INSTALL_TEST ${CMAKE_CURRENT_SOURCE_DIR}/packaging/install_test.sh ${PROJECT_BINARY_DIR})
  add_test(NAME packaging_prefix_test COMMAND ${INSTALL_TEST} prefix)
  if(EXISTS /etc/debian_version)
    add_test(NAME packaging_deb_test COMMAND ${INSTALL_TEST} deb)
  endif()
endif()
