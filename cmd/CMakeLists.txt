# The tools need only SHA-1 of it, and loading the shared library is a tenth of a small job.
find_library(STATIC_CRYPTO libcrypto.a)

file(GLOB mains CONFIGURE_DEPENDS *.cc)
foreach(main ${mains})
  get_filename_component(tool ${main} NAME_WE)
  add_executable(${tool} ${main})
  target_compile_options(${tool} PRIVATE ${PIPES_WARNINGS})
  target_link_libraries(${tool} PRIVATE pipes $<$<BOOL:${STATIC_CRYPTO}>:${STATIC_CRYPTO}>)
  install(TARGETS ${tool})
endforeach()

add_subdirectory(examples)
