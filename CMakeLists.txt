cmake_minimum_required(VERSION 3.18)
project(nav_wam_ros)

set(message_packages action_msgs builtin_interfaces geometry_msgs nav_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
  action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# ament_python_install_package would clash with the generated Python package of the same name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION "${python_dir}" PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY models DESTINATION "${python_dir}/${PROJECT_NAME}" OPTIONAL)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} OPTIONAL PATTERN "*.pyc" EXCLUDE)
install(PROGRAMS scripts/bin/nav-wam DESTINATION bin)
install(PROGRAMS scripts/bin/nav-wam DESTINATION lib/${PROJECT_NAME})

if(NOT "$ENV{INSTA360_SDK_DIR}" STREQUAL "")
  add_subdirectory(binding)
  install(TARGETS _camera_sdk DESTINATION "${python_dir}/${PROJECT_NAME}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
