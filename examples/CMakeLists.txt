cmake_minimum_required(VERSION 3.16)
project(words C)

add_executable(words words.c)

option(TRACE "Record every call with ftrace" OFF)
if(TRACE)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FTRACE REQUIRED IMPORTED_TARGET ftrace)
  target_link_libraries(words PRIVATE PkgConfig::FTRACE)
endif()
