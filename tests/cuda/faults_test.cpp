// Real CUDA faults, seen through GDAL. Those that spoil a process each get one of their own.
#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/system/error.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "tests/cuda/provoke.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;
constexpr const char* kFilter = "median,size=15";
constexpr Rect kCorner{0, 0, 100, 100};

size_t free_on_gpu() {
  size_t free = 0;
  size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "testing");
  return free;
}

/// Holds all of the GPU's memory but `spare`.
std::shared_ptr<void> take_all_but(size_t spare) {
  void* memory = nullptr;
  cuda::check(cudaMalloc(&memory, free_on_gpu() - spare), "testing");
  return {memory, cudaFree};
}

std::string message_for(cudaError_t status) {
  try {
    cuda::check(status, "starting");
  } catch (const DeviceError& error) {
    return error.what();
  }
  return "";
}

TEST(CudaMessages, EachFailureToStartNamesItsRemedy) {
  for (const auto& [status, remedy] :
       {std::pair{cudaErrorInsufficientDriver, "NVIDIA driver"},
        {cudaErrorNoDevice, "CUDA_VISIBLE_DEVICES"},
        {cudaErrorNoKernelImageForDevice, "CMAKE_CUDA_ARCHITECTURES"},
        {cudaErrorIllegalAddress, "restart the program"}}) {
    const std::string message = message_for(status);
    EXPECT_NE(message.find(remedy), std::string::npos) << message;
    EXPECT_NE(message.find("GPUFILTER_DEVICE=cpu"), std::string::npos) << message;
  }
}

class Faults : public GdalTest {
 protected:
  [[nodiscard]] Dataset on(const char* device, const char* filter = kFilter) const {
    const Setting setting("GPUFILTER_DEVICE", device);
    return filtered(filter, source_);
  }

  void expect_auto_on_the_cpu() const {
    const Dataset automatic = on("auto", "bilateral,size=41,sigma_value=9");
    advise_all(*automatic);
    EXPECT_TRUE(can_read(*automatic, kCorner));
    EXPECT_EQ(report(*automatic, "DEVICE"), "cpu");
  }

  /// Ends a death test's process, with whether its expectations held.
  [[noreturn]] void leave() const {
    std::filesystem::remove_all(path(""));
    std::exit(HasFailure() ? 1 : 0);
  }

  std::string source_ = write("source.tif", {.size = {3000, 2500}, .options = {"TILED=YES"}});
};

TEST_F(Faults, WithNoVisibleDeviceCudaFailsAndAutoUsesTheCpu) {
  const auto without_a_device = [&] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    EXPECT_TRUE(fails([&] { return can_read(*on("cuda"), kCorner); }, {"NVIDIA driver"}));
    expect_auto_on_the_cpu();
    leave();
  };
  EXPECT_EXIT(without_a_device(), testing::ExitedWithCode(0), "");
}

// With these settings the driver ignores the build's machine code, and may not compile any.
TEST_F(Faults, WithNoCodeForTheCardCudaFailsAndAutoUsesTheCpu) {
  if (std::getenv("GPUFILTER_REQUIRE_GPU") == nullptr &&
      !std::filesystem::exists("/dev/nvidiactl")) {
    GTEST_SKIP() << "there is no NVIDIA driver";
  }
  const auto without_code = [&] {
    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
    EXPECT_TRUE(fails([&] { return can_read(*on("cuda"), kCorner); },
                      {"no code for the GPU", "CMAKE_CUDA_ARCHITECTURES"}));
    expect_auto_on_the_cpu();
    leave();
  };
  EXPECT_EXIT(without_code(), testing::ExitedWithCode(0), "");
}

class GpuFaults : public Faults {
 protected:
  void SetUp() override {
    try {
      (void)cuda::open_backend(0, {});
    } catch (const DeviceError& error) {
      ASSERT_EQ(std::getenv("GPUFILTER_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
    idle_ = free_on_gpu();
  }

  /// Waits until earlier work has given its memory back. CUDA keeps the kernels that it loaded.
  [[nodiscard]] bool memory_comes_back() const {
    return eventually([&] { return free_on_gpu() + 8 * kMegabyte >= idle_; });
  }

 private:
  size_t idle_ = 0;
};

TEST_F(GpuFaults, AGpuThatIsNotThereIsNamed) {
  EXPECT_TRUE(fails([&] { return can_read(*on("cuda:99"), kCorner); }, {"cuda:99", "cuda:0"}));
}

TEST_F(GpuFaults, AnIdleDatasetGivesItsMemoryBack) {
  const Dataset dataset = on("cuda", "median,size=41");
  const size_t before = free_on_gpu();
  (void)read(dataset);
  ASSERT_LT(free_on_gpu() + 16 * kMegabyte, before);
  EXPECT_TRUE(memory_comes_back());
}

TEST_F(GpuFaults, WorkGoesOnInSmallerPiecesWhenTheMemoryIsTaken) {
  const auto taken = take_all_but(72 * kMegabyte);
  const Dataset dataset = on("cuda", "median,size=41");
  EXPECT_TRUE(same(on("cpu", "median,size=41"), dataset));
  EXPECT_EQ(report(*dataset, "DEVICE"), "cuda:0");
}

TEST_F(GpuFaults, AWindowThatCannotFitIsRefusedOrGoesToTheCpu) {
  const Setting limit("GPUFILTER_GPU_MEMORY", "2MB");
  const char* huge = "mean,size=2001";
  EXPECT_TRUE(fails([&] { return can_read(*on("cuda", huge), kCorner); },
                    {"needs", "MB of GPU memory", "GPUFILTER_GPU_MEMORY"}));
  const Messages messages;
  const Dataset automatic = on("auto", huge);
  EXPECT_TRUE(same(read(on("cpu", huge)), read(automatic)));
  EXPECT_EQ(messages.warnings.size(), 1);
}

TEST_F(GpuFaults, AfterAnIllegalAddressAutoWarnsOnceAndCudaFails) {
  const auto after_the_fault = [&] {
    const Dataset automatic = on("auto");
    const Dataset demanding = on("cuda");
    EXPECT_TRUE(can_read(*automatic, Rect{0, 0, 1024, 512}));
    EXPECT_TRUE(can_read(*demanding, kCorner));
    EXPECT_EQ(report(*automatic, "DEVICE"), "cuda:0");
    EXPECT_TRUE(provoke_illegal_address());

    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_TRUE(fails([&] { return can_read(*demanding); }, {"illegal memory access"}));
    }
    const Messages messages;
    EXPECT_TRUE(same(on("cpu"), automatic));
    EXPECT_EQ(messages.warnings.size(), 1);
    EXPECT_EQ(report(*automatic, "DEVICE"), "cpu");
    leave();
  };
  EXPECT_EXIT(after_the_fault(), testing::ExitedWithCode(0), "");
}

TEST_F(GpuFaults, AForkedChildUsesTheCpuOrSaysWhyItCannotUseTheGpu) {
  const Cells expected = read(on("cpu"));
  const Dataset inherited = on("auto");
  ASSERT_TRUE(can_read(*inherited, Rect{0, 0, 1024, 512}));
  ASSERT_EQ(report(*inherited, "DEVICE"), "cuda:0");

  const pid_t child = fork();
  if (child == 0) {
    EXPECT_TRUE(same(expected, read(inherited)));
    EXPECT_TRUE(fails([&] { return can_read(*on("cuda"), kCorner); }, {"forked", "spawn"}));
    _exit(HasFailure() ? 1 : 0);
  }
  EXPECT_TRUE(same(expected, read(inherited)));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace gpufilter::test
