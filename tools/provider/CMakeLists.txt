# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Builds the provider inside rdma-core, as providers/arbel. That folder is a copy of this one, with
# include and tools/runtime copied into it. build.mk builds it anywhere else.

file(GLOB ARBEL_SOURCES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c */*.c)
list(FILTER ARBEL_SOURCES EXCLUDE REGEX "^runtime/")

include_directories(. env include include/uapi)
# Each family defines functions that the common headers declare, and may be included first.
add_compile_options(-fno-strict-aliasing -fvisibility=hidden -Wno-redundant-decls)
string(REGEX MATCH "^[0-9]+" ARBEL_RELEASE "${PACKAGE_VERSION}")
add_definitions(-D_GNU_SOURCE= -DRDMA_CORE_RELEASE=${ARBEL_RELEASE})

# Tells compat.h whether libibverbs' private header has a text.
function(arbel_probe NAME TEXT)
  file(STRINGS "${PROJECT_SOURCE_DIR}/libibverbs/driver.h" LINES REGEX "${TEXT}")
  list(LENGTH LINES COUNT)
  add_definitions(-D${NAME}=${COUNT})
endfunction()
arbel_probe(HAVE_CONTEXT_FD_ARR "ibv_fd_arr [*]fd_arr")
arbel_probe(HAVE_CQ_PROV_ATTR "cq_prov_attr [*]")

# See variant.h. CMake keeps flags by file, so each family's data path gets a second name.
# The flags are those of build.mk.
RDMA_Check_C_Compiles(ARBEL_X86_64 "int main(void) { return !__x86_64__; }")
if (ARBEL_X86_64)
  file(READ build.mk RULES)
  string(REPLACE "\\\n\t" "" RULES "${RULES}")
  string(REGEX REPLACE ".*AVX2_FLAGS := ([^\n]*).*" "\\1" AVX2_FLAGS "${RULES}")
  file(GLOB FAMILIES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */family.c)
  foreach(FAMILY ${FAMILIES})
    set(COPY "${CMAKE_CURRENT_BINARY_DIR}/avx2/${FAMILY}")
    file(GENERATE OUTPUT ${COPY} CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${FAMILY}\"\n")
    set_source_files_properties(${COPY} PROPERTIES COMPILE_FLAGS "${AVX2_FLAGS}")
    list(APPEND ARBEL_SOURCES ${COPY})
  endforeach()
endif()

rdma_provider(arbel ${ARBEL_SOURCES} runtime/mutex.c)
