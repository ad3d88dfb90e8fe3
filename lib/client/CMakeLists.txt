# Users link these with -lhadooppipes -lhadooputils -lcrypto -lpthread, from any compiler and into shared
# objects too. So they hold all the code they need, as position-independent objects with no LTO.
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_library(hadooputils STATIC serial_utils.cc string_utils.cc)
add_library(hadooppipes STATIC
  combine_buffer.cc crash_report.cc links.cc map_task.cc reduce_task.cc reporter.cc run_task.cc text_transport.cc
  transport.cc ../core/wire/base64.cc ../core/wire/digest.cc ../core/wire/message.cc)
target_link_libraries(hadooppipes PUBLIC hadooputils OpenSSL::Crypto Threads::Threads)

foreach(library hadooputils hadooppipes)
  target_include_directories(${library} PUBLIC . PRIVATE ../core)
  target_compile_options(${library} PRIVATE ${PIPES_WARNINGS} -fno-semantic-interposition -fno-lto)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
endforeach()

# Builds a Pipes program into `folder` as users build theirs, in the oldest C++ that the headers support.
function(add_pipes_program target source folder)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE hadooppipes)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 98 OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# Not CMAKE_INSTALL_LIBDIR: users' makefiles say -L$(PREFIX)/lib.
install(TARGETS hadooppipes hadooputils ARCHIVE DESTINATION lib)
install(DIRECTORY hadoop DESTINATION include)
