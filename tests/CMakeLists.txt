find_package(doctest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.cc)
add_library(test-support STATIC ${support})
target_include_directories(test-support PUBLIC unit)
target_link_libraries(test-support PUBLIC pipes doctest::doctest)
target_compile_options(test-support PUBLIC -O0) # Tests take longer to optimise than to run.
target_compile_definitions(test-support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# One test program for each folder of lib/. They run in tests/, where their fixtures are.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
list(REMOVE_ITEM folders support)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cc)
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE test-support)
  set_target_properties(test-${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME unit-${folder} COMMAND test-${folder} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

include(programs.cmake)
