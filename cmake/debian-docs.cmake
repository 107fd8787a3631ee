# CPack runs this on the staged files, to give the documents the names and the compression that Debian's policy asks for.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(COPY_FILE ${CMAKE_CURRENT_LIST_DIR}/../packaging/copyright ${share}/doc/sardine/copyright)
file(COPY_FILE ${share}/doc/sardine/CHANGELOG.md ${share}/doc/sardine/changelog)
file(CHMOD ${share}/doc/sardine/copyright PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
# The programs have these libraries' code in them, so their notices travel with the package.
foreach(library cli11 lua5.1-0 md sodium xxhash)
  file(COPY_FILE /usr/share/doc/lib${library}-dev/copyright ${share}/doc/sardine/copyright.lib${library})
endforeach()
file(GLOB man_pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${man_pages} ${share}/doc/sardine/changelog COMMAND_ERROR_IS_FATAL ANY)
