// What holds for any recording, from the writer to the model.

#include <rapidcheck.h>

#include <set>

#include "opened.h"
#include "support/recording.h"

namespace warpsight::testing {
namespace {

using namespace schema;

// A row with its table, and with texts in place of their ids.
struct Record {
  Table table;
  std::vector<u64> values;
  std::vector<std::string> texts;

  bool operator<(const Record& other) const {
    return std::tie(table, values, texts) < std::tie(other.table, other.values, other.texts);
  }
};
using Records = std::multiset<Record>;

rc::Gen<u64> any_value() {
  return rc::gen::oneOf(rc::gen::resize(100, rc::gen::arbitrary<u64>()), rc::gen::inRange<u64>(0, 300),
                        rc::gen::inRange(Recording::kEpoch, Recording::kEpoch + kSecond),
                        rc::gen::element(u64{0}, kAbsent, u64{1} << 63, (u64{1} << 63) - 1));
}

// Rows of any event tables with any values, and flushes anywhere between them.
struct Written {
  Written() {
    format::Writer writer({.created = Recording::kEpoch}, [this](std::string_view more) {
      bytes += more;
      return Status();
    });
    std::vector<Table> tables;
    for (std::uint16_t number = 1; number < static_cast<std::uint16_t>(Table::property); ++number) {
      if (find_layout(Table{number}) != nullptr) tables.push_back(Table{number});
    }
    Table table = *rc::gen::elementOf(tables);
    u64 next_id = 0;
    for (int left = *rc::gen::inRange(0, 40); left > 0; --left) {
      if (*rc::gen::resize(100, rc::gen::inRange(0, 4)) == 0) table = *rc::gen::elementOf(tables);
      if (*rc::gen::resize(100, rc::gen::inRange(0, 8)) == 0) static_cast<void>(writer.flush());
      const Layout& layout = *find_layout(table);
      std::vector<u64> row = *rc::gen::container<std::vector<u64>>(layout.columns, any_value());
      Record record{table, row};
      for (size_t column = 0; column < layout.columns; ++column) {
        if (!contains(layout.strings, column)) continue;
        record.texts.push_back(*rc::gen::arbitrary<std::string>());
        record.values[column] = 0;
        // The collector defines ids in no order, and leaves some out.
        next_id += *rc::gen::inRange(1, 3);
        row[column] = next_id ^ 5;
        writer.define(StringId{row[column]}, record.texts.back());
      }
      writer.add_rows(table, row.data(), 1);
      records.insert(record);
    }
    static_cast<void>(writer.finish());
  }

  std::string bytes;
  Records records;
};

struct ReadBack {
  bool is_complete = false;
  Records records;
  Records unnamed;  // without their texts, of which some were lost
};

ReadBack read(std::string_view bytes) {
  const Scratch scratch;
  const auto job = import::open_inputs({scratch.write("file.wst", bytes)});
  if (!job) return {};
  ReadBack back{job->quality.complete};
  const model::Source& source = *job->sources.at(0);
  const auto reader = source.open();
  for (size_t block = 0; block < source.blocks.size(); ++block) {
    Batch batch(source.blocks[block].table);
    RC_ASSERT(reader->read(block, batch));
    for (size_t row = 0; row < batch.size(); ++row) {
      Record record{batch.table()};
      bool has_texts = true;
      for (size_t column = 0; column < batch.layout().columns; ++column) {
        const bool is_text = contains(batch.layout().strings, column);
        record.values.push_back(is_text ? 0 : batch.column(column)[row]);
        if (!is_text) continue;
        const auto text = reader->text(StringId{batch.column(column)[row]});
        has_texts &= text.has_value();
        record.texts.emplace_back(text.value_or(""));
      }
      if (!has_texts) record.texts.clear();
      (has_texts ? back.records : back.unnamed).insert(record);
    }
  }
  return back;
}

bool includes(const Records& all, const Records& part) {
  return std::includes(all.begin(), all.end(), part.begin(), part.end());
}

void assert_incomplete_and_true(const Written& written, const ReadBack& back) {
  RC_ASSERT(!back.is_complete);
  RC_ASSERT(includes(written.records, back.records));
  Records unnamed;
  for (const Record& record : written.records) unnamed.insert({record.table, record.values});
  RC_ASSERT(includes(unnamed, back.unnamed));
}

size_t any_offset(const std::string& bytes) {
  return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()));
}

constexpr int kTriesOfAFile = 10;

TEST(AnyRecording, SurvivesWritingAndReading) {
  EXPECT_TRUE(rc::check([] {
    const Written written;
    const ReadBack back = read(written.bytes);
    RC_ASSERT(back.is_complete && back.unnamed.empty());
    RC_ASSERT(includes(written.records, back.records) && includes(back.records, written.records));
  }));
}

TEST(AnyRecording, CutAtAnyByteYieldsOnlyWhatWasWrittenAndSaysSo) {
  EXPECT_TRUE(rc::check([] {
    const Written written;
    for (int i = 0; i < kTriesOfAFile; ++i) {
      const ReadBack back = read(written.bytes.substr(0, any_offset(written.bytes)));
      assert_incomplete_and_true(written, back);
      RC_ASSERT(back.unnamed.empty());
    }
  }));
}

TEST(AnyRecording, DamagedAtAnyByteYieldsOnlyWhatWasWrittenAndSaysSo) {
  EXPECT_TRUE(rc::check([] {
    const Written written;
    for (int i = 0; i < kTriesOfAFile; ++i) {
      std::string bytes = written.bytes;
      const size_t at = any_offset(bytes);
      bytes[at] = static_cast<char>(bytes[at] ^ *rc::gen::resize(100, rc::gen::inRange(1, 256)));
      assert_incomplete_and_true(written, read(bytes));
    }
  }));
}

TEST(AnyRecording, WithAnyStretchLostYieldsOnlyWhatWasWrittenAndSaysSo) {
  EXPECT_TRUE(rc::check([] {
    const Written written;
    for (int i = 0; i < kTriesOfAFile; ++i) {
      std::string bytes = written.bytes;
      const size_t at = any_offset(bytes), size = 1 + any_offset(bytes.substr(at));
      // A network file system may leave a hole of zeros.
      bytes.replace(at, size, i % 2 == 0 ? 0 : size, '\0');
      if (bytes != written.bytes) assert_incomplete_and_true(written, read(bytes));
    }
  }));
}

}  // namespace
}  // namespace warpsight::testing
