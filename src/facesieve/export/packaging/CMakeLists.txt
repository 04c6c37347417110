# In ESP-IDF, this folder is a component: put it in your project's components/.
# Elsewhere, use add_subdirectory(<this folder>) and link your target with `facesieve`.
cmake_minimum_required(VERSION 3.16)

if(ESP_PLATFORM)
    idf_component_register(SRCS facesieve.c INCLUDE_DIRS .)
    # ESP-IDF builds for debugging by default, which slows the kernels.
    target_compile_options(${COMPONENT_LIB} PRIVATE -O2 -fno-math-errno)
    return()
endif()

project(facesieve LANGUAGES C)
add_library(facesieve STATIC facesieve.c)
target_include_directories(facesieve PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(facesieve PRIVATE c_std_99)
if(NOT MSVC)
    target_compile_options(facesieve PRIVATE -fno-math-errno)
    target_link_libraries(facesieve PUBLIC m)
endif()
