# The Pipes programs that the tests and the benchmark run, in build/programs/.
add_custom_target(programs ALL)
file(GLOB program_sources CONFIGURE_DEPENDS conformance/programs/*.cc bench/bench-wordcount.cc support/programs/*.cc)
foreach(source ${program_sources})
  get_filename_component(name ${source} NAME_WE)
  add_pipes_program(program-${name} ${source} programs)
  add_dependencies(programs program-${name})
endforeach()
