cmake_minimum_required(VERSION 3.10)
project(classify CXX)

find_package(mxnet 1.9 REQUIRED)

add_executable(classify classify.cc)
target_link_libraries(classify mxnet::mxnet)

add_executable(classify-static classify.cc)
target_link_libraries(classify-static mxnet::static)
