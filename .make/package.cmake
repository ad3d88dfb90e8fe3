# What is installed beside the tools, the client library and the manual, and what the .deb says of itself.
include(CMakePackageConfigHelpers)

configure_file(.make/hadooppipes.pc.in hadooppipes.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hadooppipes.pc DESTINATION lib/pkgconfig)

write_basic_package_version_file(HadoopPipesConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES .make/HadoopPipesConfig.cmake ${PROJECT_BINARY_DIR}/HadoopPipesConfigVersion.cmake
  DESTINATION lib/cmake/HadoopPipes)

# bash and fish look for a file named after the command.
file(GLOB tools RELATIVE ${PROJECT_SOURCE_DIR}/cmd cmd/pipes-*)
foreach(tool ${tools})
  install(FILES completions/pipes.bash RENAME ${tool} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES completions/pipes.fish RENAME ${tool}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endforeach()
set(PIPES_ZSH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh's completions go")
install(FILES completions/pipes.zsh RENAME _pipes-toolkit DESTINATION ${PIPES_ZSH_COMPLETIONS})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME pipes-toolkit)
set(CPACK_PACKAGE_CONTACT "Pipes Toolkit")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run, test and debug Hadoop Pipes and Streaming jobs with no JVM")
set(CPACK_PACKAGE_DESCRIPTION "Six command-line tools, and the library that Pipes programs link.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libssl-dev) # For the -lcrypto of users' link lines.
include(CPack)
