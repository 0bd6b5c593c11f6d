find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(POSTGRES_CLIENT REQUIRED IMPORTED_TARGET libpqxx libpq)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

file(READ report/style.css REPORT_STYLE)
configure_file(embedded.h.in generated/embedded.h @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/style.css)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.cpp)
add_executable(lookup-etl ${command_sources})
target_include_directories(lookup-etl PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(lookup-etl SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated ${CSV_INCLUDE_DIR})
target_link_libraries(lookup-etl PRIVATE
    CLI11::CLI11 fmt::fmt-header-only Iconv::Iconv nlohmann_json::nlohmann_json Threads::Threads ${CSV_LIBRARY})

# Loading the C++ libraries would take a tenth of a small run's time. libpq stays shared, for its security updates.
find_library(PQXX_ARCHIVE libpqxx.a HINTS ${POSTGRES_CLIENT_LIBRARY_DIRS})
if(PQXX_ARCHIVE)
    target_link_libraries(lookup-etl PRIVATE ${PQXX_ARCHIVE})
    target_link_options(lookup-etl PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections)
endif()
target_link_libraries(lookup-etl PRIVATE PkgConfig::POSTGRES_CLIENT)
set_target_properties(lookup-etl PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS lookup-etl RUNTIME COMPONENT command)
