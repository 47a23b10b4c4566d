#include "probe/peak_kernels.h"

namespace warpsight::probe {
namespace {

constexpr const char* kHead = R"(
.version 6.0
.target sm_50
.address_size 64
)";

// %thread is the thread's place in the grid, and %threads their number.
constexpr const char* kPlace = R"(
  .reg .u32 %t, %b, %width, %blocks;
  .reg .u64 %thread, %threads;
  .reg .pred %more;
  mov.u32 %t, %tid.x;
  mov.u32 %b, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %blocks, %nctaid.x;
  cvt.u64.u32 %thread, %t;
  mad.wide.u32 %thread, %b, %width, %thread;
  mul.wide.u32 %threads, %blocks, %width;
)";

constexpr const char* kFill = R"(
.visible .entry fill(.param .u64 to, .param .u64 words, .param .u32 keep, .param .u32 set_bits) {
  PLACE
  .reg .u64 %to, %words, %at, %hash, %high;
  .reg .u32 %keep, %set, %word;
  ld.param.u64 %to, [to];
  ld.param.u64 %words, [words];
  ld.param.u32 %keep, [keep];
  ld.param.u32 %set, [set_bits];
next:
  setp.ge.u64 %more, %thread, %words;
  @%more ret;
  mad.lo.u64 %at, %thread, 4, %to;
  mul.lo.u64 %hash, %at, 0x9e3779b97f4a7c15;
  shr.u64 %high, %hash, 29;
  xor.b64 %hash, %hash, %high;
  mul.lo.u64 %hash, %hash, 0xbf58476d1ce4e5b9;
  shr.u64 %hash, %hash, 32;
  cvt.u32.u64 %word, %hash;
  and.b32 %word, %word, %keep;
  or.b32 %word, %word, %set;
  st.global.u32 [%at], %word;
  add.u64 %thread, %thread, %threads;
  bra next;
}
)";

// A block of 256 threads takes 16 KiB in four coalesced parts. The store only keeps the loads alive.
constexpr const char* kRead = R"(
.visible .entry read(.param .u64 from, .param .u64 bytes, .param .u32 rounds) {
  PLACE
  .reg .u64 %from, %end, %first, %at, %step;
  .reg .u32 %rounds, %sum, %v<16>;
  ld.param.u64 %from, [from];
  ld.param.u64 %end, [bytes];
  ld.param.u32 %rounds, [rounds];
  add.u64 %end, %end, %from;
  mad.wide.u32 %first, %b, 16384, %from;
  mad.wide.u32 %first, %t, 16, %first;
  mul.lo.u64 %step, %threads, 64;
  mov.u32 %sum, 0;
round:
  mov.u64 %at, %first;
next:
  ld.global.cg.v4.u32 {%v0, %v1, %v2, %v3}, [%at];
  ld.global.cg.v4.u32 {%v4, %v5, %v6, %v7}, [%at+4096];
  ld.global.cg.v4.u32 {%v8, %v9, %v10, %v11}, [%at+8192];
  ld.global.cg.v4.u32 {%v12, %v13, %v14, %v15}, [%at+12288];
  BODY
  add.u64 %at, %at, %step;
  setp.lt.u64 %more, %at, %end;
  @%more bra next;
  sub.u32 %rounds, %rounds, 1;
  setp.ne.u32 %more, %rounds, 0;
  @%more bra round;
  setp.eq.u32 %more, %sum, 1;
  @%more st.global.u32 [%first], %sum;
  ret;
}
)";

constexpr const char* kCopy = R"(
.visible .entry copy(.param .u64 from, .param .u64 to) {
  PLACE
  .reg .u64 %from, %to, %offset;
  .reg .u32 %v<16>;
  ld.param.u64 %from, [from];
  ld.param.u64 %to, [to];
  mul.wide.u32 %offset, %b, 16384;
  mad.wide.u32 %offset, %t, 16, %offset;
  add.u64 %from, %from, %offset;
  add.u64 %to, %to, %offset;
  ld.global.v4.u32 {%v0, %v1, %v2, %v3}, [%from];
  ld.global.v4.u32 {%v4, %v5, %v6, %v7}, [%from+4096];
  ld.global.v4.u32 {%v8, %v9, %v10, %v11}, [%from+8192];
  ld.global.v4.u32 {%v12, %v13, %v14, %v15}, [%from+12288];
  st.global.v4.u32 [%to], {%v0, %v1, %v2, %v3};
  st.global.v4.u32 [%to+4096], {%v4, %v5, %v6, %v7};
  st.global.v4.u32 [%to+8192], {%v8, %v9, %v10, %v11};
  st.global.v4.u32 [%to+12288], {%v12, %v13, %v14, %v15};
  ret;
}
)";

// Eight chains hide the pipe's latency. Each starts elsewhere, or the compiler would merge them.
constexpr unsigned kChains = 8;
constexpr const char* kArithmetic = R"(
.visible .entry fma_TYPE(.param .u64 sink, .param .u32 rounds) {
  PLACE
  .reg .u64 %sink;
  .reg .u32 %rounds;
  .reg .TYPE %seed, %x<8>;
  ld.param.u64 %sink, [sink];
  ld.param.u32 %rounds, [rounds];
  cvt.rn.TYPE.u32 %seed, %t;
  BEGIN
round:
  BODY
  sub.u32 %rounds, %rounds, 1;
  setp.ne.u32 %more, %rounds, 0;
  @%more bra round;
  END
  setp.lt.TYPE %more, %seed, 0.0;
  @%more st.global.TYPE [%sink], %seed;
  ret;
}
)";

std::string with(std::string text, std::string_view mark, const std::string& value) {
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += value.size())
    text.replace(at, mark.size(), value);
  return text;
}

// The line once for each number, which takes the place of #.
std::string repeat(const std::string& line, unsigned numbers, unsigned times = 1) {
  std::string lines;
  for (unsigned i = 0; i < numbers * times; ++i) lines += with(line, "#", std::to_string(i % numbers)) + "\n";
  return lines;
}

}  // namespace

std::string peak_kernels() {
  std::string arithmetic = with(kArithmetic, "BEGIN", repeat("add.TYPE %x#, %seed, #.5;", kChains));
  arithmetic =
      with(arithmetic, "BODY", repeat("fma.rn.TYPE %x#, %x#, 0.5, %seed;", kChains, kFmasInRound / kChains));
  arithmetic = with(arithmetic, "END", repeat("add.TYPE %seed, %seed, %x#;", kChains));
  const std::string read = with(kRead, "BODY", repeat("add.u32 %sum, %sum, %v#;", 16));
  return with(std::string(kHead) + kFill + read + kCopy + with(arithmetic, "TYPE", "f32") +
                  with(arithmetic, "TYPE", "f64"),
              "PLACE", kPlace);
}

}  // namespace warpsight::probe
