// The text of the configuration options.
#include "core/system/settings.h"

#include <gtest/gtest.h>

#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

TEST(Settings, DeviceIsAutoCpuOrANumberedGpu) {
  using Mode = DeviceChoice::Mode;
  EXPECT_EQ(parse_device("").mode, Mode::automatic);
  EXPECT_EQ(parse_device("AUTO").mode, Mode::automatic);
  EXPECT_EQ(parse_device(" cpu ").mode, Mode::cpu);
  EXPECT_EQ(parse_device("cuda"), (DeviceChoice{Mode::cuda, 0}));
  EXPECT_EQ(parse_device("CUDA:3"), (DeviceChoice{Mode::cuda, 3}));
  for (const char* text : {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:4294967296"}) {
    EXPECT_TRUE(refused([&] { return parse_device(text); }, {"GPUFILTER_DEVICE", "cuda:N", text}));
  }
}

TEST(Settings, GpuMemoryIsASizeOrAShare) {
  for (const char* text : {"60MB", "60 mb", "60M", "60MiB", "61440kB", "60", "62914560"}) {
    EXPECT_EQ(parse_gpu_memory(text).bytes, size_t{60} << 20) << text;
  }
  EXPECT_EQ(parse_gpu_memory("1.5GB").bytes, size_t{3} << 29);
  EXPECT_EQ(parse_gpu_memory("25%").on_device_of(1000), 250U);
  EXPECT_EQ(parse_gpu_memory("").on_device_of(1000), MemoryLimit{}.on_device_of(1000));
  for (const char* text :
       {"0", "0%", "101%", "-5MB", "MB", "lots", "nan", "1e30GB", "6,5GB", "5XB"}) {
    EXPECT_TRUE(refused([&] { return parse_gpu_memory(text); }, {"GPUFILTER_GPU_MEMORY", text}));
  }
}

TEST(Settings, ThreadsDefaultToAllCores) {
  EXPECT_EQ(parse_thread_count("", 6), 6);
  EXPECT_EQ(parse_thread_count("all_cpus", 6), 6);
  EXPECT_EQ(parse_thread_count("9", 6), 9);
  EXPECT_EQ(parse_thread_count("0", 6), 1);
  EXPECT_EQ(parse_thread_count("1000000000000", 6), 1024);
  for (const char* text : {"-1", "many", "1.5"}) {
    EXPECT_TRUE(refused([&] { return parse_thread_count(text, 6); }, {"GDAL_NUM_THREADS", text}));
  }
}

}  // namespace
}  // namespace gpufilter
