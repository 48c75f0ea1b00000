cmake_minimum_required(VERSION 3.20)
project(Door LANGUAGES CXX)

find_package(FVS REQUIRED COMPONENTS Libraries)

fvs_add_monitor(door-monitor door.fvs)
add_executable(door door.cpp)
target_link_libraries(door PRIVATE door-monitor)

add_executable(door-opt door-opt.cpp)
target_link_libraries(door-opt PRIVATE FVS::Driver)
