// CLI11, and our validators for it. A validator's message follows the option's name, and its description is
// what shells offer as the value.
#pragma once

#include <CLI/CLI.hpp>

#include "tool/tool.h"

namespace pipes {

// Refuses nothing.
CLI::Validator suggest(const std::vector<std::string_view>& values);

// `values` are string literals.
CLI::Validator one_of(const std::vector<std::string_view>& values);

// 0 or more. Give it to transform(), since it drops the leading zeros that CLI11 would read as octal.
CLI::Validator whole_number();

}  // namespace pipes
