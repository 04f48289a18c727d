# What `cmake --install` and CPack deliver. docs/guides/installation.md lists it.
include(GNUInstallDirs)
set(DATA ${CMAKE_INSTALL_DATADIR})

install(TARGETS cachequake)
install(DIRECTORY ../scenarios DESTINATION ${DATA}/cachequake)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES completion/cachequake.bash DESTINATION ${DATA}/bash-completion/completions
        RENAME cachequake)
install(FILES completion/cachequake.fish DESTINATION ${DATA}/fish/vendor_completions.d)
install(FILES completion/cachequake.zsh DESTINATION ${DATA}/zsh/vendor-completions
        RENAME _cachequake)

# The program describes itself, so these cannot fall behind it.
add_custom_command(OUTPUT cachequake.1.gz scenario.schema.json DEPENDS cachequake
  COMMAND cachequake reference --man > cachequake.1
  COMMAND gzip -9nf cachequake.1
  COMMAND cachequake reference --schema > scenario.schema.json)
add_custom_target(descriptions ALL DEPENDS cachequake.1.gz scenario.schema.json)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cachequake.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scenario.schema.json DESTINATION ${DATA}/cachequake)

# Shared, so that the names of its inner functions cannot clash with an application's.
set(EXPORTS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(library SHARED ${PROTOCOL_SOURCES})
target_link_libraries(library PRIVATE PkgConfig::HASHES)
target_link_options(library PRIVATE LINKER:--version-script=${EXPORTS})
set_target_properties(library PROPERTIES OUTPUT_NAME cachequake LINK_DEPENDS ${EXPORTS}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS library)
install(FILES cachequake.h TYPE INCLUDE)
install(FILES ../models/keys/slots.h ../models/keys/placement.h ../models/memcached/arbitration.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cachequake)

# Relative paths, because `--prefix` and CPack choose the prefix after this has run.
file(RELATIVE_PATH HEADERS_FROM_LIBRARIES
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cachequake.pc.in cachequake.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cachequake.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cachequake maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator of memcached and Redis Cluster failures")
set(CPACK_PACKAGE_DESCRIPTION
    "Estimates how often a cache fails, for how long, and which setting helps.\n"
    "Includes a C library for hash slots, key placement and mirror arbitration.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON) # Finds the libraries' packages.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# The last two are loaded only when they are needed.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuplot-nox | gnuplot, fonts-dejavu-core, glib-networking, libcurl4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-droid-fallback)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, sqlite3")
include(CPack)
