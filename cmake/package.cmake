# `cpack` in the build folder makes a .deb of all that is installed, with the config file in /etc.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Sardine project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Redis's data in a fraction of the memory")
set(CPACK_PACKAGE_DESCRIPTION "A drop-in Redis server, and tools that analyse a Redis or pack data\ninto a stock one.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenSSL is loaded only when TLS is used, so it is not found among the linked libraries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, libssl3")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS redis-tools)
# For building against sardine::pack.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libabsl-dev, libfmt-dev, libisal-dev, libmd-dev, libsimdjson-dev, libsnappy-dev, libzstd-dev, pkg-config")
foreach(name conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/${name})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian-docs.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)

# Only the package has it there. `cmake --install` must not write outside its prefix, or over a file in use.
configure_file(packaging/sardine.conf etc/sardine.conf COPYONLY)
set(CPACK_INSTALLED_DIRECTORIES ${PROJECT_BINARY_DIR}/etc etc/sardine)
include(CPack)
