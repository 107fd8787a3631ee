include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS sardine-server sardine)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sardine)
set_target_properties(sardine_pack PROPERTIES EXPORT_NAME pack)
install(TARGETS sardine_pack sardine_client sardine_net sardine_resp sardine_codec sardine_keys sardine_base
        EXPORT sardine-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT sardine-targets NAMESPACE sardine:: DESTINATION ${package_folder})
write_basic_package_version_file(sardine-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sardine-config.cmake cmake/pack-dependencies.cmake ${PROJECT_BINARY_DIR}/sardine-config-version.cmake
        DESTINATION ${package_folder})

install(FILES packaging/sardine.1 packaging/sardine-server.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE packaging/sardine.conf TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES packaging/sardine.sysusers DESTINATION lib/sysusers.d RENAME sardine.conf)
# The prefix can still change at installation, and the unit names the program by its whole path.
install(CODE "set(CMAKE_INSTALL_FULL_BINDIR \"\${CMAKE_INSTALL_PREFIX}\")
  cmake_path(APPEND CMAKE_INSTALL_FULL_BINDIR ${CMAKE_INSTALL_BINDIR})
  set(unit \"${PROJECT_BINARY_DIR}/sardine-server.service\")
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/sardine-server.service.in\" \"\${unit}\" @ONLY)
  file(INSTALL \"\${unit}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system\")")
