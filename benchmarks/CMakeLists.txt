add_executable(queue_bench queue_bench.c)
target_link_libraries(queue_bench simulator)
