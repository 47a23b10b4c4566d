#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstring>

#include "format/bytes.h"
#include "format/reader.h"
#include "format/writer.h"
#include "schema/facts.h"
#include "support/scratch.h"

namespace warpsight::format {
namespace {

using schema::Call;
using schema::kAbsent;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A file in memory.
struct Written {
  std::string bytes;
  Writer writer{{.run = id_from_text("run"), .sequence = 3}, [this](std::string_view more) {
                  bytes += more;
                  return Status();
                }};
};

struct ReadBack {
  std::string error;
  bool whole = false;
  std::vector<Call> calls;
  std::vector<std::string> strings;
  Index index;
};

ReadBack read(std::string_view bytes) {
  static const testing::Scratch scratch;
  auto reader = Reader::open(scratch.write("file.wst", bytes));
  if (!reader) return {reader.error().message};
  ReadBack result{.index = *reader->index()};
  result.whole = result.index.has_trailer && result.index.missing_chunks + result.index.skipped_bytes == 0;
  for (const Chunk& chunk : result.index.chunks) {
    if (chunk.header.type == kStringsChunk) {
      result.whole &= reader->read_strings(
          chunk, [&](auto, std::string_view text) { result.strings.emplace_back(text); });
    } else if (chunk.table() == schema::Table::call) {
      schema::Batch batch(schema::Table::call);
      result.whole &= reader->read_table(chunk, batch);
      for (size_t i = 0; i < batch.size(); ++i) result.calls.push_back(batch.row<Call>(i));
    }
  }
  return result;
}

Call call_number(u64 i) { return {1000 * i, 1000 * i + 7 + i % 5, 42, i, schema::StringId{0}}; }
bool same(const Call& a, const Call& b) { return std::memcmp(&a, &b, sizeof a) == 0; }

// Three chunks of ten calls each.
std::string small_file() {
  Written file;
  file.writer.define(schema::StringId{0}, "name");
  for (u64 i = 0; i < 30; ++i) {
    file.writer.add(call_number(i));
    if (i % 10 == 9) {
      EXPECT_TRUE(file.writer.flush());
    }
  }
  EXPECT_TRUE(file.writer.finish());
  return file.bytes;
}

void expect_only_written_rows(const ReadBack& back) {
  EXPECT_FALSE(back.whole);
  for (const Call& call : back.calls) EXPECT_TRUE(same(call, call_number(call.correlation)));
}

TEST(Format, AnyRowsAndStringsSurvive) {
  EXPECT_TRUE(
      rc::check([](const std::vector<std::array<u64, 4>>& values, const std::vector<std::string>& strings) {
        Written file;
        std::vector<Call> calls;
        calls.reserve(values.size());
        for (const auto& [a, b, c, d] : values) calls.push_back({a, b % 3 == 0 ? kAbsent : b, c, d});
        for (u64 i = 0; i < strings.size(); ++i) file.writer.define(schema::StringId{i}, strings[i]);
        file.writer.add_rows(schema::Table::call, calls.data(), calls.size());
        RC_ASSERT(static_cast<bool>(file.writer.finish()));
        const ReadBack back = read(file.bytes);
        RC_ASSERT(back.whole && back.strings == strings);
        RC_ASSERT(std::equal(calls.begin(), calls.end(), back.calls.begin(), back.calls.end(), same));
      }));
}

TEST(Format, ManyRowsSpanChunksThatKnowTheirTimes) {
  Written file;
  for (u64 i = 0; i < 40000; ++i) file.writer.add(call_number(i));
  ASSERT_TRUE(file.writer.finish());
  const ReadBack back = read(file.bytes);
  ASSERT_EQ(back.calls.size(), 40000U);
  EXPECT_TRUE(same(back.calls.back(), call_number(39999)));
  const ChunkHeader& second = back.index.chunks.at(1).header;
  EXPECT_THAT((std::vector{second.earliest, second.latest}),
              ElementsAre(call_number(16384).start, call_number(32767).end));
}

TEST(Format, AFileCutAtAnyByteYieldsOnlyWhatWasWritten) {
  const std::string bytes = small_file();
  size_t most = 0;
  for (size_t size = 0; size < bytes.size(); ++size) {
    const ReadBack back = read(bytes.substr(0, size));
    expect_only_written_rows(back);
    EXPECT_GE(back.calls.size(), most);
    most = back.calls.size();
    EXPECT_THAT(back.error, size < sizeof(FileHeader) ? HasSubstr("was cut off")
                                                      : ::testing::Matcher<const std::string&>(""));
  }
  EXPECT_EQ(most, 30U);
}

TEST(Format, DamageAtAnyByteCostsOneChunkAtMost) {
  const std::string bytes = small_file();
  for (size_t position = 0; position < bytes.size(); ++position) {
    std::string damaged = bytes;
    damaged[position] ^= 0x10;
    const ReadBack back = read(damaged);
    expect_only_written_rows(back);
    EXPECT_TRUE(position < sizeof(FileHeader) ? !back.error.empty() : back.calls.size() >= 20) << position;
  }
}

TEST(Format, AStretchCopiedTwiceCountsOnce) {
  const std::string bytes = small_file();
  EXPECT_EQ(read(bytes + bytes.substr(sizeof(FileHeader))).calls.size(), 30U);
}

TEST(Format, ANewerVersionIsRefusedWithBothNumbers) {
  std::string bytes = small_file();
  bytes[offsetof(FileHeader, version)] = 9;
  EXPECT_THAT(read(bytes).error, HasSubstr("has format version 9, and this warpsight reads up to version 1"));
}

TEST(Format, UnknownChunksAndColumnsAreSkipped) {
  const FileHeader header = [] {
    FileHeader made;
    made.checksum = checksum_of(made);
    return made;
  }();
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  std::uint32_t serial = 0;
  const auto append = [&](std::uint32_t type, const std::string& payload) {
    ChunkHeader chunk{.type = type,
                      .serial = serial++,
                      .rows = 1,
                      .payload_size = static_cast<std::uint32_t>(payload.size())};
    chunk.payload_checksum = checksum_of(payload, header.checksum);
    chunk.checksum = checksum_of(chunk, header.checksum);
    bytes += std::string(reinterpret_cast<const char*>(&chunk), sizeof chunk) + payload;
  };
  std::string columns;
  // Column 2 with the constant 42, then columns 60 and 61 with predictors from the future.
  for (const u64 field : {2, 0, 42, 0, 0, 60, 9, 0, 3, 1, 0, 61, 8, 0, 0, 0}) put_varint(columns, field);
  append(999, "from the future");
  append(static_cast<std::uint32_t>(schema::Table::call), columns);
  append(kTrailerChunk, "");

  const ReadBack back = read(bytes);
  EXPECT_TRUE(back.whole);
  EXPECT_TRUE(same(back.calls.at(0), Call{.thread = 42}));
}

TEST(Format, NothingIsWrittenAfterAFailedWrite) {
  int writes = 0;
  Writer writer({}, [&](std::string_view) { return ++writes == 1 ? Status(Error{"full"}) : Status(); });
  writer.add(call_number(0));
  EXPECT_FALSE(writer.flush());
  writer.add(call_number(1));
  EXPECT_EQ(writer.finish().error().message, "full");
  EXPECT_EQ(writes, 1);
}

}  // namespace
}  // namespace warpsight::format
