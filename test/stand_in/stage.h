// A test directs a stand-in through the files in the folder $STAND_IN: each is a cue or a prop.
#pragma once
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

inline std::filesystem::path prop(const std::string& name) {
  return std::filesystem::path(std::getenv("STAND_IN")) / name;
}

inline bool cue(const std::string& name) { return std::filesystem::exists(prop(name)); }

inline std::string contents(const std::string& name) {
  std::ifstream file(prop(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}
