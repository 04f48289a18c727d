add_executable(queue_bench queue_bench.c)
target_link_libraries(queue_bench simulator)
# Built with the tests, so that it cannot rot, and otherwise only when asked for.
if(NOT CACHEQUAKE_TESTS)
  set_target_properties(queue_bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
