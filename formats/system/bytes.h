#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace tracescope::inline formats {

/// An immutable run of bytes that keeps its storage alive. Copies and slices share it, across threads too.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string content) {
    auto owned = std::make_shared<const std::string>(std::move(content));
    view_ = *owned;
    owner_ = std::move(owned);
  }
  Bytes(std::string_view view, std::shared_ptr<const void> owner) : view_(view), owner_(std::move(owner)) {}

  std::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

  /// `part` must lie inside this run.
  Bytes slice(std::string_view part) const { return {part, owner_}; }

 private:
  std::string_view view_;
  std::shared_ptr<const void> owner_;
};

}  // namespace tracescope::inline formats
