cmake_minimum_required(VERSION 3.25)
project(sardine VERSION 0.1.0 LANGUAGES CXX)

option(SARDINE_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_link_options(LINKER:-z,now,-z,relro)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# Only a few of its functions are used, and the shared library would keep 300 KB resident for them.
find_library(sodium libsodium.a REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)

# One library for each folder of src/, linked to the layers that it may include.
function(sardine_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(sardine_${name} STATIC ${sources})
  target_include_directories(sardine_${name} PUBLIC src)
  target_link_libraries(sardine_${name} PUBLIC ${ARGN})
endfunction()

sardine_layer(base absl::function_ref fmt::fmt)
sardine_layer(resp sardine_base)
sardine_layer(config sardine_base)
sardine_layer(codec sardine_base PkgConfig::zstd Threads::Threads)
sardine_layer(store sardine_codec ${sodium})
sardine_layer(types sardine_store)
sardine_layer(engine sardine_types sardine_resp sardine_config)
sardine_layer(commands sardine_engine)
sardine_layer(server sardine_commands PkgConfig::uv)
set_source_files_properties(src/base/version.cpp PROPERTIES COMPILE_DEFINITIONS SARDINE_VERSION="${PROJECT_VERSION}")

add_executable(sardine-server src/server/main.cpp)
target_link_libraries(sardine-server PRIVATE sardine_server)

add_executable(device-rows EXCLUDE_FROM_ALL bench/device_rows.cpp)
target_link_libraries(device-rows PRIVATE sardine_resp)

add_subdirectory(tests)
