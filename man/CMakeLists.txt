find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(WARNING "lowdown was not found, so the manual will not be built")
  return()
endif()

# NAME.SECTION.md becomes manSECTION/NAME.SECTION, so that `man -M build/man NAME` finds it.
string(TIMESTAMP today "%Y-%m-%d" UTC)
file(GLOB sources CONFIGURE_DEPENDS *.[1-8].md)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WLE)
  string(REGEX REPLACE ".*\\." "man" folder ${name})
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${page} DEPENDS ${source} VERBATIM
    COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super -M date=${today}
            -M "source=Pipes Toolkit ${PROJECT_VERSION}" -o ${page} ${source})
  list(APPEND pages ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/${folder})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
