# A project that uses an installed Kiln in each of the four ways.
cmake_minimum_required(VERSION 3.16)
project(KilnUser C CXX)

find_package(Kiln 1.0 REQUIRED)
add_compile_options(-Wall -Wextra -Werror)

foreach(source slope.c slope.cpp)
  foreach(library kiln kiln_static)
    add_executable(${source}-${library} ${source})
    target_link_libraries(${source}-${library} PRIVATE Kiln::${library})
  endforeach()
endforeach()
