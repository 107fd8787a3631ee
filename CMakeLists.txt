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
# Clang reports what libstdc++ 12 calls inside std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# GCC would clear and copy small structs with x86's string instructions, which take ten nanoseconds to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(operation memset memcpy)
    add_compile_options(-m${operation}-strategy=vector_loop:256:noalign,libcall:-1:noalign)
  endforeach()
endif()

include(cmake/pack-dependencies.cmake)
find_package(CLI11 REQUIRED)
# Only a few of its functions are used, and the shared library would keep 300 KB resident for them.
find_library(sodium libsodium.a REQUIRED)
# Likewise: linked in, these take no memory until a script runs.
# This build of Lua raises its errors as C++ exceptions, so that they run destructors.
find_library(lua liblua5.1-c++.a REQUIRED)
find_path(lua_headers lua.hpp PATH_SUFFIXES lua5.1 REQUIRED)
find_library(md libmd.a REQUIRED)
find_library(xxhash libxxhash.a REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)

# Each folder of src/ is a library. Its include path holds a link to that one folder, so a layer can include only
# itself and the layers that it is linked to.
function(sardine_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(sardine_${name} STATIC ${sources})
  set(include_path ${PROJECT_BINARY_DIR}/layers/${name}/src)
  file(MAKE_DIRECTORY ${include_path})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${include_path}/${name} SYMBOLIC)
  target_include_directories(sardine_${name} PUBLIC $<BUILD_INTERFACE:${include_path}>)
  target_link_libraries(sardine_${name} PUBLIC ${ARGN})
endfunction()

sardine_layer(base absl::function_ref fmt::fmt)
sardine_layer(simd sardine_base PkgConfig::hwy)
# Only this instruction set can count the bits of a vector, and Highway leaves it out unless asked.
target_compile_definitions(sardine_simd PUBLIC HWY_WANT_AVX3_DL)
set_target_properties(sardine_simd PROPERTIES UNITY_BUILD OFF)
sardine_layer(keys sardine_base)
sardine_layer(resp sardine_base)
sardine_layer(net sardine_resp ${CMAKE_DL_LIBS})
sardine_layer(rdb sardine_base PkgConfig::lzf PkgConfig::isal)
sardine_layer(config sardine_net)
sardine_layer(codec sardine_keys PkgConfig::zstd Threads::Threads)
sardine_layer(store sardine_codec absl::inlined_vector ${sodium})
sardine_layer(types sardine_store sardine_simd)
sardine_layer(keyspace sardine_types sardine_config)
sardine_layer(engine sardine_keyspace)
sardine_layer(persist sardine_engine sardine_rdb)
sardine_layer(script sardine_persist ${lua} ${md})
target_include_directories(sardine_script SYSTEM PUBLIC ${lua_headers})
sardine_layer(replication sardine_persist)
sardine_layer(commands sardine_script sardine_replication ${xxhash})
# The families use the same names for their own tables and handlers, so they share a header instead of a unit.
set_target_properties(sardine_commands PROPERTIES UNITY_BUILD OFF)
target_precompile_headers(sardine_commands PRIVATE src/engine/call.h src/engine/engine.h <fmt/format.h>)
sardine_layer(transport sardine_config PkgConfig::uv)
sardine_layer(server sardine_commands sardine_transport absl::strings)
sardine_layer(client sardine_keys sardine_net ${md})
sardine_layer(pack sardine_client sardine_codec absl::flat_hash_map PkgConfig::isal Snappy::snappy simdjson::simdjson)
target_include_directories(sardine_pack PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(sardine_pack PUBLIC cxx_std_20)
sardine_layer(gateway sardine_pack sardine_commands sardine_transport)
sardine_layer(ingest sardine_pack ${sodium} PkgConfig::pq PkgConfig::mariadb)
sardine_layer(analyze sardine_pack sardine_persist absl::flat_hash_set absl::strings)
set_source_files_properties(src/base/version.cpp PROPERTIES COMPILE_DEFINITIONS SARDINE_VERSION="${PROJECT_VERSION}")

add_executable(sardine-server src/server/main.cpp)
target_link_libraries(sardine-server PRIVATE sardine_server)

add_executable(sardine src/tools/main.cpp)
target_link_libraries(sardine PRIVATE sardine_analyze sardine_gateway sardine_ingest CLI11::CLI11)
# It only reads the command line, and takes three times as long to compile with the optimiser.
target_compile_options(sardine PRIVATE -O0)

add_executable(pack-devices EXCLUDE_FROM_ALL examples/pack_devices.cpp)
target_link_libraries(pack-devices PRIVATE sardine_pack)

add_executable(device-rows EXCLUDE_FROM_ALL bench/device_rows.cpp)
target_link_libraries(device-rows PRIVATE sardine_resp)
add_executable(post-counts EXCLUDE_FROM_ALL bench/post_counts.cpp)
target_link_libraries(post-counts PRIVATE sardine_resp)
add_executable(library-bench EXCLUDE_FROM_ALL bench/library.cpp)
target_link_libraries(library-bench PRIVATE sardine_pack)

add_subdirectory(tests)
include(cmake/install.cmake)
include(cmake/package.cmake)
