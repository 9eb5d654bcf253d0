// Kernel files, as editors, spreadsheets and ArcGIS save them.
#include "core/text/kernel_file.h"

#include <gtest/gtest.h>

#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

using namespace std::string_view_literals;

std::string weights(std::string_view file) { return format_value(parse_kernel_file(file)); }

testing::AssertionResult refuses_file(std::string_view file,
                                      std::initializer_list<std::string_view> words) {
  return refused([&] { return parse_kernel_file(file); }, words);
}

TEST(KernelFile, EveryWayOfSavingGivesTheSameWeights) {
  for (const char* file : {
           "1 0.5 -2\n3 4 5\n6 7 8\n",
           "  1   .5 -2.0\n\n  3   4  5\n \n  6   7  +8e0",
           "1\t0.5\t-2\r\n3\t4\t5\r\n6\t7\t8\r\n\r\n",
           "1\t0,5\t-2\n3\t4\t5\n6\t7\t8\n",
           "1 0,5 -2\r3 4 5\r6 7 8\r",
           "\t1\t0.5\t-2\t\n\t3\t4\t5\t\n\t6\t7\t8\t\n\t\t\t\t\n",
           "1\t\t0.50000\t-2\n3\t\t4\t\t5\n\t\t# last\n6\t\t7\t\t8\n",
           "1,\t0.5,\t-2\n3,\t4,\t5\n6,\t7,\t8\n",
           "1,0.5,-2\n3,4,5\n6,7,8\n",
           "1, 0.5, -2,\n3, 4, 5,\n6, 7, 8\n",
           "\xef\xbb\xbfsep=;\r\n1;0,5;-2;;\r\n3;4;5;;\r\n6;7;8;;\r\n;;;;\r\n",
           "\"1\",\"0,5\",\"-2\"\n3,4,5\n6,7,8\n",
           "# sharpen\n1\u00a00.5 \u22122 # top\n3 4 5\n6 7 8\n",
           ",1,0.5,-2\n,3,4,5\n,6,7,8\n",
           "3 3\n1 0.5 -2\n3 4 5\n6 7 8\n",
           "3 3\n1,0.5,-2\n3,4,5\n6,7,8\n",
           "3;3;\n1;0,5;-2\n3;4;5\n6;7;8\n",
       }) {
    EXPECT_EQ(weights(file), "[[1,0.5,-2],[3,4,5],[6,7,8]]") << file;
  }
}

TEST(KernelFile, ReadsUtf16) {
  EXPECT_EQ(weights("\xff\xfe"
                    "1\0\t\0"
                    "2\0\t\0"
                    "3\0\r\0\n\0"sv),
            "[[1,2,3]]");
  EXPECT_EQ(weights("\xfe\xff\0"
                    "1\0 \0"
                    "2\0 \0"
                    "3"sv),
            "[[1,2,3]]");
}

TEST(KernelFile, EmptyCellsAreRefusedWhateverPartsThem) {
  for (const char* file : {"1\t\t\n\t1\t\n\t\t1", "1\n\t1\n\t\t1\n", "1,,\n,1,\n,,1"}) {
    EXPECT_TRUE(refuses_file(file, {"line 2", "empty cell"})) << file;
  }
  EXPECT_TRUE(refuses_file("1\t\t1\t\t1\r\n", {"line 1", "empty cell"}));
  for (const char* file :
       {"1\t1\t1\n\t\t\n1\t1\t1\n\t\t\n1\t1\t1", "1,1,1\n,,\n1,1,1\n,,\n1,1,1"}) {
    EXPECT_TRUE(refuses_file(file, {"line 2", "empty cell"})) << file;
  }
}

TEST(KernelFile, TheSizeLineIsWidthThenHeight) {
  EXPECT_EQ(weights("3 1\n1 2 3\n"), "[[1,2,3]]");
  EXPECT_EQ(weights("1 3\n1\n2\n3\n"), "[[1],[2],[3]]");
  EXPECT_TRUE(refuses_file("1 3\n1 2 3\n", {"line 1", "width of 1", "3 wide"}));
}

TEST(KernelFile, AmbiguousCommasAreRefused) {
  EXPECT_TRUE(refuses_file("1,000 2,000 1,000\n", {"line 1", "'1,000'", "thousands"}));
  EXPECT_EQ(weights("1,125 0,125 1\n"), "[[1.125,0.125,1]]");
  EXPECT_TRUE(refuses_file("0,25\n0,5\n0,25\n", {"odd", "decimal commas"}));
  EXPECT_TRUE(refuses_file("1.000;0,5;1\n", {"both points and commas"}));
  EXPECT_TRUE(refuses_file("1,1,1\n1,0,5,1\n1,1,1\n", {"line 2", "decimal commas"}));
}

TEST(KernelFile, FaultsNameTheLineAndTheCause) {
  EXPECT_TRUE(refuses_file("1 1 1\n\n1 1\n1 1 1\n", {"line 3 has 2", "line 1 has 3"}));
  EXPECT_TRUE(refuses_file("1,1,1\r\n1,,1\r\n1,1,1\r\n", {"line 2", "empty cell"}));
  EXPECT_TRUE(refuses_file(",1,1,1\n1,1,1,\n1,1,1,\n", {"line 1", "empty cell"}));
  EXPECT_TRUE(refuses_file("#N/A,1,1\n1,1,1\n#DIV/0!,1,1\n", {"line 1", "'#N/A'"}));
  EXPECT_TRUE(refuses_file("my kernel\n1 1 1\n", {"line 1", "'my'", "#"}));
  EXPECT_TRUE(refuses_file("1 nan 1\n", {"'nan'", "finite"}));
  EXPECT_TRUE(refuses_file("1 1 1\n1 1 1\n", {"odd"}));
  EXPECT_TRUE(refuses_file("0 0 0\n", {"not zero"}));
  EXPECT_TRUE(refuses_file("\n# nothing\n", {"no weights"}));
  EXPECT_TRUE(refuses_file("II*\0\x08\0\0\0"sv, {"\\x00"}));
}

}  // namespace
}  // namespace gpufilter
