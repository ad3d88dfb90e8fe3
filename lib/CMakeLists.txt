add_subdirectory(client)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET
  expat libcrypto libisal liblz4 libpcre2-8 libxxhash libzstd snappy zlib)
find_library(BZIP2 bz2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
list(FILTER sources EXCLUDE REGEX "/(client|hdfs)/[^/]*$")
add_library(pipes STATIC ${sources})
target_include_directories(pipes PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(pipes PRIVATE ${PIPES_WARNINGS})
target_compile_definitions(pipes PRIVATE PIPES_VERSION="${PROJECT_VERSION}")
target_link_libraries(pipes
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CLI11::CLI11 PkgConfig::LINKED ${BZIP2} ${CMAKE_DL_LIBS})
target_link_options(pipes INTERFACE -Wl,--as-needed)

# The linter and the sanitizers take a folder at a time (CMAKE_UNITY_BUILD), which spares them most of the headers.
# So a name that is private to a file must still be the only one of its kind in its folder.
set_target_properties(pipes PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  string(REGEX REPLACE ".*/([^/]*)/[^/]*$" "\\1" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# libhdfs.so takes these objects from the same archive.
list(FILTER sources INCLUDE REGEX "/(wire|base|conf|storage)/[^/]*$|/os/(file|shared_library).cc$")
if(CMAKE_UNITY_BUILD)
  set_target_properties(pipes PROPERTIES POSITION_INDEPENDENT_CODE ON)
else()
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-fPIC;-fno-semantic-interposition")
endif()
add_subdirectory(hdfs)
