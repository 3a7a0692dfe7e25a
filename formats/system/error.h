#pragma once

#include <stdexcept>
#include <string>

namespace tracescope::inline formats {

/// Bytes that are not what they should be. The message gives the cause; whoever knows the file's name adds it.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file that cannot be read, understood or written. The message is "<path>: <cause>".
class FileError : public std::runtime_error {
 public:
  FileError(const std::string& path, const std::string& cause) : std::runtime_error(path + ": " + cause) {}
};

/// A request that cannot be met as it stands, such as a misspelt name. The message is for the user.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown by work whose stop token was triggered. It is no std::exception, so that no handler reports it as a fault.
struct Cancelled {};

}  // namespace tracescope::inline formats
