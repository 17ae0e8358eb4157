# find_package(mxnet) gives the targets mxnet::mxnet, which is shared, and mxnet::static.

if(TARGET mxnet::mxnet)
  return()
endif()

get_filename_component(_mxnet_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(mxnet::mxnet SHARED IMPORTED)
set_target_properties(mxnet::mxnet PROPERTIES
  IMPORTED_LOCATION "${_mxnet_prefix}/lib/libmxnet.so"
  IMPORTED_SONAME libmxnet.so
  INTERFACE_INCLUDE_DIRECTORIES "${_mxnet_prefix}/include")

add_library(mxnet::static STATIC IMPORTED)
set_target_properties(mxnet::static PROPERTIES
  IMPORTED_LOCATION "${_mxnet_prefix}/lib/libmxnet.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_mxnet_prefix}/include"
  INTERFACE_LINK_LIBRARIES "dl;m;pthread")

unset(_mxnet_prefix)
