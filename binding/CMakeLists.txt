# The module nav_wam_ros._camera_sdk, over the SDK in the folder $INSTA360_SDK_DIR.
cmake_minimum_required(VERSION 3.18)
project(camera_sdk CXX)

set(sdk "$ENV{INSTA360_SDK_DIR}")
foreach(file include/camera/camera.h lib/libCameraSDK.so)
  if(NOT IS_ABSOLUTE "${sdk}" OR NOT EXISTS "${sdk}/${file}")
    message(FATAL_ERROR
      "INSTA360_SDK_DIR must be the absolute path of a folder that has ${file}, not ${sdk}")
  endif()
endforeach()

find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python3_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pip_pybind11 OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 CONFIG REQUIRED HINTS "${pip_pybind11}")

pybind11_add_module(_camera_sdk NO_EXTRAS camera_sdk.cpp)
target_compile_features(_camera_sdk PRIVATE cxx_std_17)
target_include_directories(_camera_sdk SYSTEM PRIVATE "${sdk}/include")
target_link_libraries(_camera_sdk PRIVATE "${sdk}/lib/libCameraSDK.so" Threads::Threads)
set_target_properties(_camera_sdk PROPERTIES INSTALL_RPATH "${sdk}/lib")
