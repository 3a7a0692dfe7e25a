#pragma once

// No text is parsed as a number here, and that is all for which FlatBuffers would have to be linked.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/system/error.h"

namespace tracescope::inline formats {

/// A FlatBuffer, whose parts are verified as they are read. The bytes must outlive it. Not thread-safe.
class FlatFile {
 public:
  explicit FlatFile(std::string_view bytes)
      : start_(reinterpret_cast<const uint8_t*>(bytes.data())),
        // The tables of a larger model lie in its first 2 GiB, and its weights after them.
        verifier_(start_, std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), 2, UINT32_MAX),
        reads_left_(4 * bytes.size()) {}

  static void require(bool holds) {
    if (!holds) throw FormatError("it is damaged or cut short: a table or a list in it lies outside the file");
  }
  flatbuffers::Verifier& verifier() { return verifier_; }
  const flatbuffers::Table* root() {
    require(verifier_.VerifyOffset(0) != 0);
    return flatbuffers::GetRoot<flatbuffers::Table>(start_);
  }
  /// Tables may share their parts, so that reading them all could take any time.
  void count_reads(size_t count) {
    if (count > reads_left_) throw FormatError("its tables refer to far more than the file holds");
    reads_left_ -= count;
  }

 private:
  const uint8_t* start_;
  flatbuffers::Verifier verifier_;
  size_t reads_left_;
};

/// A table whose fields are known by their position in its schema. An absent table has only absent fields, and an
/// absent list or text is empty. Every function throws FormatError for what fails the verifier.
class FlatTable {
 public:
  FlatTable(FlatFile& file, const flatbuffers::Table* table) : file_(&file), table_(table) {
    file.count_reads(1);
    FlatFile::require(table == nullptr || (table->VerifyTableStart(file.verifier()) && file.verifier().EndTable()));
  }

  bool exists() const { return table_ != nullptr; }

  template <typename Number>
  Number number(int field, Number absent = 0) const {
    if (table_ == nullptr) return absent;
    FlatFile::require(table_->VerifyField<Number>(file_->verifier(), slot(field), sizeof(Number)));
    return table_->GetField<Number>(slot(field), absent);
  }

  /// It does not touch them, so this serves for weights too.
  std::string_view bytes(int field) const {
    const auto* list = vector<char>(field);
    return list != nullptr ? std::string_view(list->data(), list->size()) : std::string_view();
  }
  std::string_view text(int field) const {
    file_->count_reads(bytes(field).size());
    return bytes(field);
  }

  template <typename Stored, typename Wanted = Stored>
  std::vector<Wanted> numbers(int field) const {
    const auto* list = vector<Stored>(field);
    std::vector<Stored> stored(list != nullptr ? list->size() : 0);
    file_->count_reads(stored.size());
    // The verifier checks the alignment only of a list's length.
    if (!stored.empty()) std::memcpy(stored.data(), list->Data(), stored.size() * sizeof(Stored));
    return {stored.begin(), stored.end()};
  }

  FlatTable table(int field) const { return {*file_, pointer<flatbuffers::Table>(field)}; }

  std::vector<FlatTable> tables(int field) const {
    const auto* list = vector<flatbuffers::Offset<flatbuffers::Table>>(field);
    std::vector<FlatTable> all;
    for (flatbuffers::uoffset_t index = 0; list != nullptr && index < list->size(); ++index)
      all.emplace_back(*file_, list->Get(index));
    return all;
  }

 private:
  static flatbuffers::voffset_t slot(int field) { return static_cast<flatbuffers::voffset_t>(4 + 2 * field); }

  template <typename Target>
  const Target* pointer(int field) const {
    if (table_ == nullptr) return nullptr;
    FlatFile::require(table_->VerifyOffset(file_->verifier(), slot(field)));
    return table_->GetPointer<const Target*>(slot(field));
  }

  template <typename Element>
  const flatbuffers::Vector<Element>* vector(int field) const {
    const auto* list = pointer<flatbuffers::Vector<Element>>(field);
    FlatFile::require(file_->verifier().VerifyVector(list));
    return list;
  }

  FlatFile* file_;
  const flatbuffers::Table* table_;
};

}  // namespace tracescope::inline formats
